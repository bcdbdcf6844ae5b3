import { groupBy } from "../../common/grouping.ts";
import { shellWord } from "../../common/shell-word.ts";
import { count, listSome } from "../../common/words.ts";
import { variantText } from "../../domain/benchmark.ts";
import { isControl } from "../../domain/run.ts";
import type { Cell, Table } from "../../domain/table.ts";
import type { BenchmarkReport, PooledReport, Ranking, Report, RunComparison, RunReport } from "../document.ts";
import { agentLabel, inRankOrder } from "../rank-order.ts";
import { comparisonsTables, effectsTable, marginsTable, passesTable } from "./comparison-tables.ts";
import { historyTable } from "./history-table.ts";
import { limitsOf, scoreWarnings, verdictWarnings } from "./limits.ts";
import type { OutlinePart } from "./part.ts";
import { byBenchmarkTable } from "./pool-table.ts";
import { remarksOn } from "./remarks.ts";
import {
  costsTable,
  namesTable,
  overAllParts,
  rankingParts,
  runsTable,
  summaryTable,
  usesTable,
} from "./run-tables.ts";

/** A report as people read it. The terminal, Markdown and the page all draw this. */
export interface Section {
  /** Null for a section about all the benchmarks. */
  benchmark: string | null;
  name:
    | "verdict"
    | "scores"
    | "tables"
    | "breakdowns"
    | "agreement"
    | "history"
    | "benchmark"
    | "pool"
    | "ranks"
    | "gates";
  title: string;
  parts: OutlinePart[];
}

const GATE_OUTCOMES = { met: "Gate passed", missed: "Gate failed", unknown: "Gate undecided" };

type Outlined = Pick<Report, "benchmarks"> & Partial<Report>;

/** The full report. */
export function outlineOf(report: Outlined): Section[] {
  const { benchmarks, ranks, pool } = report;
  return [
    ...(pool ? sectionOf(null, "pool", poolTitle(pool), poolParts(pool)) : []),
    ...benchmarks.flatMap(sectionsOf),
    ...closingSections(report, ranks && withLabels(ranks, agentLabels(benchmarks))),
  ];
}

/** The short report: for each benchmark the verdict, one table, and what limits the trust in them. */
export function summaryOf(report: Outlined): Section[] {
  const { benchmarks, pool } = report;
  const scores = (of: BenchmarkReport | PooledReport, ranking: Ranking | null | undefined) =>
    ranking && summaryTable(of, inRankOrder(of.runs, ranking));
  return [
    ...(pool ? sectionOf(null, "pool", poolTitle(pool), [pool.verdict.text, scores(pool, pool.ranking)]) : []),
    ...benchmarks.flatMap((benchmark) =>
      sectionOf(benchmark.name, "verdict", titleOf(benchmark), [
        verdictText(benchmark),
        scores(benchmark, benchmark.rankings[0]),
        ...cutoffTables(benchmark),
        { title: "Keep in mind", lines: limitsOf(benchmark) },
      ]),
    ),
    ...closingSections(report),
  ];
}

function closingSections({ benchmarks, gates = [] }: Outlined, ranks?: Table | null): Section[] {
  const variants = new Set(benchmarks.flatMap(({ variant }) => (variant ? variantText(variant) : [])));
  const outcomes = gates.map(({ outcome, text }) => `${GATE_OUTCOMES[outcome]}: ${text}`);
  return [
    ...sectionOf(null, "ranks", "All benchmarks", [
      ranks,
      variants.size > 1 && `These are different sets, so their scores cannot be compared: ${[...variants].join(", ")}.`,
    ]),
    ...sectionOf(null, "gates", "Gates", outcomes),
  ];
}

const poolTitle = ({ benchmarks, tasks }: PooledReport) => `${benchmarks.join(" + ")}, pooled: ${count(tasks, "task")}`;

function poolParts(pool: PooledReport): OptionalPart[] {
  const { verdict, runs, ranking, comparisons } = pool;
  if (!ranking) return [verdict.text];
  const tables = [
    ...comparisonsTables(comparisons, ranking, runs),
    marginsTable(comparisons, runs),
    byBenchmarkTable(pool),
  ];
  return [verdict.text, runsTable(pool, inRankOrder(runs, ranking)), ...tables.map((table) => withLabels(table, runs))];
}

/** A row of the ranks is an agent's, and not one run's. */
function agentLabels(benchmarks: BenchmarkReport[]): Pick<RunReport, "name" | "label">[] {
  return benchmarks.flatMap(({ runs }) => runs.map((run) => ({ name: run.agent, label: agentLabel(run) })));
}

type OptionalPart = OutlinePart | false | null | undefined;

function sectionOf(benchmark: string | null, name: Section["name"], title: string, drafts: OptionalPart[]): Section[] {
  const isEmpty = (part: OutlinePart) =>
    typeof part !== "string" && ("rows" in part ? part.rows : part.lines).length === 0;
  const parts = drafts.flatMap((part) => (part && !isEmpty(part) ? part : []));
  return parts.length > 0 ? [{ benchmark, name, title, parts }] : [];
}

function titleOf({ name, hash, version, variant, tasks, subset }: BenchmarkReport): string {
  const chosen = subset ? `${tasks} of ${count(subset.of, "task")} (${subset.choice})` : count(tasks, "task");
  const versionText = version > 1 ? `, version ${version}` : "";
  const setText = variant ? ` of ${variantText(variant)}` : "";
  return `${name} (${hash.slice(0, 12)}${versionText}), ${chosen}${setText}`;
}

