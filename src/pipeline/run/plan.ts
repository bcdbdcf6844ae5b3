import type { Scaffold } from "../../agents/agent.ts";
import { groupBy } from "../../common/grouping.ts";
import { type Attempt, attemptNumbers, slotOf, type Work } from "../../domain/attempt.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { named } from "../../domain/named.ts";
import { type Judge, type Run, runId, withDrafters } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { Store } from "../../store/store.ts";
import { storedResult } from "../dispatcher.ts";
import { attemptJob } from "../jobs/attempt-job.ts";
import { gradeJob } from "../jobs/grade-job.ts";
import { controlsFor, storedJudgeCheck } from "./check-judge.ts";
import { FreshAttempts } from "./fresh-attempts.ts";
import { gradeInputOf, graderOf } from "./grading.ts";
import { type ListedAttempt, type ListedRun, listAttempts } from "./list-attempts.ts";
import type { Redo, RequestedBatch, RunRequest, UntilDecided } from "./request.ts";
import { withDrafts } from "./submission-source.ts";

/** All the work of one `run` or `grade`, as plain data. `executeRun` executes it, and a dry run summarises it. */
export interface RunPlan {
  batches: Batch[];
  redo: Redo | undefined;
}

/** The work on one benchmark under one judge. */
export interface Batch {
  benchmark: Benchmark;
  tasks: Task[];
  attemptsPerTask: number;
  /** Undefined where each task names its own grader. */
  judge: Judge | undefined;
  runs: ListedRun[];
  untilDecided?: UntilDecided | undefined;
  /** Task by task, so that a stop leaves the same tasks done for every run. */
  groups: AttemptGroup[];
  /** The tasks on which a model judge is checked first. Empty if its check is stored. */
  judgeCheckTasks: Task[];
  /** Undefined if the batch opens no repository. */
  commits: NeededCommits | undefined;
}

/** Every run's attempt with one number at one task. Under a budget, they start together or not at all. */
export interface AttemptGroup {
  task: Task;
  number: number;
  attempts: PlannedAttempt[];
}

export interface PlannedAttempt extends ListedAttempt {
  /** An agent has to be started, since its result is not stored. */
  needsAgent: boolean;
  /** A model has to judge the submission. */
  needsJudge: boolean;
  /** The stored attempt has a grade. */
  isGraded: boolean;
}

/** The tasks whose commits must be in the cache, and those whose grader can do without them. */
export interface NeededCommits {
  required: Task[];
  optional: Task[];
}

/** What the planning of one batch looks at. */
interface Planner {
  request: RunRequest;
  store: Store;
  fresh: FreshAttempts | undefined;
  kind: Kind;
  scaffolds: Scaffold[];
}

/** Decides what is left to do, and what has to be paid for. It only reads the store. */
export function planRun(request: RunRequest, store: Store, parts: { kinds: Kind[]; scaffolds: Scaffold[] }): RunPlan {
  const { scaffolds } = parts;
  const listed = request.batches.map((batch) => {
    const kind = named(parts.kinds, batch.benchmark.kind, "kind");
    const runs = batch.runs.map((run) => listAttempts(run, batch, kind, scaffolds));
    return { ...batch, kind, runs };
  });
  const fresh = request.redo && new FreshAttempts(store, request.redo, listed);
  const batches = listed.map(({ kind, ...batch }) => planBatch(batch, { request, store, fresh, kind, scaffolds }));
  return { batches, redo: request.redo };
}

/**
 * What an attempt comes to at this moment: `paid` if an agent or a judge is still needed, `stored` if that was paid for
 * before, and `free` if it never costs anything. An agent's result may have come in since the plan was made: from
 * another command, from the batch of another judge, or as a draft.
 */
export function paymentStateOf(
  attempt: PlannedAttempt,
  store: Store,
  fresh: FreshAttempts | undefined,
): "paid" | "stored" | "free" {
  if (attempt.needsJudge) return "paid";
  if (attempt.needsAgent && needsAgent(attempt, store, fresh)) return "paid";
  if (attempt.source.type === "agent") return "stored";
  return attempt.run.judge?.model && attempt.isGraded ? "stored" : "free";
}

/** For each benchmark, its batches: one for each judge. */
export function batchesByBenchmark<Item extends { benchmark: Benchmark }>(batches: Item[]): [Item, ...Item[]][] {
  const groups = groupBy(batches, ({ benchmark }) => `${benchmark.version} ${benchmark.name}`);
  return [...groups.values()] as [Item, ...Item[]][];
}

function planBatch(batch: Omit<RequestedBatch, "runs"> & { runs: ListedRun[] }, planner: Planner): Batch {
  const groups = new Map<string, AttemptGroup>();
  for (const { task, number } of slotsInOrder(batch)) {
    groups.set(slotOf(hashOfTask(task), number), { task, number, attempts: [] });
  }

  for (const { run, attempts } of batch.runs) {
    const graded = gradedAttempts(run, planner);
    for (const attempt of attempts) {
      const slot = slotOf(hashOfTask(attempt.task), attempt.number);
      groups.get(slot)?.attempts.push(planAttempt(attempt, graded.get(slot), planner));
    }
  }

  const attempts = [...groups.values()].flatMap((group) => group.attempts);
  const judge = batch.runs[0]?.run.judge;
  const asksJudge = judge && attempts.some(goesToModelJudge);
  return {
    ...batch,
    judge,
    groups: [...groups.values()],
    judgeCheckTasks: asksJudge ? judgeCheckTasks(batch.benchmark, batch.tasks, judge, planner) : [],
    commits: neededCommits(attempts, planner),
  };
}

