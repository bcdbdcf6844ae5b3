import { type Audit, type Flag, flagged, withoutBrief } from "../../domain/audit.ts";
import type { Label } from "../../domain/label.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { AuditCheck, AuditRequest } from "../../kinds/audit.ts";
import type { Kind } from "../../kinds/kind.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import { promptOf } from "../../settings/protocol.ts";
import type { FreshJobs } from "../../store/fresh-round.ts";
import { isRecoverable } from "../dispatcher.ts";
import { auditJob, rewriteJob } from "../jobs/audit-jobs.ts";
import { isOutage, isTemporary, Outages } from "../outages.ts";
import { type Pipeline, testConditions } from "../pipeline.ts";
import { followCalls } from "../run/follow-calls.ts";
import { Grading, graderOf } from "../run/grading.ts";
import { auditHash, type FreshAudit } from "./fresh-audit.ts";

/** Faults that say that the task no longer runs as it did. */
const DECAY = ["set-aside", "gold-fails", "environment-changed"];

export interface Screen {
  kind: Kind;
  checks: AuditCheck[];
  requestFor(task: Task): AuditRequest;
  /** Why a check cannot be made of a task, such as for want of its commits. */
  obstacleTo(check: AuditCheck, task: Task): string | undefined;
  fresh: FreshAudit | undefined;
}

interface Checked {
  result: Audit;
  cached: boolean;
  /** The code of the fault that kept the check from being made. */
  fault?: string;
}

/** Checks tasks and has their briefs rewritten, as stored jobs. */
export class Auditor {
  /** The budget ended the work of the model. */
  isSpent = false;
  /** The budget or an outage kept a brief from being rewritten. */
  isRewritingUnfinished = false;
  private readonly outages = new Outages();
  private readonly grading: Grading;
  private readonly follow: ReturnType<typeof followCalls>;

  constructor(
    private readonly pipeline: Pipeline,
    private readonly screen: Screen,
  ) {
    this.grading = new Grading(pipeline, screen.kind, undefined, false);
    this.follow = followCalls(pipeline.progress);
  }

  /** Saves each result as it comes. */
  async check(tasks: Task[], label: string): Promise<void> {
    const { store, dispatcher, progress } = this.pipeline;
    const { checks, fresh } = this.screen;
    const turns = turnsOf(checks, tasks);
    progress({ type: "stage", label, total: turns.length });
    await dispatcher.each(turns, async ({ task, check }) => {
      const jobs = fresh?.jobsOf(task, check);
      const { result: found, cached, fault } = await this.checkOne(task, check, jobs);
      const hash = auditHash(task, check);
      const earlier = jobs ? [] : (store.screening.audits([hash]).get(hash) ?? []);
      const lasting = earlier
        .flatMap(({ flags }) => flags)
        .filter(({ name }) => check.lasting?.includes(name) && !found.flags.some((flag) => flag.name === name));
      const result = { ...found, flags: [...found.flags, ...lasting] };
      if (jobs) fresh?.save(task, check, result, jobs, fault);
      else store.screening.saveAudit(hash, check.name, result);
      const outcome = result.error ? "not checked" : result.flags.map(({ name }) => name).join(", ") || "sound";
      progress({ type: "step", text: `${task.id} ${check.name}: ${outcome}`, advance: true, cached });
    });
    progress({ type: "stage-end" });
  }

  /** An edit for each of the tasks for which the model wrote a brief that passes the checks. */
  async rewrite(faulty: { task: Task; flags: Flag[] }[], model: ModelSpec): Promise<Label[]> {
    const { dispatcher, progress } = this.pipeline;
    const { kind, requestFor, fresh } = this.screen;
    const { version = 0, prompt: name = "" } = kind.repair ?? {};
    const edits: Label[] = [];
    progress({ type: "stage", label: "Rewriting briefs", total: faulty.length });
    await dispatcher.each(
      faulty,
      async ({ task, flags }) => {
        const writer = { model, prompt: promptOf(requestFor(task).method, name) };
        const input = { task, flags, writer, version, ...testConditions(this.pipeline) };
        let outcome = "no brief passed the checks";
        try {
          const jobs = fresh?.jobsOf(task);
          const { result } = await dispatcher.run(rewriteJob, input, { follow: this.follow, fresh: jobs });
          if (jobs) fresh?.publish(jobs);
          if (result.prompt !== null) {
            outcome = "rewritten";
            edits.push({
              task: task.id,
              taskHash: hashOfTask(task),
              sort: "edit",
              subject: "",
              value: result.prompt,
              person: modelName(model),
              isModel: true,
              at: new Date().toISOString(),
              reason: flags.map((flag) => flag.name).join(", "),
            });
          }
        } catch (error) {
          const { code, message } = this.noteFault(error);
          this.isRewritingUnfinished ||= isTemporary(code);
          outcome = message;
        }
        progress({ type: "step", text: `${task.id} ${outcome}`, advance: true, cached: false });
      },
      () => !this.isSpent,
    );
    progress({ type: "stage-end" });
    return edits;
  }

  private async checkOne(given: Task, check: AuditCheck, fresh: FreshJobs | undefined): Promise<Checked> {
    const { kind, requestFor, obstacleTo } = this.screen;
    const obstacle = obstacleTo(check, given);
    if (obstacle) return { result: { flags: [], error: obstacle }, cached: false };
    try {
      const runsTests = check.needs === "tests";
      const input = {
        task: runsTests ? (await this.grading.prepare(withoutBrief(given))).task : given,
        check: check.name,
        version: check.version,
        given: check.given?.(requestFor(given)),
        ...(runsTests && { graderVersion: graderOf(kind, given, undefined).version }),
        ...testConditions(this.pipeline),
      };
      const done = await this.pipeline.dispatcher.run(auditJob, input, { follow: this.follow, fresh });
      if (check.needs === "model") this.outages.note();
      return done;
    } catch (error) {
      const { code, message } = this.noteFault(error);
      if (DECAY.includes(code)) return { result: { flags: flagged("decayed", [message]) }, cached: false };
      return { result: { flags: [], error: message }, cached: false, fault: code };
    }
  }

  private noteFault(error: unknown): { code: string; message: string } {
    if (!isRecoverable(error)) throw error;
    this.isSpent ||= error.code === BUDGET_SPENT;
    // Checks that ask no model come in between, and their errors must not end the count.
    if (isOutage(error.code)) this.outages.noteOrStop(error);
    return error;
  }
}

/** Each task with each check that is for it. */
export function turnsOf(checks: AuditCheck[], tasks: Task[]): { task: Task; check: AuditCheck }[] {
  return tasks.flatMap((task) => checksFor(checks, task).map((check) => ({ task, check })));
}

export function checksFor(checks: AuditCheck[], task: Task): AuditCheck[] {
  return checks.filter((check) => check.isFor?.(task) ?? true);
}
