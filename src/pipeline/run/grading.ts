import { hashData } from "../../common/hash.ts";
import { memo } from "../../common/memo.ts";
import type { Grade } from "../../domain/grade.ts";
import { named } from "../../domain/named.ts";
import type { Judge } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Grader, Kind } from "../../kinds/kind.ts";
import type { FreshJobs } from "../../store/fresh-round.ts";
import type { Done, RunJob } from "../dispatcher.ts";
import { goldFails } from "../jobs/gold-fails.ts";
import { gradeJob } from "../jobs/grade-job.ts";
import { prepareJob } from "../jobs/prepare-job.ts";
import { type Pipeline, testConditions } from "../pipeline.ts";

export function graderOf(kind: Kind, task: Task, judge: Judge | undefined): Grader {
  return named(kind.graders, judge?.grader ?? task.grader, "grader");
}

interface Prepared {
  task: Task;
  /** Its reference must pass wherever it is graded. */
  isProved: boolean;
  /** That has not been seen in this command. */
  isToCheck: boolean;
}

const goldFault = (prepared: Task, given: Task) => (prepared === given ? "gold-fails" : "set-aside");

/** Grades one kind's submissions. Tests judge one only after its task's own reference has passed here and now. */
export class Grading {
  private readonly checked = new Map<Task, Promise<Task>>();
  private readonly prepared = new Map<Task, Promise<Prepared>>();

  constructor(
    private readonly pipeline: Pipeline,
    private readonly kind: Kind,
    private readonly judge: Judge | undefined,
    /** Under `--fresh`, prepare the tasks again too. */
    private readonly preparesAnew: boolean,
  ) {}

  async grade(
    task: Task,
    submission: unknown,
    number: number,
    follow: RunJob<Grade>["follow"],
    fresh?: FreshJobs,
  ): Promise<Done<Grade>> {
    const { task: prepared, isProved } = await this.prepare(task, this.preparesAnew ? fresh : undefined);
    const first = async () => {
      await this.checkGold(task);
      return isProved ? { unlessGold: goldFault(prepared, task) } : undefined;
    };
    return this.dispatch(prepared, submission, number, { first, follow, fresh });
  }

  /** No agent is paid for, or scored on, a task that cannot be passed. Gives the task as it can run here. */
  checkGold(given: Task): Promise<Task> {
    return memo(this.checked, given, async () => {
      const { task, isToCheck } = await this.prepare(given);
      if (!isToCheck) return task;
      const { result } = await this.dispatch(task, this.goldOf(task), 1, { redo: () => true, isPrivate: true });
      if (result.score < 1) throw await goldFails(result, goldFault(task, given), this.pipeline.store.blobs);
      return task;
    });
  }

  prepare(task: Task, fresh?: FreshJobs): Promise<Prepared> {
    return memo(this.prepared, task, async () => {
      const { prepare, runsTests = false, version: graderVersion } = graderOf(this.kind, task, this.judge);
      if (!prepare) return { task, isProved: runsTests, isToCheck: runsTests };
      const { dispatcher, settings } = this.pipeline;
      const input = { task, settings, graderVersion, ...testConditions(this.pipeline) };
      const { result, cached } = await dispatcher.run(prepareJob, input, { fresh });
      return { ...result, isToCheck: result.isProved && cached };
    });
  }

  ofNothing(task: Task): Grade {
    const counts = this.kind.countsOfNothing?.(this.kind.schemas.key.parse(task.key)) ?? {};
    return { grader: task.grader, score: 0, reason: "not-submitted", counts, checks: [], notes: [], log: null };
  }

  private goldOf(task: Task): unknown {
    return this.kind.controls(this.kind.schemas.key.parse(task.key)).gold;
  }

  private dispatch(
    task: Task,
    submission: unknown,
    number: number,
    options: RunJob<Grade, object>,
  ): Promise<Done<Grade>> {
    const { judge } = this;
    const graderVersion = graderOf(this.kind, task, judge).version;
    const isReference = hashData(submission) === hashData(this.goldOf(task));
    const input = { task, submission, number, judge, graderVersion, isReference, ...testConditions(this.pipeline) };
    return this.pipeline.dispatcher.run(gradeJob, input, options);
  }
}
