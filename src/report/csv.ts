import { printable } from "../common/printable.ts";
import { variantText } from "../domain/benchmark.ts";
import { sum } from "../domain/metric.ts";
import { modelName } from "../domain/model.ts";
import type { BenchmarkReport, Report } from "./document.ts";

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
      };
    }),
  attempts: ({ runs }) =>
    runs.flatMap(({ agent, id, judge, attempts }) =>
      attempts.map(({ task, attempt, outcome, score, reason, ending, seconds, cost, tokens, marks }) => ({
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
      })),
    ),
  comparisons: ({ comparisons }) =>
    comparisons.map(({ scores: [firstScore, secondScore], difference: { value, low, high }, missing, ...rest }) => ({
      ...rest,
      firstScore,
      secondScore,
      difference: value,
      low,
      high,
      missingScores: sum(missing?.scores ?? []),
      worstDifference: missing?.low,
      bestDifference: missing?.high,
    })),
} satisfies Record<string, (benchmark: BenchmarkReport) => Row[]>;

export type CsvRows = keyof typeof ROWS;
export const CSV_ROWS = Object.keys(ROWS);

/** A spreadsheet would run text that starts like a formula, so that gets an apostrophe. */
function fieldOf(value: Row[string]): string {
  if (typeof value !== "string") return `${value ?? ""}`;
  const text = printable(value).replace(/^(?=\s*[=+\-@＝＋－＠]|\t)/, "'");
  return /[",;\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvOf({ benchmarks }: Report, rowType: CsvRows): string {
  const rows = benchmarks.flatMap((benchmark) =>
    ROWS[rowType](benchmark).map((row): Row => ({ benchmark: benchmark.name, kind: benchmark.kind, ...row })),
  );
  const names = [...new Set(["benchmark", "kind", ...rows.flatMap(Object.keys)])];
  return [names, ...rows.map((row) => names.map((name) => row[name]))]
    .map((cells) => `${cells.map(fieldOf).join(",")}\r\n`)
    .join("");
}
