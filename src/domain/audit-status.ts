import type { Audit, Flag } from "./audit.ts";
import { decisionOf, type Label } from "./label.ts";
import type { Task } from "./task.ts";

/** What audits and people concluded about a task. It is stored separately, so that the task's hash does not change. */
export interface AuditStatus {
  /** This includes the flags that the task was built with. */
  flags: string[];
  evidence: Flag[];
  tags: string[];
  /** The checks that were made, and those that could not be. */
  checked: string[];
  unchecked: { check: string; message: string }[];
  /** The checks that a quick or interrupted audit has not made yet. */
  pending: string[];
  decision: "accept" | "reject" | "disputed" | null;
  /** A person accepted it, or else it was audited in full and nothing stands against it. */
  verified: boolean;
}

/** `required` names the checks that are needed to verify the task. */
export function auditStatusOf(
  task: Task,
  audits: (Audit & { check: string })[],
  required: string[],
  votes: Label[] | undefined,
): AuditStatus {
  const pending = required.filter((name) => !audits.some(({ check }) => check === name));
  const evidence = audits.flatMap(({ flags }) => flags);
  const flags = [...new Set([...task.flags, ...evidence.map(({ name }) => name)])];
  const unchecked = audits.flatMap(({ check, error }) => (error === undefined ? [] : { check, message: error }));
  const decided = decisionOf(votes);
  const decision = (typeof decided === "object" ? decided.value : (decided ?? null)) as AuditStatus["decision"];
  const isClean = audits.length > 0 && flags.length + unchecked.length + pending.length === 0;
  return {
    flags,
    evidence,
    unchecked,
    pending,
    decision,
    tags: [...task.tags, ...audits.flatMap(({ tags = [] }) => tags)],
    checked: audits.flatMap(({ check, error }) => (error === undefined ? check : [])),
    verified: decision ? decision === "accept" : isClean,
  };
}
