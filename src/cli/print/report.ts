import { isControl } from "../../domain/run.ts";
import type { Report, RunResult } from "../../index.ts";
import { outlineOf, summaryOf } from "../../report/outline/outline.ts";
import { textOf } from "../../report/text.ts";
import { kindWords } from "../declared-help.ts";
import type { SharedOptions } from "../shared-options.ts";
import { spendingText } from "./costs.ts";
import { type NextStep, nextStepsText } from "./next-steps.ts";
import { paragraphs } from "./text.ts";

type BenchmarkReport = Report["benchmarks"][number];

export function reportText(report: Report, verbose = false): string {
  return textOf(verbose ? outlineOf(report) : summaryOf(report));
}

/** What a command that ran or graded something prints. */
export function resultText(result: RunResult, flags: SharedOptions & { verbose?: boolean }): string {
  const next = nextStepsText(stepsAfter(result, flags.verbose), flags);
  return paragraphs(reportText(result, flags.verbose), spendingText(result), next);
}

/** What would sharpen the answer, and where the rest of the report is. `asked` are the words after `report`, if that made it. */
export function stepsAfter({ benchmarks }: Report, verbose = false, asked?: string[]): NextStep[] {
  const tried = benchmarks.filter(({ runs }) => runs.length > 0);
  if (tried.length === 0) return [];
  const names = tried.map(({ name }) => name);
  const steps = tried.flatMap(stepsToDecide).slice(0, 1);
  steps.push(["See each attempt", ["view", ...names]]);
  if (!verbose) steps.push(["See every table", ["report", "--verbose", ...(asked ?? names)]]);
  return steps;
}

function stepsToDecide({ name, kind, runs, verdict, variant, subset, comparisons }: BenchmarkReport): NextStep[] {
  if (runs.every(({ scaffold }) => isControl(scaffold))) return [["Run an agent", ["run", name, "--agent", "AGENT"]]];
  if (verdict.outcome === "alone") return [["Compare with another", ["run", name, "--agent", "AGENT"]]];
  const needed = comparisons.flatMap(({ tasksNeeded, missing, isPartial }) =>
    missing || isPartial ? [] : (tasksNeeded ?? []),
  );
  // A public set cannot grow, and a subset has more tasks at hand.
  if (verdict.outcome !== "cannot-tell" || needed.length === 0 || variant || subset) return [];
  const naming = name === kind ? [] : ["--name", name];
  return [["Get more tasks", ["build", "REPO", ...kindWords(kind), ...naming]]];
}

export function exitStatusOfGates({ gates }: Report): number {
  if (gates.some(({ outcome }) => outcome === "missed")) return 3;
  return gates.some(({ outcome }) => outcome === "unknown") ? 1 : 0;
}

/** A command fails if an outage ended it, or if a run has no grade at all for another cause than the budget. */
export function exitStatusOf(result: Report & Partial<RunResult>): number {
  const { benchmarks, spending } = result;
  const isEmpty = benchmarks.some(({ runs }) => runs.some(({ gradedTasks }) => gradedTasks === 0));
  if (spending?.stopped === "outage") return 1;
  if (isEmpty && spending?.stopped !== "budget") return 1;
  return exitStatusOfGates(result);
}
