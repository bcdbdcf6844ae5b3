import type { Audit, Flag } from "./audit.ts";
import { decisionOf, type Label } from "./label.ts";
import type { Task } from "./task.ts";

/** The reasons for leaving a task out that are not flags. */
export const REJECTED = "rejected";
export const UNCONFIRMED = "unconfirmed";

/** The flag of a task that its attempts put in doubt. It is no flaw, since the task may only be hard. */
export const SUSPECT = "suspect";

/** What checks and people concluded about a task. It is stored separately, so that the task's hash does not change. */
export interface AuditStatus {
  /** This includes the flags that the task was built with. */
  flags: string[];
  evidence: Flag[];
  tags: string[];
  /** The checks that were made, and those that could not be. */
  checked: string[];
  unchecked: { check: string; message: string }[];
  /** The checks that need no model, and that only a full audit would still make. */
  pending: string[];
  decision: "accept" | "reject" | "disputed" | null;
  /** A person accepted it, or else a model read it and no check found a flaw. */
  verified: boolean;
  /** What stands against it: `rejected`, the flags that are flaws, or `unconfirmed`. A person's acceptance clears them. */
  flaws: string[];
  /** Those of its flaws that keep it out of runs and scores by default. It counts if there are none. */
  leftOut: string[];
}

/** What the task's kind and benchmark say about judging it. */
export interface StatusRules {
  /** The checks that apply to the task, apart from those that ask a model, and those that do. */
  checks: string[];
  modelChecks: string[];
  harmlessFlags: string[];
  /** Why it does not count until it is verified. */
  whyUnconfirmed: string | undefined;
  /** It belongs to a public set, whose published scores are taken over its flawed tasks too. */
  isImported: boolean;
}

export function auditStatusOf(
  task: Task,
  audits: (Audit & { check: string })[],
  votes: Label[] | undefined,
  rules: StatusRules,
): AuditStatus {
  const pending = rules.checks.filter((name) => !audits.some(({ check }) => check === name));
  const evidence = audits.flatMap(({ flags }) => flags);
  const flags = [...new Set([...task.flags, ...evidence.map(({ name }) => name)])];
  const checked = audits.flatMap(({ check, error }) => (error === undefined ? check : []));
  const unchecked = audits.flatMap(({ check, error }) => (error === undefined ? [] : { check, message: error }));
  const decided = decisionOf(votes);
  const decision = (typeof decided === "object" ? decided.value : (decided ?? null)) as AuditStatus["decision"];

  const found = flags.filter((flag) => flag !== SUSPECT && !rules.harmlessFlags.includes(flag));
  const isRead = rules.modelChecks.length > 0 && rules.modelChecks.every((name) => checked.includes(name));
  const passedModel = isRead && found.length + unchecked.length === 0;
  const verified = decision ? decision === "accept" : passedModel;
  // An open dispute does not undo a model's confirmation, so the task counts as it did before.
  const isConfirmed = verified || passedModel;
  if (rules.whyUnconfirmed !== undefined && !isConfirmed && found.length === 0) {
    found.push(UNCONFIRMED);
    evidence.push({ name: UNCONFIRMED, evidence: rules.whyUnconfirmed, model: null });
  }
  const flaws = flawsAfter(decision, found);
  const leftOut = rules.isImported ? flaws.filter((flaw) => flaw === REJECTED) : flaws;

  const tags = [...task.tags, ...audits.flatMap(({ tags = [] }) => tags)];
  return { flags, evidence, tags, checked, unchecked, pending, decision, verified, flaws, leftOut };
}

function flawsAfter(decision: AuditStatus["decision"], found: string[]): string[] {
  if (decision === "accept") return [];
  return decision === "reject" ? [REJECTED] : found;
}
