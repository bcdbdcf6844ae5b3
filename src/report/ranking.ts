import { tally } from "../common/grouping.ts";
import { memo } from "../common/memo.ts";
import { count } from "../common/words.ts";
import { type Estimate, type Metric, mean } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { sumCosts } from "../domain/usage.ts";
import type { AgentScores } from "./agent-scores.ts";
import { knownScore } from "./cells.ts";
import { countedBy, pairsOf } from "./compare.ts";
import { compareRuns, isBeaten, type Question, type RunPair } from "./compare-runs.ts";
import type { LeftOutRun, RankedRun, Ranking, RunComparison, ScoredRun } from "./document.ts";
import { estimates } from "./estimate.ts";
import { scoresOfRun, sharedTasks, triedTasks, withoutUnusable } from "./missing-scores.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

/** A run is compared on a set of tasks if it has tried this share of them. */
export const ENOUGH_TASKS = 0.9;

/** On fewer tasks than this, no test can show a difference. */
const FEWEST_TASKS = 6;

const SETUP_FAULTS = ["agent-not-started", "no-such-model"];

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
    .filter(([first, second]) => first.run.isolation === second.run.isolation)
    .map(([first, second]) => ({ isolation: first.run.isolation, tasks: sharedTasks(first, second) }));
  const most = shared.reduce((size, { tasks }) => Math.max(size, tasks.length), 0);
  const ownTasks = withoutUnusable([...triedTasks(largest)], [largest]);
  if (most === 0 || most < Math.min(FEWEST_TASKS, ownTasks.length / 2)) return { runs: [largest], tasks: ownTasks };

  const candidates = new Map<string, Compared>();
  for (const { isolation, tasks } of shared.filter((pair) => pair.tasks.length === most)) {
    const takesPart = (agent: ScoredRun) =>
      agent.run.isolation === isolation && triedAmong(agent, tasks) >= ENOUGH_TASKS * tasks.length;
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
  question: Question,
): { ranking: Ranking; compared: ScoredRun[]; comparisons: RunComparison[] } {
  const { metric } = question;
  const judged = agents.filter(({ report }) => report.judge === judge);
  const withScores = judged.filter(({ report }) => knownScore(report, metric.name) !== null);
  const compared = chooseCompared(withScores);
  const { runs, tasks } = compared;
  const comparisons = familiesOf(withScores, compared, question).flatMap((pairs) => compareRuns(pairs, runs, question));

  const ranked = runs.map((agent) => figuresOn(tasks, agent, scoresOfRun("", agent, metric, runs), metric));
  ranked.sort((a, b) => (Math.abs(a.low - b.low) > EPSILON ? b.low - a.low : a.missing - b.missing));
  const absent = agents.filter(({ run }) => !judged.some((agent) => agent.run.agent === run.agent));
  const underOtherJudge = new Map(absent.map((agent) => [agent.run.agent, agent]));
  const leftOut = [...judged.filter((agent) => !runs.includes(agent)), ...underOtherJudge.values()].map(
    (agent): LeftOutRun => {
      const why = underOtherJudge.has(agent.run.agent)
        ? otherJudge(agent)
        : (whyDropped(agent, judged, comparisons) ?? whyLeftOut(agent, metric, compared));
      const failedOn = agent.missing.map(({ task }) => task);
      const small = isSmall(agent, tasks.length);
      // A mistyped agent or model can never be put right under that name, so a small try of it must not block a verdict.
      const isTypo = small && agent.missing.every(({ code }) => SETUP_FAULTS.includes(code));
      const hasFailed = why.reason === "no-score" && !isTypo && withoutUnusable(failedOn, judged).length > 0;
      return { run: agent.report.id, isSmall: small, hasFailed, ...why };
    },
  );
  return { ranking: { judge, tasks: tasks.length, ranked, leftOut }, compared: runs, comparisons };
}

