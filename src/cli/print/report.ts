import type { Report, RunResult } from "../../index.ts";
import { outlineOf } from "../../report/outline/outline.ts";
import { textOf } from "../../report/text.ts";

/** What a command that ran something prints. `report` has the rest. */
export function reportText(report: Report): string {
  return textOf(outlineOf(report).filter(({ name }) => name !== "breakdowns" && name !== "benchmark"));
}

export function exitStatusOfGates({ gates }: Report): number {
  return gates.some(({ outcome }) => outcome === "missed")
    ? 3
    : Number(gates.some(({ outcome }) => outcome === "unknown"));
}

/** A run in which nothing could be graded, or that an outage ended, is work that could not be done. */
export function exitStatusOf(result: Report & Partial<RunResult>): number {
  const { benchmarks, spending } = result;
  const isEmpty = benchmarks.some(({ runs }) => runs.some(({ gradedTasks }) => gradedTasks === 0));
  return spending?.stopped === "outage" || (isEmpty && spending?.stopped !== "budget") ? 1 : exitStatusOfGates(result);
}
