import { count } from "../../common/words.ts";
import { modelName } from "../../domain/model.ts";
import { isControl } from "../../domain/run.ts";
import { partText } from "../../domain/setup-use.ts";
import { type Cell, column, type Table } from "../../domain/table.ts";
import { intervalText, isUnknown, knownScore, rangeText, secondsText } from "../cells.ts";
import type { BenchmarkReport, Ranking, RunReport } from "../document.ts";
import { costText } from "./costs.ts";
import type { OutlinePart } from "./part.ts";

/** Makes a table from its columns. A column without a cell in any row is left out. */
export function tableOf<Row>(
  about: Pick<Table, "name" | "title" | "note">,
  rows: Row[],
  cells: [label: string, format: keyof typeof column, cellOf: (row: Row) => Cell][],
): Table {
  const shown = cells.filter(([, , cellOf]) => rows.some((row) => cellOf(row) !== null));
  return {
    ...about,
    columns: Object.fromEntries(shown.map(([label, format], index) => [`c${index}`, column[format](label)])),
    rows: rows.map((row) => Object.fromEntries(shown.map(([, , cellOf], index) => [`c${index}`, cellOf(row)]))),
  };
}

type Cells = Parameters<typeof tableOf<RunReport>>[2];

/** The metrics that the first table shows: those that some run has, and always the first. */
function shownMetrics(headline: string[], runs: RunReport[]): string[] {
  return headline.filter((name, index) => index === 0 || runs.some((run) => run.metrics[name]?.value !== null));
}

/** A metric's value and its interval. */
function metricCells(name: string): Cells {
  const known = ({ metrics: { [name]: estimate } }: RunReport) =>
    estimate && !isUnknown(estimate) ? estimate : undefined;
  return [
    [name, "share", (run) => known(run)?.value ?? "-"],
    ["95% interval", "text", (run) => intervalText(known(run) ?? { value: null, low: null, high: null })],
  ];
}

export const CONTROLS_NOTE = "gold hands in the known answer, and none does nothing.";

/** The title of a table of scores, and a note on what its metrics and its controls are. */
function aboutScores(runs: RunReport[], metrics: string[], meanings: Record<string, string>) {
  const judge = runs[0]?.judge ?? null;
  const notes = metrics.flatMap((name) => (Object.hasOwn(meanings, name) ? `${name}: ${meanings[name]}.` : []));
  if (runs.some(({ scaffold }) => isControl(scaffold))) notes.push(CONTROLS_NOTE);
  return {
    name: "runs",
    title: judge === null ? "" : `Judged by ${judge}`,
    ...(notes.length > 0 && { note: notes.join(" ") }),
  };
}

type Scores = Pick<BenchmarkReport, "headline" | "metric" | "tasks"> &
  Partial<Pick<BenchmarkReport, "meanings" | "ungradedCountAs">>;

export function runsTable({ headline, meanings = {} }: Scores, runs: RunReport[]): Table {
  const metrics = shownMetrics(headline, runs);
  return tableOf(aboutScores(runs, metrics, meanings), runs, [
    ["agent", "text", ({ label }) => label],
    ...metrics.flatMap(metricCells),
    ["tasks graded", "number", ({ gradedTasks }) => gradedTasks],
    ["attempts", "number", ({ attempts }) => attempts.length || null],
    ["errors", "number", ({ errors }) => errors],
    ["unscored", "number", ({ judge, unscored }) => (judge === null ? null : unscored)],
    ["isolation", "text", isolationText],
  ]);
}

/** The one table of a short report: the deciding metric with its interval, the other scores, cost and time. */
export function summaryTable(scores: Scores, runs: RunReport[]): Table {
  const { headline, metric, tasks, meanings = {}, ungradedCountAs } = scores;
  const others = headline.filter((name) => name !== metric && runs.some((run) => knownScore(run, name) !== null));
  const isPart = runs.some(({ gradedTasks }) => gradedTasks < tasks);
  return tableOf(aboutScores(runs, [metric, ...others], meanings), runs, [
    ["agent", "text", ({ label }) => label],
    ...metricCells(metric),
    ...others.flatMap((name) => metricCells(name).slice(0, 1)),
    ["tasks graded", "number", ({ gradedTasks }) => (isPart ? gradedTasks : null)],
    [`of all ${tasks}`, "share", ({ overAll }) => (isPart && ungradedCountAs ? overAll : null)],
    ["cost/attempt", "number", money(({ costPerAttempt }) => costPerAttempt)],
    ["time/attempt", "number", (run) => (isControl(run.scaffold) ? null : timeText(run))],
  ]);
}

function money(amountOf: (run: RunReport) => number | null): (run: RunReport) => Cell {
  return (run) => {
    if (run.usage.length === 0) return null;
    const amount = amountOf(run);
    return amount === null && run.cost !== null ? "-" : costText(amount, run);
  };
}

