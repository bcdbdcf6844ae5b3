import { listSome } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { isControl, judgeId, type Run, workId } from "../domain/run.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import type { ChosenTasks } from "./choose-tasks.ts";
import { allStoredRuns, reportedRuns, type StoredRun } from "./stored-runs.ts";

/** The baseline that stands for each agent's own run before its last change. */
export const PREVIOUS = "previous";

const SHORTEST_ID = 6;

/** Whether `wanted` means this one run, by its id or by the name that the user gave it. */
export function isThisRun(wanted: string, { id, record }: StoredRun): boolean {
  return record.name === wanted || (wanted.length >= SHORTEST_ID && id.startsWith(wanted));
}

/** Whether `wanted` is the run's id, its name or its agent's. A hidden run must be asked for by itself. */
export function isCalled(wanted: string, stored: StoredRun): boolean {
  return isThisRun(wanted, stored) || (stored.run.agent === wanted && !stored.record.isHidden);
}

/** Throws unless each of `wanted` names a run on one of the benchmarks. `others` are further names that would do. */
export function requireRuns(context: Context, benchmarks: Benchmark[], wanted: string[], others: string[] = []): void {
  const runs = benchmarks.flatMap((benchmark) => allStoredRuns(context, benchmark));
  const unknown = wanted.find((name) => !others.includes(name) && !runs.some((stored) => isCalled(name, stored)));
  if (unknown === undefined) return;
  const visible = runs.filter(({ record }) => !record.isHidden);
  const choices = [
    ...visible.map(({ id, run, record }) => `${record.name ?? run.agent} (${id.slice(0, 8)})`),
    ...others,
  ];
  const next = choices.length > 0 ? `Choose one of: ${listSome(choices, 20)}.` : "`repotrial runs` lists them.";
  throw new UserError("unknown-run", `There is no run "${unknown}".`, next);
}

/** The runs that `wanted` names, or else the latest of every agent. An agent's name stands for its latest run. */
export function chooseRuns(context: Context, { benchmark, tasks }: ChosenTasks, wanted?: string[]): StoredRun[] {
  const reported = reportedRuns(context, benchmark, tasks);
  if (!wanted) return reported;
  const all = allStoredRuns(context, benchmark);
  const singled = all.filter((stored) => wanted.some((name) => isThisRun(name, stored)));
  const byAgent = reported.filter(({ run, isReplaced }) => wanted.includes(run.agent) && !isReplaced);
  // A run that is singled out comes under every judge, so that it can meet the others under one of them.
  const works = new Set(singled.map(({ run }) => workId(run)));
  return all.flatMap((stored) =>
    works.has(workId(stored.run)) ? stored : (byAgent.find(({ id }) => id === stored.id) ?? []),
  );
}

/** Links each agent's run to its baseline under the same judge, and adds the baselines that `runs` lack. */
export function withBaselines(
  context: Context,
  chosen: ChosenTasks,
  runs: StoredRun[],
  baseline: string | undefined,
  stored?: StoredRun[],
): StoredRun[] {
  if (baseline === undefined) return runs;
  const history = triedOn(chosen.tasks, stored ?? allStoredRuns(context, chosen.benchmark));
  const baselineOf = ({ run, isReplaced }: StoredRun) =>
    isControl(run.spec.scaffold) || isReplaced ? undefined : findBaseline(run, history, baseline);
  const linked = runs.map((own) => ({ ...own, baselineId: baselineOf(own)?.id }));
  const added = history.filter(
    ({ id }) => linked.some(({ baselineId }) => baselineId === id) && !runs.some((own) => own.id === id),
  );
  return [...linked, ...added.map((own) => ({ ...own, isBaselineOnly: true }))];
}

/** `history` is oldest first. A run is never its own baseline. */
export function findBaseline(run: Run, history: StoredRun[], baseline: string): StoredRun | undefined {
  const judged = history.filter((other) => judgeId(other.run.judge) === judgeId(run.judge));
  const isOther = (other: StoredRun) => workId(other.run) !== workId(run);
  const isVersion = (other: StoredRun) => other.run.agent === run.agent && !other.record.isHidden;
  if (baseline === PREVIOUS) return judged.findLast((other) => isVersion(other) && isOther(other));
  const latest = judged.findLast((other) => isCalled(baseline, other));
  return latest && isOther(latest) ? latest : undefined;
}

/** The runs that have an attempt at one of the tasks. */
export function triedOn(tasks: Task[], runs: StoredRun[]): StoredRun[] {
  const hashes = new Set(tasks.map(hashOfTask));
  return runs.filter(({ attempts }) => attempts.some(({ taskHash }) => hashes.has(taskHash)));
}
