import { hashData } from "../../common/hash.ts";
import { withoutBrief } from "../../domain/audit.ts";
import { UserError } from "../../domain/errors.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Calls } from "../../domain/usage.ts";
import type { AuditCheck, AuditingKind, BlindFailure, TaskRepair } from "../../kinds/auditing.ts";

/** The checks and repairs that a command makes of its tasks, by name. `build` and `audit` differ only in this choice. */
export interface Screen {
  checks: string[];
  repairs: string[];
  /** The failures on each suspect task, by the task's hash. */
  failures?: Map<string, BlindFailure[]>;
}

/** The work of an audit, as plain data. */
export interface AuditPlan {
  tasks: Task[];
  screen: Screen;
  /** Each task with each check that applies to it. */
  checks: PlannedCheck[];
  /** The most model calls that the audit takes, which is if every task is repaired. */
  calls: Calls[];
}

/** One check of one task. */
export interface PlannedCheck {
  task: Task;
  name: string;
  needs: AuditCheck["needs"];
  /** What the result is saved under. A check that runs tests is not shown the brief, so its result outlasts an edit. */
  taskHash: string;
  failures?: BlindFailure[] | undefined;
}

export interface AuditPlanOptions {
  hasModel: boolean;
  /** Leave out the checks and repairs that run tests. */
  quick: boolean;
  /** If there is a model, repair the tasks that the checks find fault with. */
  repair: boolean;
  failures: Map<string, BlindFailure[]>;
}

export function planAudit(kind: AuditingKind, tasks: Task[], options: AuditPlanOptions): AuditPlan {
  const screen = { ...screenOfAudit(kind, options), failures: options.failures };
  const checks = planChecks(kind, screen, tasks);
  const calls = [
    ...checks.flatMap(({ task, name }) => callsOf(kind.checks, [name], task)),
    ...tasks.flatMap((task) => callsOf(kind.repairs, screen.repairs, task)),
  ];
  return { tasks, screen, checks, calls };
}

export function isInBuild({ inBuild, needs, readsFailures }: AuditCheck): boolean {
  return inBuild ?? (!readsFailures && needs !== "tests" && needs !== "history");
}

/** A build makes the cheap checks and every repair. A model adds those that need one. */
export function screenOfBuild({ checks = [], repairs = [] }: AuditingKind, hasModel: boolean): Screen {
  return {
    checks: namesOf(checks.filter((check) => isInBuild(check) && (hasModel || check.needs !== "model"))),
    repairs: namesOf(repairs.filter(({ needs }) => hasModel || !needs?.includes("model"))),
  };
}

function screenOfAudit(kind: AuditingKind, { hasModel, quick, repair }: AuditPlanOptions): Screen {
  const { name, checks = [], repairs = [] } = kind;
  if (checks.length === 0)
    throw new UserError("wrong-kind", `No check is known for ${name} tasks.`, "Give the kind `checks`.");
  if (hasModel && !checks.some(({ needs }) => needs === "model"))
    throw new UserError("unused-model", `No check of ${name} tasks asks a model.`, "Leave out --model.");
  const chosen = checks.filter(({ needs }) => {
    if (needs === "model") return hasModel;
    if (needs === "tests") return !quick;
    return true;
  });
  const allowed = repairs.filter(({ needs }) => !quick || !needs?.includes("tests"));
  return { checks: namesOf(chosen), repairs: hasModel && repair ? namesOf(allowed) : [] };
}

/** Each task with each of the named checks that applies to it. */
export function planChecks(kind: AuditingKind, screen: Omit<Screen, "repairs">, tasks: Task[]): PlannedCheck[] {
  const chosen = among(kind.checks, screen.checks);
  return tasks.flatMap((task) =>
    checksFor(chosen, task).flatMap((check): PlannedCheck | [] => {
      const planned = { task, name: check.name, needs: check.needs, taskHash: hashData(asShownTo(check, task)) };
      if (!check.readsFailures) return planned;
      const failures = screen.failures?.get(hashOfTask(task));
      return failures ? { ...planned, failures } : [];
    }),
  );
}

export function asShownTo({ needs, readsBrief }: AuditCheck, task: Task): Task {
  return needs === "tests" && !readsBrief ? withoutBrief(task) : task;
}

/** Those of the checks that apply to the task. */
export function checksFor(checks: AuditCheck[], task: Task): AuditCheck[] {
  return checks.filter((check) => check.isFor?.(task) ?? true);
}

const TYPICAL_TASK = { brief: { prompt: " ".repeat(1000) } };

/** The most model calls that screening takes for a task that is not built yet. */
export function callsToScreen(kind: AuditingKind, screen: Screen): Calls[] {
  const readByRepairs = among(kind.repairs, screen.repairs)
    .flatMap(({ reads = [] }) => reads)
    .filter((name) => screen.checks.includes(name));
  return [
    ...readByRepairs.flatMap((name) => callsOf(kind.checks, [name], TYPICAL_TASK)),
    ...callsOf(kind.repairs, screen.repairs, TYPICAL_TASK),
    ...callsOf(kind.checks, screen.checks, TYPICAL_TASK),
  ];
}

function callsOf(parts: (AuditCheck | TaskRepair)[] | undefined, names: string[], task: Pick<Task, "brief">): Calls[] {
  return among(parts, names).flatMap((part) => part.callsFor?.(task) ?? []);
}

/** The checks or repairs with these names, in the kind's order. */
export function among<Part extends { name: string }>(parts: Part[] | undefined, names: string[]): Part[] {
  return (parts ?? []).filter(({ name }) => names.includes(name));
}

function namesOf(parts: { name: string }[]): string[] {
  return parts.map(({ name }) => name);
}
