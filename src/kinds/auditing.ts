import type { Audit, Flag } from "../domain/audit.ts";
import type { Grade } from "../domain/grade.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Task } from "../domain/task.ts";
import type { Calls } from "../domain/usage.ts";
import type { Protocol } from "../settings/protocol.ts";
import type { KindBase } from "./kind-base.ts";
import type { Source } from "./source.ts";
import type { Tools } from "./tools.ts";

/** The part of a kind by which `audit` and people decide whether a task is sound. */
export interface AuditingKind<Key = unknown, Submission = unknown> extends KindBase<Key, Submission> {
  checks?: AuditCheck<Key, Submission>[];
  repair?: BriefRepair<Key>;
  /**
   * What a person judges of a task, as JSON data. A label holds in every build that gives the same content. The default
   * is the brief, the key and the code that the agent starts from, so a kind needs this if its key holds a measurement.
   */
  contentOf?(task: Task<Key>): unknown;
  /**
   * The records that the same content could have under another id and at another commit. They are compared with the
   * hash in a label that has no fingerprint. By default only the id differs.
   */
  asBuiltElsewhere?(task: Task<Key>, id: string, head: Source["head"]): Task<Key>[];
}

/** One way to find fault with a task. */
export interface AuditCheck<Key = unknown, Submission = unknown, Given = unknown> {
  name: string;
  /** Raise it when the result could change. */
  version: number;
  /**
   * - `repository`: the task's commits.
   * - `history`: also the commits that came after the task.
   * - `tests`: the task as it runs on this machine. The check is not shown the brief.
   * - `model`: the model that the user named.
   */
  needs?: "repository" | "history" | "tests" | "model";
  /** The flags that a later audit may miss by chance, and therefore does not clear. */
  lasting?: string[];
  /** Whether the check applies to the task. By default it does. */
  isFor?(task: Task<Key>): boolean;
  /** All that the result depends on besides the task, as plain data. `run` gets it as its last argument. */
  given?(request: AuditRequest): Given;
  /** Estimates the model calls of `run`, for a dry run. */
  callsFor?(task: Task<Key>): Calls;
  run(task: Task<Key>, tools: AuditTools<Key, Submission>, given: Given): Promise<Audit>;
}

export interface AuditRequest {
  method: Protocol;
  model: ModelSpec | undefined;
  /** The repository's latest commit, for a check that needs `history`. */
  tip: string | undefined;
}

export interface AuditTools<Key, Submission> extends Tools {
  /** Grades with the task's own grader. */
  grade(task: Task<Key>, submission: Submission): Promise<Grade>;
}

/** Has a model write a better brief. */
export interface BriefRepair<Key = unknown> {
  /** Raise it when the result could change. */
  version: number;
  /** The flags that a better brief can remove. */
  fixesFlags: string[];
  /** The name of the writer's prompt. */
  prompt: string;
  callsFor(task: Task<Key>): Calls;
  /** Returns null if no brief passed the checks. */
  rewrite(
    task: Task<Key>,
    flags: Flag[],
    writer: { model: ModelSpec; prompt: string },
    tools: Tools,
  ): Promise<string | null>;
}
