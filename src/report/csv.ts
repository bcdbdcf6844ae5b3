import { printable } from "../common/printable.ts";
import { variantText } from "../domain/benchmark.ts";
import { sum } from "../domain/metric.ts";
import { modelName } from "../domain/model.ts";
import type { BenchmarkReport, Report, RunComparison } from "./document.ts";

type Row = Record<string, string | number | boolean | null | undefined>;

const ROWS = {
  runs: ({ runs, variant, hash }) =>
    runs.map((run) => {
      const { agent, scaffold, version, isolation, judge, gradedTasks, errors, unscored, bounds, tokens } = run;
      const { cost, costPerAttempt, costPerSuccess, secondsPerAttempt } = run;
      const metrics = Object.entries(run.metrics).flatMap(([name, { value, low, high }]) => [
        [name, value],
        [`${name}Low`, low],
        [`${name}High`, high],
      ]);
      return {
        agent,
        run: run.id,
        scaffold,
        version,
        model: run.model && modelName(run.model),
        isolation,
        judge,
        hash,
        variant: variant && variantText(variant),
        gradedTasks,
        attempts: run.attempts.length,
        errors,
        unscored,
        scoreIfErrorsFail: bounds?.low,
        scoreIfErrorsPass: bounds?.high,
        cost,
        costPerAttempt,
        costPerSuccess,
        inputTokens: tokens.input,
        outputTokens: tokens.output,
        secondsPerAttempt,
        ...Object.fromEntries(metrics),
        stage: run.stage,
        isRepresentative: run.isRepresentative,
      };
    }),
  attempts: ({ runs }) =>
    runs.flatMap(({ agent, id, judge, attempts }) =>
      attempts.map(({ task, attempt, outcome, score, reason, cause, ending, seconds, cost, tokens, marks }) => ({
        agent,
        run: id,
        judge,
        task,
        attempt,
        outcome,
        score,
        reason,
        ending: ending?.how,
        seconds,
        cost,
        inputTokens: tokens.input,
        outputTokens: tokens.output,
        marks: marks.map(({ name }) => name).join(" "),
        cause: cause?.name,
      })),
    ),
  comparisons: ({ comparisons, otherMetrics }) =>
    [...comparisons, ...otherMetrics.flatMap((other) => other.comparisons)].map(comparisonRow),
  history: ({ history }) =>
    history.map(({ changes, score, ...rest }) => ({
      ...rest,
      score: score?.value,
      low: score?.low,
      high: score?.high,
      changes: changes.join("; "),
    })),
} satisfies Record<string, (benchmark: BenchmarkReport) => Row[]>;

function comparisonRow({ scores, difference, missing, margin, ...rest }: RunComparison): Row {
  return {
    ...rest,
    firstScore: scores[0],
    secondScore: scores[1],
    difference: difference.value,
    low: difference.low,
    high: difference.high,
    missingScores: sum(missing?.scores ?? []),
    worstDifference: missing?.low,
    bestDifference: missing?.high,
    ...(margin && {
      margin: margin.margin,
      candidateRun: margin.candidateRun,
      marginOutcome: margin.outcome,
      costRatio: margin.cost?.value,
      costRatioLow: margin.cost?.low,
      costRatioHigh: margin.cost?.high,
      timeRatio: margin.time?.value,
      timeRatioLow: margin.time?.low,
      timeRatioHigh: margin.time?.high,
    }),
  };
}

export type CsvRows = keyof typeof ROWS;
export const CSV_ROWS = Object.keys(ROWS);

/** A spreadsheet would run text that starts like a formula, so that gets an apostrophe. */
function fieldOf(value: Row[string]): string {
  if (typeof value !== "string") return `${value ?? ""}`;
  const text = printable(value).replace(/^(?=\s*[=+\-@＝＋－＠]|\t)/, "'");
  return /[",;\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvOf({ benchmarks, pool }: Report, rowType: CsvRows): string {
  const rows = benchmarks.flatMap((benchmark) =>
    ROWS[rowType](benchmark).map((row): Row => ({ benchmark: benchmark.name, kind: benchmark.kind, ...row })),
  );
  if (pool && rowType === "comparisons") {
    const pooled = { benchmark: pool.benchmarks.join(" + "), kind: benchmarks[0]?.kind };
    rows.push(...pool.comparisons.map((comparison) => ({ ...pooled, ...comparisonRow(comparison) })));
  }
  const names = [...new Set(["benchmark", "kind", ...rows.flatMap(Object.keys)])];
  return [names, ...rows.map((row) => names.map((name) => row[name]))]
    .map((cells) => `${cells.map(fieldOf).join(",")}\r\n`)
    .join("");
}
