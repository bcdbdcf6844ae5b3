import { hashData } from "../common/hash.ts";
import { mean, sum } from "../domain/metric.ts";
import { unitsOf } from "../domain/pairs.ts";
import type { Task } from "../domain/task.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

/** An earlier run's mean score on each task that it was graded on. */
export type EarlierScores = Map<Task, number>;

export interface TaskOrder {
  tasks: Task[];
  /** The earlier runs disagreed on some task, and so the order is not random. */
  isInformed: boolean;
}

/**
 * Puts first the tasks on which earlier runs disagreed, and among those first the ones that the better runs won.
 * Otherwise the order is random, and the same each time. A pair of tasks stays together.
 */
export function informativeOrder(tasks: Task[], earlier: EarlierScores[]): TaskOrder {
  const graded = new Map(tasks.map((task) => [task, earlier.flatMap((scores) => scores.get(task) ?? [])]));
  const usualScores = new Map([...graded].map(([task, scores]) => [task, mean(scores) ?? 0]));
  const leadOn = (task: Task, scores: EarlierScores) => {
    const usual = usualScores.get(task) as number;
    return (scores.get(task) ?? usual) - usual;
  };
  // Leads and not scores, since the runs may have tried different tasks.
  const strengths = earlier.map(
    (scores) => mean(tasks.filter((task) => scores.has(task)).map((task) => leadOn(task, scores))) ?? 0,
  );

  const units = unitsOf(tasks).map((unit) => {
    const leads = earlier.map((scores) => sum(unit.map((task) => leadOn(task, scores))));
    return {
      unit,
      isDisputed: leads.some((lead) => Math.abs(lead) > EPSILON),
      discrimination: Math.round(sum(leads.map((lead, index) => lead * (strengths[index] as number))) / EPSILON),
      draw: hashData(unit[0]?.id),
    };
  });
  units.sort(
    (a, b) =>
      Number(b.isDisputed) - Number(a.isDisputed) ||
      b.discrimination - a.discrimination ||
      a.draw.localeCompare(b.draw),
  );
  return { tasks: units.flatMap(({ unit }) => unit), isInformed: units.some(({ isDisputed }) => isDisputed) };
}
