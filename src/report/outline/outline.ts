import { groupBy } from "../../common/grouping.ts";
import { shellWord } from "../../common/shell-word.ts";
import { count, listSome } from "../../common/words.ts";
import { variantText } from "../../domain/benchmark.ts";
import { leftOutText } from "../../domain/left-out.ts";
import { isControl } from "../../domain/run.ts";
import type { Cell, Table } from "../../domain/table.ts";
import type { BenchmarkReport, PooledReport, Report, RunReport } from "../document.ts";
import { agentLabel, inRankOrder } from "../rank-order.ts";
import { comparisonsTables, effectsTable, marginsTable, passesTable } from "./comparison-tables.ts";
import { historyTable } from "./history-table.ts";
import type { OutlinePart } from "./part.ts";
import { byBenchmarkTable } from "./pool-table.ts";
import { remarksOn } from "./remarks.ts";
import { costsTable, namesTable, overAllParts, rankingParts, runsTable, usesTable } from "./run-tables.ts";

/** A report as people read it. The terminal, Markdown and the page all draw this. */
export interface Section {
  /** Null for a section about all the benchmarks. */
  benchmark: string | null;
  /** `verdict` and `scores` are the short form of a report. */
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

const GATE_OUTCOMES = { met: "Met", missed: "Missed", unknown: "Not known" };
const LOCATION_NOTE =
  "The location judge matches lines, and does not read what a review says of them. --judge MODEL does.";

export function outlineOf({
  benchmarks,
  ranks = null,
  pool = null,
  gates = [],
}: Pick<Report, "benchmarks"> & Partial<Report>): Section[] {
  const variants = new Set(benchmarks.flatMap(({ variant }) => (variant ? variantText(variant) : [])));
  const whole = (name: Section["name"], title: string, parts: OptionalPart[]) => sectionOf(null, name, title, parts);
  return [
    ...(pool
      ? whole("pool", `${pool.benchmarks.join(" + ")}, pooled: ${count(pool.tasks, "task")}`, poolParts(pool))
      : []),
    ...benchmarks.flatMap(sectionsOf),
    ...whole("ranks", "All benchmarks", [
      ranks && withLabels(ranks, agentLabels(benchmarks)),
      variants.size > 1 && `These are different sets, so their scores cannot be compared: ${[...variants].join(", ")}.`,
    ]),
    ...whole(
      "gates",
      "Gates",
      gates.map(({ outcome, text }) => `${GATE_OUTCOMES[outcome]}: ${text}`),
    ),
  ];
}

function poolParts(pool: PooledReport): OptionalPart[] {
  const { verdict, headline, runs, ranking, comparisons } = pool;
  if (!ranking) return [verdict.text];
  const tables = [
    ...comparisonsTables(comparisons, ranking, runs),
    marginsTable(comparisons, runs),
    byBenchmarkTable(pool),
  ];
  return [
    verdict.text,
    runsTable(headline, inRankOrder(runs, ranking)),
    ...tables.map((table) => withLabels(table, runs)),
  ];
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

function sectionsOf(benchmark: BenchmarkReport): Section[] {
  const { name, runs, rankings, verdict, variant, edited, judges, alike, funnel, coverage } = benchmark;
  const section = (part: Section["name"], title: string, parts: OptionalPart[]) => sectionOf(name, part, title, parts);
  const labelled = (table: Table) => withLabels(table, runs);
  const lacking = ["gold", "none"].filter((control) => !runs.some(({ scaffold }) => scaffold === control));
  const listed = (ids: string[], who: string) =>
    ids.length > 0 && `${who} ${count(ids.length, "task")}: ${listSome(ids, 5)}.`;
  return [
    ...section("verdict", titleOf(benchmark), [
      runs.length > 0 ? verdict.text : `No runs yet. Start one with: repotrial run ${shellWord(name)} --agent 'cmd:…'`,
      ...judges.map(({ warning }) => warning),
      benchmark.leftOutTasks.tasks > 0 &&
        `Left out of every score: ${leftOutText(benchmark.leftOutTasks)}. --only all takes them.`,
      variant &&
        edited > 0 &&
        `The briefs of ${count(edited, "task")} were edited, so these are not scores on the public set.`,
    ]),
    ...section("scores", "Scores", [
      ...rankings.flatMap((ranking, index): OptionalPart[] => {
        const { judge } = ranking;
        const judgeRuns = inRankOrder(runs, ranking);
        const comparisons = benchmark.comparisons.filter((comparison) => comparison.judge === judge);
        const agents = judgeRuns.filter(({ scaffold }) => !isControl(scaffold));
        return [
          runsTable(benchmark.headline, judgeRuns),
          ...rankingParts(benchmark, ranking),
          costsTable(agents),
          usesTable(agents),
          ...comparisonsTables(comparisons, ranking, runs).map(labelled),
          marginsTable(comparisons, runs),
          ...(index === 0 ? benchmark.otherMetrics : []).flatMap((other) =>
            comparisonsTables(other.comparisons, ranking, runs).map(labelled),
          ),
          index === 0 && effectsTable(benchmark.effects),
          passesTable(agents),
          ...judgeRuns.map((run) => remarksOn(run, agents.includes(run) && judge === null)),
          new Set(agents.map(({ isolation }) => isolation)).size > 1 &&
            "These agents ran at different isolation levels, so their scores cannot be compared.",
          ...(benchmark.ungradedCountAs ? overAllParts(benchmark) : []),
          judge?.startsWith("location") && LOCATION_NOTE,
        ];
      }),
      rankings.length > 1 &&
        "Scores compare only under one judge. `repotrial grade BENCHMARK --judge MODEL` puts all runs before the same one.",
      ...benchmark.breakdowns.filter((table) => table.name === "by-cutoff").map(labelled),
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
      benchmark.tables.map((table) =>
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
