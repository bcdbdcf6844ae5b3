import { slotOf } from "../../domain/attempt.ts";
import type { RunDesign } from "../../domain/run-record.ts";
import { hashOfTask } from "../../domain/task.ts";
import { updateRunRecord } from "../../store/run-records.ts";
import type { Store } from "../../store/store.ts";
import type { ListedRun } from "./list-attempts.ts";
import type { Batch } from "./plan.ts";

/** Saves the run with what it sets out to do, by which a report tells a finished run from one that was cut short. */
export function recordStart(store: Store, listed: ListedRun, batch: Batch): string {
  const { run, attempts } = listed;
  const id = store.saveRun(run);
  const stored = store.attempts(id);
  const made = new Set(stored.map(({ taskHash, number }) => slotOf(taskHash, number)));
  const addsAttempts = attempts.some(
    ({ task, number, source }) => source.type !== "stored-attempt" && !made.has(slotOf(hashOfTask(task), number)),
  );
  const wanted: RunDesign = {
    taskHashes: [...new Set(attempts.map(({ task }) => hashOfTask(task)))],
    // A file of predictions may hold more attempts at one task than at another.
    attemptsPerTask: listed.isAgent ? batch.attemptsPerTask : 1,
    isUntilDecided: batch.untilDecided !== undefined,
    orderedBy: batch.untilDecided?.orderedBy ?? [],
  };
  const current = new Set(batch.benchmark.tasks.map(hashOfTask));
  const tried = stored.map(({ taskHash }) => taskHash).filter((hash) => current.has(hash));
  updateRunRecord(store, run, (record) => ({
    ...record,
    ...(stored.length === 0 && { startedAt: record.startedAt ?? new Date().toISOString() }),
    ...(addsAttempts && { design: nextDesign(record.design, wanted, tried) }),
    isHidden: false,
  }));
  return id;
}

/** A command on a few tasks must not make a run that was stopped look as if it had been meant to end there. */
function nextDesign(earlier: RunDesign | undefined, wanted: RunDesign, tried: string[]): RunDesign {
  if (!earlier) return wanted;
  const planned = new Set(wanted.taskHashes);
  const coversAll = tried.every((hash) => planned.has(hash));
  if (coversAll && !wanted.isUntilDecided) return wanted;
  return {
    taskHashes: coversAll ? wanted.taskHashes : [...new Set([...earlier.taskHashes, ...planned])],
    attemptsPerTask: coversAll ? wanted.attemptsPerTask : Math.min(earlier.attemptsPerTask, wanted.attemptsPerTask),
    isUntilDecided: earlier.isUntilDecided || wanted.isUntilDecided,
    orderedBy: [...new Set([...earlier.orderedBy, ...wanted.orderedBy])],
  };
}
