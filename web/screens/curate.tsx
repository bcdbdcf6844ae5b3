import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { LabelProgress, Worklist } from "../../src/report/page.ts";
import { LabelFiles } from "../curation/label-files.tsx";
import { PersonField, Problem, type SavedLabel, useWorklist } from "../curation/labelling.tsx";
import { type Given, LastLabel } from "../curation/last-label.tsx";
import { SampleForm } from "../curation/sample-form.tsx";
import { TaskForm } from "../curation/task-form.tsx";
import { Chips } from "../parts/chips.tsx";
import { NotFound } from "../parts/not-found.tsx";
import { Parts } from "../parts/parts.tsx";
import { hrefOf, usePinned } from "../route.ts";
import type { View } from "./view.ts";

const MODES = { tasks: "Tasks", scores: "Score anonymous work", preferences: "Pick the better of two" };

export function Curate(view: View) {
  const { page, benchmark, route, person } = view;
  const { value: list, error } = useWorklist(view);
  const mode = route.mode === "scores" || route.mode === "preferences" ? route.mode : "tasks";
  const agreement = page.outline.find((entry) => entry.benchmark === benchmark.name && entry.name === "agreement");
  return (
    <>
      <h1>Curate {benchmark.name}</h1>
      <p class="about">
        You see other people's labels only after giving your own, or where two disagree and it is yours to settle.
      </p>
      <div class="toolbar">
        <PersonField view={view} />
        <LabelFiles benchmark={benchmark.name} />
      </div>
      <Problem text={error ?? ""} />
      {!person && <p class="note">Type your name and press Enter. Each label carries it.</p>}
      {person && !list && !error && (
        <p class="note" aria-busy>
          Loading…
        </p>
      )}
      {person && list && (
        <>
          <nav class="pills" aria-label="What to label">
            {(Object.keys(MODES) as (keyof typeof MODES)[])
              .filter((name) => list[name].length > 0 || name === mode)
              .map((name) => (
                <a
                  key={name}
                  href={hrefOf({ ...route, mode: name, task: "", page: "" })}
                  aria-current={name === mode ? "true" : undefined}
                >
                  {MODES[name]}{" "}
                  <span class="count">
                    {list[name].filter(({ own }) => own).length} of {list[name].length}
                  </span>
                </a>
              ))}
          </nav>
          <Labeller key={mode} view={view} list={list} mode={mode} />
          <Disputes view={view} list={list} />
        </>
      )}
      {agreement && (
        <section class="section">
          <h2>Agreement</h2>
          <Parts parts={agreement.parts} />
        </section>
      )}
    </>
  );
}

function Labeller({ view, list, mode }: { view: View; list: Worklist; mode: keyof typeof MODES }) {
  const [given, setGiven] = useState<Given>();
  const onSaved = (label: SavedLabel) => setGiven({ label, route: view.route });
  return (
    <>
      <LastLabel view={view} list={list} given={given} />
      {mode === "tasks" ? (
        <Tasks view={view} tasks={list.tasks} onSaved={onSaved} />
      ) : (
        <SampleForm view={view} mode={mode} latest={list[mode]} onSaved={onSaved} />
      )}
    </>
  );
}

function stateOf({ own, isDisputed }: LabelProgress): string {
  if (isDisputed) return own ? "≠ in dispute" : "≠ yours to settle";
  return own ? ({ accept: "✓ accepted", reject: "✕ rejected" }[own.value] ?? "") : "";
}

function Tasks({ view, tasks, onSaved }: { view: View; tasks: Worklist["tasks"]; onSaved(label: SavedLabel): void }) {
  const { route } = view;
  const open = tasks.filter(({ own }) => !own).sort((a, b) => Number(b.isDisputed) - Number(a.isDisputed));
  const task = route.task ? tasks.find(({ id }) => id === route.task) : (open[0] ?? tasks[0]);
  const next = open.find((entry) => entry !== task);
  usePinned(route, task && { task: task.id });
  const list = useRef<HTMLElement>(null);
  useLayoutEffect(() => showCurrent(list.current as HTMLElement), [task?.id]);
  return (
    <div class="worklist">
      <nav ref={list} aria-label="Tasks to label" data-scrolls>
        {tasks.map((entry) => (
          <a
            key={entry.id}
            href={hrefOf({ ...route, task: entry.id })}
            aria-current={entry === task ? "true" : undefined}
            tabIndex={entry === task ? 0 : -1}
            onKeyDown={moveInList}
          >
            <span class="title">{entry.title || entry.id}</span>
            <small>
              {stateOf(entry)} <Chips names={entry.flags} isFlag />
            </small>
          </a>
        ))}
      </nav>
      {task && <TaskForm key={task.id} view={view} task={task} next={next?.id} onSaved={onSaved} />}
      {route.task && !task && <NotFound what={`task "${route.task}" to label`} />}
    </div>
  );
}

/** Scrolls the list to its current task, and leaves the page where it is. */
function showCurrent(list: HTMLElement): void {
  const link = list.querySelector<HTMLElement>("[aria-current]");
  if (!link) return;
  const least = link.offsetTop + link.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(link.offsetTop, Math.max(least, list.scrollTop));
}

function moveInList(event: KeyboardEvent): void {
  const { nextElementSibling, previousElementSibling } = event.currentTarget as HTMLElement;
  const target = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling }[event.key];
  if (!(target instanceof HTMLElement)) return;
  event.preventDefault();
  target.focus();
}

function Disputes({ view: { benchmark }, list: { disputes, tasks } }: { view: View; list: Worklist }) {
  if (disputes.length === 0) return null;
  const linkTo = ({ task, run = "", attempt }: Worklist["disputes"][number]) => {
    const title = tasks.find(({ id }) => id === task)?.title || task;
    const target = { screen: "attempt", benchmark: benchmark.name, task, run, attempt: `${attempt ?? ""}` };
    const href = hrefOf({ ...target, mode: "overrule" });
    return (
      <li key={href}>
        <a href={href}>{title}</a>
      </li>
    );
  };
  return (
    <section class="notice disputes" aria-label="Disputed rulings">
      People disagree on overruling the judge in these attempts. A third person settles each.
      <ul>{disputes.map(linkTo)}</ul>
    </section>
  );
}
