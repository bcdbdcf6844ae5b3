import type { Table } from "../domain/table.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import type { AttemptReport, BenchmarkReport, Report, RunReport } from "./document.ts";

/*
 * What a report may show to those who must not see the keys, or what the agents printed. Each function here names what
 * stays, so a field that is added to the document is a type error until somebody decides whether it may be shown.
 */

/** The breakdowns whose groups say nothing of a key. Areas, sizes and tags come from the keys. */
const NEUTRAL_BREAKDOWNS = ["by-date", "by-brief", "by-cutoff"];
const CODE = /^[\w-]{1,40}$/;
const HIDDEN_WARNING = "There is a reason to doubt this attempt, which the full report gives.";

function pick<Source, Key extends keyof Source>(source: Source, keys: Key[]): Pick<Source, Key> {
  return Object.fromEntries(keys.map((key) => [key, source[key]])) as Pick<Source, Key>;
}

/**
 * The id under which each task is shown without its key, in the order in which they are shown. The scores on a change
 * to review tell whether it is clean, so those are numbered in an order that says nothing of them.
 */
export function publicIds(tasks: Task[]): Map<string, string> {
  const named = tasks.filter(({ proposal }) => !proposal);
  const numbered = tasks.filter(({ proposal }) => proposal).sort((a, b) => hashOfTask(a).localeCompare(hashOfTask(b)));
  return new Map([
    ...named.map(({ id }) => [id, id] as const),
    ...numbered.map(({ id }, index) => [id, `change-${index + 1}`] as const),
  ]);
}

/** Figures, codes and the names of agents. `tasks` has those of each of the report's benchmarks, in their order. */
export function withoutKeys(report: Report, tasks: Task[][]): Report {
  const benchmarks = report.benchmarks.map((benchmark, index) =>
    benchmarkFigures(benchmark, publicIds(tasks[index] ?? [])),
  );
  return { benchmarks, ...pick(report, ["ranks", "pool", "gates"]) };
}

function benchmarkFigures(benchmark: BenchmarkReport, ids: Map<string, string>): BenchmarkReport {
  const places = new Map([...ids.keys()].map((id, place) => [id, place]));
  const underPublicIds = <Item extends { task: string }>(items: Item[]): Item[] =>
    items
      .filter(({ task }) => ids.has(task))
      .sort((a, b) => (places.get(a.task) as number) - (places.get(b.task) as number))
      .map((item) => ({ ...item, task: ids.get(item.task) as string }));
  const listed = (tasks: string[]) => underPublicIds(tasks.map((task) => ({ task }))).map(({ task }) => task);
  const names = new Set(benchmark.runs.flatMap(({ agent, name }) => [agent, name]));
  const holdsOnlyFigures = ({ rows }: Table) =>
    rows.every((row) => Object.values(row).every((cell) => typeof cell !== "string" || names.has(cell)));
  return {
    ...pick(benchmark, [
      "name",
      "kind",
      "hash",
      "variant",
      "ungradedCountAs",
      "version",
      "tasks",
      "subset",
      "edited",
      "funnel",
      "coverage",
    ]),
    ...pick(benchmark, ["metric", "headline", "verdict", "rankings", "common", "comparisons", "effects", "agreement"]),
    ...pick(benchmark, ["otherMetrics", "history", "meanings"]),
    runs: benchmark.runs.map((run) => runWith(run, underPublicIds(run.attempts).map(attemptFigures))),
    leftOutTasks: { tasks: benchmark.leftOutTasks.tasks, reasons: [] },
    setAside: underPublicIds(benchmark.setAside).map(({ task }) => ({ task, message: "" })),
    alike: { allPass: listed(benchmark.alike.allPass), nonePass: listed(benchmark.alike.nonePass) },
    tables: benchmark.tables.filter(holdsOnlyFigures),
    breakdowns: benchmark.breakdowns.filter(({ name }) => NEUTRAL_BREAKDOWNS.includes(name)),
    judges: benchmark.judges.map(({ name, warning, controls }) => ({
      name,
      warning,
      controls: controls && underPublicIds(controls),
    })),
    profile: [],
  };
}

function runWith(run: RunReport, attempts: AttemptReport[]): RunReport {
  return {
    ...pick(run, ["id", "agent", "name", "label", "scaffold", "version", "model", "judge"]),
    ...pick(run, ["baseline", "stage", "isRepresentative", "uses"]),
    ...pick(run, ["allowance", "hosts", "isolation", "gradingIsolation", "limits"]),
    ...pick(run, ["metrics", "passes", "bounds", "overAll"]),
    ...pick(run, ["gradedTasks", "attemptedTasks", "errors", "unscored", "overruled"]),
    ...pick(run, ["cost", "costPerAttempt", "costPerSuccess", "spent", "judgeCost", "tokens", "usage"]),
    secondsPerAttempt: run.secondsPerAttempt,
    attempts,
  };
}

/** Messages, endings, notes, warnings and marks quote hidden tests, judges, people and what the agent printed. */
function attemptFigures(attempt: AttemptReport): AttemptReport {
  return {
    ...pick(attempt, ["task", "attempt", "outcome", "score", "seconds", "cost", "tokens", "usage"]),
    reason: CODE.test(attempt.reason) ? attempt.reason : attempt.outcome,
    cause: attempt.cause && { name: attempt.cause.name, evidence: "" },
    ending: attempt.ending && { how: attempt.ending.how },
    marks: attempt.marks.map(({ name }) => ({ name, evidence: "" })),
    warnings: attempt.warnings.length > 0 ? [HIDDEN_WARNING] : [],
    message: null,
    notes: [],
  };
}

/** Of the words about an attempt, only the grader's notes stay. */
export function withoutTranscripts(report: Report): Report {
  const quiet = (attempt: AttemptReport) => ({ ...attemptFigures(attempt), notes: attempt.notes });
  const benchmarks = report.benchmarks.map((benchmark) => ({
    ...benchmark,
    runs: benchmark.runs.map((run) => runWith(run, run.attempts.map(quiet))),
  }));
  return { ...report, benchmarks };
}
