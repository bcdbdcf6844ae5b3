import { z } from "zod";
import { hashData } from "../common/hash.ts";
import { withoutEdits } from "./edited-brief.ts";
import { Brief, type Task } from "./task.ts";

/** A change to a task. Each field that is given replaces the task's. */
export const Repair = z.object({
  brief: Brief.optional(),
  key: z.unknown().optional(),
  tags: z.array(z.string()).optional(),
  /** A sentence that tells people what was changed. */
  note: z.string(),
});
export type Repair<Key = unknown> = Omit<z.infer<typeof Repair>, "key"> & { key?: Key };

/** The task after a repair. A repair that changes nothing leaves no trace, so the task keeps its hash. */
export function withRepair(task: Task, repair: Repair, by: { name: string; model: string | null }): Task {
  const { brief = task.brief, key = task.key, note } = repair;
  const tags = repair.tags ? [...new Set(repair.tags)] : task.tags;
  const changesKey = key !== task.key && hashData(key) !== hashData(task.key);
  if (!changesKey && hashData([brief, tags]) === hashData([task.brief, task.tags])) return task;

  const from = { brief: task.brief, tags: task.tags, ...(changesKey && { key: task.key }), ...task.repaired?.from };
  return { ...task, brief, key, tags, repaired: { from, by: [...(task.repaired?.by ?? []), { ...by, note }] } };
}

/** The task as it was proved or imported, before any repair or edit. */
export function asProved(task: Task): Task {
  if (!task.repaired) return withoutEdits(task);
  const { repaired, original: _original, ...rest } = task;
  const { brief, tags, key = task.key } = repaired.from;
  return { ...rest, brief, tags, key };
}

/** Whether a model other than the one with this name has repaired the task. Its work was paid for, so it stays. */
export function isRepairedByOther({ repaired }: Task, model: string | undefined): boolean {
  return repaired?.by.some((repair) => repair.model !== null && repair.model !== model) ?? false;
}

/** The brief that the task had before any repair or edit, if it has another now. */
export function firstBriefOf({ brief, original, repaired }: Task): Brief | undefined {
  const first = repaired?.from.brief ?? original;
  return original || first?.prompt !== brief.prompt ? first : undefined;
}
