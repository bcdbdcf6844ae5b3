import { tally } from "../../../common/grouping.ts";
import { mean, ratio } from "../../../domain/metric.ts";
import { column, type Table } from "../../../domain/table.ts";
import type { ScoredRun } from "../../../report/document.ts";
import { countsByTask } from "../../../report/estimate.ts";
import { lowerMedian } from "../../lower-median.ts";

/** How far each agent got, and how it went about it. */
export function workTable(runs: ScoredRun[]): Table {
  const rows = runs
    .filter(({ scored }) => scored.length > 0)
    .map(({ report: { name: agent }, scored }) => {
      const tasks = countsByTask(scored).map(({ counts }) => counts);
      const diagnoses = scored.flatMap(({ grade }) => grade.diagnosis ?? []);
      const sizes = diagnoses.map(({ size }) => size).filter((size) => size.submitted > 0 && size.reference > 0);
      const factors = sizes.map(({ submitted, reference }) => submitted / reference);
      return {
        agent,
        resolved: mean(tasks.map(({ resolved = 0 }) => resolved)),
        testsPassed: mean(tasks.map(({ fixed = 0, failToPass = 0 }) => ratio(fixed, failToPass))),
        patchSize: factors.length > 0 ? Number(lowerMedian(factors).toPrecision(2)) : null,
        ranTests: mean(diagnoses.flatMap(({ ranTests }) => (ranTests === null ? [] : Number(ranTests)))),
      };
    });
  return {
    name: "work",
    title: "How each agent worked",
    columns: {
      agent: column.text("agent"),
      resolved: column.share("resolved"),
      testsPassed: column.share("tests passed"),
      patchSize: column.number("patch size"),
      ranTests: column.share("ran the tests"),
    },
    rows,
    note: "Tests passed is the mean share of a task's fail-to-pass tests. Patch size is the median, as a multiple of the real fix.",
  };
}

/** Each agent's unresolved attempts by their cause, the most common cause first. */
export function causesTable(runs: ScoredRun[]): Table {
  const causesOf = ({ scored }: ScoredRun) =>
    scored.flatMap(({ grade }) => (grade.score === 1 ? [] : (grade.diagnosis?.cause?.name ?? "unknown")));
  const names = tally(runs.flatMap(causesOf)).map(([name]) => name);
  const rows = runs.map((run) => {
    const counts = new Map(tally(causesOf(run)));
    return { agent: run.report.name, ...Object.fromEntries(names.map((name) => [name, counts.get(name) ?? 0])) };
  });
  return {
    name: "causes",
    title: "Why attempts failed",
    columns: { agent: column.text("agent"), ...Object.fromEntries(names.map((name) => [name, column.number(name)])) },
    rows: names.length > 0 ? rows : [],
    ...(names.includes("unknown") && { note: "`repotrial grade` finds the unknown causes, and calls no agent." }),
  };
}
