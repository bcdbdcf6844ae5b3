import { modelName } from "../domain/model.ts";
import { column, type Table } from "../domain/table.ts";
import { rangeText } from "./cells.ts";
import type { BenchmarkReport, RankedRun, Ranking, RunReport } from "./document.ts";
import { agentLabel } from "./rank-order.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

/** A benchmark with the ranking that its verdict rests on. */
type Field = BenchmarkReport & Pick<Ranking, "ranked" | "leftOut">;

const NOTE =
  "Scores are on the tasks that the ranked agents share, at one isolation level. A ? marks an agent that no other is shown to be ahead of, or whose place depends on missing scores.";

const runOf = ({ runs }: Field, { run }: { run: string }) => runs.find(({ id }) => id === run) as RunReport;

/** Agents against benchmarks, where at least two have an agent in common. Scores are never added up across them. */
export function ranksOf(benchmarks: BenchmarkReport[]): Table | null {
  const fields = benchmarks.flatMap((benchmark): Field[] => {
    const { ranked = [], leftOut = [] } = benchmark.rankings[0] ?? {};
    return ranked.length > 0 ? [{ ...benchmark, ranked, leftOut }] : [];
  });
  const all = fields.flatMap((field) => [
    ...new Set([...field.ranked, ...field.leftOut].map((one) => runOf(field, one).agent)),
  ]);
  const agents = [...new Set(all)];
  if (agents.length === all.length || agents.length < 2) return null;

  const columns = fields.map(({ name, kind }, at) => [
    `benchmark${at}`,
    column.text(name === kind ? name : `${name} (${kind})`),
  ]);
  return {
    name: "ranks",
    title: "Ranks",
    columns: { agent: column.text("agent"), ...Object.fromEntries(columns) },
    rows: agents.map((agent) => rowOf(agent, fields)),
    note: readingOf(fields) + NOTE,
  };
}

function rowOf(agent: string, fields: Field[]): Table["rows"][number] {
  const isOwn = (field: Field) => (one: { run: string }) => runOf(field, one).agent === agent;
  const runs = fields.flatMap((field) => field.ranked.filter(isOwn(field)).map((one) => runOf(field, one)));
  // One name may have stood for another isolation level, model or version on each benchmark.
  const aspects = [
    ({ isolation }: RunReport) => isolation,
    ({ model }: RunReport) => model && modelName(model),
    ({ version }: RunReport) => version && `version ${version}`,
  ].filter((of) => new Set(runs.map(of)).size > 1);
  const cellOf = (field: Field) => {
    const own = field.ranked.find(isOwn(field));
    if (!own) return field.leftOut.some(isOwn(field)) ? "not ranked" : null;
    const details = [rangeText(own), ...aspects.flatMap((of) => of(runOf(field, own)) ?? [])];
    return `${placeOf(own, field)}${isInDoubt(own, field) ? "?" : ""} (${details.join(", ")})`;
  };
  return { agent, ...Object.fromEntries(fields.map((field, at) => [`benchmark${at}`, cellOf(field)])) };
}

const placeOf = (own: RankedRun, { ranked }: Field) => 1 + ranked.filter(({ low }) => low > own.low + EPSILON).length;

function isInDoubt(own: RankedRun, field: Field): boolean {
  const others = field.ranked.filter((other) => other !== own);
  const couldSwap = (other: RankedRun) =>
    own.missing + other.missing > 0 && other.high > own.low - EPSILON && own.high > other.low - EPSILON;
  if (others.some(couldSwap)) return true;
  if (placeOf(own, field) === 1) return field.leftOut.some(({ hasFailed }) => hasFailed);
  return !field.comparisons.some(
    ({ firstRun, secondRun, significant }) =>
      significant && secondRun === own.run && others.some(({ run }) => run === firstRun),
  );
}

/** Says whether the benchmarks agree on who is first, where at least two have a contest. */
function readingOf(fields: Field[]): string {
  const contested = fields.filter(({ ranked }) => ranked.length > 1);
  if (contested.length < 2) return "";
  const firstsOf = (field: Field) =>
    field.ranked.filter((one) => placeOf(one, field) === 1).map((one) => agentLabel(runOf(field, one)));
  const firsts = contested.map(firstsOf);
  const agrees = firsts.flat().some((label) => firsts.every((labels) => labels.includes(label)));
  const places = contested.map(
    (field) => `${firstsOf(field).join(" and ")} on ${field.name}${field.verdict.leader ? "" : " (not surely)"}`,
  );
  return `${agrees ? "The benchmarks agree on who is first" : "The benchmarks disagree. First is"}: ${places.join("; ")}. `;
}
