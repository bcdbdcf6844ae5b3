import { groupBy } from "../core/memo.ts";
import { isControl } from "../core/run.ts";
import { column, type Table } from "../core/table.ts";
import { percent, shortName } from "../core/words.ts";
import { knownScore } from "./cells.ts";
import type { BenchmarkReport } from "./document.ts";

/** Agents against benchmarks, where at least two have an agent in common. Scores are never added up across them. */
export function ranksOf(benchmarks: BenchmarkReport[]): Table | null {
  const fields = benchmarks.flatMap((benchmark) => {
    const { runs, metric, common } = benchmark;
    const agents = runs.filter(({ scaffold, judge }) => !isControl(scaffold) && judge === runs[0]?.judge);
    // Only scores from one isolation level, and on the same tasks, can be put in order.
    const [level = []] = [...groupBy(agents, ({ isolation }) => isolation).values()].sort(
      (a, b) => b.length - a.length,
    );
    const scores = level.flatMap((run) => {
      const own = knownScore(run, metric);
      const score = own !== null && common ? (common.scores[agents.indexOf(run)]?.score ?? null) : own;
      return score === null ? [] : { agent: run.agent, score };
    });
    return scores.length > 0 ? { ...benchmark, scores: scores.sort((a, b) => b.score - a.score) } : [];
  });
  const all = fields.flatMap(({ scores }) => [...new Set(scores.map(({ agent }) => agent))]);
  const agents = [...new Set(all)];
  if (agents.length === all.length || agents.length < 2) return null;

  const cellOf = (agent: string, { scores, comparisons }: (typeof fields)[number]) => {
    const own = scores.find((one) => one.agent === agent);
    if (!own) return null;
    const rank = 1 + scores.filter(({ score }) => score > own.score).length;
    const isBehind = comparisons.some(
      ({ second, significant, judge }) => second === agent && significant && judge === comparisons[0]?.judge,
    );
    return `${rank}${rank > 1 && !isBehind ? "?" : ""} (${percent(own.score)})`;
  };
  const contested = fields.filter(({ scores }) => scores.length > 1);
  const firsts = contested.map(({ name, scores, verdict }) => {
    const tied = scores.filter(({ score }) => score === scores[0]?.score).map(({ agent }) => agent);
    return { name, agents: verdict.leader ? [verdict.leader] : tied, isSure: verdict.leader !== null };
  });
  const everywhere = agents.filter((agent) => firsts.every((first) => first.agents.includes(agent)));
  const places = firsts.map(
    ({ name, agents: top, isSure }) => `${top.map(shortName).join(" and ")} on ${name}${isSure ? "" : " (not surely)"}`,
  );
  const reading =
    firsts.length < 2
      ? ""
      : `${everywhere.length > 0 ? "The benchmarks agree on who is first" : "The benchmarks disagree. First is"}: ${places.join("; ")}. `;
  return {
    ...{ name: "ranks", title: "Ranks" },
    columns: {
      agent: column.text("agent"),
      ...Object.fromEntries(
        fields.map(({ name, kind }, at) => [`benchmark${at}`, column.text(name === kind ? name : `${name} (${kind})`)]),
      ),
    },
    rows: agents.map((agent) => ({
      agent,
      ...Object.fromEntries(fields.map((field, at) => [`benchmark${at}`, cellOf(agent, field)])),
    })),
    note: `${reading}Scores are on the tasks that all share, at one isolation level. A ? marks an agent that no other is shown to be ahead of.`,
  };
}
