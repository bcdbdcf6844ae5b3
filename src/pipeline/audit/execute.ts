import type { Audit } from "../../domain/audit.ts";
import type { AuditStatus } from "../../domain/audit-status.ts";
import type { Fault } from "../../domain/errors.ts";
import type { Label } from "../../domain/label.ts";
import type { Task } from "../../domain/task.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import { isOutage, isTemporary, Outages } from "../outages.ts";
import { followCalls } from "../run/follow-calls.ts";
import { Grading } from "../run/grading.ts";
import type { AuditContext } from "./audit-context.ts";
import { type AuditPlan, type PlannedCheck, planAudit } from "./plan.ts";
import { checkTask, flagsToRewriteFor, rewriteBrief } from "./task.ts";

/** The stored benchmark that is being audited. */
export interface AuditedBenchmark {
  /** What audits and people have made of each task so far. */
  statuses(): Map<Task, AuditStatus>;
  /** Saves a version with the edited briefs, and gives the tasks of that version. */
  saveEdits(edits: Label[]): Task[];
}

export interface AuditOutcome {
  /** The tasks whose briefs were rewritten, as they are now. */
  rewritten: Task[];
  isBudgetSpent: boolean;
}

/** Makes the plan's checks, has faulty briefs rewritten, and checks those again. `task.ts` follows one task. */
export async function executeAudit(
  setup: Omit<AuditContext, "grading" | "follow">,
  plan: AuditPlan,
  benchmark: AuditedBenchmark,
): Promise<AuditOutcome> {
  const { pipeline, kind, fresh } = setup;
  const grading = new Grading(pipeline, kind, undefined, false);
  const audit = { ...setup, grading, follow: followCalls(pipeline.progress) };
  const faults = new FaultCounter();

  fresh?.begin(pipeline.progress);
  await checkAll(audit, plan.checks, faults, "Auditing");

  let rewritten: Task[] = [];
  const { edits, isUnfinished } = await rewriteAll(audit, plan, benchmark, faults);
  if (edits.length > 0) {
    const editedIds = new Set(edits.map(({ task }) => task));
    rewritten = benchmark.saveEdits(edits).filter(({ id }) => editedIds.has(id));
    await checkAll(audit, planAudit(kind, rewritten, plan.options).checks, faults, "Auditing the new briefs");
  }

  if (!isUnfinished) fresh?.finish(pipeline.progress);
  return { rewritten, isBudgetSpent: faults.isBudgetSpent };
}

/** A spent budget does not stop this, because most checks ask no model. */
async function checkAll(
  audit: AuditContext,
  checks: PlannedCheck[],
  faults: FaultCounter,
  label: string,
): Promise<void> {
  const { dispatcher, progress } = audit.pipeline;
  progress({ type: "stage", label, total: checks.length });
  await dispatcher.each(checks, async (check) => {
    const { result, cached, fault, isMade } = await checkTask(audit, check);
    if (fault) faults.note(fault);
    if (isMade && check.needs === "model") faults.noteModelAnswered();
    progress({ type: "step", text: `${check.task.id} ${check.name}: ${describe(result)}`, advance: true, cached });
  });
  progress({ type: "stage-end" });
}

/** `isUnfinished` says that the budget or an outage kept a brief from being rewritten. */
async function rewriteAll(
  audit: AuditContext,
  plan: AuditPlan,
  benchmark: AuditedBenchmark,
  faults: FaultCounter,
): Promise<{ edits: Label[]; isUnfinished: boolean }> {
  const { model, pipeline } = audit;
  const edits: Label[] = [];
  let isUnfinished = false;
  if (!plan.rewritesBriefs || !model) return { edits, isUnfinished };

  const statuses = benchmark.statuses();
  const faulty = plan.tasks
    .map((task) => ({ task, flags: flagsToRewriteFor(audit, task, statuses.get(task)) }))
    .filter(({ flags }) => flags.length > 0);
  if (faulty.length === 0) return { edits, isUnfinished };

  pipeline.progress({ type: "stage", label: "Rewriting briefs", total: faulty.length });
  await pipeline.dispatcher.each(
    faulty,
    async ({ task, flags }) => {
      const { edit, fault } = await rewriteBrief(audit, task, flags, model);
      if (edit) edits.push(edit);
      if (fault) {
        faults.note(fault);
        isUnfinished ||= isTemporary(fault.code);
      }
      const outcome = edit ? "rewritten" : (fault?.message ?? "no brief passed the checks");
      pipeline.progress({ type: "step", text: `${task.id} ${outcome}`, advance: true, cached: false });
    },
    () => !faults.isBudgetSpent,
  );
  pipeline.progress({ type: "stage-end" });
  return { edits, isUnfinished };
}

function describe({ error, flags }: Audit): string {
  if (error) return "not checked";
  return flags.map(({ name }) => name).join(", ") || "sound";
}

/** Notices a spent budget, and ends the audit when the model's provider fails many times in a row. */
class FaultCounter {
  isBudgetSpent = false;
  private readonly outages = new Outages();

  note(fault: Fault): void {
    this.isBudgetSpent ||= fault.code === BUDGET_SPENT;
    // Checks that ask no model run in between, and their faults must not reset the count.
    if (isOutage(fault.code)) this.outages.noteOrStop(fault);
  }

  noteModelAnswered(): void {
    this.outages.note();
  }
}
