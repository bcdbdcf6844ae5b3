import { groupBy } from "../common/memo.ts";
import type { Context } from "../context/context.ts";
import type { Attempt } from "../domain/attempt.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { type Run, workId } from "../domain/run.ts";
import { hashOfTask } from "../domain/task.ts";
import type { Usage } from "../domain/usage.ts";

export interface StoredRun {
  id: string;
  run: Run;
  attempts: Attempt[];
  spending: Usage[];
}

const workOf = ({ run }: { run: Run }) => workId(run);

/** A later run with the same takes an earlier one's place. Each file of verdicts stands by itself. */
export function placeInReport({ isolation, agent, spec, judge }: Run): string {
  return `${isolation} ${spec.scaffold === "evaluation" ? judge?.name : ""} ${agent}`;
}

/** Oldest first. Runs that differ only in their judge share their work, and so what was spent on it. */
export function storedRuns({ store }: Context, { name }: Benchmark): StoredRun[] {
  const runs = store.runs(name);
  const alike = groupBy(runs, workOf);
  return runs.map((stored) => ({
    ...stored,
    attempts: store.attempts(stored.id),
    spending: (alike.get(workOf(stored)) ?? []).flatMap(({ id }) => store.journal.spending(id)),
  }));
}

/** One for each set of runs that differ only in their judge, with each piece of work once. */
export function withoutJudges(runs: StoredRun[]): StoredRun[] {
  return [...groupBy(runs, workOf).values()].map((alike) => {
    const attempts = alike
      .flatMap((stored) => stored.attempts)
      .sort((a, b) => Number(a.work !== null) - Number(b.work !== null));
    const latest = new Map(attempts.map((attempt) => [`${attempt.taskHash} ${attempt.number}`, attempt]));
    return { ...(alike.at(-1) as StoredRun), attempts: [...latest.values()] };
  });
}

/**
 * The latest run of each agent at each isolation level and under each judge. An agent whose script or limits changed is another agent
 * under the same name, and its attempts are never mixed with the earlier one's.
 */
export function currentRuns(context: Context, benchmark: Benchmark): StoredRun[] {
  const hashes = new Set(benchmark.tasks.map(hashOfTask));
  const relevant = storedRuns(context, benchmark).filter(({ attempts }) =>
    attempts.some(({ taskHash }) => hashes.has(taskHash)),
  );
  const nameOf = ({ run }: StoredRun) => placeInReport(run);
  // A run on a later version shares its unchanged tasks, and must not push aside the run that was made on this one.
  const isPast = context.store.latestVersion(benchmark.name) !== benchmark.version;
  const reach = ({ attempts }: StoredRun) =>
    new Set(attempts.flatMap(({ taskHash }) => (hashes.has(taskHash) ? taskHash : []))).size;
  const inOrder = isPast ? relevant.toSorted((a, b) => reach(a) - reach(b)) : relevant;
  const latest = new Map(inOrder.map((stored) => [nameOf(stored), workOf(stored)]));
  return relevant.filter((stored) => latest.get(nameOf(stored)) === workOf(stored));
}

/** The first attempt at each of the benchmark's tasks. */
export function firstAttempts({ tasks }: Benchmark, run: StoredRun | undefined) {
  const attempts = new Map(
    run?.attempts.filter(({ number }) => number === 1).map((attempt) => [attempt.taskHash, attempt]),
  );
  return tasks.flatMap((task) => {
    const attempt = attempts.get(hashOfTask(task));
    return attempt ? { task, attempt } : [];
  });
}
