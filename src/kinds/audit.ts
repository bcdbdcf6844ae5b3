import type { Audit, Flag } from "../domain/audit.ts";
import type { Grade } from "../domain/grade.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Task } from "../domain/task.ts";
import type { Calls } from "../domain/usage.ts";
import type { Protocol } from "../settings/protocol.ts";
import type { Tools } from "./tools.ts";

export interface AuditRequest {
  method: Protocol;
  model: ModelSpec | undefined;
  /** The repository's latest commit, for a check that needs `history`. */
  tip: string | undefined;
}

export interface AuditTools<Key, Submission> extends Tools {
  /** By the task's own grader. */
  grade(task: Task<Key>, submission: Submission): Promise<Grade>;
}

/** One way to find fault with a task. */
export interface AuditCheck<Key = unknown, Submission = unknown, Given = unknown> {
  name: string;
  /** Raised when its result could change. */
  version: number;
  /** `tests`: the task as it runs here, without its brief. `history`: all that came after it too. */
  needs?: "repository" | "history" | "tests" | "model";
  /** Flags that a later audit may miss by luck, and so does not clear. */
  lasting?: string[];
  /** Whether it has anything to say of this task. */
  isFor?(task: Task<Key>): boolean;
  /** All that its result depends on beside the task, as plain data. */
  given?(request: AuditRequest): Given;
  callsFor?(task: Task<Key>): Calls;
  run(task: Task<Key>, tools: AuditTools<Key, Submission>, given: Given): Promise<Audit>;
}

/** Has a model write a better brief. */
export interface BriefRepair<Key = unknown> {
  version: number;
  /** The flags that it can cure. */
  cures: string[];
  prompt: string;
  callsFor(task: Task<Key>): Calls;
  /** Null if no brief passed the checks. */
  rewrite(
    task: Task<Key>,
    flags: Flag[],
    writer: { model: ModelSpec; prompt: string },
    tools: Tools,
  ): Promise<string | null>;
}

/** A submission whose worth is known, to try a judge on. */
export interface JudgeControl<Submission = unknown> {
  name: "reference" | "empty" | "filler" | "padded" | "instructing";
  submission: Submission;
  /** The judge's own part of the grade, from 0 to 1. By default it is the score. */
  scoreIn?(grade: Grade): number;
}
