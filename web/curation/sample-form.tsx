import { useState } from "preact/hooks";
import type { SampledWork, TaskPage } from "../../src/report/page.ts";
import { useLoaded } from "../hooks.ts";
import { Blocks } from "../parts/blocks.tsx";
import { NotFound } from "../parts/not-found.tsx";
import { TaskBrief } from "../parts/task.tsx";
import { hrefOf, updateRoute, updateRouteFrom, usePinned } from "../route.ts";
import type { View } from "../screens/view.ts";
import { get } from "../source.ts";
import { Button, Problem, type SavedLabel, useLabelling, Votes } from "./labelling.tsx";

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

interface Props {
  view: View;
  mode: keyof typeof CHOICES;
  /** The sample as it would be drawn now. */
  latest: SampledWork[];
  onSaved(label: SavedLabel): void;
}

const keyOf = ({ task, subject }: SampledWork) => `${task} ${subject}`;

export function choiceName(value: string, mode: keyof typeof CHOICES): string {
  return CHOICES[mode].find(([own]) => own === value)?.[1] ?? value;
}

/** Work without its agent's name or its judge's verdict. The sample stays as it was first shown, while runs go on. */
export function SampleForm({ view, mode, latest, onSaved }: Props) {
  const { benchmark, route } = view;
  const [items, setItems] = useState(latest);
  if (items.length === 0 && latest.length > 0) setItems(latest);
  const firstOpen = items.findIndex(({ own }) => !own);
  const index = route.page ? Number(route.page) - 1 : Math.max(0, firstOpen);
  const item = items[index];
  usePinned(route, item && { page: `${index + 1}` });
  const task = item?.task ?? "";
  const drawn = items.map(keyOf).join();
  const { value: detail, error } = useLoaded(`${task} ${drawn}`, async () =>
    task ? get<TaskPage>("blind-task", { benchmark: benchmark.name, task }) : undefined,
  );
  const { send, undo, problem } = useLabelling(view);
  if (!item && items.length > 0)
    return <NotFound what={`item "${route.page}" in its sample`} back={{ ...route, page: "" }} />;
  if (!item) return <p class="notice">No agent has handed in such work yet.</p>;

  const progress = latest.find((entry) => keyOf(entry) === keyOf(item)) ?? { own: null, others: [], isDisputed: false };
  const choose = async (value: string) => {
    const sort = mode === "scores" ? "score" : "preference";
    const saved = detail && (await send({ task, subject: item.subject, sort, value, seenBrief: detail.brief }));
    if (!saved) return;
    onSaved(saved);
    updateRouteFrom(route, { page: `${Math.min(items.length, index + 2)}` });
  };
  const drawAgain = () => {
    setItems(latest);
    updateRoute({ page: "" });
  };
  const step = (by: number, label: string) =>
    items[index + by] && <a href={hrefOf({ ...route, page: `${index + by + 1}` })}>{label}</a>;
  return (
    <section aria-label="The sample" aria-busy={detail || error ? undefined : true}>
      <nav class="pager" aria-label="Items">
        {step(-1, "← Previous")}
        <span role="status">
          {index + 1} of {items.length}
        </span>
        {step(1, "Next →")}
        {latest.map(keyOf).join() !== drawn && (
          <Button class="link" onClick={drawAgain}>
            Update the sample
          </Button>
        )}
      </nav>
      <div class="panel choices">
        <div class="toolbar">
          {CHOICES[mode].map(([value, label]) => (
            <Button key={value} aria-pressed={progress.own?.value === value} onClick={() => choose(value)}>
              {label}
            </Button>
          ))}
        </div>
        <Votes progress={progress} nameOf={(value) => choiceName(value, mode)} undo={(id) => undo(task, id)} />
        <Problem text={problem || (error ?? "")} />
      </div>
      {detail && <Work item={item} detail={detail} hasReference={mode === "scores"} />}
    </section>
  );
}

function Work({ item, detail, hasReference }: { item: SampledWork; detail: TaskPage; hasReference: boolean }) {
  return (
    <>
      <TaskBrief detail={detail} />
      <div class="sides">
        {item.works.map((blocks, at) => (
          <section key={`${item.subject} ${at}`}>
            <h2>{item.works.length > 1 ? "AB"[at] : "The work"}</h2>
            <Blocks blocks={blocks} change={detail.change} />
          </section>
        ))}
        {hasReference && (
          <section>
            <h2>Reference</h2>
            <Blocks blocks={detail.reference} change={detail.change} />
          </section>
        )}
      </div>
    </>
  );
}
