import { hashData } from "../../common/hash.ts";
import { withoutBrief } from "../../domain/audit.ts";
import { UserError } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import type { Calls } from "../../domain/usage.ts";
import type { AuditCheck, AuditingKind } from "../../kinds/auditing.ts";

/** The work of an audit, as plain data. */
export interface AuditPlan {
  tasks: Task[];
  /** Each task with each check that applies to it. */
  checks: PlannedCheck[];
  /** The model rewrites the briefs that the checks find fault with. */
  rewritesBriefs: boolean;
  /** The most model calls that the audit takes, which is if every brief is rewritten. */
  calls: Calls[];
  /** The options that the plan was made from, which also hold for checking the rewritten tasks. */
  options: AuditPlanOptions;
}

/** One check of one task. */
export interface PlannedCheck {
  task: Task;
  name: string;
  needs: AuditCheck["needs"];
  /** What the result is saved under. A check that runs tests is not shown the brief, so its result outlasts an edit. */
  taskHash: string;
}

export interface AuditPlanOptions {
  hasModel: boolean;
  /** Leave out the checks that run tests. */
  quick: boolean;
  /** Have the model, if there is one, rewrite faulty briefs. */
  repair: boolean;
}

export function planAudit(kind: AuditingKind, tasks: Task[], options: AuditPlanOptions): AuditPlan {
  const chosen = chooseChecks(kind, options);
  const checks: PlannedCheck[] = [];
  const calls: Calls[] = [];
  for (const task of tasks) {
    for (const check of checksFor(chosen, task)) {
      const taskHash = hashData(check.needs === "tests" ? withoutBrief(task) : task);
      checks.push({ task, name: check.name, needs: check.needs, taskHash });
      if (check.callsFor) calls.push(check.callsFor(task));
    }
  }
  const repair = options.hasModel && options.repair ? kind.repair : undefined;
  if (repair) for (const task of tasks) calls.push(repair.callsFor(task));
  return { tasks, checks, rewritesBriefs: repair !== undefined, calls, options };
}

/** Those of the checks that apply to the task. */
export function checksFor(checks: AuditCheck[], task: Task): AuditCheck[] {
  return checks.filter((check) => check.isFor?.(task) ?? true);
}

function chooseChecks({ name, checks = [] }: AuditingKind, { hasModel, quick }: AuditPlanOptions): AuditCheck[] {
  if (checks.length === 0)
    throw new UserError("wrong-kind", `No check is known for ${name} tasks.`, "Give the kind `checks`.");
  if (hasModel && !checks.some(({ needs }) => needs === "model"))
    throw new UserError("unused-model", `No check of ${name} tasks asks a model.`, "Leave out --model.");
  return checks.filter(({ needs }) => {
    if (needs === "model") return hasModel;
    if (needs === "tests") return !quick;
    return true;
  });
}
