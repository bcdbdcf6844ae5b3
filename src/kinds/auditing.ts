import type { Audit, Flag } from "../domain/audit.ts";
import type { Check, Grade } from "../domain/grade.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Repair } from "../domain/repair.ts";
import type { Task } from "../domain/task.ts";
import type { Calls } from "../domain/usage.ts";
import type { Protocol } from "../settings/protocol.ts";
import type { KindBase } from "./kind-base.ts";
import type { Source } from "./source.ts";
import type { Tools } from "./tools.ts";

/** The part of a kind by which `build`, `audit` and people decide whether a task is sound. */
export interface AuditingKind<Key = unknown, Submission = unknown> extends KindBase<Key, Submission> {
  checks?: AuditCheck<Key, Submission>[];
  /** They are made in this order, each on what the one before gave. The checks then run on the result. */
  repairs?: TaskRepair<Key, Submission>[];
  /** The flags that describe a task without making its score wrong. Any other flag leaves the task out. */
  harmlessFlags?: string[];
  /**
   * Says why the task does not count until it is verified: a person accepts it, or a check that needs a model reads it
   * and no check finds a flaw. It returns undefined for a task that counts without that.
   */
  whyUnconfirmed?(task: Task<Key>): string | undefined;
  /** Says whether the agents' attempts, of which no two are equal, put the task in doubt. It then still counts. */
  suspicionOf?(task: Task<Key>, attempts: GradedSubmission<Submission>[]): Suspicion<Submission> | undefined;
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
   * - `tests`: the task as it runs on this machine. The check is not shown the brief, unless `readsBrief` is set.
   * - `model`: the model that the user named.
   */
  needs?: "repository" | "history" | "tests" | "model";
  readsBrief?: boolean;
  /** It is made only of a suspect task, whose failures it gets in the request. It verifies no task. */
  readsFailures?: boolean;
  /** Whether `build` makes it too. By default it does, unless the check needs `tests` or `history`. */
  inBuild?: boolean;
  /** The flags that a later audit may miss by chance, and therefore does not clear. */
  lasting?: string[];
  /** Whether the check applies to the task. By default it does. */
  isFor?(task: Task<Key>): boolean;
  /** All that the result depends on besides the task, as plain data. `run` gets it as its last argument. */
  given?(request: AuditRequest): Given;
  /** Estimates the model calls of `run`, for a dry run. That of a build has no tasks yet, and passes a typical brief. */
  callsFor?(task: Pick<Task, "brief">): Calls;
  run(task: Task<Key>, tools: AuditTools<Key, Submission>, given: Given): Promise<Audit>;
}

export interface AuditRequest {
  method: Protocol;
  model: ModelSpec | undefined;
  /** The repository's latest commit, for a check that needs `history`. */
  tip: string | undefined;
  /** With it, the tips of all branches. */
  branches?: string[] | undefined;
  failures?: BlindFailure[] | undefined;
}

export interface GradedSubmission<Submission = unknown> {
  submission: Submission;
  grade: Grade;
}

export interface Suspicion<Submission = unknown> {
  evidence: string;
  /** The attempts that it rests on. */
  attempts: GradedSubmission<Submission>[];
}

/** A failed attempt, with nothing that tells which agent made it. */
export interface BlindFailure {
  submission: string;
  missed: Check[];
}

export interface AuditTools<Key, Submission> extends Tools {
  /** Grades with the task's own grader. */
  grade(task: Task<Key>, submission: Submission): Promise<Grade>;
}

/**
 * One way to make a task sounder. `build` offers it every task, and `audit --model` those with a flag that some repair
 * fixes. A task that a person has judged or edited is left alone.
 */
export interface TaskRepair<Key = unknown, Submission = unknown, Given = unknown> {
  name: string;
  /** Raise it when the result could change. */
  version: number;
  /** Besides the task's commits. With `model`, it is made only if the user named one. With `tests`, it may run them. */
  needs?: ("model" | "tests")[];
  /** The flags that it can remove. */
  fixes: string[];
  /** The names of the checks to make first, on the task as it then stands. Their flags are passed to `isFor` and `run`. */
  reads?: string[];
  /** By default it applies if the checks that it reads raise a flag that it fixes, and always if it reads none. */
  isFor?(task: Task<Key>, flags: Flag[]): boolean;
  /** All that the result depends on besides the task and the flags, as plain data. */
  given?(request: AuditRequest): Given;
  /** Estimates the model calls of `run`, for a dry run. */
  callsFor?(task: Pick<Task, "brief">): Calls;
  /** Returns null to leave the task as it is. */
  run(task: Task<Key>, tools: AuditTools<Key, Submission>, given: Given, flags: Flag[]): Promise<Repair<Key> | null>;
}
