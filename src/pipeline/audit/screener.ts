import { count } from "../../common/words.ts";
import type { Audit } from "../../domain/audit.ts";
import type { Fault } from "../../domain/errors.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import { isOutage, isTemporary, Outages } from "../outages.ts";
import { followCalls } from "../run/follow-calls.ts";
import { Grading } from "../run/grading.ts";
import type { AuditContext } from "./audit-context.ts";
import { type PlannedCheck, planChecks, type Screen } from "./plan.ts";
import { type RepairOutcome, repairTask } from "./repair-task.ts";
import { checkTask } from "./task.ts";

export type ScreenerSetup = Omit<AuditContext, "grading" | "follow">;

/** Checks and repairs many tasks, for `build` and `audit` alike. A spent budget stops only what asks a model. */
export class Screener {
  isBudgetSpent = false;
  /** The budget or an outage kept a repair from being made. */
  hasRepairsLeft = false;
  private readonly audit: AuditContext;
  private readonly outages = new Outages();

  constructor(
    setup: ScreenerSetup,
    private readonly screen: Screen,
  ) {
    const { pipeline, kind } = setup;
    const grading = new Grading(pipeline, kind, undefined, false);
    this.audit = { ...setup, grading, follow: followCalls(pipeline.progress) };
  }

  /** Makes every check of the tasks, and saves the results. */
  async check(tasks: Task[], label: string): Promise<void> {
    const checks = planChecks(this.audit.kind, this.screen, tasks);
    if (checks.length === 0) return;
    const { progress } = this.audit.pipeline;
    progress({ type: "stage", label, total: checks.length });
    await this.each(checks, async (check) => progress({ type: "step", ...(await this.make(check)), advance: true }));
    progress({ type: "stage-end" });
  }

  /** Returns what the repairs make of each task. */
  async repair(tasks: Task[]): Promise<Map<Task, RepairOutcome>> {
    const outcomes = new Map<Task, RepairOutcome>();
    if (tasks.length === 0 || this.screen.repairs.length === 0) return outcomes;
    const { progress } = this.audit.pipeline;
    progress({ type: "stage", label: "Repairing tasks", total: tasks.length });
    await this.each(tasks, async (task) => {
      const outcome = await repairTask(this.audit, this.screen, task);
      outcomes.set(task, outcome);
      for (const fault of outcome.faults) this.note(fault);
      if (outcome.faults.length === 0 && !outcome.cached) this.outages.note();
      this.hasRepairsLeft ||= outcome.faults.some(({ code }) => isTemporary(code));
      const text = `${task.id} ${describeRepairs(task, outcome)}`;
      progress({ type: "step", text, advance: true, cached: outcome.cached });
    });
    progress({ type: "stage-end" });
    const faults = [...outcomes.values()].flatMap((outcome) => outcome.faults.slice(0, 1));
    if (faults.length > 0) {
      const text = `${count(faults.length, "task")} could not be repaired in full, and the same command tries again. ${faults[0]?.message}`;
      progress({ type: "note", text });
    }
    return outcomes;
  }

  private each<Item>(items: Item[], work: (item: Item) => Promise<void>): Promise<void> {
    const { dispatcher } = this.audit.pipeline;
    return this.audit.model ? dispatcher.eachWithModel(items, work) : dispatcher.each(items, work);
  }

  private async make(check: PlannedCheck): Promise<{ text: string; cached: boolean }> {
    const { result, cached, fault, isMade } = await checkTask(this.audit, check);
    if (fault) this.note(fault);
    if (isMade && check.needs === "model") this.outages.note();
    return { text: `${check.task.id} ${check.name}: ${describeCheck(result)}`, cached };
  }

  /** Notices a spent budget, and ends the command when the model's provider fails many times in a row. */
  private note(fault: Fault): void {
    this.isBudgetSpent ||= fault.code === BUDGET_SPENT;
    // Work that asks no model runs in between, and its faults must not reset the count.
    if (isOutage(fault.code)) this.outages.noteOrStop(fault);
  }
}

function describeCheck({ error, flags }: Audit): string {
  if (error) return "not checked";
  return flags.map(({ name }) => name).join(", ") || "sound";
}

function describeRepairs(before: Task, { task, faults: [fault] }: RepairOutcome): string {
  if (fault) return `not fully repaired: ${fault.message}`;
  if (hashOfTask(task) === hashOfTask(before)) return "unchanged";
  return `repaired: ${task.repaired?.by.map(({ name }) => name).join(", ")}`;
}
