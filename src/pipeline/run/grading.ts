import { hashData } from "../../common/hash.ts";
import { memo } from "../../common/memo.ts";
import type { Grade } from "../../domain/grade.ts";
import { named } from "../../domain/named.ts";
import type { Judge } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Grader, GradingKind } from "../../kinds/grading.ts";
import type { FreshScope } from "../../store/fresh-round.ts";
import type { JobOptions, JobOutcome } from "../dispatcher.ts";
import { goldFails } from "../jobs/gold-fails.ts";
import { type GradeInput, gradeJob } from "../jobs/grade-job.ts";
import { prepareJob } from "../jobs/prepare-job.ts";
import { recentGoldJob } from "../jobs/recent-gold-job.ts";
import { type JobConditions, type Pipeline, testConditions } from "../pipeline.ts";
import { type AssessedSubmission, askAssessingJudge, assessGrade } from "./assessing.ts";

export function graderOf(kind: GradingKind, task: Task, judge: Judge | undefined): Grader {
  return named(kind.graders, scoringJudge(kind, judge)?.grader ?? task.grader, "grader");
}

/** A judge that is one of the kind's assessors has no part in the grade, so runs with and without it share their grades. */
export function scoringJudge(kind: GradingKind, judge: Judge | undefined): Judge | undefined {
  return kind.assessors?.some(({ name }) => name === judge?.grader) ? undefined : judge;
}

interface PreparedTask {
  /** The task as it can run on this machine. */
  task: Task;
  /** Gold has passed before, so it must pass wherever the task is graded. */
  isProved: boolean;
  /** This command has yet to see gold pass. */
  needsGoldCheck: boolean;
}

/** Grades one kind's submissions. Where the task's gold has to pass, a submission is graded only after it has done so. */
export class Grading {
  private readonly goldChecks = new Map<Task, Promise<Task>>();
  private readonly prepared = new Map<Task, Promise<PreparedTask>>();

  constructor(
    private readonly pipeline: Pipeline,
    private readonly kind: GradingKind,
    private readonly judge: Judge | undefined,
    /** Whether `--fresh` prepares the tasks again too. */
    private readonly preparesAgain: boolean,
  ) {}

  async grade(
    task: Task,
    submission: unknown,
    number: number,
    follow: JobOptions<Grade>["follow"],
    fresh?: FreshScope,
  ): Promise<JobOutcome<Grade>> {
    const { dispatcher } = this.pipeline;
    const prepared = await this.prepare(task, this.preparesAgain ? fresh : undefined);
    const input = this.inputOf(prepared.task, submission, number);
    const stored = dispatcher.stored(gradeJob, input, { fresh });
    if (stored) return { result: stored, cached: true };

    await this.checkGold(task);
    // If the submission is gold itself, that check has just graded it.
    const justGraded = dispatcher.stored(gradeJob, input, { fresh });
    if (justGraded) return { result: justGraded, cached: false };

    const unkeyed = prepared.isProved ? { codeIfGoldFails: goldFaultCode(task, prepared.task) } : {};
    return dispatcher.run(gradeJob, input, { unkeyed, follow, fresh });
  }

  /**
   * Throws a fault if gold fails, so that no agent is paid for or scored on that task. Returns the prepared task.
   * A task that a judge grades, or a public set's own image and script, is not checked.
   */
  checkGold(task: Task): Promise<Task> {
    return memo(this.goldChecks, task, async () => {
      const { dispatcher, store } = this.pipeline;
      const prepared = await this.prepare(task);
      if (!prepared.needsGoldCheck || (await this.hasGoldPassedLately(prepared.task))) return prepared.task;
      const input = this.inputOf(prepared.task, goldOf(this.kind, prepared.task), 1);
      const { result } = await dispatcher.run(gradeJob, input, { redo: () => true, skipsLock: true });
      if (result.score < 1) throw await goldFails(result, goldFaultCode(task, prepared.task), store.blobs);
      return prepared.task;
    });
  }

  /** Has the grader build an environment for a task that comes without one. */
  prepare(task: Task, fresh?: FreshScope): Promise<PreparedTask> {
    return memo(this.prepared, task, async () => {
      const { prepare, runsTests = false, version: graderVersion } = graderOf(this.kind, task, this.judge);
      if (!prepare) return { task, isProved: runsTests, needsGoldCheck: runsTests };
      const { dispatcher, settings } = this.pipeline;
      const input = { task, settings, graderVersion, ...testConditions(this.pipeline) };
      const { result, cached } = await dispatcher.run(prepareJob, input, { fresh });
      return { ...result, needsGoldCheck: result.isProved && cached };
    });
  }

  /** Adds to a grade what the kind's assessors find. */
  assess(graded: JobOutcome<Grade>, subject: AssessedSubmission, fresh?: FreshScope): Promise<JobOutcome<Grade>> {
    const { pipeline, kind, judge } = this;
    const prepared = async () => (await this.prepare(subject.task)).task;
    return assessGrade(graded, subject, { pipeline, kind, judge, prepared, fresh });
  }

  /** What the judge alone says of a submission. */
  async askJudge(task: Task, submission: unknown, follow: JobOptions<Grade>["follow"]): Promise<Grade> {
    const { pipeline, kind, judge } = this;
    if (!judge || scoringJudge(kind, judge)) return (await this.grade(task, submission, 1, follow)).result;
    const { result } = await askAssessingJudge({ task, submission, follow }, judge, { pipeline, kind });
    return { ...this.gradeNotSubmitted(task), counts: result.counts };
  }

  gradeNotSubmitted(task: Task): Grade {
    const counts = this.kind.countsOfNothing?.(this.kind.schemas.key.parse(task.key)) ?? {};
    return { grader: task.grader, score: 0, reason: "not-submitted", counts, checks: [], notes: [], log: null };
  }

  private async hasGoldPassedLately(task: Task): Promise<boolean> {
    const { isolation, limits } = testConditions(this.pipeline);
    if (!graderOf(this.kind, task, this.judge).goldMemory) return false;
    const { result } = await this.pipeline.dispatcher.run(
      recentGoldJob,
      { task, isolation, limits },
      { skipsLock: true },
    );
    return result;
  }

  private inputOf(task: Task, submission: unknown, number: number): GradeInput {
    return gradeInputOf(this.kind, { task, submission, number, judge: this.judge }, this.pipeline);
  }
}

/** The input of a grade job, under whose hash the grade is stored. */
export function gradeInputOf(
  kind: GradingKind,
  { task, submission, number, judge }: Pick<GradeInput, "task" | "submission" | "number" | "judge">,
  conditions: JobConditions,
): GradeInput {
  const graderVersion = graderOf(kind, task, judge).version;
  const isReference = hashData(submission) === hashData(goldOf(kind, task));
  const scoring = scoringJudge(kind, judge);
  return { task, submission, number, judge: scoring, graderVersion, isReference, ...testConditions(conditions) };
}

function goldOf(kind: GradingKind, task: Task): unknown {
  return kind.controls(kind.schemas.key.parse(task.key)).gold;
}

/** A task whose environment had to be built here is set aside when its gold fails. */
function goldFaultCode(original: Task, prepared: Task): string {
  return prepared === original ? "gold-fails" : "set-aside";
}
