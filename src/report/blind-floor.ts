import type { Metric } from "../domain/metric.ts";
import { scoreText } from "./cells.ts";
import type { ScoredRun } from "./document.ts";
import { addCounts, countsByTask } from "./estimate.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

/** Says so if, by one of the metrics, the run does no better than an answer that is given without reading the task. */
export function belowBlindText({ report, scored }: ScoredRun, metrics: Metric[]): string | undefined {
  const total = addCounts(countsByTask(scored).map(({ counts }) => counts));
  for (const metric of metrics) {
    const blind = metric.blind?.(total);
    if (blind === undefined || metric.value(total) > blind + EPSILON) continue;
    return `${report.label} does no better than flagging edits without reading them, which scores ${scoreText(blind, metric.name)}.`;
  }
  return undefined;
}
