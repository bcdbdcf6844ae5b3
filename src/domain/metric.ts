import type { Counts, Grade } from "./grade.ts";
import type { Judge } from "./run.ts";
import type { Task } from "./task.ts";

/** A figure from 0 to 1, computed from counts that were averaged within each task and then summed over tasks. */
export interface Metric {
  name: string;
  /** What it counts, in a few words, for the note under the first table. */
  meaning?: string;
  value(counts: Counts): number;
  /** The number of observations behind the value. */
  whole(counts: Counts): number;
  /** The number of successes, for the cost per success. By default that is the sum of the tasks' scores. */
  successes?(counts: Counts): number;
  /**
   * The counts that would lower and raise it most, for an attempt that has no score. `seen` are the counts of the
   * graded attempts, and `key` is the task's. Without this, nothing is concluded from a run that lacks a score.
   */
  extremes?(seen: Counts[], key: unknown): { worst: Counts; best: Counts };
  /** What flagging without reading would score on the same tasks. A run that does no better is never ahead, and meets no gate. */
  blind?(counts: Counts): number | undefined;
  /** Each task has several observations, so they are not independent. */
  isClustered?: boolean;
  /** It is the mean of a value from 0 to 1 that each task has, and is unknown where none has. */
  isMean?: boolean;
  /** Runs are compared by this metric. The default is the last in the first table. */
  isMain?: boolean;
  /** It takes the main metric's place for these tasks under this judge. */
  decides?(tasks: Task[], judge: Judge | undefined): boolean;
  /** Each pair of tasks is one observation, and other tasks play no part. */
  isPaired?: boolean;
  /** Runs are compared by it too, and the verdict says where it disagrees. A grade that does not measure it lacks a score. */
  isAlsoCompared?: boolean;
  /** For such a metric, what a grade was measured by. Where two runs differ in that on a task, the earlier lacks a score. */
  rulesOf?(grade: Grade): string | undefined;
  /** Of its kind's metrics, only those that have this depend on the judge. Where none has it, all do. */
  isJudged?: boolean;
  /** It is left out of the report's first table. */
  isDetail?: boolean;
}

/** All null where nothing was graded. */
export interface Estimate {
  value: number | null;
  low: number | null;
  high: number | null;
}

/** The sum of some counts over the sum of others. A share of nothing is 0. */
export function share(name: string, parts: string[], wholes: string[]): Metric {
  const sum = (names: string[], counts: Counts) => names.reduce((total, key) => total + (counts[key] ?? 0), 0);
  return {
    name,
    value: (counts) => ratio(sum(parts, counts), sum(wholes, counts)),
    whole: (counts) => sum(wholes, counts),
    extremes(seen) {
      const size = seen.reduce((most, counts) => Math.max(most, sum(wholes, counts)), 0) || 1;
      const sized = (count: string | undefined): Counts => (count === undefined ? {} : { [count]: size });
      const worst = sized(wholes.find((whole) => !parts.includes(whole)));
      const partOfWhole = parts.find((part) => wholes.includes(part));
      return { worst, best: partOfWhole ? sized(partOfWhole) : { ...worst, ...sized(parts[0]) } };
    },
  };
}

export function ratio(part: number, whole: number): number {
  return whole > 0 ? part / whole : 0;
}

export function harmonicMean(a: number, b: number): number {
  return ratio(2 * a * b, a + b);
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Null for no values. */
export function mean(values: number[]): number | null {
  return values.length > 0 ? sum(values) / values.length : null;
}
