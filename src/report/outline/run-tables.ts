import { count } from "../../common/words.ts";
import { modelName } from "../../domain/model.ts";
import { partText } from "../../domain/setup-use.ts";
import { type Cell, column, type Table } from "../../domain/table.ts";
import { intervalText, isUnknown, rangeText, secondsText } from "../cells.ts";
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

export function runsTable(headline: string[], runs: RunReport[]): Table {
  const judge = runs[0]?.judge ?? null;
  const metrics = headline.filter(
    (name, index) => index === 0 || runs.some((run) => run.metrics[name]?.value !== null),
  );
  const estimated = (name: string): Cells => {
    const known = ({ metrics: { [name]: estimate } }: RunReport) =>
      estimate && !isUnknown(estimate) ? estimate : undefined;
    return [
      [name, "share", (run) => known(run)?.value ?? "-"],
      ["95% interval", "text", (run) => intervalText(known(run) ?? { value: null, low: null, high: null })],
    ];
  };
  return tableOf({ name: "runs", title: judge === null ? "" : `Judged by ${judge}` }, runs, [
    ["agent", "text", ({ label }) => label],
    ...metrics.flatMap(estimated),
    ["tasks graded", "number", ({ gradedTasks }) => gradedTasks],
    ["attempts", "number", ({ attempts }) => attempts.length || null],
    ["errors", "number", ({ errors }) => errors],
    ["unscored", "number", ({ unscored }) => (judge === null ? null : unscored)],
    ["isolation", "text", isolationText],
  ]);
}

function isolationText({ isolation, gradingIsolation, hosts, judge }: RunReport): string {
  const level = isolation === "sandbox" && hosts.length > 0 ? `sandbox with ${count(hosts.length, "host")}` : isolation;
  return isolation === gradingIsolation || judge !== null ? level : `${level}, graded in ${gradingIsolation}`;
}

export function costsTable(agents: RunReport[]): Table {
  const money = (amountOf: (run: RunReport) => number | null) => (run: RunReport) => {
    if (run.usage.length === 0) return null;
    const amount = amountOf(run);
    return amount === null && run.cost !== null ? "-" : costText(amount, run);
  };
  const tokens = (name: "input" | "output") => (run: RunReport) => (run.usage.length > 0 ? run.tokens[name] : null);
  return tableOf({ name: "costs", title: "Cost and time" }, agents, [
    ["agent", "text", ({ label }) => label],
    ["cost", "number", money(({ cost }) => cost)],
    ["an attempt", "number", money(({ costPerAttempt }) => costPerAttempt)],
    ["a success", "number", money(({ costPerSuccess }) => costPerSuccess)],
    ["tokens in", "number", tokens("input")],
    ["out", "number", tokens("output")],
    [
      "time an attempt",
      "number",
      ({ secondsPerAttempt }) => (secondsPerAttempt === null ? null : secondsText(secondsPerAttempt)),
    ],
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

/** What the order of the runs rests on, where the first table does not show it. */
export function rankingParts({ runs, metric }: BenchmarkReport, { tasks, ranked, leftOut }: Ranking): OutlinePart[] {
  const runOf = (id: string) => runs.find((run) => run.id === id) as RunReport;
  const hasMissing = ranked.some(({ missing }) => missing > 0);
  const differs = hasMissing || ranked.some(({ run }) => runOf(run).gradedTasks !== tasks);
  const about = {
    name: "ranking",
    title: `These agents were graded on different tasks or attempts. On the ${count(tasks, "task")} that they are compared on:`,
    ...(hasMissing && {
      note: "A range runs from the worst case of the missing scores to the best. Its low end gives the order.",
    }),
  };
  return [
    tableOf(about, differs && ranked.length > 1 ? ranked : [], [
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