function timeText({ secondsPerAttempt }: RunReport): string | null {
  return secondsPerAttempt === null ? null : secondsText(secondsPerAttempt);
}

function isolationText({ isolation, gradingIsolation, hosts, judge }: RunReport): string {
  const level = isolation === "sandbox" && hosts.length > 0 ? `sandbox with ${count(hosts.length, "host")}` : isolation;
  return isolation === gradingIsolation || judge !== null ? level : `${level}, graded in ${gradingIsolation}`;
}

export function costsTable(agents: RunReport[]): Table {
  const tokens = (name: "input" | "output") => (run: RunReport) => (run.usage.length > 0 ? run.tokens[name] : null);
  return tableOf({ name: "costs", title: "Cost and time" }, agents, [
    ["agent", "text", ({ label }) => label],
    ["cost", "number", money(({ cost }) => cost)],
    ["per attempt", "number", money(({ costPerAttempt }) => costPerAttempt)],
    ["per success", "number", money(({ costPerSuccess }) => costPerSuccess)],
    ["tokens in", "number", tokens("input")],
    ["out", "number", tokens("output")],
    ["time per attempt", "number", timeText],
    ["scaffold", "text", ({ scaffold, version }) => (version ? `${scaffold} ${version}` : scaffold)],
    ["model", "text", ({ model }) => model && modelName(model)],
    ["run", "text", ({ id }) => id],
  ]);
}

export function usesTable(agents: RunReport[]): Table {
  const rows = agents.flatMap(({ label, uses }) => uses.map((use) => ({ label, ...use })));
  return tableOf({ name: "uses", title: "Skills and MCP servers" }, rows, [
    ["agent", "text", ({ label }) => label],
    ["used", "text", partText],
    ["in attempts", "number", ({ attempts, of }) => `${attempts} of ${of}`],
  ]);
}

const MOST_SET_ASIDE = 20;

export function overAllParts({ ungradedCountAs, tasks, runs, setAside }: BenchmarkReport): Table[] {
  const more = setAside.length - MOST_SET_ASIDE;
  const title = "Set aside for all agents, since they could not be made to run here:";
  const isPart = runs.some(({ gradedTasks }) => gradedTasks < tasks);
  return [
    tableOf(
      { name: "set-aside", title, ...(more > 0 && { note: `And ${more} more, which --json lists.` }) },
      setAside.slice(0, MOST_SET_ASIDE),
      [
        ["", "text", ({ task }) => task],
        ["", "text", ({ message }) => message.slice(0, 140)],
      ],
    ),
    tableOf(
      {
        name: "over-all",
        title: `Over all ${count(tasks, "task")}, with those that were not graded as ${ungradedCountAs}:`,
      },
      isPart ? runs : [],
      [
        ["", "text", ({ label }) => label],
        ["", "share", ({ overAll }) => overAll],
        ["", "text", ({ overAll }) => `${Number((overAll * tasks).toFixed(1))} of ${tasks}`],
      ],
    ),
  ];
}

/** Whether the scores that give the order differ from those of the first table. */
export function gradedDifferently({ runs }: BenchmarkReport, { tasks, ranked }: Ranking): boolean {
  const gradedTasksOf = (id: string) => runs.find((run) => run.id === id)?.gradedTasks;
  return ranked.length > 1 && ranked.some(({ run, missing }) => missing > 0 || gradedTasksOf(run) !== tasks);
}

/** What the order of the runs rests on, where the first table does not show it. */
export function rankingParts(benchmark: BenchmarkReport, ranking: Ranking): OutlinePart[] {
  const { runs, metric } = benchmark;
  const { tasks, ranked, leftOut } = ranking;
  const runOf = (id: string) => runs.find((run) => run.id === id) as RunReport;
  const hasMissing = ranked.some(({ missing }) => missing > 0);
  const about = {
    name: "ranking",
    title: `These agents were graded on different tasks or attempts. On the ${count(tasks, "task")} that they are compared on:`,
    ...(hasMissing && {
      note: "A range runs from the worst case of the missing scores to the best. Its low end gives the order.",
    }),
  };
  return [
    tableOf(about, gradedDifferently(benchmark, ranking) ? ranked : [], [
      ["agent", "text", ({ run }) => runOf(run).label],
      [metric, "number", rangeText],
      ["missing scores", "number", ({ missing }) => (hasMissing ? missing : null)],
    ]),
    { title: "Not ranked", lines: leftOut.map(({ text }) => text) },
  ];
}

/** Gives in full each name that is shown shortened. */
export function namesTable(runs: RunReport[]): Table {
  const shortenedRuns = runs.filter(({ name, label }) => name !== label);
  const names = new Map(shortenedRuns.map(({ name, label }) => [label, name]));
  return tableOf(
    { name: "names", title: "Names" },
    [...names],
    [
      ["shown as", "text", ([label]) => label],
      ["in full", "text", ([, name]) => name],
    ],
  );
}
