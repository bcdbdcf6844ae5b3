import { PREVIOUS, requireRuns } from "../benchmarks/choose-runs.ts";
import { didYouMean } from "../common/suggest.ts";
import type { Context } from "../context/context.ts";
import { parseUntil } from "../context/parse-dates.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import type { Question } from "../report/compare-runs.ts";
import type { VerdictOptions } from "./options.ts";

/** Throws if the options cannot be answered. `coming` names the agents that are about to run. */
export function checkQuestion(
  context: Context,
  benchmarks: Benchmark[],
  options: VerdictOptions,
  coming: string[] = [],
): void {
  const { failUnder, margin, metric, baseline, cutoff } = options;
  if (failUnder !== undefined && !(failUnder >= 0 && failUnder <= 1))
    throw new UserError("wrong-usage", `${failUnder} cannot be a score.`, "Give --fail-under as 0.4 or 40%.");
  if (margin !== undefined && !(margin > 0 && margin < 100))
    throw new UserError("wrong-usage", `${margin} cannot be a margin.`, "Give --margin in points, such as 5.");
  if (cutoff !== undefined) parseUntil(cutoff);
  if (baseline !== undefined) requireRuns(context, benchmarks, [baseline], [...coming, PREVIOUS]);

  const kinds = benchmarks.map(({ kind }) => named(context.parts.kinds, kind, "kind"));
  const metrics = [...new Set(kinds.flatMap((kind) => kind.metrics.map(({ name }) => name)))];
  if (metric !== undefined && !metrics.includes(metric)) {
    const next = `${didYouMean(metric, metrics)}Choose one of: ${metrics.join(", ")}.`;
    throw new UserError("unknown-metric", `There is no metric "${metric}".`, next);
  }
}

/** The options as the statistics take them. */
export function comparisonTerms({ margin, baseline }: VerdictOptions): Omit<Question, "metric"> {
  return { margin: margin === undefined ? undefined : margin / 100, hasBaseline: baseline !== undefined };
}