/** All tasks come before any second attempt, except in a run that may stop early, whose test needs whole tasks. */
function slotsInOrder({ tasks, attemptsPerTask, untilDecided }: Omit<RequestedBatch, "runs">) {
  const numbers = attemptNumbers(attemptsPerTask);
  if (untilDecided) return tasks.flatMap((task) => numbers.map((number) => ({ task, number })));
  return numbers.flatMap((number) => tasks.map((task) => ({ task, number })));
}

function planAttempt(attempt: ListedAttempt, graded: Attempt | undefined, planner: Planner): PlannedAttempt {
  const startsAgent = needsAgent(attempt, planner.store, planner.fresh);
  // A stored grade says nothing of a submission that is yet to be made.
  const needsJudge = goesToModelJudge(attempt) && (startsAgent || !isGradeStored(attempt, graded, planner));
  return { ...attempt, needsAgent: startsAgent, needsJudge, isGraded: graded !== undefined };
}

/** It looks under the grade job's own key, since a further measure or a newer grader has the judge asked again. */
function isGradeStored(attempt: ListedAttempt, graded: Attempt | undefined, planner: Planner): boolean {
  if (!graded?.work) return graded !== undefined;
  const { run, task, number } = attempt;
  const { kind, request, store, fresh } = planner;
  const { submission } = graded.work;
  const input = gradeInputOf(kind, { task, submission, number, judge: run.judge }, request.conditions);
  return storedResult(store, gradeJob, input, fresh?.jobsOf(attempt)?.salt) !== undefined;
}

/** Under `--fresh`, only the grades of the current round count. */
function gradedAttempts(run: Run, { store, fresh }: Planner): Map<string, Attempt> {
  const stored = fresh?.madeBefore(run) ?? store.attempts(runId(run));
  const graded = stored.filter(({ grades }) => grades.length > 0);
  return new Map(graded.map((attempt) => [slotOf(attempt.taskHash, attempt.number), attempt]));
}

function needsAgent(attempt: ListedAttempt, store: Store, fresh: FreshAttempts | undefined): boolean {
  const { run, task, source } = attempt;
  if (source.type !== "agent") return false;
  const drafts: Work[] = [];
  for (const job of source.draftJobs) {
    const draft = storedResult(store, attemptJob, job, fresh?.jobsOfDraft(run, task, job)?.salt);
    if (!draft) return true;
    drafts.push(draft);
  }
  return !storedResult(store, attemptJob, withDrafts(source.job, drafts), fresh?.jobsOf(attempt)?.salt);
}

function goesToModelJudge({ run, source }: ListedAttempt): boolean {
  return run.judge?.model !== undefined && source.type !== "graded-elsewhere" && !isEmptyControl(run);
}

/** The control that submits nothing is scored without a judge or a file. */
function isEmptyControl(run: Run): boolean {
  return run.spec.scaffold === "none";
}

/** A judge is checked once for each benchmark, and again when the chosen tasks give it more controls. */
function judgeCheckTasks(benchmark: Benchmark, tasks: Task[], judge: Judge, planner: Planner): Task[] {
  const controls = controlsFor(planner.kind, tasks, planner.request.judgeCheckSize);
  const stored = storedJudgeCheck(planner.store, benchmark.name, judge) ?? [];
  if (controls.length <= stored.length) return [];
  return [...new Set(controls.map(({ task }) => task))];
}

function neededCommits(attempts: PlannedAttempt[], { request, kind, scaffolds }: Planner): NeededCommits | undefined {
  const gradedHere = attempts.filter(({ source }) => source.type !== "graded-elsewhere");
  if (gradedHere.length === 0) return undefined;

  const seesRepository = ({ scaffold }: Run["spec"]) => named(scaffolds, scaffold, "agent").needs !== "brief";
  const required = new Set<Task>();
  const optional = new Set<Task>();
  for (const attempt of gradedHere) {
    const { run, task, source } = attempt;
    const grader = graderOf(kind, task, run.judge);
    const isGradedInImage = request.hasImages && grader.hasImage?.(task) && !grader.needsRepository?.(task);
    const runsTestsInClone = grader.runsTests && !isGradedInImage && source.type !== "no-prediction";
    const agentReadsClone = attempt.needsAgent && withDrafters(run.spec).some(seesRepository);
    if (runsTestsInClone || agentReadsClone) required.add(task);
    if (grader.readsFiles && !isEmptyControl(run)) optional.add(task);
  }
  return { required: [...required], optional: [...optional].filter((task) => !required.has(task)) };
}
