import { memo } from "../common/memo.ts";
import { count, tally } from "../common/words.ts";
import { type Estimate, type Metric, mean } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { sumCosts } from "../domain/usage.ts";
import { knownScore } from "./cells.ts";
import { compareAll, type Pair, pairsOf, type Side } from "./compare.ts";
import type { LeftOutRun, RankedRun, Ranking, RunComparison, ScoredRun } from "./document.ts";
import { estimates } from "./estimate.ts";
import { sharedTasks, sideOf, triedTasks, withoutUnusable } from "./missing-scores.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

/** A run is compared on a set of tasks if it has tried this share of them. */
export const ENOUGH_TASKS = 0.9;

/** On fewer tasks than this, no test can show a difference. */
const FEWEST_TASKS = 6;

export const isSmall = (run: ScoredRun, tasks: number) => 2 * triedTasks(run).size < tasks;

interface Compared {
  runs: ScoredRun[];
  tasks: Task[];
}

/**
 * Which of one judge's runs are compared, and on which tasks. The tasks are the largest set that two runs at one isolation
 * level have both tried, so a run on fewer tasks never changes them. The runs are those at that level that have tried
 * nearly all of them. Where no two runs share more than a handful of their tasks, the largest run stands alone.
 */
export function chooseCompared(runs: ScoredRun[]): Compared {
  const largest = runs.toSorted((a, b) => triedTasks(a).size - triedTasks(b).size).at(-1);
  if (!largest) return { runs: [], tasks: [] };
  const shared = pairsOf(runs)
    .filter(([one, other]) => one.run.isolation === other.run.isolation)
    .map(([one, other]) => ({ isolation: one.run.isolation, tasks: sharedTasks(one, other) }));
  const most = shared.reduce((size, { tasks }) => Math.max(size, tasks.length), 0);
  const ownTasks = withoutUnusable([...triedTasks(largest)], [largest]);
  if (most === 0 || most < Math.min(FEWEST_TASKS, ownTasks.length / 2)) return { runs: [largest], tasks: ownTasks };

  const candidates = new Map<string, Compared>();
  for (const { isolation, tasks } of shared.filter((one) => one.tasks.length === most)) {
    const takesPart = (one: ScoredRun) =>
      one.run.isolation === isolation && triedAmong(one, tasks) >= ENOUGH_TASKS * tasks.length;
    const key = [isolation, ...tasks.map(({ id }) => id).sort()].join("\n");
    memo(candidates, key, () => ({ runs: runs.filter(takesPart), tasks }));
  }
  const chosen = [...candidates.values()].sort((a, b) => a.runs.length - b.runs.length).at(-1) as Compared;
  return { runs: chosen.runs, tasks: withoutUnusable(chosen.tasks, chosen.runs) };
}

function triedAmong(run: ScoredRun, tasks: Task[]): number {
  const tried = triedTasks(run);
  return tasks.filter((task) => tried.has(task)).length;
}

