import { groupBy } from "../common/grouping.ts";
import { memo } from "../common/memo.ts";
import type { Counts } from "../domain/grade.ts";
import { type Metric, sum } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { AgentScores, type MissingScores } from "./agent-scores.ts";
import type { CountedAttempt, Scored } from "./estimate.ts";
import type { RunProgress } from "./run-progress.ts";

/** An attempt that ended as an error, or that the judge left unscored. */
export interface MissingScore {
  task: Task;
  /** The error's code. */
  code: string;
}

interface Outcomes {
  scored: Scored[];
  missing: MissingScore[];
  progress?: RunProgress;
}

/** Errors that any agent would meet on that task, whatever it did. */
const TASK_FAULTS = new Set([
  "broken-task",
  "commit-gone",
  "environment-changed",
  "gold-fails",
  "install-failed",
  "no-image",
  "no-location",
  "no-test-command",
  "set-aside",
  "unsupported-parser",
]);

const isTaskFault = ({ code }: MissingScore) => TASK_FAULTS.has(code);

const tried = new WeakMap<Outcomes, Set<Task>>();

/** The tasks that a run has an attempt at, with or without a score. */
export function triedTasks(run: Outcomes): Set<Task> {
  return memo(tried, run, () => new Set([...run.scored, ...run.missing].map(({ task }) => task)));
}

/** Leaves out each task that none of `runs` could be scored on, through a fault of the task. It favours none of them. */
export function withoutUnusable(tasks: Task[], runs: Outcomes[]): Task[] {
  const unusable = new Set(runs.flatMap(({ missing }) => missing.filter(isTaskFault).map(({ task }) => task)));
  if (unusable.size === 0) return tasks;
  for (const { task, grade } of runs.flatMap(({ scored }) => scored)) {
    // That grade is given without running anything, so it does not show that the task works.
    if (grade.reason !== "not-submitted") unusable.delete(task);
  }
  return tasks.filter((task) => !unusable.has(task));
}

/** The usable tasks that both runs have an attempt at. */
export function sharedTasks(one: Outcomes, other: Outcomes): Task[] {
  const theirs = triedTasks(other);
  const both = [...triedTasks(one)].filter((task) => theirs.has(task));
  return withoutUnusable(both, [one, other]);
}

/**
 * A run's scores for a comparison. On a task that it has not tried, it lacks one score. The attempts of the run and of
 * its `peers` show how much one attempt can weigh in the metric.
 */
export function scoresOfRun(name: string, run: Outcomes, metric: Metric, peers: Outcomes[]): AgentScores {
  const isMeasured = measuredBy(metric, peers);
  const scored = run.scored.filter(isMeasured);
  const missing = groupBy(
    [...run.missing, ...run.scored.filter((attempt) => !isMeasured(attempt))],
    ({ task }) => task,
  );
  const missingOn = (task: Task) => (triedTasks(run).has(task) ? (missing.get(task)?.length ?? 0) : 1);
  const canRise = ({ grade: { atMost, counts } }: Scored) =>
    atMost !== undefined && metric.value(atMost.counts) > metric.value(counts);
  const tooLow = groupBy(scored.filter(canRise), ({ task }) => task);
  const missingScores: MissingScores = {
    countOn: (tasks) => sum(tasks.map(missingOn)),
    tooLowOn: (tasks) => sum(tasks.map((task) => tooLow.get(task)?.length ?? 0)),
    fill(extreme, tasks) {
      if (!metric.extremes) return undefined;
      const seen = distinctCounts([run, ...peers]);
      const filled: CountedAttempt[] = scored.map(({ task, grade }) => ({
        task,
        grade: extreme === "best" ? (grade.atMost ?? grade) : grade,
      }));
      for (const task of tasks.filter((candidate) => missingOn(candidate) > 0)) {
        const grade = { score: extreme === "best" ? 1 : 0, counts: metric.extremes(seen, task.key)[extreme] };
        filled.push(...Array.from({ length: missingOn(task) }, () => ({ task, grade })));
      }
      return new AgentScores(name, filled, undefined, run.progress);
    },
  };
  return new AgentScores(name, scored, missingScores, run.progress);
}

/** A grade lacks a score in a second metric if its checks could not run, or were not those of the latest of `runs`. */
function measuredBy(metric: Metric, runs: Outcomes[]): (attempt: Scored) => boolean {
  if (!metric.isAlsoCompared) return () => true;
  const latestRules = new Map<Task, string>();
  for (const { task, grade } of runs.flatMap(({ scored }) => scored)) {
    const rules = metric.rulesOf?.(grade);
    if (rules !== undefined) latestRules.set(task, rules);
  }
  return ({ task, grade }) => {
    const rules = metric.rulesOf?.(grade);
    const isOutdated = rules !== undefined && rules !== (latestRules.get(task) ?? rules);
    return metric.whole(grade.counts) > 0 && !isOutdated;
  };
}

function distinctCounts(runs: Outcomes[]): Counts[] {
  const all = runs.flatMap(({ scored }) => scored.map(({ grade }) => grade.counts));
  return [...new Map(all.map((counts) => [JSON.stringify(counts), counts])).values()];
}
