import { readFileSync } from "node:fs";
import { seeded, shuffled } from "../../src/common/random.ts";
import { RESOLVED } from "../../src/kinds/fix/metrics.ts";
import { decide } from "../../src/report/decide.ts";
import { informativeOrder } from "../../src/report/informative-order.ts";
import { scoreRuns } from "../../src/report/score-runs.ts";
import { undecidedRuns } from "../../src/report/undecided-runs.ts";
import { runOf, taskOf } from "./scores.ts";

const meanOf = (results) => results.reduce((total, result) => total + result, 0) / results.length;

/** Each agent's passes and failures, for the agents that pass at least `floor` of the tasks. */
export function readResults(file, floor = 0.5) {
  const { agents } = JSON.parse(readFileSync(file, "utf8"));
  const all = Object.values(agents).map((agent) => [...(agent.resolved ?? agent)].map(Number));
  return all.filter((results) => meanOf(results) >= floor);
}

/** Seeded pairs whose first agent is `least` to `most` ahead, each with three other agents as earlier runs. */
export function pairsApart(agents, least, most, number) {
  const means = agents.map(meanOf);
  const all = agents.flatMap((better, one) =>
    agents.flatMap((worse, other) => {
      const gap = means[one] - means[other];
      return one !== other && gap > least - 1e-9 && gap < most + 1e-9 ? { better, worse } : [];
    }),
  );
  const random = seeded(["pairs", least, most]);
  return Array.from({ length: number }, (_, seed) => {
    const { better, worse } = all[Math.floor(random() * all.length)];
    const others = agents.filter((agent) => agent !== better && agent !== worse);
    return { seed, better, worse, earlier: shuffled(others, seed).slice(0, 3) };
  });
}

/** Two agents that are truly equal: on each task, a coin says who gets whose result. */
export function swapped({ seed, better, worse }) {
  const random = seeded(["swap", seed]);
  const isSwapped = better.map(() => random() < 0.5);
  const mix = (own, other) => own.map((result, task) => (isSwapped[task] ? other[task] : result));
  return { seed, better: mix(better, worse), worse: mix(worse, better) };
}

/**
 * Gives the two runs as they stand at each look, in the product's own order of the tasks. A tie changes no test of who
 * is ahead and only strengthens a claim to be no worse, so looking around each other task is as good as looking at all.
 */
function* looks({ seed, better, worse }, { earlier = [], isUntilDecided, margin }) {
  const tasks = better.map((_, at) => taskOf(at, { id: `${seed}-${at}` }));
  const scoresOf = (results) => new Map(tasks.map((task, at) => [task, results[at]]));
  const order = informativeOrder(tasks, earlier.map(scoresOf)).tasks;
  const results = [scoresOf(better), scoresOf(worse)];
  const runs = ["better:a", "worse:b"].map((name, side) =>
    runOf(
      name,
      order,
      order.map((task) => results[side].get(task)),
    ),
  );
  const [whole, rival] = scoreRuns(order, [RESOLVED], runs, {}).scoredRuns;
  const differs = (at) => results[0].get(order[at]) !== results[1].get(order[at]);
  let lead = 0;
  let differing = 0;
  for (let tried = 1; tried <= order.length; tried++) {
    lead += results[0].get(order[tried - 1]) - results[1].get(order[tried - 1]);
    differing += Number(differs(tried - 1));
    // To save time, no look is taken within one standard deviation of what a verdict would have to rule out.
    const distance = margin ? margin * tried - lead : Math.abs(lead);
    if (distance <= Math.sqrt(differing)) continue;
    const isLast = tried >= order.length - 1;
    if (!isLast && !differs(tried - 1) && !(margin && differs(tried))) continue;
    const progress = { ...whole.progress, isUntilDecided, openTasks: new Set(order.slice(tried)) };
    const soFar = (run, baseline) => ({
      ...run,
      report: { ...run.report, baseline },
      scored: run.scored.slice(0, tried),
      progress,
    });
    yield { tried, runs: [soFar(whole, null), soFar(rival, whole.report.id)] };
  }
}

/** After how many tasks `--until-decided` stops. Infinity if it never does. */
export function tasksUntilDecided(pair, earlier = []) {
  for (const { tried, runs } of looks(pair, { earlier, isUntilDecided: true })) {
    const running = runs.map(({ run }) => run);
    if (undecidedRuns(running, runs, { metric: RESOLVED }).length === 0) return tried;
  }
  return Number.POSITIVE_INFINITY;
}

/** Whether the verdict ever has one of these outcomes. With a margin, the better agent is the baseline. */
export function isEverCalled(pair, outcomes, { isUntilDecided, margin }) {
  const question = { metric: RESOLVED, margin, hasBaseline: margin !== undefined };
  for (const { runs } of looks(pair, { isUntilDecided, margin })) {
    if (outcomes.includes(decide(runs, null, question, RESOLVED).verdict.outcome)) return true;
  }
  return false;
}

export const medianOf = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
export const shareOf = (items, isMet) => items.filter(isMet).length / items.length;
