import type { Run } from "../domain/run.ts";
import { pairsOf } from "./compare.ts";
import { comparisonOf, isBeaten, isSettled, type Question } from "./compare-runs.ts";
import type { ScoredRun } from "./document.ts";
import { rankRuns } from "./ranking.ts";

/**
 * Those of the `running` runs that need more tasks, by the same comparisons that the report will show. `scored` are the
 * runs of one judge that have an attempt, with their baselines. A run is done once it is surely behind another, or once
 * its comparison with each remaining rival is settled.
 */
export function undecidedRuns(running: Run[], scored: ScoredRun[], question: Question): Run[] {
  const reportOf = (run: Run) => scored.find((candidate) => candidate.run === run)?.report;
  if (!running.every(reportOf)) return running;
  const { comparisons } = rankRuns(scored, scored[0]?.report.judge ?? null, question);
  const isOpen = (one: string, other: string) => {
    const comparison = comparisonOf(comparisons, one, other);
    return !comparison || !isSettled(comparison);
  };

  const reports = running.flatMap((run) => reportOf(run) ?? []);
  const contenders = reports.filter(({ id }) => !comparisons.some((comparison) => isBeaten(comparison, id)));
  const pairs = question.hasBaseline
    ? reports.flatMap(({ id, baseline }) => (baseline === null ? [] : [[id, baseline] as const]))
    : pairsOf(contenders.map(({ id }) => id));
  const needed = new Set(pairs.filter(([one, other]) => isOpen(one, other)).flat());
  return running.filter((run) => needed.has(reportOf(run)?.id ?? ""));
}
