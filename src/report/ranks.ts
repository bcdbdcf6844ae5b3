import { modelName } from "../domain/model.ts";
import { column, type Table } from "../domain/table.ts";
import { rangeText } from "./cells.ts";
import type { BenchmarkReport, RankedRun, Ranking, RunReport } from "./document.ts";
import { agentLabel } from "./rank-order.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

/** A benchmark with the ranking that its verdict rests on. */
type RankedBenchmark = BenchmarkReport & Pick<Ranking, "ranked" | "leftOut">;

const NOTE =
  "Scores are on the tasks that the ranked agents share, at one isolation level. A ? marks an agent that no other is shown to be ahead of, or whose place depends on missing scores.";

const runOf = ({ runs }: RankedBenchmark, { run }: { run: string }) => runs.find(({ id }) => id === run) as RunReport;

/** Agents against benchmarks, where at least two have an agent in common. Scores are never added up across them. */
export function ranksOf(benchmarks: BenchmarkReport[]): Table | null {
  const rankings = benchmarks.flatMap((benchmark): RankedBenchmark[] => {
    const { ranked = [], leftOut = [] } = benchmark.rankings[0] ?? {};
    return ranked.length > 0 ? [{ ...benchmark, ranked, leftOut }] : [];
  });
  const all = rankings.flatMap((ranking) => [
    ...new Set([...ranking.ranked, ...ranking.leftOut].map((entry) => runOf(ranking, entry).agent)),
  ]);
  const agents = [...new Set(all)];
  if (agents.length === all.length || agents.length < 2) return null;

  const columns = rankings.map(({ name, kind }, index) => [
    `benchmark${index}`,
    column.text(name === kind ? name : `${name} (${kind})`),
  ]);
  return {
    name: "ranks",
    title: "Ranks",
    columns: { agent: column.text("agent"), ...Object.fromEntries(columns) },
    rows: agents.map((agent) => rowOf(agent, rankings)),
    note: agreementText(rankings) + NOTE,
  };
}

function rowOf(agent: string, rankings: RankedBenchmark[]): Table["rows"][number] {
  const isOwn = (ranking: RankedBenchmark) => (entry: { run: string }) => runOf(ranking, entry).agent === agent;
  const runs = rankings.flatMap((ranking) =>
    ranking.ranked.filter(isOwn(ranking)).map((entry) => runOf(ranking, entry)),
  );
  // One name may have stood for another isolation level, model or version on each benchmark.
  const aspects = [
    ({ isolation }: RunReport) => isolation,
    ({ model }: RunReport) => model && modelName(model),
    ({ version }: RunReport) => version && `version ${version}`,
  ].filter((aspect) => new Set(runs.map(aspect)).size > 1);
  const cellOf = (ranking: RankedBenchmark) => {
    const rankedRun = ranking.ranked.find(isOwn(ranking));
    if (!rankedRun) return ranking.leftOut.some(isOwn(ranking)) ? "not ranked" : null;
    const details = [rangeText(rankedRun), ...aspects.flatMap((aspect) => aspect(runOf(ranking, rankedRun)) ?? [])];
    return `${placeOf(rankedRun, ranking)}${isInDoubt(rankedRun, ranking) ? "?" : ""} (${details.join(", ")})`;
  };
  return { agent, ...Object.fromEntries(rankings.map((ranking, index) => [`benchmark${index}`, cellOf(ranking)])) };
}

const placeOf = (rankedRun: RankedRun, { ranked }: RankedBenchmark) =>
  1 + ranked.filter(({ low }) => low > rankedRun.low + EPSILON).length;

function isInDoubt(rankedRun: RankedRun, ranking: RankedBenchmark): boolean {
  const others = ranking.ranked.filter((other) => other !== rankedRun);
  const couldSwap = (other: RankedRun) =>
    [rankedRun, other].some(({ missing, low, high }) => missing > 0 || high > low + EPSILON) &&
    other.high > rankedRun.low - EPSILON &&
    rankedRun.high > other.low - EPSILON;
  if (others.some(couldSwap)) return true;
  if (placeOf(rankedRun, ranking) === 1) return ranking.leftOut.some(({ hasFailed }) => hasFailed);
  return !ranking.comparisons.some(
    ({ firstRun, secondRun, significant }) =>
      significant && secondRun === rankedRun.run && others.some(({ run }) => run === firstRun),
  );
}

/** Says whether the benchmarks agree on who is first, where at least two have a contest. */
function agreementText(rankings: RankedBenchmark[]): string {
  const contested = rankings.filter(({ ranked }) => ranked.length > 1);
  if (contested.length < 2) return "";
  const firstsOf = (ranking: RankedBenchmark) =>
    ranking.ranked.filter((entry) => placeOf(entry, ranking) === 1).map((entry) => agentLabel(runOf(ranking, entry)));
  const firsts = contested.map(firstsOf);
  const agrees = firsts.flat().some((label) => firsts.every((labels) => labels.includes(label)));
  const places = contested.map(
    (ranking) =>
      `${firstsOf(ranking).join(" and ")} on ${ranking.name}${ranking.verdict.leader ? "" : " (may be chance)"}`,
  );
  return `${agrees ? "The benchmarks agree on who is first" : "The benchmarks disagree. First is"}: ${places.join("; ")}. `;
}
