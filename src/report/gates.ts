import { count, percent } from "../common/words.ts";
import type { Metric } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { knownScore, pointsText, pText } from "./cells.ts";
import { type Comparison, compareAll, type Pair } from "./compare.ts";
import type { Gate, ScoredRun } from "./document.ts";
import { sharedTasks, sideOf, triedTasks } from "./missing-scores.ts";
import { ENOUGH_TASKS } from "./ranking.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

type Finding = Pick<Gate, "outcome" | "text">;

const RETRY = "Run it again to get them.";
const unknown = (text: string): Finding => ({ outcome: "unknown", text });

/**
 * It is met if it would be with the worst score wherever one is missing on `tasks`, and missed if it would be with the
 * best score for each attempt that has none.
 */
export function floorGate(own: ScoredRun, metric: Metric, floor: number, tasks: Task[]): Gate {
  const { benchmark, agent } = own.run;
  return { benchmark, agent, gate: "fail-under", ...againstFloor(own, metric, floor, tasks) };
}

function againstFloor(own: ScoredRun, metric: Metric, floor: number, tasks: Task[]): Finding {
  const { label, gradedTasks } = own.report;
  const score = knownScore(own.report, metric.name);
  if (score === null) return unknown(`${label} has no score on ${own.run.benchmark}.`);
  const side = sideOf(label, own, metric, []);
  const tried = tasks.filter((task) => triedTasks(own).has(task));
  const reaches = (value: number) => value >= floor - EPSILON;
  const scores = `${label} scores ${percent(score)} ${metric.name} on ${own.run.benchmark}`;
  const over = gradedTasks < tasks.length ? ` It was graded on ${gradedTasks} of ${count(tasks.length, "task")}.` : "";
  if (reaches(side.rangeOn(tasks, metric).low))
    return { outcome: "met", text: `${scores}, which is not under ${percent(floor)}.${over}` };
  if (!reaches(side.rangeOn(tried, metric).high))
    return { outcome: "missed", text: `${scores}, which is under ${percent(floor)}.${over}` };
  const missing = count(side.gaps.countOn(tasks), "missing score");
  const turn = reaches(score) ? "take it under" : "lift it to";
  return unknown(`${scores}, and ${missing} could ${turn} ${percent(floor)}.${over} ${RETRY}`);
}

interface Held {
  own: ScoredRun;
  baseline: ScoredRun | undefined;
}

/**
 * A run misses it if the paired test shows its baseline to be ahead whatever the missing scores are, and meets it if no
 * such scores would show that. `named` is the baseline, unless each has its own earlier run.
 */
export function baselineGates(held: Held[], metric: Metric, named?: string): Gate[] {
  const pairs = held.flatMap(({ own, baseline }): Required<Pair>[] => {
    if (baseline?.run.isolation !== own.run.isolation) return [];
    if ([own, baseline].some(({ report }) => knownScore(report, metric.name) === null)) return [];
    const ours = sideOf(own.report.id, own, metric, [baseline]);
    return [[ours, sideOf("baseline", baseline, metric, [own]), sharedTasks(own, baseline)]];
  });
  const worstCases = pairs.flatMap(([ours, theirs, tasks]): Pair[] => {
    const worst = ours.completed("worst", tasks);
    const best = theirs.completed("best", tasks);
    return worst && best ? [[worst, best, tasks]] : [];
  });
  const asGraded = compareAll(pairs, metric);
  const atWorst = compareAll(worstCases, metric);
  const lacking = named === undefined ? "earlier run" : `run of ${named}`;
  return held.map(({ own, baseline }) => {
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
  one: Comparison | undefined,
  worstCase: Comparison | undefined,
): Finding {
  const other = `${baseline.report.label} (run ${baseline.report.id})`;
  if (!one) return unknown(`${report.label} and ${other} share no graded task at one isolation level.`);
  const isBehind = ({ second, difference }: Comparison) => second === report.id && difference.value > 0;
  const gap = `${report.label} is ${pointsText(one.difference.value)} ${isBehind(one) ? "behind" : "ahead of"} ${other} on ${count(one.tasks, "task")} of ${run.benchmark}`;
  const tested = `${gap} (p ${pText(one.adjustedP, "= ")}).`;
  if (isBehind(one) && one.significant) return { outcome: "missed", text: tested };
  const wanted = baseline.report.gradedTasks;
  if (one.tasks < ENOUGH_TASKS * wanted)
    return unknown(`${report.label} was graded on ${one.tasks} of the ${wanted} tasks of ${other}.`);
  if (!worstCase || (isBehind(worstCase) && worstCase.significant))
    return unknown(`${gap}, and the missing scores could show it to be behind. Running again retries them.`);
  const doubt = isBehind(one) ? ` That may be chance: about ${one.tasksNeeded} tasks would tell.` : "";
  return { outcome: "met", text: tested + doubt };
}