/** The document's tables name runs in full, and people see their labels. */
function withLabels(table: Table, runs: Pick<RunReport, "name" | "label">[]): Table {
  const labels = new Map<Cell, string>(runs.map(({ name, label }) => [name, label]));
  const rows = table.rows.map((row) =>
    Object.fromEntries(Object.entries(row).map(([key, cell]) => [key, labels.get(cell) ?? cell])),
  );
  return { ...table, rows };
}

function verdictText({ name, runs, verdict }: BenchmarkReport): string {
  return runs.length > 0
    ? verdict.text
    : `No runs yet. Start one with: repotrial run ${shellWord(name)} --agent 'cmd:…'`;
}

/** They exist only where the user gave a cut-off. */
function cutoffTables({ breakdowns, runs }: BenchmarkReport): Table[] {
  return breakdowns.filter(({ name }) => name === "by-cutoff").map((table) => withLabels(table, runs));
}

/** A kind's table says nothing where only the controls ran, or where it is a breakdown into one group. */
function isInformative({ title, columns, rows, warning, judge }: BenchmarkReport["tables"][number], runs: RunReport[]) {
  const [group = ""] = Object.keys(columns);
  const isOneGroup = title.startsWith("By ") && new Set(rows.map((row) => row[group])).size === 1 && !warning;
  return !isOneGroup && runs.some((run) => run.judge === judge && !isControl(run.scaffold));
}

/** The comparisons by each second metric, but for those that only repeat the main metric's. */
function otherComparisons({ otherMetrics }: BenchmarkReport, main: RunComparison[]): RunComparison[][] {
  const figuresOf = (pairs: RunComparison[]) =>
    JSON.stringify(pairs.map(({ firstRun, secondRun, scores, wins, p }) => [firstRun, secondRun, scores, wins, p]));
  return otherMetrics.map(({ comparisons }) => comparisons).filter((pairs) => figuresOf(pairs) !== figuresOf(main));
}

function sectionsOf(benchmark: BenchmarkReport): Section[] {
  const { name, runs, rankings, alike, funnel, coverage } = benchmark;
  const section = (part: Section["name"], title: string, parts: OptionalPart[]) => sectionOf(name, part, title, parts);
  const labelled = (table: Table) => withLabels(table, runs);
  const lacking = ["gold", "none"].filter((control) => !runs.some(({ scaffold }) => scaffold === control));
  const listed = (ids: string[], who: string) =>
    ids.length > 0 && `${who} ${count(ids.length, "task")}: ${listSome(ids, 5)}.`;
  return [
    ...section("verdict", titleOf(benchmark), [verdictText(benchmark), ...verdictWarnings(benchmark)]),
    ...section("scores", "Scores", [
      ...rankings.flatMap((ranking, index): OptionalPart[] => {
        const { judge } = ranking;
        const judgeRuns = inRankOrder(runs, ranking);
        const comparisons = benchmark.comparisons.filter((comparison) => comparison.judge === judge);
        const agents = judgeRuns.filter(({ scaffold }) => !isControl(scaffold));
        return [
          runsTable(benchmark, judgeRuns),
          ...rankingParts(benchmark, ranking),
          costsTable(agents),
          usesTable(agents),
          ...comparisonsTables(comparisons, ranking, runs).map(labelled),
          marginsTable(comparisons, runs),
          ...(index === 0 ? otherComparisons(benchmark, comparisons) : []).flatMap((pairs) =>
            comparisonsTables(pairs, ranking, runs).map(labelled),
          ),
          index === 0 && effectsTable(benchmark.effects),
          passesTable(agents),
          ...judgeRuns.map((run) => remarksOn(run, agents.includes(run) && judge === null)),
          ...scoreWarnings(agents),
          ...(benchmark.ungradedCountAs ? overAllParts(benchmark) : []),
        ];
      }),
      rankings.length > 1 &&
        "Scores compare only under one judge. `repotrial grade BENCHMARK --judge MODEL` puts all runs before the same one.",
      ...cutoffTables(benchmark),
      namesTable(runs),
    ]),
    ...section(
      "history",
      "History",
      [...groupBy(benchmark.history, ({ agent, isolation }) => `${isolation} ${agent}`).values()].map((versions) => {
        const agent = versions[0]?.agent ?? "";
        const run = runs.find((candidate) => candidate.agent === agent);
        return historyTable(run ? agentLabel(run) : agent, versions);
      }),
    ),
    ...section("agreement", "Agreement", benchmark.agreement),
    ...section(
      "tables",
      "In detail",
      benchmark.tables
        .filter((table) => isInformative(table, runs))
        .map((table) =>
          rankings.length > 1 ? { ...labelled(table), title: `${table.title} (${table.judge})` } : labelled(table),
        ),
    ),
    ...section("breakdowns", "Breakdowns", [
      listed(alike.allPass, "Every agent passes"),
      listed(alike.nonePass, "No agent passes"),
      ...benchmark.breakdowns.filter((table) => table.name !== "by-cutoff"),
    ]),
    ...section("benchmark", "About the tasks", [
      runs.length > 0 &&
        lacking.length > 0 &&
        `The controls show what the best and an empty submission score: repotrial run ${shellWord(name)} ${lacking.map((control) => `--agent ${control}`).join(" ")}`,
      coverage?.text,
      funnel,
      ...benchmark.profile,
    ]),
  ];
}
