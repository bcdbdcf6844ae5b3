import type { Metric } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import type { AgentScores } from "./agent-scores.ts";
import { type Comparison, countedBy, gradedForBoth } from "./compare.ts";
import type { Interval, MarginFinding, RunReport } from "./document.ts";
import { pairedRatio } from "./paired-ratio.ts";
import type { Stage } from "./run-progress.ts";
import { bettingInterval, countDifferences } from "./statistics/betting.ts";
import { tangoInterval } from "./statistics/tango.ts";
import { differencesOn, levelAt, testPair } from "./test-pair.ts";

export interface ComparedSide {
  report: RunReport;
  scores: AgentScores;
}

interface MarginRequest {
  margin: number;
  metric: Metric;
  tasks: Task[];
  comparison: Comparison;
  /** How many comparisons are made together. */
  comparisons: number;
  /** `other` is the baseline of `one`. */
  hasBaseline: boolean;
}

export function findMargin(one: ComparedSide, other: ComparedSide, request: MarginRequest): MarginFinding {
  const { margin, metric, tasks, comparison, hasBaseline } = request;
  const graded = gradedForBoth([one.scores, other.scores, tasks], metric);
  const candidate = hasBaseline ? one : chooseCandidate(one, other, graded, comparison);
  const reference = candidate === one ? other : one;
  const interval = comparison.isRepresentative ? intervalOf(candidate.scores, reference.scores, request) : null;
  return {
    margin,
    candidateRun: candidate.report.id,
    referenceRun: reference.report.id,
    outcome: outcomeOf(interval, margin),
    interval,
    cost: pairedRatio(candidate.report, reference.report, graded, "cost"),
    time: pairedRatio(candidate.report, reference.report, graded, "seconds"),
  };
}

/** The one that is surely cheaper, or else the one that scored lower. Nobody asks whether the other is no worse. */
function chooseCandidate(one: ComparedSide, other: ComparedSide, graded: Task[], { second }: Comparison): ComparedSide {
  const isCheaper = (own: ComparedSide, rival: ComparedSide) =>
    (pairedRatio(own.report, rival.report, graded, "cost")?.high ?? 1) < 1;
  if (isCheaper(one, other)) return one;
  if (isCheaper(other, one)) return other;
  return one.scores.name === second ? one : other;
}

function outcomeOf(interval: Interval | null, margin: number): MarginFinding["outcome"] {
  if (!interval) return "cannot-tell";
  if (interval.low > -margin) return interval.high < margin ? "equivalent" : "no-worse";
  return interval.high < -margin ? "worse" : "cannot-tell";
}

function intervalOf(candidate: AgentScores, reference: AgentScores, request: MarginRequest): Interval | null {
  const { metric, comparison, comparisons } = request;
  const tasks = countedBy(metric, request.tasks);
  const boundsIf = (own: AgentScores | undefined, rival: AgentScores | undefined) =>
    own && rival && intervalOfComplete([own, rival, tasks], metric, comparison.stage, comparisons);
  const atWorst = boundsIf(candidate.completed("worst", tasks), reference.completed("best", tasks));
  if (!comparison.missing) return atWorst ?? null;
  const atBest = boundsIf(candidate.completed("best", tasks), reference.completed("worst", tasks));
  return atWorst && atBest ? { low: atWorst.low, high: atBest.high } : null;
}

function intervalOfComplete(
  pair: [AgentScores, AgentScores, Task[]],
  metric: Metric,
  stage: Stage,
  comparisons: number,
): Interval | undefined {
  const [candidate, reference] = pair;
  const tasks = gradedForBoth(pair, metric);
  const differences = differencesOn(candidate, reference, tasks, metric);
  const level = levelAt(stage) / comparisons;
  if (stage !== "finished")
    return metric.isClustered ? undefined : bettingInterval(countDifferences(differences), level);
  const ofScores = tangoInterval(differences, level);
  if (!metric.isClustered) return ofScores;

  // A bootstrap is too narrow where few tasks differ, so it gets at least the width that the tasks' own scores give.
  const { value, low, high } = testPair(candidate, reference, tasks, metric, stage).difference;
  const reach = (ofScores.high - ofScores.low) / 2;
  return { low: Math.min(low ?? value, value - reach), high: Math.max(high ?? value, value + reach) };
}