/** Ranks and compares the runs under one judge. `agents` are those under every judge, without the controls. */
export function rankRuns(
  agents: ScoredRun[],
  judge: string | null,
  metric: Metric,
): { ranking: Ranking; compared: ScoredRun[]; comparisons: RunComparison[] } {
  const judged = agents.filter(({ report }) => report.judge === judge);
  const withScores = judged.filter(({ report }) => knownScore(report, metric.name) !== null);
  const compared = chooseCompared(withScores);
  const { runs, tasks } = compared;
  const sides = new Map(withScores.map((one) => [one, sideOf(one.report.name, one, metric, runs)]));
  const sideFor = (one: ScoredRun) => sides.get(one) as Side;

  const rankedPairs = pairsOf(runs).map(
    ([one, other]): Pair => [sideFor(one), sideFor(other), withoutUnusable(tasks, [one, other])],
  );
  const otherPairs = pairsOf(withScores)
    .filter(([one, other]) => one.run.isolation === other.run.isolation)
    .filter((pair) => pair.some((one) => !runs.includes(one)))
    .map(([one, other]): Pair => [sideFor(one), sideFor(other), sharedTasks(one, other)]);
  const ids = new Map(withScores.map(({ report }) => [report.name, report.id]));
  // The two are corrected apart, or a small run would make a lead among the others harder to show.
  const comparisons = [...compareAll(rankedPairs, metric), ...compareAll(otherPairs, metric)].map((one) => ({
    ...one,
    firstRun: ids.get(one.first) as string,
    secondRun: ids.get(one.second) as string,
    judge,
  }));

  const ranked = runs.map((one) => figuresOn(tasks, one, sideFor(one), metric));
  ranked.sort((a, b) => (Math.abs(a.low - b.low) > EPSILON ? b.low - a.low : a.missing - b.missing));
  const absent = agents.filter(({ run }) => !judged.some((one) => one.run.agent === run.agent));
  const elsewhere = new Map(absent.map((one) => [one.run.agent, one]));
  const leftOut = [...judged.filter((one) => !runs.includes(one)), ...elsewhere.values()].map((one): LeftOutRun => {
    const why = elsewhere.has(one.run.agent) ? otherJudge(one) : whyLeftOut(one, withScores.includes(one), compared);
    const failedOn = one.missing.map(({ task }) => task);
    const hasFailed = why.reason === "no-score" && withoutUnusable(failedOn, judged).length > 0;
    return { run: one.report.id, isSmall: isSmall(one, tasks.length), hasFailed, ...why };
  });
  return { ranking: { judge, tasks: tasks.length, ranked, leftOut }, compared: runs, comparisons };
}

function figuresOn(tasks: Task[], { report, scored }: ScoredRun, side: Side, metric: Metric): RankedRun {
  const ids = new Set(tasks.map(({ id }) => id));
  const own = scored.filter(({ task }) => ids.has(task.id));
  const score = own.length === scored.length ? report.metrics : estimates([metric], own);
  const graded = report.attempts.filter(({ task, outcome }) => ids.has(task) && outcome === "graded");
  // An attempt that called no model has no cost of its own, and is free in a run whose cost is known.
  const cost = report.cost === null ? null : sumCosts(graded.flatMap(({ usage }) => usage));
  return {
    run: report.id,
    score: score[metric.name] as Estimate,
    missing: side.gaps.countOn(tasks),
    ...side.rangeOn(tasks, metric),
    costPerAttempt: cost === null || graded.length === 0 ? null : cost / graded.length,
    secondsPerAttempt: report.secondsPerAttempt === null ? null : mean(graded.flatMap(({ seconds }) => seconds ?? [])),
  };
}

type Why = Pick<LeftOutRun, "reason" | "text">;

function otherJudge({ report }: ScoredRun): Why {
  const text = `${report.label} is left out: it had another judge. \`repotrial grade\` with --judge gives all runs the same one.`;
  return { reason: "other-judge", text };
}

function whyLeftOut(one: ScoredRun, hasScore: boolean, { runs, tasks }: Compared): Why {
  const { label, isolation } = one.report;
  if (!hasScore) return { reason: "no-score", text: `${label} has no score${causeOfNoScore(one)}` };
  const level = runs[0]?.run.isolation;
  if (isolation !== level) {
    const text = `${label} is left out: its isolation level is ${isolation}, and not ${level}. Run them at one level to compare them.`;
    return { reason: "other-isolation", text };
  }
  const text = `${label} is left out: it tried ${triedAmong(one, tasks)} of the ${count(tasks.length, "task")} of this comparison. Run it on the rest to rank it.`;
  return { reason: "other-tasks", text };
}

function causeOfNoScore({ missing }: ScoredRun): string {
  const codes = tally(missing.map(({ code }) => code)).map(([code]) => code);
  if (codes.length === 0) return ": its tasks gave nothing to measure. Run it on more of them.";
  if (codes.includes("no-judge")) return ": only a model can judge its answers. Use `repotrial grade` with --judge.";
  return `: ${count(missing.length, "attempt")} ended without one (${codes.join(", ")}). Run it again once that is put right.`;
}
