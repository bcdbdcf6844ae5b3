/**
 * How one task is repaired, in a build or an audit.
 *
 * 1. The task starts as it was proved, so the result does not depend on which commands came before.
 * 2. For each of the kind's repairs in turn, the checks that it reads are made on the task as it then stands.
 * 3. If the repair applies, it is run as a job, unless its result is stored.
 * 4. A repair that meets a failure of ours is passed over, and the next command tries it again.
 * 5. What a model has written stays only if the model's check can read it. Otherwise just the rules repair the task.
 */
import type { Flag } from "../../domain/audit.ts";
import type { Fault } from "../../domain/errors.ts";
import { modelName } from "../../domain/model.ts";
import { asProved, type Repair, withRepair } from "../../domain/repair.ts";
import type { Task } from "../../domain/task.ts";
import type { TaskRepair } from "../../kinds/auditing.ts";
import { isRecoverable } from "../dispatcher.ts";
import { repairJob } from "../jobs/audit-jobs.ts";
import { testConditions } from "../pipeline.ts";
import { graderOf } from "../run/grading.ts";
import type { AuditContext } from "./audit-context.ts";
import { among, planChecks, type Screen } from "./plan.ts";
import { checkTask } from "./task.ts";

export interface RepairOutcome {
  task: Task;
  /** What kept repairs from being made. */
  faults: Fault[];
  /** Every result came from the store. */
  cached: boolean;
}

export async function repairTask(audit: AuditContext, screen: Screen, given: Task): Promise<RepairOutcome> {
  const outcome: RepairOutcome = { task: asProved(given), faults: [], cached: true };
  for (const repair of among(audit.kind.repairs, screen.repairs)) {
    let flags: Flag[] | undefined;
    try {
      flags = await flagsReadBy(audit, repair, outcome.task);
      if (!applies(repair, outcome.task, flags)) continue;
      const { result, cached } = await runRepair(audit, repair, outcome.task, flags);
      outcome.cached &&= cached;
      if (!result) continue;
      const model = audit.model && repair.needs?.includes("model") ? modelName(audit.model) : null;
      outcome.task = withRepair(outcome.task, result, { name: repair.name, model });
    } catch (error) {
      if (!isRecoverable(error)) throw error;
      outcome.faults.push(error);
      const isUnread = flags === undefined && outcome.task.repaired?.by.some(({ model }) => model !== null);
      if (isUnread) return withoutModel(audit, screen, given, outcome.faults);
    }
  }
  return outcome;
}

async function withoutModel(audit: AuditContext, screen: Screen, task: Task, faults: Fault[]): Promise<RepairOutcome> {
  const byRules = among(audit.kind.repairs, screen.repairs).filter(({ needs }) => !needs?.includes("model"));
  const outcome = await repairTask(audit, { ...screen, repairs: byRules.map(({ name }) => name) }, task);
  return { task: outcome.task, faults: [...faults, ...outcome.faults], cached: false };
}

async function flagsReadBy(audit: AuditContext, { reads = [] }: TaskRepair, task: Task): Promise<Flag[]> {
  const flags: Flag[] = [];
  for (const check of planChecks(audit.kind, { checks: reads }, [task])) {
    if (check.needs === "model" && !audit.model) continue;
    const { result, fault } = await checkTask(audit, check);
    if (fault) throw fault;
    flags.push(...result.flags);
  }
  return flags;
}

function applies(repair: TaskRepair, task: Task, flags: Flag[]): boolean {
  if (repair.isFor) return repair.isFor(task, flags);
  return !repair.reads || flags.some(({ name }) => repair.fixes.includes(name));
}

async function runRepair(
  audit: AuditContext,
  repair: TaskRepair,
  task: Task,
  flags: Flag[],
): Promise<{ result: Repair | null; cached: boolean }> {
  const { pipeline, kind, method, model, follow } = audit;
  const runsTests = repair.needs?.includes("tests") ?? false;
  // The result is stored under the hash of this input, so any change to it means a new repair.
  const input = {
    task,
    flags,
    repair: repair.name,
    version: repair.version,
    given: repair.given?.({ method, model, tip: undefined }),
    ...(runsTests && { graderVersion: graderOf(kind, task, undefined).version }),
    ...testConditions(pipeline),
  };
  const fresh = audit.fresh?.jobsOfRepair(task);
  const onlyWaits = repair.needs?.includes("model") && !runsTests;
  const { result, cached } = await pipeline.dispatcher.run(repairJob, input, { follow, fresh, onlyWaits });
  if (fresh) audit.fresh?.publish(fresh);
  return { result: result.repair, cached };
}
