import { count, percent } from "../common/words.ts";
import type { Metric } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { knownScore, pointsText, pText, scoreText } from "./cells.ts";
import { type Comparison, compareAll, countedBy, type Pair } from "./compare.ts";
import { compareRuns, comparisonOf, type Question } from "./compare-runs.ts";
import type { Gate, RunComparison, ScoredRun } from "./document.ts";
import { marginText } from "./margin-text.ts";
import { scoresOfRun, sharedTasks, triedTasks } from "./missing-scores.ts";
import { progressText, sentences } from "./pair-texts.ts";
import { ENOUGH_TASKS } from "./ranking.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

type GateResult = Pick<Gate, "outcome" | "text">;

const RETRY = "Run it again to get them.";
const unknown = (text: string): GateResult => ({ outcome: "unknown", text });

/**
 * The gate is met if the run reaches `floor` with the worst score wherever one is missing on `tasks`. It is missed if
 * the run stays below even with the best score for each attempt that has none, or that is yet to be made.
 */
export function floorGate(own: ScoredRun, metric: Metric, floor: number, tasks: Task[]): Gate {
  const { benchmark, agent } = own.run;
  return { benchmark, agent, gate: "fail-under", ...againstFloor(own, metric, floor, countedBy(metric, tasks)) };
}

function againstFloor(own: ScoredRun, metric: Metric, floor: number, tasks: Task[]): GateResult {
  const { label, gradedTasks } = own.report;
  const score = knownScore(own.report, metric.name);
  if (score === null) return unknown(`${label} has no score on ${own.run.benchmark}.`);
  const side = scoresOfRun(label, own, metric, []);
  const isIntended = (task: Task) => triedTasks(own).has(task) || own.progress.openTasks.has(task);
  const tried = countedBy(metric, tasks.filter(isIntended));
  const reaches = (value: number) => value >= floor - EPSILON;
  const scores = `${label} scores ${scoreText(score, metric.name)} on ${own.run.benchmark}`;
  const coverage =
    gradedTasks < tasks.length ? ` It was graded on ${gradedTasks} of ${count(tasks.length, "task")}.` : "";
  if (reaches(side.rangeOn(tasks, metric).low))
    return { outcome: "met", text: `${scores}, which is not under ${percent(floor)}.${coverage}` };
  if (!reaches(side.rangeOn(tried, metric).high))
    return { outcome: "missed", text: `${scores}, which is under ${percent(floor)}.${coverage}` };
  if (side.missing.countOn(tasks) === 0) {
    const tooLow = count(side.missing.tooLowOn(tasks), "score");
    return unknown(`${scores}, and ${tooLow} that may be too low could lift it to ${percent(floor)}.`);
  }
  const missing = count(side.missing.countOn(tasks), "missing score");
  const effect = reaches(score) ? "take it under" : "lift it to";
  return unknown(`${scores}, and ${missing} could ${effect} ${percent(floor)}.${coverage} ${RETRY}`);
}

/**
 * A run misses the gate if the paired test shows its baseline to be ahead whatever the missing scores are. It meets the
 * gate if no such scores would show that. Under a margin, it must be shown to be within the margin.
 * `baselineName` is absent where each run's baseline is its own earlier run.
 */
export function baselineGates(
  checked: ScoredRun[],
  all: ScoredRun[],
  question: Question,
  baselineName?: string,
): Gate[] {
  const { metric } = question;
  const baselineOf = (own: ScoredRun) => all.find(({ report }) => report.id === own.report.baseline);
  const pairs = checked.flatMap((one) => {
    const other = baselineOf(one);
    if (other?.run.isolation !== one.run.isolation) return [];
    if ([one, other].some(({ report }) => knownScore(report, metric.name) === null)) return [];
    return { one, other, tasks: sharedTasks(one, other) };
  });
  const worstCases = pairs.flatMap(({ one, other, tasks }): Pair[] => {
    const counted = countedBy(metric, tasks);
    const worst = scoresOfRun(one.report.id, one, metric, [other]).completed("worst", counted);
    const best = scoresOfRun("baseline", other, metric, [one]).completed("best", counted);
    return worst && best ? [[worst, best, counted]] : [];
  });
  const asGraded = compareRuns(pairs, all, question);
  const atWorst = compareAll(worstCases, metric);
  const lacking = baselineName === undefined ? "earlier run" : `run of ${baselineName}`;
  return checked.map((own) => {
    const { benchmark, agent, judge } = own.run;
    const { id, label } = own.report;
    const baseline = baselineOf(own);
    const worstCase = atWorst.find(({ first, second }) => [first, second].includes(id));
    const finding = baseline
      ? againstBaseline(own, baseline, comparisonOf(asGraded, id, baseline.report.id), worstCase)
      : unknown(`${label} has no ${lacking} on ${benchmark}${judge ? " under this judge" : ""} to be compared with.`);
    return { benchmark, agent, gate: "baseline", ...finding };
  });
}

function againstBaseline(
  { run, report }: ScoredRun,
  baseline: ScoredRun,
  comparison: RunComparison | undefined,
  worstCase: Comparison | undefined,
): GateResult {
  const { id, label, gradedTasks: wanted } = baseline.report;
  const withId = label.includes(id) ? label : `${label} (run ${id})`;
  const other = baseline.run.agent === run.agent ? `its own baseline (run ${id})` : withId;
  if (!comparison) return unknown(`${report.label} and ${other} share no graded task at one isolation level.`);
  const isCovered = comparison.stage === "until-decided" || comparison.tasks >= ENOUGH_TASKS * wanted;
  const uncovered = unknown(`${report.label} was graded on ${comparison.tasks} of the ${wanted} tasks of ${other}.`);
  if (comparison.margin) {
    const text = marginText(comparison.margin, comparison, (run) => (run === id ? other : report.label));
    const { outcome } = comparison.margin;
    if (outcome === "worse") return { outcome: "missed", text };
    if (outcome === "cannot-tell") return unknown(sentences(text, progressText(comparison)));
    return isCovered ? { outcome: "met", text } : uncovered;
  }

  const isBehind = ({ second, difference }: Comparison) =>
    [report.id, report.name].includes(second) && difference.value > 0;
  const { value } = comparison.difference;
  const side = isBehind(comparison) ? "behind" : "ahead of";
  const standing = value < EPSILON ? "level with" : `${pointsText(value)} ${side}`;
  const tasks = `${count(comparison.tasks, "task")} of ${run.benchmark}`;
  const gap = `${report.label} is ${standing} ${other} on ${tasks}`;
  const tested = `${gap} (p ${pText(comparison.adjustedP, "= ")}).`;
  if (isBehind(comparison) && comparison.significant) return { outcome: "missed", text: tested };
  if (!isCovered) return uncovered;
  // The test of an early look misses most drops, so its silence is no pass.
  if (comparison.isPartial && !comparison.significant)
    return unknown(`${tested} The run stopped before that was settled.`);
  if (!worstCase || (isBehind(worstCase) && worstCase.significant)) {
    if (comparison.missing?.scores.every((lacking) => lacking === 0))
      return unknown(`${gap}, and scores that may be too low leave open whether it is behind.`);
    return unknown(`${gap}, and the missing scores could show it to be behind. Running again retries them.`);
  }
  if (!isBehind(comparison)) return { outcome: "met", text: tested };
  const drop = `It is ${pointsText(value)} behind on ${tasks} (p ${pText(comparison.adjustedP, "= ")}), which may be chance`;
  const text = `${report.label} is not shown to be worse than ${other}. ${drop}: about ${comparison.tasksNeeded} tasks would tell.`;
  return { outcome: "met", text };
}
