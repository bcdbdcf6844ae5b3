import { tally } from "../common/grouping.ts";
import { count } from "../common/words.ts";

/** How many tasks do not count, and why. A task can have several reasons. */
export interface LeftOut {
  tasks: number;
  /** The commonest first. */
  reasons: { reason: string; tasks: number }[];
}

/** `reasons` has a list for each task, which is empty if the task counts. */
export function leftOutOf(reasons: string[][]): LeftOut {
  return {
    tasks: reasons.filter((own) => own.length > 0).length,
    reasons: tally(reasons.flat()).map(([reason, tasks]) => ({ reason, tasks })),
  };
}

/** Such as "3 tasks (2 unfair, 1 rejected)". */
export function leftOutText({ tasks, reasons }: LeftOut): string {
  const listed = reasons.map((row) => `${row.tasks} ${row.reason}`).join(", ");
  return listed ? `${count(tasks, "task")} (${listed})` : count(tasks, "task");
}
