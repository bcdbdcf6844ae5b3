/**
 * What happens to one check of one task. A check looks for one type of fault in the task, and reports it as a flag.
 *
 * 1. A check whose commits could not be fetched is recorded as not made.
 * 2. Any other check is run, unless its result is stored. If the task no longer runs, it is flagged as decayed.
 * 3. The result is saved beside the task, in place of the earlier one.
 *
 * `screener.ts` does this for many tasks, in a build or an audit. `repair-task.ts` follows the repairs of one.
 */
import { type Audit, DECAYED, type Flag, flagged } from "../../domain/audit.ts";
import type { Fault } from "../../domain/errors.ts";
import { named } from "../../domain/named.ts";
import { commitsOf } from "../../domain/task.ts";
import type { AuditCheck } from "../../kinds/auditing.ts";
import type { FreshScope } from "../../store/fresh-round.ts";
import { isRecoverable } from "../dispatcher.ts";
import { auditJob } from "../jobs/audit-jobs.ts";
import { testConditions } from "../pipeline.ts";
import { graderOf } from "../run/grading.ts";
import type { AuditContext } from "./audit-context.ts";
import { asShownTo, type PlannedCheck } from "./plan.ts";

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

/** Makes one check of a task, and saves the result. */
export async function checkTask(audit: AuditContext, planned: PlannedCheck): Promise<CheckOutcome> {
  const check = named(audit.kind.checks ?? [], planned.name, "check");
  // Only under --fresh. The job then ignores what earlier audits have stored.
  const freshScope = audit.fresh?.jobsOfCheck(planned);

  const missing = whatIsMissing(audit, planned);
  const outcome: CheckOutcome = missing
    ? { result: { flags: [], error: missing }, cached: false, isMade: false }
    : await runCheck(audit, planned, check, freshScope);

  if (freshScope) {
    audit.fresh?.save(planned, outcome.result, freshScope, outcome.fault?.code);
    return outcome;
  }
  const { screening } = audit.pipeline.store;
  const earlier = screening
    .audits([planned.taskHash])
    .get(planned.taskHash)
    ?.find(({ check: name }) => name === check.name);
  const result = {
    ...outcome.result,
    flags: [...outcome.result.flags, ...lastingFlags(check, earlier, outcome.result)],
  };
  // What a model concluded was paid for, and stands until a model concludes otherwise.
  const keepsEarlier = check.needs === "model" && result.error !== undefined && earlier && !earlier.error;
  if (!keepsEarlier) screening.saveAudit(planned.taskHash, check.name, result);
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
  { task, failures }: PlannedCheck,
  check: AuditCheck,
  fresh: FreshScope | undefined,
): Promise<CheckOutcome> {
  const { pipeline, kind, method, model, follow } = audit;
  const runsTests = check.needs === "tests";
  const { tip, branches } = audit.repositoryOf(task);
  try {
    // Tests need the task as it runs on this machine, and for an imported task that means building its environment.
    const prepared = runsTests ? await audit.grading.prepare(asShownTo(check, task)) : { task };
    // The result is stored under the hash of this input, so any change to it means a new check.
    const input = {
      task: prepared.task,
      check: check.name,
      version: check.version,
      given: check.given?.({ method, model, tip, branches, failures }),
      ...(runsTests && { graderVersion: graderOf(kind, task, undefined).version }),
      ...testConditions(pipeline),
    };
    const onlyWaits = check.needs === "model";
    const { result, cached } = await pipeline.dispatcher.run(auditJob, input, { follow, fresh, onlyWaits });
    return { result, cached, isMade: true };
  } catch (error) {
    // An interruption or a fatal fault ends the whole audit.
    if (!isRecoverable(error)) throw error;
    if (DECAY.includes(error.code))
      return { result: { flags: flagged(DECAYED, [error.message]) }, cached: false, isMade: false };
    return { result: { flags: [], error: error.message }, cached: false, isMade: false, fault: error };
  }
}

/** The earlier flags that stay although the check did not raise them: it could not be made, or can miss them by chance. */
function lastingFlags({ lasting = [] }: AuditCheck, earlier: Audit | undefined, result: Audit): Flag[] {
  const raised = new Set(result.flags.map(({ name }) => name));
  const stays = ({ name }: Flag) => result.error !== undefined || lasting.includes(name);
  return (earlier?.flags ?? []).filter((flag) => stays(flag) && !raised.has(flag.name));
}
