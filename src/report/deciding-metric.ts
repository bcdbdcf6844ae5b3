import type { Metric } from "../domain/metric.ts";
import { isControl, type Judge } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { ScoredRun } from "./document.ts";
import { triedTasks } from "./missing-scores.ts";

export function mainMetric(metrics: Metric[]): Metric {
  return (metrics.find(({ isMain }) => isMain) ?? metrics.findLast(({ isDetail }) => !isDetail)) as Metric;
}

/** The metric that verdicts and gates use: the one that the user named, if the kind has it, or else the kind's choice. */
export function decidingMetric(metrics: Metric[], tasks: Task[], judge: Judge | undefined, wanted?: string): Metric {
  const named = metrics.find(({ name }) => name === wanted);
  return named ?? metrics.find((metric) => metric.decides?.(tasks, judge)) ?? mainMetric(metrics);
}

/** The deciding metric of one judge's runs, on those of `tasks` that the agents have tried. */
export function metricForRuns(metrics: Metric[], tasks: Task[], runs: ScoredRun[], wanted?: string): Metric {
  const agents = runs.filter(({ run }) => !isControl(run.spec.scaffold));
  const tried = tasks.filter((task) => agents.some((agent) => triedTasks(agent).has(task)));
  return decidingMetric(metrics, tried.length > 0 ? tried : tasks, runs[0]?.run.judge, wanted);
}

export function dependsOnJudge(metric: Metric, metrics: Metric[]): boolean {
  return metric.isJudged === true || !metrics.some(({ isJudged }) => isJudged);
}

/** A metric of pairs says nothing of tasks that have none. */
export function metricsFor(metrics: Metric[], tasks: Task[]): Metric[] {
  const hasPairs = tasks.some(({ pair }) => pair !== undefined);
  return metrics.filter(({ isPaired }) => hasPairs || !isPaired);
}