/** The pairs to compare, in the groups that are corrected together. */
function familiesOf(agents: ScoredRun[], { runs, tasks }: Compared, { hasBaseline }: Question): RunPair[][] {
  const onSharedTasks = (one: ScoredRun, other: ScoredRun) =>
    one.run.isolation === other.run.isolation ? [{ one, other, tasks: sharedTasks(one, other) }] : [];
  if (hasBaseline) {
    const baselinesOf = (own: ScoredRun) => agents.filter(({ report }) => report.id === own.report.baseline);
    return [agents.flatMap((own) => baselinesOf(own).flatMap((baseline) => onSharedTasks(own, baseline)))];
  }
  const ranked = pairsOf(runs).map(([one, other]) => ({ one, other, tasks: withoutUnusable(tasks, [one, other]) }));
  const others = pairsOf(agents)
    .filter((pair) => pair.some((agent) => !runs.includes(agent)))
    .flatMap(([one, other]) => onSharedTasks(one, other));
  // Taken together, a small run would make a lead among the others harder to show.
  return [ranked, others];
}

function figuresOn(tasks: Task[], { report, scored }: ScoredRun, side: AgentScores, metric: Metric): RankedRun {
  const ids = new Set(tasks.map(({ id }) => id));
  const onTasks = scored.filter(({ task }) => ids.has(task.id));
  const score = onTasks.length === scored.length ? report.metrics : estimates([metric], onTasks);
  const graded = report.attempts.filter(({ task, outcome }) => ids.has(task) && outcome === "graded");
  // An attempt that called no model has no cost of its own, and is free in a run whose cost is known.
  const cost = report.cost === null ? null : sumCosts(graded.flatMap(({ usage }) => usage));
  return {
    run: report.id,
    score: score[metric.name] as Estimate,
    missing: side.missing.countOn(countedBy(metric, tasks)),
    ...side.rangeOn(countedBy(metric, tasks), metric),
    costPerAttempt: cost === null || graded.length === 0 ? null : cost / graded.length,
    secondsPerAttempt: report.secondsPerAttempt === null ? null : mean(graded.flatMap(({ seconds }) => seconds ?? [])),
  };
}

type LeftOutReason = Pick<LeftOutRun, "reason" | "text">;

function otherJudge({ report }: ScoredRun): LeftOutReason {
  const text = `${report.label} is left out: it had another judge. \`repotrial grade\` with --judge gives all runs the same one.`;
  return { reason: "other-judge", text };
}

function whyDropped(
  { report }: ScoredRun,
  agents: ScoredRun[],
  comparisons: RunComparison[],
): LeftOutReason | undefined {
  const loss = comparisons.find((comparison) => isBeaten(comparison, report.id));
  if (report.stage !== "until-decided" || !loss) return undefined;
  const winner = agents.find((agent) => agent.report.id === loss.firstRun)?.report.label;
  const text = `${report.label} was dropped after ${count(report.attemptedTasks, "task")}, since it is surely behind ${winner}.`;
  return { reason: "dropped", text };
}

function whyLeftOut(agent: ScoredRun, metric: Metric, { runs, tasks }: Compared): LeftOutReason {
  const { label, isolation } = agent.report;
  if (knownScore(agent.report, metric.name) === null)
    return { reason: "no-score", text: `${label} has no score${causeOfNoScore(agent, metric)}` };
  const level = runs[0]?.run.isolation;
  if (isolation !== level) {
    const text = `${label} is left out: its isolation level is ${isolation}, and not ${level}. Run them at one level to compare them.`;
    return { reason: "other-isolation", text };
  }
  const text = `${label} is left out: it tried ${triedAmong(agent, tasks)} of the ${count(tasks.length, "task")} of this comparison. Run it on the rest to rank it.`;
  return { reason: "other-tasks", text };
}

function causeOfNoScore({ missing, scored }: ScoredRun, metric: Metric): string {
  if (metric.isAlsoCompared && scored.length > 0)
    return ` in ${metric.name}. \`repotrial grade\`${metric.isJudged ? " with --judge" : ""} adds it, and starts no agent.`;
  const codes = tally(missing.map(({ code }) => code)).map(([code]) => code);
  if (codes.length === 0) return ": its tasks gave nothing to measure. Run it on more of them.";
  if (codes.includes("no-judge")) return ": only a model can judge its answers. Use `repotrial grade` with --judge.";
  return `: ${count(missing.length, "attempt")} ended without one (${codes.join(", ")}). Run it again once that is put right.`;
}
