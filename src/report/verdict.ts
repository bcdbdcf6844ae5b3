import { count, dollars, percent, shortName, some } from "../core/words.ts";
import { intervalText, knownScore, pointsText, pText } from "./cells.ts";
import type { Comparison } from "./compare.ts";
import type { RunReport, Verdict } from "./document.ts";
import { tasksToShow } from "./statistics/detectable.ts";

/** `agents` are runs under one judge, without the controls, and `comparisons` are theirs. */
export function verdictOn(agents: RunReport[], comparisons: Comparison[], metric: string): Verdict {
  const scoreOf = (run: RunReport) => knownScore(run, metric);
  const ranked = agents.filter((run) => scoreOf(run) !== null).sort((a, b) => (scoreOf(b) ?? 0) - (scoreOf(a) ?? 0));
  const [best] = ranked;
  if (!best) {
    const text =
      agents.length > 0 ? "No agent has a score yet." : "No agent has run yet, so there is nothing to decide.";
    return { outcome: "no-score", leader: null, text };
  }
  if (ranked.length === 1) {
    const estimate = best.metrics[metric] ?? { value: 0, low: null, high: null };
    const cost = best.costPerAttempt ? `, at ${dollars(best.costPerAttempt)} an attempt` : "";
    const text = `${shortName(best.agent)} scores ${percent(estimate.value ?? 0)} ${metric} (${intervalText(estimate)}) on ${count(best.gradedTasks, "task")}${cost}. A second agent would give a comparison.`;
    return { outcome: "alone", leader: null, text };
  }

  // Scores on different tasks do not rank, so the leader is whoever is behind least often on shared ones.
  const behind = ({ agent }: RunReport) =>
    comparisons.filter(({ second, difference }) => second === agent && difference.value > 0).length;
  const compared = ranked.filter(({ agent }) =>
    comparisons.some(({ first, second }) => first === agent || second === agent),
  );
  const [top] = compared.sort((a, b) => behind(a) - behind(b));
  if (!top) {
    const text = "Cannot tell: no two agents were graded on the same tasks at the same isolation level.";
    return { outcome: "cannot-tell", leader: null, text };
  }
  const own = comparisons.filter(({ first, second }) => first === top.agent || second === top.agent);
  const rivalIn = ({ first, second }: Comparison) => (first === top.agent ? second : first);
  const isWon = (one: Comparison) => one.significant && one.first === top.agent;
  const [closest] = own.toSorted(
    (a, b) => Number(isWon(a)) - Number(isWon(b)) || a.difference.value - b.difference.value,
  ) as [Comparison];
  const runOf = (name: string) => compared.find(({ agent }) => agent === name) as RunReport;
  const pair = [runOf(closest.first), runOf(closest.second)] as const;
  const beaten = own.filter((one) => one !== closest && isWon(one)).map((one) => shortName(rivalIn(one)));
  const apart = ranked
    .filter((run) => run !== top && !own.some((one) => rivalIn(one) === run.agent))
    .map(({ agent }) => shortName(agent));
  const lost = pair.reduce((total, run) => total + run.errors + run.unscored, 0);
  const text = [
    closest.significant ? aheadText(closest) : doubtText(closest),
    costText(...pair),
    beaten.length > 0 && `${shortName(top.agent)} is ${closest.significant ? "also " : ""}ahead of ${some(beaten)}.`,
    apart.length > 0 && `${some(apart)} cannot be compared with these.`,
    lost > 0 &&
      `${count(lost, "attempt")} of the two ${lost === 1 ? "has" : "have"} no score, and ${lost === 1 ? "is" : "are"} left out.`,
  ];
  const isAhead = own.every(isWon) && apart.length === 0;
  return {
    outcome: isAhead ? "ahead" : "cannot-tell",
    leader: isAhead ? top.agent : null,
    text: text.filter(Boolean).join(" "),
  };
}

function scoresText({ scores: [first, second], metric, tasks }: Comparison): string {
  return `${percent(first)} against ${percent(second)} ${metric} on ${count(tasks, "task")}`;
}

function aheadText(one: Comparison): string {
  const { first, second, difference, adjustedP } = one;
  return `${shortName(first)} is ahead of ${shortName(second)} by ${pointsText(difference.value)}: ${scoresText(one)} (p ${pText(adjustedP, "= ")}).`;
}

function doubtText(one: Comparison): string {
  const { first, second, difference, tasksNeeded } = one;
  const start = `Cannot tell ${shortName(first)} from ${shortName(second)}: ${scoresText(one)}.`;
  if (tasksNeeded === null)
    return `${start} That does not make them equal: a gap of 10 points takes about ${rounded(tasksToShow(0.1))} tasks to show.`;
  return `${start} If that gap of ${pointsText(difference.value)} is real, about ${count(Math.max(rounded(tasksNeeded), one.tasks + 1), "task")} would show it.`;
}

const rounded = (tasks: number) => Number(tasks.toPrecision(2));

function costText(first: RunReport, second: RunReport): string | false {
  const [ours, theirs] = [first.costPerAttempt, second.costPerAttempt];
  if (ours === null && theirs === null) return "What they cost is unknown.";
  const amount = (cost: number | null) => (cost === null ? "an unknown amount" : dollars(cost));
  return `An attempt costs ${amount(ours)} against ${amount(theirs)}.`;
}
