import type { Audit, Flag } from "./audit.ts";
import { decisionOf, type Label } from "./label.ts";
import type { Task } from "./task.ts";

/** What audits and people have made of a task. It is kept beside the task, whose hash therefore stays. */
export interface AuditStatus {
  /** With those that the task came with. */
  flags: string[];
  evidence: Flag[];
  tags: string[];
  /** The checks that were made, and those that could not be. */
  checked: string[];
  unchecked: { check: string; message: string }[];
  /** Those that an audit which was quick, or was stopped, has yet to make. */
  pending: string[];
  decision: "accept" | "reject" | "disputed" | null;
  /** A person accepted it, or else it was audited in full and nothing stands against it. */
  verified: boolean;
}

/** `due` names the checks that it takes to verify the task. */
export function auditStatusOf(
  task: Task,
  audits: (Audit & { check: string })[],
  due: string[],
  votes: Label[] | undefined,
): AuditStatus {
  const pending = due.filter((name) => !audits.some(({ check }) => check === name));
  const evidence = audits.flatMap(({ flags }) => flags);
  const flags = [...new Set([...task.flags, ...evidence.map(({ name }) => name)])];
  const unchecked = audits.flatMap(({ check, error }) => (error === undefined ? [] : { check, message: error }));
  const decided = decisionOf(votes);
  const decision = (typeof decided === "object" ? decided.value : (decided ?? null)) as AuditStatus["decision"];
  return {
    flags,
    evidence,
    unchecked,
    pending,
    decision,
    tags: [...task.tags, ...audits.flatMap(({ tags = [] }) => tags)],
    checked: audits.flatMap(({ check, error }) => (error === undefined ? check : [])),
    verified: decision
      ? decision === "accept"
      : audits.length > 0 && flags.length + unchecked.length + pending.length === 0,
  };
}
