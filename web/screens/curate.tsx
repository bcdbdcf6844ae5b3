import { useState } from "preact/hooks";
import { count } from "../../src/common/words.ts";
import type { LabelProgress, Worklist } from "../../src/report/page.ts";
import { PersonField, useWorklist } from "../curation/labelling.tsx";
import { SampleForm } from "../curation/sample-form.tsx";
import { TaskForm } from "../curation/task-form.tsx";
import { Chips } from "../parts/chips.tsx";
import { NotFound } from "../parts/not-found.tsx";
import { Parts } from "../parts/parts.tsx";
import { hrefOf } from "../route.ts";
import { apiUrl, post } from "../source.ts";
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
        <span class="spacer" />
        <LabelFileButtons benchmark={benchmark.name} />
      </div>
      {error && (
        <p class="notice" role="alert">
          {error}
        </p>
      )}
      {person && list && (
        <>
          <nav class="pills" aria-label="What to label">
            {(Object.keys(MODES) as (keyof typeof MODES)[])
              .filter((name) => list[name].length > 0)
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
          {mode === "tasks" ? (
            <Tasks view={view} list={list} />
          ) : (
            <SampleForm view={view} mode={mode} items={list[mode]} />
          )}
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

function stateOf({ own, isDisputed }: LabelProgress): string {
  if (isDisputed) return own ? "≠ in dispute" : "≠ yours to settle";
  return own ? ({ accept: "✓ accepted", reject: "✕ rejected" }[own.value] ?? "") : "";
}

function Tasks({ view, list: { tasks } }: { view: View; list: Worklist }) {
  const { route } = view;
  const open = tasks.filter(({ own }) => !own).sort((a, b) => Number(b.isDisputed) - Number(a.isDisputed));
  const task = route.task ? tasks.find(({ id }) => id === route.task) : (open[0] ?? tasks[0]);
  const next = open.find((entry) => entry !== task);
  return (
    <div class="worklist">
      <nav aria-label="Tasks to label">
        {tasks.map((entry) => (
          <a
            key={entry.id}
            href={hrefOf({ ...route, task: entry.id })}
            aria-current={entry === task ? "true" : undefined}
            tabIndex={entry === task ? 0 : -1}
            onKeyDown={moveInList}
          >
            <span>{entry.title || entry.id}</span>
            <small>
              {stateOf(entry)} <Chips names={entry.flags} isFlag />
            </small>
          </a>
        ))}
      </nav>
      {task && <TaskForm key={task.id} view={view} task={task} next={next?.id} />}
      {route.task && !task && <NotFound what={`task "${route.task}" to label`} />}
    </div>
  );
}

function moveInList(event: KeyboardEvent): void {
  const { nextElementSibling, previousElementSibling } = event.currentTarget as HTMLElement;
  const target = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling }[event.key];
  if (!(target instanceof HTMLElement)) return;
  event.preventDefault();
  target.focus();
}

function Disputes({ view: { benchmark }, list }: { view: View; list: Worklist }) {
  const tasks = [...new Set(list.rulings.flatMap(({ task, isDisputed }) => (isDisputed ? task : [])))];
  if (tasks.length === 0) return null;
  return (
    <p class="notice">
      People disagree on overruling the judge in {count(tasks.length, "task")}:{" "}
      {tasks.map((task) => (
        <a key={task} href={hrefOf({ screen: "attempt", benchmark: benchmark.name, task })}>
          {task}{" "}
        </a>
      ))}
    </p>
  );
}

function LabelFileButtons({ benchmark }: { benchmark: string }) {
  const [message, setMessage] = useState("");
  const merge = (input: HTMLInputElement) => {
    const [file] = input.files ?? [];
    if (!file) return;
    post<{ added: number; known: number }>("labels", { benchmark }, file)
      .then(
        ({ added, known }) => setMessage(`Added ${count(added, "label")}. ${known} were there already.`),
        (error: Error) => setMessage(error.message),
      )
      .finally(() => {
        input.value = "";
      });
  };
  return (
    <>
      <span role="status">{message}</span>
      <a class="button" href={apiUrl("labels", { benchmark })}>
        Export labels
      </a>
      <label class="button">
        Import labels
        <input type="file" class="unseen" onChange={(event) => merge(event.currentTarget)} />
      </label>
    </>
  );
}
