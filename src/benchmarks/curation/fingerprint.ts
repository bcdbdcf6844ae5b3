import { hashBytes, hashData } from "../../common/hash.ts";
import { memo } from "../../common/memo.ts";
import type { Label } from "../../domain/label.ts";
import { asProved } from "../../domain/repair.ts";
import type { Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";

const fingerprints = new WeakMap<Task, string>();

/**
 * The hash of what a person judges of a task, before any repair or edit. It is the same in every build that gives
 * that content, whatever the task's id, its environment and the times that were measured.
 */
export function fingerprintOf(kind: Kind, task: Task): string {
  return memo(fingerprints, task, () => hashData([task.kind, task.repository, contentOf(kind, asProved(task))]));
}

function contentOf(kind: Kind, task: Task): unknown {
  if (kind.contentOf) return kind.contentOf({ ...task, key: kind.schemas.key.parse(task.key) });
  const { base, basePatch, proposal, brief, key } = task;
  return { base, basePatch, proposal, brief, key };
}

export function editedBriefOf(task: Task): string | undefined {
  return task.original && hashBytes(task.brief.prompt);
}

/** The fields by which a label on this task finds it again in another build. */
export function contentFields(kind: Kind, task: Task): Pick<Label, "fingerprint" | "editedBrief"> {
  const editedBrief = editedBriefOf(task);
  return { fingerprint: fingerprintOf(kind, task), ...(editedBrief && { editedBrief }) };
}
