import type { SampledWork, TaskPage } from "../../src/report/page.ts";
import { useLoaded } from "../hooks.ts";
import { Blocks } from "../parts/blocks.tsx";
import { NotFound } from "../parts/not-found.tsx";
import { TaskBrief } from "../parts/task.tsx";
import { hrefOf, updateRoute } from "../route.ts";
import type { View } from "../screens/view.ts";
import { get } from "../source.ts";
import { Problem, useLabelling, Votes } from "./labelling.tsx";

const CHOICES = {
  scores: [
    ["0", "Wrong"],
    ["0.25", "Mostly wrong"],
    ["0.5", "Half right"],
    ["0.75", "Mostly right"],
    ["1", "Right"],
  ],
  preferences: [
    ["first", "A is better"],
    ["tie", "Neither"],
    ["second", "B is better"],
  ],
} satisfies Record<string, [string, string][]>;

/** Work without its agent's name or its judge's verdict. */
export function SampleForm({ view, mode, items }: { view: View; mode: keyof typeof CHOICES; items: SampledWork[] }) {
  const { benchmark, route } = view;
  const firstOpen = items.findIndex(({ own }) => !own);
  const index = route.page ? Number(route.page) - 1 : Math.max(0, firstOpen);
  const item = items[index];
  const task = item?.task ?? "";
  const { value: detail } = useLoaded(task, () => get<TaskPage>("blind-task", { benchmark: benchmark.name, task }));
  const { send, problem } = useLabelling(view);
  if (!item && items.length > 0) return <NotFound what={`item "${route.page}" in its sample`} />;
  if (!item) return <p class="notice">No agent has handed in such work yet.</p>;

  const choose = async (value: string) => {
    const sort = mode === "scores" ? "score" : "preference";
    if (await send({ task: item.task, subject: item.subject, sort, value }))
      updateRoute({ page: `${Math.min(items.length, index + 2)}` });
  };
  const step = (by: number, label: string) =>
    items[index + by] && <a href={hrefOf({ ...route, page: `${index + by + 1}` })}>{label}</a>;
  return (
    <section aria-label="The sample">
      <nav class="pager" aria-label="Items">
        {step(-1, "← Previous")}
        <span role="status">
          {index + 1} of {items.length}
        </span>
        {step(1, "Next →")}
      </nav>
      <div class="panel">
        <div class="toolbar">
          {CHOICES[mode].map(([value, label]) => (
            <button key={value} type="button" aria-pressed={item.own?.value === value} onClick={() => choose(value)}>
              {label}
            </button>
          ))}
        </div>
        <Votes progress={item} nameOf={(value) => CHOICES[mode].find(([own]) => own === value)?.[1] ?? value} />
        <Problem text={problem} />
      </div>
      {detail && <TaskBrief detail={detail} />}
      <div class="sides">
        {item.works.map((blocks, at) => (
          <section key={`${item.subject} ${at}`}>
            <h2>{item.works.length > 1 ? "AB"[at] : "The work"}</h2>
            <Blocks blocks={blocks} change={detail?.change ?? null} />
          </section>
        ))}
        {detail && mode === "scores" && (
          <section>
            <h2>Reference</h2>
            <Blocks blocks={detail.reference} change={detail.change} />
          </section>
        )}
      </div>
    </section>
  );
}
