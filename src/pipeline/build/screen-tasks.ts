import type { AuditStatus } from "../../domain/audit-status.ts";
import { takingPlaces } from "../../domain/overlap.ts";
import { isRepairedByOther } from "../../domain/repair.ts";
import type { Task } from "../../domain/task.ts";
import type { Screener } from "../audit/screener.ts";

/** What the store knows of the benchmark that is being built. */
export interface EarlierWork {
  /** Gives proved tasks the ids, and then the repairs, that the same tasks have in the stored version. */
  resume(proved: Task[]): Task[];
  /** The tasks with people's edits. */
  edit(tasks: Task[]): Task[];
  /** Gives changed tasks the flags of the stored version that still hold for them. */
  keepFlags(tasks: Task[]): void;
  statuses(tasks: Task[]): Map<Task, AuditStatus>;
}

export interface Screened {
  tasks: Task[];
  /** How many of them can count in one score. */
  counting: number;
  isBudgetSpent: boolean;
}

/** Repairs proved tasks, and then checks them as agents will get them. `model` is the name of the build's model. */
export async function screenTasks(
  screener: Screener,
  earlier: EarlierWork,
  proved: Task[],
  model: string | undefined,
): Promise<Screened> {
  const resumed = earlier.edit(earlier.resume(proved));
  const before = earlier.statuses(resumed);
  const isJudgedByPerson = (task: Task) => Boolean(task.original || before.get(task)?.decision);
  const outcomes = await screener.repair(
    resumed.filter((task) => !isJudgedByPerson(task) && !isRepairedByOther(task, model)),
  );
  const tasks = resumed.map((task) => {
    const outcome = outcomes.get(task);
    // A failure of ours must not undo the repairs of an earlier build.
    const wouldLoseRepairs = outcome?.faults.length && repairCount(outcome.task) <= repairCount(task);
    return !outcome || wouldLoseRepairs ? task : outcome.task;
  });

  earlier.keepFlags(tasks);
  await screener.check(tasks, "Checking tasks");
  const admitted = [...earlier.statuses(tasks)].flatMap(([task, { leftOut }]) => (leftOut.length === 0 ? task : []));
  return { tasks, counting: takingPlaces(admitted).length, isBudgetSpent: screener.isBudgetSpent };
}

function repairCount({ repaired }: Task): number {
  return repaired?.by.length ?? 0;
}
