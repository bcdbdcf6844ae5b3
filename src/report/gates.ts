import type { Metric } from "../core/metric.ts";
import { count, percent, shortName } from "../core/words.ts";
import { knownScore, pointsText, pText } from "./cells.ts";
import { compareAll, Side } from "./compare.ts";
import type { Gate, ScoredRun } from "./document.ts";

/** A run must have a score on this share of its baseline's tasks to be said to keep up with it. */
const ENOUGH = 0.9;

/** It is met only if it would be with a score of 0 for all of the `tasks` that have none. */
export function floorGate({ run, report }: ScoredRun, { name }: Metric, floor: number, tasks: number): Gate {
  const { benchmark, agent } = run;
  const score = knownScore(report, name);
  const gate = { benchmark, agent, gate: "fail-under" as const };
  if (score === null) return { ...gate, outcome: "unknown", text: `${shortName(agent)} has no score on ${benchmark}.` };
  const reaches = (value: number) => value >= floor - 1e-9;
  const scores = `${shortName(agent)} scores ${percent(score)} ${name} on ${benchmark}`;
  const over = report.gradedTasks < tasks ? ` It was graded on ${report.gradedTasks} of ${count(tasks, "task")}.` : "";
  if (reaches(score) && !reaches((score * report.gradedTasks) / tasks))
    return {
      ...gate,
      outcome: "unknown",
      text: `${scores}, and the rest could take it under ${percent(floor)}.${over}`,
    };
  const text = `${scores}, which is ${reaches(score) ? "not " : ""}under ${percent(floor)}.${over}`;
  return { ...gate, outcome: reaches(score) ? "met" : "missed", text };
}

/** A run misses it if the paired test shows its baseline to be ahead. `named` is the baseline, unless each has its own earlier run. */
export function baselineGates(
  pairs: { own: ScoredRun; baseline: ScoredRun | undefined }[],
  metric: Metric,
  named?: string,
): Gate[] {
  const lacking = named === undefined ? "earlier run" : `run of ${shortName(named)}`;
  const sides = pairs.map(({ own, baseline }, at): [Side, Side] => [
    new Side(`${at}`, own.scored),
    new Side(`baseline ${at}`, baseline?.run.isolation === own.run.isolation ? baseline.scored : []),
  ]);
  const comparisons = compareAll(sides, metric);
  return pairs.map(({ own: { run }, baseline }, at) => {
    const gate = { benchmark: run.benchmark, agent: run.agent, gate: "baseline" as const };
    const agent = shortName(run.agent);
    if (!baseline)
      return {
        ...gate,
        outcome: "unknown",
        text: `${agent} has no ${lacking} on ${run.benchmark}${run.judge ? " under this judge" : ""} to be held against.`,
      };
    const other = `${shortName(baseline.run.agent)} (run ${baseline.report.id})`;
    const one = comparisons.find(({ first, second }) => [first, second].includes(`${at}`));
    if (!one)
      return {
        ...gate,
        outcome: "unknown",
        text: `${agent} and ${other} share no graded task at one isolation level.`,
      };
    const isBehind = one.second === `${at}` && one.difference.value > 0;
    const wanted = baseline.report.gradedTasks;
    if (!(isBehind && one.significant) && one.tasks < ENOUGH * wanted)
      return {
        ...gate,
        outcome: "unknown",
        text: `${agent} was graded on ${one.tasks} of the ${wanted} tasks of ${other}.`,
      };
    const gap = `${pointsText(one.difference.value)} ${isBehind ? "behind" : "ahead of"} ${other} on ${count(one.tasks, "task")} of ${run.benchmark}`;
    const doubt = isBehind && !one.significant ? ` That may be chance: about ${one.tasksNeeded} tasks would tell.` : "";
    return {
      ...gate,
      outcome: isBehind && one.significant ? "missed" : "met",
      text: `${agent} is ${gap} (p ${pText(one.adjustedP, "= ")}).${doubt}`,
    };
  });
}
