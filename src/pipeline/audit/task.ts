/**
 * What happens to one task in an audit. A check looks for one type of fault in the task, and reports it as a flag.
 *
 * 1. A check whose commits could not be fetched is recorded as not made.
 * 2. Any other check is run, unless its result is stored. If the task no longer runs, it is flagged as decayed.
 * 3. The result is saved beside the task, in place of the earlier one.
 * 4. If the flags are about the brief, which is the text that agents are given, and the user named a model, the model
 *    writes a new brief.
 *
 * `execute.ts` does this for all tasks. It saves the new briefs, and takes their tasks through steps 1 to 3 again.
 */
import { type Audit, type Flag, flagged, withoutBrief } from "../../domain/audit.ts";
import type { AuditStatus } from "../../domain/audit-status.ts";
import type { Fault } from "../../domain/errors.ts";
import type { Label } from "../../domain/label.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import { named } from "../../domain/named.ts";
import { commitsOf, hashOfTask, type Task } from "../../domain/task.ts";
import type { AuditCheck } from "../../kinds/auditing.ts";
import { promptOf } from "../../settings/prompts.ts";
import type { FreshScope } from "../../store/fresh-round.ts";
import { isRecoverable } from "../dispatcher.ts";
import { auditJob, rewriteJob } from "../jobs/audit-jobs.ts";
import { testConditions } from "../pipeline.ts";
import { graderOf } from "../run/grading.ts";
import type { AuditContext } from "./audit-context.ts";
import type { PlannedCheck } from "./plan.ts";

/** The codes of the faults which say that the task no longer runs as it did when it was built. */
const DECAY = ["set-aside", "gold-fails", "environment-changed"];

export interface CheckOutcome {
  /** The flags that the check raised, or the error that kept it from being made. */
  result: Audit;
  /** The result came from the store. */
  cached: boolean;
  /** The failure of ours, or the spent budget, that kept the check from being made. */
  fault?: Fault;
  /** The check's job was run, or its result was stored. */
  isMade: boolean;
}

/** Steps 1 to 3: makes one check of a task, and saves the result. */
export async function checkTask(audit: AuditContext, planned: PlannedCheck): Promise<CheckOutcome> {
  const check = named(audit.kind.checks ?? [], planned.name, "check");
  // Only under --fresh. The job then ignores what earlier audits have stored.
  const freshScope = audit.fresh?.jobsOfCheck(planned);

  const missing = whatIsMissing(audit, planned);
  const outcome: CheckOutcome = missing
    ? { result: { flags: [], error: missing }, cached: false, isMade: false }
    : await runCheck(audit, planned.task, check, freshScope);

  if (freshScope) {
    audit.fresh?.save(planned, outcome.result, freshScope, outcome.fault?.code);
    return outcome;
  }
  const flags = [...outcome.result.flags, ...lastingFlags(audit, planned, check, outcome.result)];
  const result = { ...outcome.result, flags };
  audit.pipeline.store.screening.saveAudit(planned.taskHash, check.name, result);
  return { ...outcome, result };
}

/** Says why the check cannot be made, if it needs commits that could not be fetched. */
function whatIsMissing(audit: AuditContext, { task, needs }: PlannedCheck): string | undefined {
  const { tip, missingCommits, failure } = audit.repositoryOf(task);
  if (needs === "history") return tip ? undefined : failure;
  const needsCommits = needs === "repository" || needs === "tests";
  if (!needsCommits || !commitsOf(task).some((commit) => missingCommits.has(commit))) return undefined;
  return failure ?? `The repository no longer has the commit ${task.base}.`;
}

/** Gives the stored result of the check. Without one, it runs the check as a job and stores the result. */
async function runCheck(
  audit: AuditContext,
  task: Task,
  check: AuditCheck,
  fresh: FreshScope | undefined,
): Promise<CheckOutcome> {
  const { pipeline, kind, method, model, follow } = audit;
  const runsTests = check.needs === "tests";
  try {
    // Tests need the task as it runs on this machine, and for an imported task that means building its environment.
    const prepared = runsTests ? await audit.grading.prepare(withoutBrief(task)) : { task };
    // The result is stored under the hash of this input, so any change to it means a new check.
    const input = {
      task: prepared.task,
      check: check.name,
      version: check.version,
      given: check.given?.({ method, model, tip: audit.repositoryOf(task).tip }),
      ...(runsTests && { graderVersion: graderOf(kind, task, undefined).version }),
      ...testConditions(pipeline),
    };
    const { result, cached } = await pipeline.dispatcher.run(auditJob, input, { follow, fresh });
    return { result, cached, isMade: true };
  } catch (error) {
    // An interruption or a fatal fault ends the whole audit.
    if (!isRecoverable(error)) throw error;
    if (DECAY.includes(error.code))
      return { result: { flags: flagged("decayed", [error.message]) }, cached: false, isMade: false };
    return { result: { flags: [], error: error.message }, cached: false, isMade: false, fault: error };
  }
}

/** The earlier flags that stay although this audit did not raise them, because a check can miss them by chance. */
function lastingFlags(audit: AuditContext, { taskHash }: PlannedCheck, check: AuditCheck, result: Audit): Flag[] {
  const earlier = audit.pipeline.store.screening.audits([taskHash]).get(taskHash) ?? [];
  const raised = new Set(result.flags.map(({ name }) => name));
  return earlier.flatMap(({ flags }) => flags).filter(({ name }) => check.lasting?.includes(name) && !raised.has(name));
}

/** The flags that a new brief could remove. There are none if the brief is to be left alone. */
export function flagsToRewriteFor(audit: AuditContext, task: Task, status: AuditStatus | undefined): Flag[] {
  // A brief is edited only once, or else one audit after another would rewrite it.
  const isEdited = Boolean(task.original);
  const isJudgedByPerson = Boolean(status?.decision);
  const isCommitMissing = audit.repositoryOf(task).missingCommits.has(task.base);
  if (!status || isEdited || isJudgedByPerson || isCommitMissing) return [];
  return status.evidence.filter((flag) => audit.kind.repair?.fixesFlags.includes(flag.name));
}

/** Step 4: has the model write a new brief. It gives that as an edit, or nothing if no brief passed the checks. */
export async function rewriteBrief(
  audit: AuditContext,
  task: Task,
  flags: Flag[],
  model: ModelSpec,
): Promise<{ edit?: Label; fault?: Fault }> {
  const { pipeline, kind, method, follow } = audit;
  if (!kind.repair) return {};
  const writer = { model, prompt: promptOf(method, kind.repair.prompt) };
  const input = { task, flags, writer, version: kind.repair.version, ...testConditions(pipeline) };
  const fresh = audit.fresh?.jobsOfRewrite(task);
  try {
    const { result } = await pipeline.dispatcher.run(rewriteJob, input, { follow, fresh });
    if (fresh) audit.fresh?.publish(fresh);
    if (result.prompt === null) return {};
    const edit: Label = {
      task: task.id,
      taskHash: hashOfTask(task),
      sort: "edit",
      subject: "",
      value: result.prompt,
      person: modelName(model),
      isModel: true,
      at: new Date().toISOString(),
      reason: flags.map((flag) => flag.name).join(", "),
    };
    return { edit };
  } catch (error) {
    if (!isRecoverable(error)) throw error;
    return { fault: error };
  }
}
