import { groupBy } from "../../common/grouping.ts";
import type { Context } from "../../context/context.ts";
import { type Benchmark, benchmarkHash } from "../../domain/benchmark.ts";
import { withBrief, withoutEdits } from "../../domain/edited-brief.ts";
import { idOfLabel, type Label } from "../../domain/label.ts";
import { named } from "../../domain/named.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import { addFingerprints } from "./add-fingerprints.ts";
import { editedBriefOf, fingerprintOf } from "./fingerprint.ts";
import { type Identified, standingLabels, withoutUndone } from "./undone-labels.ts";

/** What identifies a version of a benchmark, stored or about to be. */
export type Labelled = Pick<Benchmark, "name" | "kind" | "version" | "hash" | "tasks">;

type LabelContext = Pick<Context, "store" | "parts">;

/** Returns a function that finds the task among `tasks` to which a label applies. */
export function labelMatcher(kind: Kind, tasks: Task[]): (label: Label) => Task | undefined {
  const byHash = new Map(tasks.map((task) => [hashOfTask(task), task]));
  let byFingerprint: Map<string, Task[]> | undefined;

  function withSameContent({ fingerprint = "", task: id }: Label): Task | undefined {
    byFingerprint ??= groupBy(tasks, (task) => fingerprintOf(kind, task));
    const sameContent = byFingerprint.get(fingerprint) ?? [];
    // A set may hold one task twice, and a person may reject just the copy.
    return sameContent.length === 1 ? sameContent[0] : sameContent.find((task) => task.id === id);
  }

  return (label) => {
    const task = byHash.get(label.taskHash) ?? withSameContent(label);
    return task && holdsForBrief(label, task) ? task : undefined;
  };
}

function holdsForBrief({ sort, editedBrief }: Label, task: Task): boolean {
  if (sort === "undo") return true;
  // The brief of a task with a proposal is made from that, and cannot be edited.
  if (sort === "edit") return task.proposal === undefined;
  // One person's edit does not undo another's rejection, but accepting an edited brief says nothing of the original.
  if (sort === "task") return editedBrief === undefined || task.original !== undefined;
  return editedBrief === editedBriefOf(task);
}

/** The labels that were stored under the benchmark's name, oldest first, each with the task for which it holds. */
export function matchedLabels({ store, parts }: LabelContext, benchmark: Labelled): { label: Label; task?: Task }[] {
  const stored = store.screening.labels(benchmark.name);
  if (stored.length === 0) return [];
  const kind = named(parts.kinds, benchmark.kind, "kind");
  const taskOf = labelMatcher(kind, allTasks({ store, parts }, benchmark));
  return addFingerprints(store, kind, stored).labels.map((label) => {
    const task = taskOf(label);
    return task ? { label, task } : { label };
  });
}

/** A benchmark may have been narrowed to some of its tasks, which must not change what a label is matched to. */
function allTasks({ store }: LabelContext, { name, version, hash, tasks }: Labelled): Task[] {
  if (benchmarkHash(tasks) === hash) return tasks;
  return store.benchmark(name, version)?.tasks ?? tasks;
}

/**
 * All that people did on the benchmark, oldest first, undone or not. Each label that holds for one of its tasks has the
 * id and the hash of that task.
 */
export function labelHistory(context: LabelContext, benchmark: Labelled): Identified[] {
  return matchedLabels(context, benchmark).map(({ label, task }) => ({
    id: idOfLabel(label),
    label: task ? { ...label, task: task.id, taskHash: hashOfTask(task) } : label,
  }));
}

/** The labels of that history that were not undone. */
export function labelsOn(context: LabelContext, benchmark: Labelled): Label[] {
  return withoutUndone(labelHistory(context, benchmark)).map(({ label }) => label);
}

/** The labels on the benchmark's tasks as they were written, including those that no longer apply. */
export function labelsToExport(context: LabelContext, benchmark: Benchmark): Label[] {
  const ids = new Set(benchmark.tasks.map(({ id }) => id));
  return matchedLabels(context, benchmark)
    .filter(({ label, task }) => ids.has(task?.id ?? label.task))
    .map(({ label }) => label);
}

/** The tasks after the latest edit of each that was not undone. `labels` are as they were written, oldest first. */
export function withEdits(kind: Kind, tasks: Task[], labels: Label[]): Task[] {
  const taskOf = labelMatcher(kind, tasks);
  const everEdited = new Set(labels.filter(({ sort }) => sort === "edit").map(taskOf));
  const latest = new Map(
    standingLabels(labels).flatMap((edit) => (edit.sort === "edit" ? [[taskOf(edit), edit]] : [])),
  );
  return tasks.map((task) => {
    if (!everEdited.has(task)) return task;
    const edit = latest.get(task);
    return edit ? withBrief(withoutEdits(task), edit) : withoutEdits(task);
  });
}
