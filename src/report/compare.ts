import type { Counts } from "../domain/grade.ts";
import { type Metric, sum } from "../domain/metric.ts";
import { withoutHalfPairs } from "../domain/pairs.ts";
import type { Task } from "../domain/task.ts";
import type { AgentScores } from "./agent-scores.ts";
import { type PairProgress, progressOfPair, type Stage } from "./run-progress.ts";
import { tasksToShow } from "./statistics/detectable.ts";
import { ALPHA } from "./statistics/levels.ts";
import { EPSILON, holm } from "./statistics/paired-tests.ts";
import { type PairTest, testPair } from "./test-pair.ts";

/** Two agents on the tasks that both were graded on. `first` is the one that scored higher. */
export interface Comparison extends Omit<PairTest, "spread">, PairProgress {
  first: string;
  second: string;
  metric: string;
  tasks: number;
  /** Their scores on those tasks. */
  scores: [number, number];
  /** Where scores are missing, this is for the case that is worst for `first`. */
  p: number;
  /** `p` after the correction for the comparisons that are made together with this one. */
  adjustedP: number;
  significant: boolean;
  /**
   * If it is not significant: about how many tasks would show a true difference of this size 4 times in 5. Null for no
   * difference.
   */
  tasksNeeded: number | null;
  /** Null where neither lacks a score, or has one that may be too low, on the tasks that they are compared on. */
  missing: {
    /** How many scores each lacks. */
    scores: [number, number];
    /** How many of the scores of each may be too low. */
    tooLow: [number, number];
    /** The least and the most that the difference would be with those scores. */
    low: number;
    high: number;
    /** The p of the tasks that both were graded on. */
    gradedP: number;
  } | null;
}

/** Without `tasks`, the two are compared on the tasks that both were graded on. */
export type Pair = [one: AgentScores, other: AgentScores, tasks?: Task[]];

/** Compares each pair that shares a graded task, and corrects for their number. */
export function compareAll(pairs: Pair[], metric: Metric): Comparison[] {
  const tested = pairs.flatMap((pair) => compare(pair, metric) ?? []);
  const adjusted = holm(tested.map(({ p }) => p));
  return tested.map(({ spread, ...result }, index) => {
    // Under Holm's method a decision to stop could be undone by the later tasks of another pair.
    const adjustedP = result.stage === "finished" ? (adjusted[index] as number) : Math.min(1, result.p * tested.length);
    const gap = result.difference.value;
    const needed = Math.max(result.tasks + 1, tasksToShow(gap, spread, tested.length));
    const significant = adjustedP < ALPHA;
    return { ...result, adjustedP, significant, tasksNeeded: significant || gap < EPSILON ? null : needed };
  });
}

export function pairsOf<Item>(items: Item[]): [Item, Item][] {
  return items.flatMap((item, index) => items.slice(index + 1).map((other): [Item, Item] => [item, other]));
}

/** Those of `tasks` that the metric counts. */
export function countedBy(metric: Metric, tasks: Task[]): Task[] {
  return metric.isPaired ? withoutHalfPairs(tasks.filter(({ pair }) => pair !== undefined)) : tasks;
}

/** The tasks on which both sides have a score that the metric counts. */
export function gradedForBoth([one, other, tasks]: Pair, metric: Metric): Task[] {
  const graded = (tasks ?? [...one.counts.keys()]).filter((task) => one.counts.has(task) && other.counts.has(task));
  if (metric.isClustered || metric.isPaired) return countedBy(metric, graded);
  return graded.filter((task) => [one, other].some(({ counts }) => metric.whole(counts.get(task) as Counts) > 0));
}

function compare(pair: Pair, metric: Metric) {
  const [one, other, tasks] = pair;
  const graded = gradedForBoth(pair, metric);
  if (graded.length === 0) return undefined;
  const scoreOf = (side: AgentScores) => metric.value(side.totalOn(graded));
  const isOtherAhead = scoreOf(one) < scoreOf(other) - EPSILON;
  const first = isOtherAhead ? other : one;
  const second = isOtherAhead ? one : other;
  const progress = progressOfPair(first, second);
  const tested = testPair(first, second, graded, metric, progress.stage);
  const gradedP = progress.isCircular ? 1 : tested.p;
  return {
    first: first.name,
    second: second.name,
    metric: metric.name,
    tasks: graded.length,
    scores: [scoreOf(first), scoreOf(second)] as [number, number],
    ...progress,
    ...tested,
    ...allowForMissing([first, second, countedBy(metric, tasks ?? graded)], metric, progress.stage, gradedP),
  };
}

/** A lead stands only if it would with the worst scores for those that `first` lacks, and the best for `second`. */
function allowForMissing(
  [first, second, tasks]: Required<Pair>,
  metric: Metric,
  stage: Stage,
  gradedP: number,
): Pick<Comparison, "p" | "missing"> {
  const scores: [number, number] = [first.missing.countOn(tasks), second.missing.countOn(tasks)];
  const tooLow: [number, number] = [first.missing.tooLowOn(tasks), second.missing.tooLowOn(tasks)];
  if (sum([...scores, ...tooLow]) === 0) return { p: gradedP, missing: null };
  const ours = first.rangeOn(tasks, metric);
  const theirs = second.rangeOn(tasks, metric);
  const missing = { scores, tooLow, low: ours.low - theirs.high, high: ours.high - theirs.low, gradedP };
  const worst = first.completed("worst", tasks);
  const best = second.completed("best", tasks);
  if (!worst || !best || missing.low < EPSILON) return { p: 1, missing };
  const worstCase = testPair(worst, best, tasks, metric, stage);
  return { p: worstCase.difference.value > 0 ? Math.max(gradedP, worstCase.p) : 1, missing };
}
