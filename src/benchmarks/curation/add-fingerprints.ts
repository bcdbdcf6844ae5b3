import { groupBy } from "../../common/grouping.ts";
import { hashData } from "../../common/hash.ts";
import { memo } from "../../common/memo.ts";
import { count } from "../../common/words.ts";
import { withBrief } from "../../domain/edited-brief.ts";
import type { Label } from "../../domain/label.ts";
import { asProved } from "../../domain/repair.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind, Source } from "../../kinds/kind.ts";
import type { Store } from "../../store/store.ts";
import { contentFields } from "./fingerprint.ts";

/** Where to look for the tasks that were labelled in another store. */
export interface Candidates {
  tasks: Task[];
  /** The commits at which that store may have built them, for a kind whose tasks are about the latest commit. */
  heads: Source["head"][];
}

/** The id of a built task starts with the repository's name, and most end with the hash of a commit or a question. */
const HASH_AT_END = /-[0-9a-f]{8,}$/;

function idInAnyClone(id: string): string {
  return HASH_AT_END.exec(id)?.[0] ?? id;
}

/**
 * Gives a fingerprint to each label that has only the hash of a task's record, as the labels of format 3 have.
 * `labels` are oldest first. The record is looked for in three ways:
 *
 * 1. It is in the store.
 * 2. One of the `candidates` has that hash once it is given the other store's name and commit.
 * 3. A task with an environment holds measurements, and so cannot be made again. It is matched by its id, which names
 *    the commit of its fix, and `note` says so.
 */
export function addFingerprints(
  store: Store,
  kind: Kind,
  labels: Label[],
  candidates: Candidates = { tasks: [], heads: [] },
): { labels: Label[]; note: string | undefined } {
  const candidatesById = groupBy(candidates.tasks, ({ id }) => idInAnyClone(id));
  const records = new Map<string, Task | undefined>();
  const guesses = new Map<string, Task>();
  const editedGuesses = new Map<string, Task>();
  let matchedById = 0;

  function candidateFor({ task: id }: Label): Task | undefined {
    const sameId = candidatesById.get(idInAnyClone(id)) ?? [];
    const candidate = sameId.length === 1 ? sameId[0] : sameId.find((task) => task.id === id);
    return candidate && asProved(candidate);
  }

  function reconstruct(label: Label): Task | undefined {
    const task = candidateFor(label);
    if (!task) return undefined;
    for (const head of [{ commit: task.base, date: task.date }, ...candidates.heads]) {
      const variants = kind.asBuiltElsewhere?.(task, label.task, head) ?? [{ ...task, id: label.task }];
      const record = variants.find((variant) => hashData(variant) === label.taskHash);
      if (record || !kind.asBuiltElsewhere) return record;
    }
    return undefined;
  }

  function guess(label: Label): Task | undefined {
    const task = candidateFor(label);
    if (!task?.environment) return undefined;
    matchedById++;
    // A hash that first appears after an edit is that of the edited task.
    return memo(guesses, label.taskHash, () => editedGuesses.get(label.task) ?? task);
  }

  function complete(label: Label): Label {
    if (label.fingerprint) return label;
    const record = memo(records, label.taskHash, () => store.task(label.taskHash) ?? reconstruct(label));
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
  const note = `Matched ${count(matchedById, "label")} by the commit of the fix alone, since the release that wrote them did not record the brief. To have that compared too, export the labels again with this release, and import that file.`;
  return { labels: completed, note: matchedById > 0 ? note : undefined };
}
