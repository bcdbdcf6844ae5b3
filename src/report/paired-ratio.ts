import { groupBy } from "../common/grouping.ts";
import { mean, sum } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import type { AttemptReport, Ratio, RunReport } from "./document.ts";
import { tQuantile } from "./statistics/distributions.ts";

/** Null where an amount is unknown, or the reference's is zero. The interval is by the delta method over tasks. */
export function pairedRatio(
  own: RunReport,
  reference: RunReport,
  tasks: Task[],
  amount: "cost" | "seconds",
): Ratio | null {
  const ours = amountsOn(own, tasks, amount);
  const theirs = amountsOn(reference, tasks, amount);
  if (!ours || !theirs || sum(theirs) === 0) return null;
  const value = sum(ours) / sum(theirs);
  if (tasks.length < 2) return { value, low: null, high: null };
  if (value === 0) return { value, low: 0, high: 0 };
  const residuals = ours.map((paid, index) => paid - value * (theirs[index] as number));
  const variance = (sum(residuals.map((residual) => residual ** 2)) * tasks.length) / (tasks.length - 1);
  // On the scale of logarithms, the interval stays above zero and leans the way that costs do.
  const factor = Math.exp((tQuantile(0.975, tasks.length - 1) * Math.sqrt(variance)) / sum(ours));
  return { value, low: value / factor, high: value * factor };
}

/** The mean of each task's graded attempts. */
function amountsOn(run: RunReport, tasks: Task[], amount: "cost" | "seconds"): number[] | null {
  if ((amount === "cost" ? run.cost : run.secondsPerAttempt) === null) return null;
  const graded = run.attempts.filter(({ outcome }) => outcome === "graded");
  const byTask = groupBy(graded, ({ task }) => task);
  // An attempt that called no model has no cost of its own, and is free in a run whose cost is known.
  const amountOf = (attempt: AttemptReport) => attempt[amount] ?? 0;
  return tasks.map(({ id }) => mean((byTask.get(id) ?? []).map(amountOf)) ?? 0);
}
