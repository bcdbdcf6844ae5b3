import type { Attempt, Work } from "../core/attempt.ts";
import { Fault } from "../core/errors.ts";
import type { Grade } from "../core/grade.ts";
import { hashData } from "../core/hash.ts";
import { memo } from "../core/memo.ts";
import { named } from "../core/named.ts";
import type { Run } from "../core/run.ts";
import type { Task } from "../core/task.ts";
import { firstLine } from "../core/words.ts";
import type { Kind } from "../kinds/kind.ts";
import { type Done, isPassing, type RunJob } from "./dispatcher.ts";
import { attemptJob, PublicTask } from "./jobs/attempt-job.ts";
import { gradeJob } from "./jobs/grade-job.ts";
import { type Pipeline, testConditions } from "./pipeline.ts";

/** A run, and how it comes by its work on a task. */
export interface Entrant {
  run: Run;
  /** For work that was done elsewhere, and may leave tasks out. A task left out is failed, not passed over. */
  lacks?(task: Task): boolean;
  /** An entrant that is about to spend anything awaits `first`. */
  work(task: Task, number: number, first: () => Promise<void>): Promise<Done<Work>>;
}

export function controlEntrant(run: Run, kind: Kind, control: "gold" | "none"): Entrant {
  return { run, work: async (task) => givenWork(kind.controls(kind.schemas.key.parse(task.key))[control]) };
}

export function agentEntrant(run: Run, { dispatcher }: Pipeline, fresh: boolean): Entrant {
  const isolation = run.isolation === "sandbox" ? "sandbox" : "process";
  const input = { agent: run.spec, isolation, limits: run.limits } as const;
  return {
    run,
    work: (task, number, first) =>
      dispatcher.run(attemptJob, { ...input, task: PublicTask.parse(task), number }, { first, redo: () => fresh }),
  };
}

/** Work that took no agent of ours. */
export function givenWork(submission: unknown): Done<Work> {
  return {
    result: { ending: { how: "finished" }, submission, transcript: null, seconds: 0, warnings: [] },
    cached: true,
  };
}

/**
 * Runs and grades each entrant on each task, and returns the ids of their runs. It goes task by task,
 * so that whatever was finished when it stops is the same tasks for all.
 */
export async function runAgents(
  pipeline: Pipeline,
  kind: Kind,
  tasks: Task[],
  entrants: Entrant[],
  attempts: number,
): Promise<string[]> {
  const { store, dispatcher, progress } = pipeline;
  const runs = entrants.map((entrant) => ({ entrant, id: store.saveRun(entrant.run) }));
  const numbers = Array.from({ length: attempts }, (_, index) => index + 1);
  const turns = numbers.flatMap((number) => tasks.flatMap((task) => runs.map((run) => ({ ...run, task, number }))));
  const checked = new Map<Task, Promise<void>>();

  const goldOf = (task: Task) => kind.controls(kind.schemas.key.parse(task.key)).gold;
  const grade = (task: Task, submission: unknown, number: number, options: RunJob<Grade>) => {
    const graderVersion = named(kind.graders, task.grader, "grader").version;
    const isReference = hashData(submission) === hashData(goldOf(task));
    return dispatcher.run(
      gradeJob,
      { task, submission, number, graderVersion, isReference, ...testConditions(pipeline) },
      options,
    );
  };
  // No agent is paid for, or scored on, a task that its own reference cannot pass here and now.
  const checkGold = (task: Task) =>
    memo(checked, task, async () => {
      const { result } = await grade(task, goldOf(task), 1, { redo: () => true });
      if (result.score < 1) throw await goldFails(result, pipeline);
    });

  progress({ type: "stage", label: "Running and grading", total: turns.length });
  await dispatcher.each(turns, async ({ entrant, id, task, number }) => {
    const attempt: Attempt = { task: task.id, taskHash: hashData(task), number, work: null, grades: [], error: null };
    if (entrant.lacks?.(task)) {
      const counts = kind.countsOfNothing(kind.schemas.key.parse(task.key));
      attempt.grades.push({
        grader: task.grader,
        score: 0,
        reason: "not-submitted",
        counts,
        checks: [],
        notes: [],
        log: null,
      });
      store.saveAttempt(id, attempt);
      return progress({
        type: "step",
        text: `${task.id} not-submitted: ${entrant.run.agent}`,
        advance: true,
        cached: true,
      });
    }
    let cached = false;
    try {
      const first = () => checkGold(task);
      const work = await entrant.work(task, number, first);
      attempt.work = work.result;
      const graded = await grade(task, work.result.submission, number, { first });
      attempt.grades.push(graded.result);
      cached = work.cached && graded.cached;
    } catch (error) {
      if (!isPassing(error)) throw error;
      attempt.error = { code: error.code, message: error.message, log: await store.blobs.put(error.log) };
    }
    store.saveAttempt(id, attempt);
    const outcome = attempt.grades[0]?.reason ?? `error (${attempt.error?.code})`;
    progress({ type: "step", text: `${task.id} ${outcome}: ${entrant.run.agent}`, advance: true, cached });
  });
  progress({ type: "stage-end" });
  return runs.map(({ id }) => id);
}

async function goldFails({ checks, log }: Grade, { store }: Pipeline): Promise<Fault> {
  const missed = checks.find(({ result }) => result !== "met");
  const message = `The task's reference does not pass on this machine: ${missed?.label}: ${firstLine(missed?.reason ?? "")}`;
  return new Fault("gold-fails", message, { log: log ? (await store.blobs.get(log)).toString() : "" });
}
