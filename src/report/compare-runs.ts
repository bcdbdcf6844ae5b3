import { memo } from "../common/memo.ts";
import type { Metric } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { compareAll, type Pair } from "./compare.ts";
import type { RunComparison, ScoredRun } from "./document.ts";
import { type ComparedSide, findMargin } from "./margin.ts";
import { scoresOfRun } from "./missing-scores.ts";

/** What the user asks of the runs. */
export interface Question {
  metric: Metric;
  /** From 0 to 1. */
  margin?: number | undefined;
  /** Each run is compared only with the one that its `baselineId` names. */
  hasBaseline?: boolean | undefined;
}

/** Under `--baseline`, `other` is the baseline. */
export interface RunPair {
  one: ScoredRun;
  other: ScoredRun;
  tasks: Task[];
}

/** Compares pairs of runs under one judge, and corrects for their number. `peers` are as for `scoresOfRun`. */
export function compareRuns(pairs: RunPair[], peers: ScoredRun[], question: Question): RunComparison[] {
  const { metric, margin, hasBaseline = false } = question;
  const sides = new Map<ScoredRun, ComparedSide>();
  const sideOf = (run: ScoredRun) =>
    memo(sides, run, () => ({ report: run.report, scores: scoresOfRun(run.report.name, run, metric, peers) }));
  const comparisons = compareAll(
    pairs.map(({ one, other, tasks }): Pair => [sideOf(one).scores, sideOf(other).scores, tasks]),
    metric,
  );
  const keyOf = (...names: string[]) => JSON.stringify(names.sort());
  const pairsByNames = new Map(pairs.map((pair) => [keyOf(pair.one.report.name, pair.other.report.name), pair]));

  return comparisons.map((comparison) => {
    const { one, other, tasks } = pairsByNames.get(keyOf(comparison.first, comparison.second)) as RunPair;
    const isOneFirst = one.report.name === comparison.first;
    const request = { metric, tasks, comparison, comparisons: comparisons.length, hasBaseline };
    return {
      ...comparison,
      firstRun: (isOneFirst ? one : other).report.id,
      secondRun: (isOneFirst ? other : one).report.id,
      judge: one.report.judge,
      margin: margin === undefined ? null : findMargin(sideOf(one), sideOf(other), { ...request, margin }),
    };
  });
}

/** The comparison of the two runs with these ids. */
export function comparisonOf(comparisons: RunComparison[], one: string, other: string): RunComparison | undefined {
  return comparisons.find(({ firstRun, secondRun }) => [one, other].every((id) => id === firstRun || id === secondRun));
}

/** More tasks could not change what the user wants to know. */
export function isSettled({ margin, significant }: RunComparison): boolean {
  return margin ? margin.outcome !== "cannot-tell" : significant;
}

/** A run that is behind may still be the one to choose, as long as it could be within the margin. */
export function isBeaten({ secondRun, significant, margin }: RunComparison, id: string): boolean {
  if (!significant || secondRun !== id) return false;
  return margin?.candidateRun !== id || margin.outcome === "worse";
}
