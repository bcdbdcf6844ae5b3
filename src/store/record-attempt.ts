import { hashData } from "../common/hash.ts";
import { Attempt } from "../domain/attempt.ts";
import { type Run, runId, workId } from "../domain/run.ts";
import type { Store } from "./store.ts";

/** The ids of the stored runs that share this one's work: the same agent under any judge. */
export function runsSharingWork(store: Store, run: Run): string[] {
  const work = workId(run);
  return store.runs(run.benchmark).flatMap((stored) => (workId(stored.run) === work ? stored.id : []));
}

export function attemptAt(store: Store, run: string, { taskHash, number }: Attempt): Attempt | undefined {
  const query = "SELECT value FROM attempts WHERE run = ? AND task_hash = ? AND number = ?";
  return Attempt.optional().parse(store.sql.values(query, run, taskHash, number)[0]);
}

/** Saves an attempt under the run `id`, and removes other judges' grades of the submission that it replaces. */
export function replaceAttempt(store: Store, sharing: string[], id: string, attempt: Attempt): void {
  for (const other of sharing) if (other !== id) store.dropReplaced(other, attempt);
  store.saveAttempt(id, attempt);
}

/**
 * Returns a function that saves a run's attempts. What another command saves after this call takes precedence:
 * an error does not replace that command's grade, and an old submission does not replace its new one.
 */
export function attemptRecorder(store: Store, run: Run): (attempt: Attempt) => void {
  const id = runId(run);
  const known = new Set(
    runsSharingWork(store, run).flatMap((other) => store.attempts(other).map((attempt) => hashData([other, attempt]))),
  );
  const isOvertaken = (ours: Attempt, other: string) => {
    const theirs = attemptAt(store, other, ours);
    if (!theirs?.work || known.has(hashData([other, theirs]))) return false;
    if (other === id && ours.error && !theirs.error) return true;
    return ours.work !== null && hashData([ours.work.submission]) !== hashData([theirs.work.submission]);
  };
  return (attempt) =>
    store.sql.transaction(() => {
      const sharing = runsSharingWork(store, run);
      if (!sharing.some((other) => isOvertaken(attempt, other))) replaceAttempt(store, sharing, id, attempt);
    });
}
