import { modelName } from "../../core/model.ts";
import { type Cell, column, type Table } from "../../core/table.ts";
import { count, percent } from "../../core/words.ts";
import { intervalText, isUnknown, secondsText } from "../cells.ts";
import type { BenchmarkReport, RunReport } from "../document.ts";
import { costText } from "./costs.ts";

/** A table from its columns. One without a cell in any row is left out. */
export function tableOf<Row>(
  about: Pick<Table, "name" | "title" | "note">,
  rows: Row[],
  cells: [label: string, format: keyof typeof column, of: (row: Row) => Cell][],
): Table {
  const shown = cells.filter(([, , of]) => rows.some((row) => of(row) !== null));
  return {
    ...about,
    columns: Object.fromEntries(shown.map(([label, format], at) => [`c${at}`, column[format](label)])),
    rows: rows.map((row) => Object.fromEntries(shown.map(([, , of], at) => [`c${at}`, of(row)]))),
  };
}

type Cells = Parameters<typeof tableOf<RunReport>>[2];

export function runsTable(headline: string[], runs: RunReport[]): Table {
  const judge = runs[0]?.judge ?? null;
  const metrics = headline.filter((name, at) => at === 0 || runs.some((run) => run.metrics[name]?.value !== null));
  const estimated = (name: string): Cells => {
    const known = ({ metrics: { [name]: estimate } }: RunReport) =>
      estimate && !isUnknown(estimate) ? estimate : undefined;
    return [
      [name, "share", (run) => known(run)?.value ?? "-"],
      ["95% interval", "text", (run) => intervalText(known(run) ?? { value: null, low: null, high: null })],
    ];
  };
  return tableOf({ name: "runs", title: judge === null ? "" : `Judged by ${judge}` }, runs, [
    ["agent", "text", ({ agent }) => agent],
    ...metrics.flatMap(estimated),
    ["tasks graded", "number", ({ gradedTasks }) => gradedTasks],
    ["attempts", "number", ({ attempts }) => attempts.length],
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
  const money = (of: (run: RunReport) => number | null) => (run: RunReport) =>
    run.usage.length === 0 ? null : of(run) === null && run.cost !== null ? "-" : costText(of(run), run);
  const tokens = (name: "input" | "output") => (run: RunReport) => (run.usage.length > 0 ? run.tokens[name] : null);
  return tableOf({ name: "costs", title: "Cost and time" }, agents, [
    ["agent", "text", ({ agent }) => agent],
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

const MOST_SET_ASIDE = 20;

export function overAllParts({ tasks, runs, setAside }: BenchmarkReport): Table[] {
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
      { name: "over-all", title: `Over all ${count(tasks, "task")}, with those that were not graded as unresolved:` },
      isPart ? runs : [],
      [
        ["", "text", ({ agent }) => agent],
        ["", "share", ({ overAll }) => overAll],
        ["", "text", ({ overAll }) => `${Number((overAll * tasks).toFixed(1))} of ${tasks}`],
      ],
    ),
  ];
}

export function commonParts({ common }: BenchmarkReport): (string | Table)[] {
  if (!common) return [];
  const warning = "These agents were graded on different tasks, so their scores cannot be compared.";
  if (common.tasks === 0) return [warning];
  return [
    tableOf(
      { name: "common", title: `${warning} On the ${count(common.tasks, "task")} that all were graded on:` },
      common.scores,
      [
        ["", "text", ({ agent }) => agent],
        ["", "text", ({ score }) => `${percent(score ?? 0)}  ${common.metric}`],
      ],
    ),
  ];
}
