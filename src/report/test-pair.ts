import { groupBy } from "../common/grouping.ts";
import type { Counts } from "../domain/grade.ts";
import { type Metric, sum } from "../domain/metric.ts";
import { unitsOf } from "../domain/pairs.ts";
import type { Task } from "../domain/task.ts";
import type { AgentScores, Resamples } from "./agent-scores.ts";
import type { Stage } from "./run-progress.ts";
import { bettingInterval, bettingP, countDifferences } from "./statistics/betting.ts";
import { ALPHA, EARLY_ALPHA } from "./statistics/levels.ts";
import { EPSILON, mcnemar, signFlip, tInterval } from "./statistics/paired-tests.ts";
import { lazyCounts, middleOf, RESAMPLES } from "./statistics/resample.ts";

export interface PairTest {
  /** The interval is null where it is not known. The test decides. */
  difference: { value: number; low: number | null; high: number | null };
  wins: number;
  losses: number;
  ties: number;
  test: "mcnemar" | "sign-flip" | "bootstrap" | "betting";
  p: number;
  /** The standard deviation that one task adds to the difference. */
  spread: number;
}

type TestResult = Omit<PairTest, "wins" | "losses" | "ties">;

/** How often a test may be wrong in all the looks at this stage together. */
export const levelAt = (stage: Stage) => (stage === "unfinished" ? EARLY_ALPHA : ALPHA);

/** Tests whether `first` is ahead. Both sides have a score on each of `tasks`. */
export function testPair(
  first: AgentScores,
  second: AgentScores,
  tasks: Task[],
  metric: Metric,
  stage: Stage,
): PairTest {
  const differences = differencesOn(first, second, tasks, metric);
  const wins = differences.filter((gap) => gap > EPSILON).length;
  const losses = differences.filter((gap) => gap < -EPSILON).length;
  const tally = { wins, losses, ties: differences.length - wins - losses };
  if (!metric.isClustered) {
    const result = stage === "finished" ? testMeans(differences, wins, losses) : testEarly(differences, stage);
    // A pair of tasks is one observation, so each of its tasks tells less.
    return { ...tally, ...result, spread: result.spread * Math.sqrt(tasks.length / differences.length) };
  }

  const ratios = testRatios(first.resampled(tasks), second.resampled(tasks), metric, tasks.length);
  if (stage === "finished") return { ...tally, ...ratios };
  // A ratio is no mean of tasks, so it cannot be bet on. The tasks' own scores must show the lead too.
  const changes = [...groupBy(tasks, ({ change }) => change).values()];
  const early = testEarly(
    changes.map((group) => sum(differencesOn(first, second, group, metric)) / group.length),
    stage,
  );
  const difference = { value: ratios.difference.value, low: null, high: null };
  return { ...tally, ...ratios, difference, test: early.test, p: Math.max(ratios.p, early.p) };
}

/** By how much `first` does better on each task, or on each pair of tasks for a metric of pairs. */
export function differencesOn(first: AgentScores, second: AgentScores, tasks: Task[], metric: Metric): number[] {
  if (metric.isPaired) {
    return unitsOf(tasks).map((pair) => metric.value(first.totalOn(pair)) - metric.value(second.totalOn(pair)));
  }
  const valueFor = (side: AgentScores, task: Task) =>
    metric.isClustered ? (side.scores.get(task) as number) : metric.value(side.counts.get(task) as Counts);
  return tasks.map((task) => valueFor(first, task) - valueFor(second, task));
}

const spreadOf = (differences: number[]) => Math.sqrt(sum(differences.map((gap) => gap * gap)) / differences.length);

function testMeans(differences: number[], wins: number, losses: number): TestResult {
  const { value, low, high } = tInterval(differences);
  const isPassOrFail = differences.every((gap) => [-1, 0, 1].includes(gap));
  return {
    difference: { value, low, high },
    ...(isPassOrFail ? { test: "mcnemar", p: mcnemar(wins, losses) } : { test: "sign-flip", p: signFlip(differences) }),
    spread: spreadOf(differences),
  };
}

/** p is scaled to the stage's level, so that every p is held against `ALPHA`. */
function testEarly(differences: number[], stage: Stage): TestResult {
  const counted = countDifferences(differences);
  return {
    difference: { value: sum(differences) / differences.length, ...bettingInterval(counted, levelAt(stage)) },
    test: "betting",
    p: Math.min(1, (bettingP(counted) * ALPHA) / levelAt(stage)),
    spread: spreadOf(differences),
  };
}

/**
 * A bootstrap over changes. On few of them it finds differences that are not there, so its p is never taken to be lower
 * than that of swapping the two agents' work on random halves of the changes.
 */
function testRatios(first: Resamples, second: Resamples, metric: Metric, tasks: number): TestResult {
  const value = metric.value(first.total) - metric.value(second.total);
  const { low, high, values } = middleOf(
    (index) => metric.value(first.bootstrap(index)) - metric.value(second.bootstrap(index)),
  );
  const swapped = middleOf((index) => {
    const mixed = (own: Resamples, other: Resamples) => {
      const lost = own.half(index);
      const gained = other.half(index);
      return metric.value(
        lazyCounts((name) => (own.total[name] ?? 0) - (lost[name] as number) + (gained[name] as number)),
      );
    };
    return mixed(first, second) - mixed(second, first);
  }).values;
  const byBootstrap = (2 * values.filter((gap) => gap <= EPSILON).length) / RESAMPLES;
  const bySwapping = (1 + swapped.filter((gap) => Math.abs(gap) >= value - EPSILON).length) / (RESAMPLES + 1);
  return {
    difference: high - low > EPSILON ? { value, low, high } : { value, low: null, high: null },
    test: "bootstrap",
    p: Math.min(1, Math.max(byBootstrap, bySwapping)),
    spread: Math.sqrt((tasks * swapped.reduce((total, gap) => total + gap * gap, 0)) / RESAMPLES),
  };
}
