import { withBrief, withoutEdits } from "../../core/edited-brief.ts";
import type { Label } from "../../core/label.ts";
import { groupBy } from "../../core/memo.ts";
import { hashOfTask, type Task } from "../../core/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { Store } from "../../store/store.ts";
import { contentFields } from "./fingerprint.ts";

/** The id of a built task starts with the repository's name, and most end with the hash of a commit or a question. */
const HASH_AT_END = /-[0-9a-f]{8,}$/;

function idInAnyClone(id: string): string {
  return HASH_AT_END.exec(id)?.[0] ?? id;
}

/**
 * Gives a fingerprint to each label that has only the hash of a task's record, as the labels of format 3 have.
 * It is that of the stored record. Where the record is in somebody else's store, only the id tells which task was
 * meant: such a label is matched among `candidates`, and counted in `matchedById`. `labels` are oldest first.
 */
export function addFingerprints(
  store: Store,
  kind: Kind,
  labels: Label[],
  candidates: Task[] = [],
): { labels: Label[]; matchedById: number } {
  const candidatesById = groupBy(candidates, ({ id }) => idInAnyClone(id));
  const records = new Map<string, Task>();
  const guesses = new Map<string, Task>();
  const editedGuesses = new Map<string, Task>();
  let matchedById = 0;

  function guess({ task: id, taskHash }: Label): Task | undefined {
    const alike = candidatesById.get(idInAnyClone(id)) ?? [];
    const candidate = alike.length === 1 ? alike[0] : alike.find((task) => task.id === id);
    if (!candidate) return undefined;
    // A hash that first appears after an edit is that of the edited task.
    const task = guesses.get(taskHash) ?? editedGuesses.get(id) ?? withoutEdits(candidate);
    guesses.set(taskHash, task);
    matchedById++;
    return task;
  }

  function complete(label: Label): Label {
    if (label.fingerprint) return label;
    const record = records.get(label.taskHash) ?? store.task(label.taskHash);
    if (record) records.set(label.taskHash, record);
    const task = record ?? guess(label);
    if (task?.kind !== kind.name) return label;
    if (label.sort === "edit") {
      const edited = withBrief(task, label);
      if (record) records.set(hashOfTask(edited), edited);
      else editedGuesses.set(label.task, edited);
    }
    return { ...label, ...contentFields(kind, task) };
  }

  const completed = labels.map(complete);
  return { labels: completed, matchedById };
}
