import { count, percent } from "../common/words.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { ratio } from "../domain/metric.ts";
import { column, type Table } from "../domain/table.ts";

/** The number left at each step from the history to the report's tasks. `verified` is null before any audit. */
export function funnelOf(
  { history, candidates, tasks, dropped, variant }: Benchmark,
  verified: number | null,
  shown: number,
): Table {
  const lost = dropped.filter(({ cause }) => cause === "environment").length;
  const seen = tasks.length + dropped.length;
  const steps: [string, number | false | undefined][] = [
    ["changes in the history", history?.changes],
    ["instances in the set", variant?.instances],
    ["candidates", !variant && candidates > seen && candidates],
    [candidates > seen ? "candidates that were tried" : "candidates", !variant && seen],
    ["fit to be a task, or not known to be unfit", lost > 0 && tasks.length + lost],
    [lost > 0 ? "tasks, after losses to the environment" : "tasks", tasks.length],
    ["verified", verified ?? false],
    ["in this report", shown < tasks.length && shown],
  ];
  return {
    name: "funnel",
    title: "From history to tasks",
    columns: { step: column.text("step"), count: column.number("count") },
    rows: steps.flatMap(([step, number]) => (typeof number === "number" ? { step, count: number } : [])),
  };
}

/** How much of a repository's real work a benchmark speaks for. */
export interface Coverage {
  since: string;
  /** The number of changes to source code. */
  changes: number;
  /** The shares of them that are tasks, and that touch a file which some task is about. */
  asTasks: number;
  inSameFiles: number;
  text: string;
}

export function coverageOf({ history }: Benchmark): Coverage | null {
  if (!history || history.ofCode === 0) return null;
  const { since, ofCode: changes } = history;
  const asTasks = ratio(history.tasks, changes);
  const inSameFiles = ratio(history.inSameFiles, changes);
  const tasksText = asTasks > 0 ? `${percent(asTasks)} are tasks, and ` : "";
  const text = `Of the ${count(changes, "change")} to source code since ${since.slice(0, 10)}, ${tasksText}${percent(inSameFiles)} touch a file that a task is about.`;
  return { since, changes, asTasks, inSameFiles, text };
}
