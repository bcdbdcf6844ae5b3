import type { Report, RunResult } from "../../index.ts";
import { outlineOf } from "../../report/outline/outline.ts";
import { textOf } from "../../report/text.ts";

/** What a command that ran something prints. `report` has the rest. */
export function reportText(report: Report): string {
  return textOf(outlineOf(report).filter(({ name }) => name !== "breakdowns" && name !== "benchmark"));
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
