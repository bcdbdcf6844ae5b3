import type { Task } from "../../../domain/task.ts";

export const MODEL_REWRITTEN = "brief:model-rewritten";

export function isImported({ change, base }: Task): boolean {
  return change === base;
}

/** Whether the brief was made from the change's own description, and not from a report that came before it. */
export function describesChange({ tags }: Task): boolean {
  return tags.includes("brief:commits") || tags.includes("brief:changelog");
}
