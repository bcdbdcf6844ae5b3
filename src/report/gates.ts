import type { Metric } from "../core/metric.ts";
import { count, percent, shortName } from "../core/words.ts";
import { pointsText, pText } from "./cells.ts";
import { compareAll, Side } from "./compare.ts";
import type { Gate, ScoredRun } from "./document.ts";

export function floorGate({ run: { benchmark, agent }, report }: ScoredRun, { name }: Metric, floor: number): Gate {
  const score = report.metrics[name]?.value ?? null;
  const gate = { benchmark, agent, gate: "fail-under" as const };
  if (score === null) return { ...gate, outcome: "unknown", text: `${shortName(agent)} has no score on ${benchmark}.` };
  const isMet = score >= floor - 1e-9;
  const over =
    report.gradedTasks < report.attemptedTasks
      ? ` It was graded on ${report.gradedTasks} of ${count(report.attemptedTasks, "task")}.`
      : "";
  const text = `${shortName(agent)} scores ${percent(score)} ${name} on ${benchmark}, which is ${isMet ? "not " : ""}under ${percent(floor)}.${over}`;
  return { ...gate, outcome: isMet ? "met" : "missed", text };
}

/** A run misses it if the paired test shows its baseline to be ahead. */
export function baselineGates(pairs: { own: ScoredRun; baseline: ScoredRun | undefined }[], metric: Metric): Gate[] {
  const sides = pairs.map(({ own, baseline }, at): [Side, Side] => [
    new Side(`${at}`, own.scored),
    new Side(`baseline ${at}`, baseline?.run.isolation === own.run.isolation ? baseline.scored : []),
  ]);
  const comparisons = compareAll(sides, metric);
  return pairs.map(({ own: { run }, baseline }, at) => {
    const gate = { benchmark: run.benchmark, agent: run.agent, gate: "baseline" as const };
    const agent = shortName(run.agent);
    if (!baseline)
      return { ...gate, outcome: "met", text: `${agent} has no earlier run on ${run.benchmark} to be held against.` };
    const other = `${shortName(baseline.run.agent)} (run ${baseline.report.id})`;
    const one = comparisons.find(({ first, second }) => [first, second].includes(`${at}`));
    if (!one)
      return {
        ...gate,
        outcome: "unknown",
        text: `${agent} and ${other} share no graded task at one isolation level.`,
      };
    const isBehind = one.second === `${at}` && one.difference.value > 0;
    const gap = `${pointsText(one.difference.value)} ${isBehind ? "behind" : "ahead of"} ${other} on ${count(one.tasks, "task")} of ${run.benchmark}`;
    const doubt = isBehind && !one.significant ? ` That may be chance: about ${one.tasksNeeded} tasks would tell.` : "";
    return {
      ...gate,
      outcome: isBehind && one.significant ? "missed" : "met",
      text: `${agent} is ${gap} (p ${pText(one.adjustedP, "= ")}).${doubt}`,
    };
  });
}
