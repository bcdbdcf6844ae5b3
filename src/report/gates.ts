import { count, percent } from "../common/words.ts";
import type { Metric } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { knownScore, pointsText, pText } from "./cells.ts";
import { type Comparison, compareAll, type Pair } from "./compare.ts";
import type { Gate, ScoredRun } from "./document.ts";
import { scoresOfRun, sharedTasks, triedTasks } from "./missing-scores.ts";
import { ENOUGH_TASKS } from "./ranking.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

type GateResult = Pick<Gate, "outcome" | "text">;

const RETRY = "Run it again to get them.";
const unknown = (text: string): GateResult => ({ outcome: "unknown", text });

/**
 * The gate is met if the run reaches `floor` with the worst score wherever one is missing on `tasks`. It is missed if
 * the run stays below even with the best score for each attempt that has none.
 */
export function floorGate(own: ScoredRun, metric: Metric, floor: number, tasks: Task[]): Gate {
  const { benchmark, agent } = own.run;
  return { benchmark, agent, gate: "fail-under", ...againstFloor(own, metric, floor, tasks) };
}

function againstFloor(own: ScoredRun, metric: Metric, floor: number, tasks: Task[]): GateResult {
  const { label, gradedTasks } = own.report;
  const score = knownScore(own.report, metric.name);
  if (score === null) return unknown(`${label} has no score on ${own.run.benchmark}.`);
  const side = scoresOfRun(label, own, metric, []);
  const tried = tasks.filter((task) => triedTasks(own).has(task));
  const reaches = (value: number) => value >= floor - EPSILON;
  const scores = `${label} scores ${percent(score)} ${metric.name} on ${own.run.benchmark}`;
  const coverage =
    gradedTasks < tasks.length ? ` It was graded on ${gradedTasks} of ${count(tasks.length, "task")}.` : "";
  if (reaches(side.rangeOn(tasks, metric).low))
    return { outcome: "met", text: `${scores}, which is not under ${percent(floor)}.${coverage}` };
  if (!reaches(side.rangeOn(tried, metric).high))
    return { outcome: "missed", text: `${scores}, which is under ${percent(floor)}.${coverage}` };
  const missing = count(side.missing.countOn(tasks), "missing score");
  const effect = reaches(score) ? "take it under" : "lift it to";
  return unknown(`${scores}, and ${missing} could ${effect} ${percent(floor)}.${coverage} ${RETRY}`);
}

interface RunWithBaseline {
  own: ScoredRun;
  baseline: ScoredRun | undefined;
}

/**
 * A run misses the gate if the paired test shows its baseline to be ahead whatever the missing scores are. It meets the
 * gate if no such scores would show that. `baselineName` is absent where each run's baseline is its own earlier run.
 */
export function baselineGates(checked: RunWithBaseline[], metric: Metric, baselineName?: string): Gate[] {
  const pairs = checked.flatMap(({ own, baseline }): Required<Pair>[] => {
    if (baseline?.run.isolation !== own.run.isolation) return [];
    if ([own, baseline].some(({ report }) => knownScore(report, metric.name) === null)) return [];
    const ours = scoresOfRun(own.report.id, own, metric, [baseline]);
    return [[ours, scoresOfRun("baseline", baseline, metric, [own]), sharedTasks(own, baseline)]];
  });
  const worstCases = pairs.flatMap(([ours, theirs, tasks]): Pair[] => {
    const worst = ours.completed("worst", tasks);
    const best = theirs.completed("best", tasks);
    return worst && best ? [[worst, best, tasks]] : [];
  });
  const asGraded = compareAll(pairs, metric);
  const atWorst = compareAll(worstCases, metric);
  const lacking = baselineName === undefined ? "earlier run" : `run of ${baselineName}`;
  return checked.map(({ own, baseline }) => {
    const { benchmark, agent, judge } = own.run;
    const isOwn = ({ first, second }: Comparison) => [first, second].includes(own.report.id);
    const finding = baseline
      ? againstBaseline(own, baseline, asGraded.find(isOwn), atWorst.find(isOwn))
      : unknown(
          `${own.report.label} has no ${lacking} on ${benchmark}${judge ? " under this judge" : ""} to be held against.`,
        );
    return { benchmark, agent, gate: "baseline", ...finding };
  });
}

function againstBaseline(
  { run, report }: ScoredRun,
  baseline: ScoredRun,
  comparison: Comparison | undefined,
  worstCase: Comparison | undefined,
): GateResult {
  const other = `${baseline.report.label} (run ${baseline.report.id})`;
  if (!comparison) return unknown(`${report.label} and ${other} share no graded task at one isolation level.`);
  const isBehind = ({ second, difference }: Comparison) => second === report.id && difference.value > 0;
  const gap = `${report.label} is ${pointsText(comparison.difference.value)} ${isBehind(comparison) ? "behind" : "ahead of"} ${other} on ${count(comparison.tasks, "task")} of ${run.benchmark}`;
  const tested = `${gap} (p ${pText(comparison.adjustedP, "= ")}).`;
  if (isBehind(comparison) && comparison.significant) return { outcome: "missed", text: tested };
  const wanted = baseline.report.gradedTasks;
  if (comparison.tasks < ENOUGH_TASKS * wanted)
    return unknown(`${report.label} was graded on ${comparison.tasks} of the ${wanted} tasks of ${other}.`);
  if (!worstCase || (isBehind(worstCase) && worstCase.significant))
    return unknown(`${gap}, and the missing scores could show it to be behind. Running again retries them.`);
  const doubt = isBehind(comparison) ? ` That may be chance: about ${comparison.tasksNeeded} tasks would tell.` : "";
  return { outcome: "met", text: tested + doubt };
}
