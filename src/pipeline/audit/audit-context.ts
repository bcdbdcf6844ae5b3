import type { ModelSpec } from "../../domain/model.ts";
import type { Task } from "../../domain/task.ts";
import type { AuditingKind } from "../../kinds/auditing.ts";
import type { GradingKind } from "../../kinds/grading.ts";
import type { Protocol } from "../../settings/protocol.ts";
import type { Pipeline } from "../pipeline.ts";
import type { followCalls } from "../run/follow-calls.ts";
import type { Grading } from "../run/grading.ts";
import type { FreshAudit } from "./fresh-audit.ts";

/** What all tasks of an audit, or of the screening in a build, share. */
export interface AuditContext {
  pipeline: Pipeline;
  kind: AuditingKind & GradingKind;
  method: Protocol;
  model: ModelSpec | undefined;
  repositoryOf(task: Task): FetchedRepository;
  /** Present under `--fresh`. */
  fresh: FreshAudit | undefined;
  grading: Grading;
  /** Follows the model calls of a running job. */
  follow: ReturnType<typeof followCalls>;
}

/** What could be fetched of a repository for the checks. */
export interface FetchedRepository {
  /** The tasks' commits that are not there. */
  missingCommits: Set<string>;
  /** The latest commit, if a check needs the history. */
  tip?: string;
  /** With it, the tips of all branches. */
  branches?: string[];
  /** Why fetching failed, if it did. */
  failure?: string;
}
