import { groupBy } from "../common/grouping.ts";
import type { Attempt } from "../domain/attempt.ts";
import type { Counts } from "../domain/grade.ts";
import { type Estimate, type Metric, sum } from "../domain/metric.ts";
import { withPairCounts } from "../domain/pairs.ts";
import type { Task } from "../domain/task.ts";
import { middleOf, resample } from "./statistics/resample.ts";
import { wilson } from "./statistics/wilson.ts";

/** A graded attempt, with its task. */
export interface Scored {
  task: Task;
  number: number;
  grade: Attempt["grades"][number];
  submission?: unknown;
  /** The judge's own score, where a person overruled it. */
  judged?: number | undefined;
}

/** The part of a graded attempt that a comparison needs. */
export type CountedAttempt = Pick<Scored, "task"> & { grade: Pick<Scored["grade"], "score" | "counts"> };

/** One entry for each task. Attempts at one task are not independent, so their counts are averaged. */
export function countsByTask(scored: CountedAttempt[]): { task: Task; counts: Counts }[] {
  const entries = [...groupBy(scored, ({ task }) => task)].map(([task, attempts]) => {
    const counts = attempts.map(({ grade }) => grade.counts);
    return { task, counts: addCounts(counts, attempts.length) };
  });
  return withPairCounts(entries);
}

export function addCounts(list: Counts[], divisor = 1): Counts {
  const total: Counts = {};
  for (const counts of list)
    for (const [name, value] of Object.entries(counts)) total[name] = (total[name] ?? 0) + value;
  for (const [name, value] of Object.entries(total)) total[name] = value / divisor;
  return total;
}

/**
 * Each metric with its 95% interval: Wilson's, and for a clustered one also as far as a bootstrap over changes reaches.
 * The bootstrap alone has no width where all tasks agree, however few they are.
 */
export function estimates(metrics: Metric[], scored: Scored[]): Record<string, Estimate> {
  const byTask = countsByTask(scored);
  const changes = [...groupBy(byTask, ({ task }) => task.change)].sort(([a], [b]) => (a < b ? -1 : 1));
  const units = changes.map(([, tasks]) => addCounts(tasks.map(({ counts }) => counts)));
  const total = addCounts(units);
  const resampled = resample(units, "bootstrap");
  const estimate = (metric: Metric): Estimate => {
    const value = metric.value(total);
    const whole = metric.whole(total);
    if (units.length === 0 || (metric.isMean && whole === 0)) return { value: null, low: null, high: null };
    if (metric.isMean) {
      const values = byTask.flatMap(({ counts }) => (metric.whole(counts) > 0 ? metric.value(counts) : []));
      return { value, ...wilson(value, effectiveSize(values, value)) };
    }
    const { low, high } = whole > 0 ? wilson(value, whole) : { low: 0, high: 1 };
    if (!metric.isClustered) return { value, low, high };
    const drawn = middleOf((index) => metric.value(resampled(index)));
    return { value, low: Math.min(low, drawn.low), high: Math.max(high, drawn.high) };
  };
  return Object.fromEntries(metrics.map((metric) => [metric.name, estimate(metric)]));
}

/**
 * The number of pass-or-fail results that would be as precise as these values, which lie between 0 and 1 and so vary
 * less. Two passes and two failures are added to the variance, so that a few equal values do not give a narrow
 * interval.
 */
function effectiveSize(values: number[], centre: number): number {
  const variance = sum([...values, 0, 0, 1, 1].map((value) => (value - centre) ** 2)) / (values.length + 3);
  return values.length * Math.max(1, (centre * (1 - centre)) / variance);
}
