import { groupBy } from "../common/grouping.ts";
import type { Context } from "../context/context.ts";
import { type Attempt, attemptNumbers, slotOf } from "../domain/attempt.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { type Run, workId } from "../domain/run.ts";
import type { RunDesign, RunRecord } from "../domain/run-record.ts";
import { hashOfTask } from "../domain/task.ts";
import type { Usage } from "../domain/usage.ts";
import { runRecordOf } from "../store/run-records.ts";

export interface StoredRun {
  id: string;
  run: Run;
  attempts: Attempt[];
  spending: Usage[];
  /** A later run has taken its place, but on too few tasks to stand for the agent. */
  isReplaced?: boolean;
  record: RunRecord;
  /** The hashes of the tasks that it set out to try and has not finished. */
  openTasks: Set<string>;
  /** The id of the run that it is compared with, under `--baseline`. */
  baselineId?: string | undefined;
  /** It is in a report only as the baseline of another run. */
  isBaselineOnly?: boolean;
}

const workOf = ({ run }: { run: Run }) => workId(run);

/**
 * A later run replaces an earlier one for which this returns the same. Each file of verdicts has a place of its own.
 */
export function placeInReport({ isolation, agent, spec, judge }: Run): string {
  return `${isolation} ${spec.scaffold === "evaluation" ? judge?.name : ""} ${agent}`;
}

/** Oldest first, without those that the user has hidden. */
export function storedRuns(context: Context, benchmark: Benchmark): StoredRun[] {
  return allStoredRuns(context, benchmark).filter(({ record }) => !record.isHidden);
}

/**
 * Oldest first. Runs that differ only in their judge share their work, and so what was spent on it. Those among
 * `unchanged` are not read again.
 */
export function allStoredRuns({ store }: Context, { name }: Benchmark, unchanged: StoredRun[] = []): StoredRun[] {
  const runs = store.runs(name);
  const byWork = groupBy(runs, workOf);
  return runs.map((stored) => {
    const known = unchanged.find(({ id }) => id === stored.id);
    if (known) return known;
    const attempts = store.attempts(stored.id);
    const record = runRecordOf(store, stored.run);
    const spending = (byWork.get(workOf(stored)) ?? []).flatMap(({ id }) => store.journal.spending(id));
    return { ...stored, attempts, spending, record, openTasks: openTasksOf(record.design, attempts) };
  });
}

export function openTasksOf(
  design: Pick<RunDesign, "taskHashes" | "attemptsPerTask"> | undefined,
  attempts: Attempt[],
): Set<string> {
  if (!design) return new Set();
  const made = new Set(attempts.map(({ taskHash, number }) => slotOf(taskHash, number)));
  const numbers = attemptNumbers(design.attemptsPerTask);
  return new Set(design.taskHashes.filter((hash) => numbers.some((number) => !made.has(slotOf(hash, number)))));
}

/** One for each set of runs that differ only in their judge, with each piece of work once. */
export function withoutJudges(runs: StoredRun[]): StoredRun[] {
  return [...groupBy(runs, workOf).values()].map((sameWork) => {
    const attempts = sameWork
      .flatMap((stored) => stored.attempts)
      .sort((a, b) => Number(a.work !== null) - Number(b.work !== null));
    const latest = new Map(attempts.map((attempt) => [slotOf(attempt.taskHash, attempt.number), attempt]));
    return { ...(sameWork.at(-1) as StoredRun), attempts: [...latest.values()] };
  });
}

/**
 * The latest run of each agent at each isolation level and under each judge. An agent whose script or limits changed is
 * another agent under the same name, and its attempts are never mixed with the earlier one's.
 */
export function currentRuns(context: Context, benchmark: Benchmark): StoredRun[] {
  return reportedRuns(context, benchmark).filter(({ isReplaced }) => !isReplaced);
}

/**
 * The current runs, and where one of them tried fewer than half as many of `tasks` as a run that it replaced, the latest
 * large run too. Otherwise trying a change to an agent on one task would take that agent out of the verdict.
 */
export function reportedRuns(context: Context, benchmark: Benchmark, tasks = benchmark.tasks): StoredRun[] {
  const allHashes = new Set(benchmark.tasks.map(hashOfTask));
  const chosenHashes = new Set(tasks.map(hashOfTask));
  const relevant = storedRuns(context, benchmark).filter((stored) => countTried(stored, allHashes) > 0);
  // A run on a later version shares its unchanged tasks, and must not replace the run that was made on this one.
  const isOldVersion = context.store.latestVersion(benchmark.name) !== benchmark.version;
  const inOrder = isOldVersion
    ? relevant.toSorted((a, b) => countTried(a, allHashes) - countTried(b, allHashes))
    : relevant;

  const current = new Set<string>();
  const large = new Set<string>();
  for (const runs of groupBy(inOrder, ({ run }) => placeInReport(run)).values()) {
    current.add(workOf(runs.at(-1) as StoredRun));
    const most = Math.max(...runs.map((stored) => countTried(stored, chosenHashes)));
    large.add(workOf(runs.findLast((stored) => 2 * countTried(stored, chosenHashes) >= most) as StoredRun));
  }
  return relevant.flatMap((stored) => {
    if (current.has(workOf(stored))) return stored;
    return large.has(workOf(stored)) ? { ...stored, isReplaced: true } : [];
  });
}

function countTried({ attempts }: StoredRun, taskHashes: Set<string>): number {
  const tried = attempts.map(({ taskHash }) => taskHash).filter((hash) => taskHashes.has(hash));
  return new Set(tried).size;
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
