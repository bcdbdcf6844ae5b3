/**
 * What happens to one attempt, which is one try of one run at one task:
 *
 * 1. If the agent's result is stored, it is used, and steps 2 and 3 are skipped.
 * 2. Where our own run of the tests grades the task, its reference solution (gold) is checked, so that nobody pays
 *    for a task that cannot be passed here.
 * 3. The agent runs, and its result is stored at once. It starts again after a failure of ours, or a kill from outside.
 * 4. The submission is graded, unless its grade is stored. Then the kind's assessors look at it.
 * 5. The attempt is saved, with its grade or with our error.
 *
 * A submission that needs no agent, such as a control or a prediction from a file, starts at step 4. An agent that
 * merges other agents' drafts first takes each of them through steps 1 to 3. Under `--fresh`, only the results of that
 * command count as stored, also where it was interrupted and started again.
 */
import { hashData } from "../../common/hash.ts";
import type { Attempt, Ending, Work } from "../../domain/attempt.ts";
import { currentBrief } from "../../domain/edited-brief.ts";
import type { GradedRecordReader } from "../../domain/given-run.ts";
import { type Grade, isPartOf } from "../../domain/grade.ts";
import { sum } from "../../domain/metric.ts";
import { named } from "../../domain/named.ts";
import { isControl, type Run, runId } from "../../domain/run.ts";
import { hashOfTask } from "../../domain/task.ts";
import type { TimedEvent } from "../../domain/transcript.ts";
import { mergeUsage } from "../../domain/usage.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { FreshScope } from "../../store/fresh-round.ts";
import type { JournalEntry } from "../../store/journal.ts";
import { attemptAt } from "../../store/record-attempt.ts";
import type { Store } from "../../store/store.ts";
import { type Dispatcher, isRecoverable, type JobOutcome } from "../dispatcher.ts";
import { type AttemptInput, attemptJob, PublicTask } from "../jobs/attempt-job.ts";
import { withDiagnosis } from "./diagnose.ts";
import type { FreshAttempts } from "./fresh-attempts.ts";
import type { Grading } from "./grading.ts";
import type { ListedAttempt } from "./list-attempts.ts";
import { marksOf } from "./marks.ts";
import { usesOf } from "./setup-uses.ts";
import { type AgentSource, withDrafts } from "./submission-source.ts";

/** What all attempts on one benchmark under one judge share. */
export interface AttemptContext {
  store: Store;
  /** Runs jobs here or on a worker, retries them, and stores each result under the hash of its input. */
  dispatcher: Dispatcher;
  /** The kind of the benchmark's tasks. */
  kind: Kind;
  grading: Grading;
  /** They read the files in which another harness has left its grades. */
  readers: GradedRecordReader[];
  /** Set under `--fresh`, where only results of the current round count as stored. */
  fresh: FreshAttempts | undefined;
  saveAttempt(run: Run, attempt: Attempt): void;
}

/** Follows the model calls of one attempt, and adds up what they cost in US dollars. */
export interface CostTracker {
  spent(): number;
  onEvent(event: TimedEvent): void;
}

interface AttemptInProgress extends ListedAttempt {
  costs: CostTracker;
  /** Set if `--fresh` redoes this attempt. It keeps the new results apart from the old ones. */
  freshScope: FreshScope | undefined;
}

/** Throws only if the whole command must stop. `cached` is true if no job had to run. */
export async function makeAttempt(
  planned: ListedAttempt,
  costs: CostTracker,
  context: AttemptContext,
): Promise<JobOutcome<Attempt>> {
  const { run, task, number } = planned;
  const { store, kind, fresh } = context;
  const freshScope = fresh?.jobsOf(planned);
  const current: AttemptInProgress = { ...planned, costs, freshScope };
  const attempt: Attempt = { task: task.id, taskHash: hashOfTask(task), number, work: null, grades: [], error: null };
  let cached = false;

  try {
    // Steps 1 to 3. "Work" is the submission with its transcript, time and tokens.
    const work = await getWork(current, context);
    attempt.work = work.result;
    // Step 4.
    const grade = await gradeWork(work.result, current, context);
    const fullest = fullestGrade(grade.result, attempt, run, store);
    attempt.grades.push(await withDiagnosis(fullest, { task, work: work.result }, kind, store.blobs));
    cached = work.cached && grade.cached;
  } catch (error) {
    // An agent that fails or runs out of time does not throw: what it left is graded. So this failure is ours,
    // such as an outage or a failing gold. The attempt gets no score, and the next command tries it again.
    if (!isRecoverable(error)) throw error;
    const log = await store.blobs.put(error.log);
    attempt.error = { code: error.code, message: error.message, log, spent: costs.spent() };
    const hasJudgeFailed = attempt.work !== null && run.judge !== undefined;
    if (hasJudgeFailed) attempt.error.isUnscored = true;
  }

  // Step 5. Marks tell a reader how the attempt went about its task, and change no score.
  attempt.marks = isControl(run.spec.scaffold) ? [] : await marksOf(attempt, task, kind, store.blobs);
  const uses = await usesOf(run.spec, attempt.work, store.blobs);
  if (uses) attempt.uses = uses;
  // Under `--fresh`, a run's new attempts are held back until they can replace the old ones together.
  if (fresh && freshScope) fresh.save(run, attempt, freshScope);
  else context.saveAttempt(run, attempt);
  return { result: attempt, cached };
}

/** Only an agent's submission takes a job. The others are read. The work is null where nothing was submitted. */
async function getWork(current: AttemptInProgress, context: AttemptContext): Promise<JobOutcome<Work | null>> {
  const { task, source } = current;
  const { kind, readers } = context;
  const { blobs } = context.store;
  const collect = (edits: string, reply: string, how: Ending["how"]) =>
    kind.collect({ edits: Buffer.from(edits), reply, ending: { how } }, blobs);

  switch (source.type) {
    case "agent":
      return runAgent(source, current, context);
    case "control":
      return workWithoutAgent(kind.controls(kind.schemas.key.parse(task.key))[source.control]);
    case "posted-reply":
      return workWithoutAgent(await collect("", `${await blobs.get(source.blob)}`, "finished"));
    case "prediction":
      return workWithoutAgent(await collect(source.edits, source.reply, source.ending));
    case "graded-elsewhere":
      return workWithoutAgent(await named(readers, source.format, "format").readSubmission(source.record, task, blobs));
    case "stored-attempt":
      return { result: source.work, cached: true };
    case "no-prediction":
      return { result: null, cached: true };
  }
}

/** Most agents are one job. One that merges other agents' drafts gets those first, and bears their time and cost. */
async function runAgent(
  source: AgentSource,
  current: AttemptInProgress,
  context: AttemptContext,
): Promise<JobOutcome<Work>> {
  const drafts: Work[] = [];
  for (const job of source.draftJobs) {
    const freshScope = context.fresh?.jobsOfDraft(current.run, current.task, job);
    const draft = await runAgentJob(job, { ...current, freshScope }, context);
    drafts.push(draft.result);
  }
  const own = await runAgentJob(withDrafts(source.job, drafts), current, context);
  if (drafts.length === 0) return own;

  const all = [...drafts, own.result];
  const usage = mergeUsage(all.flatMap((work) => work.usage));
  const seconds = sum(all.map((work) => work.seconds));
  return { result: { ...own.result, usage, seconds }, cached: own.cached };
}

async function runAgentJob(
  job: AttemptInput,
  { run, task, number, costs, freshScope }: AttemptInProgress,
  { store, dispatcher, grading }: AttemptContext,
): Promise<JobOutcome<Work>> {
  // Step 1.
  const stored = dispatcher.stored(attemptJob, job, { fresh: freshScope });
  if (stored) return { result: stored, cached: true };

  // Step 2. This runs the tests on gold, unless it has passed here lately, and throws if gold fails.
  // It returns the task with an environment that works on this machine.
  const runnable = await grading.checkGold(task);

  // Step 3. The job opens a workspace, runs the agent in it, and collects its edits or its reply as the submission.
  // Each event goes to the journal as it happens, so a crash loses neither the transcript nor what was spent.
  let journalEntry: JournalEntry | undefined;
  const work = await dispatcher.run(attemptJob, job, {
    fresh: freshScope,
    // These stay out of the job's key: a rebuilt environment is no reason to pay for the attempt again.
    // Nor is the search question of an edited brief, which follows from its prompt.
    unkeyed: { task: PublicTask.parse({ ...runnable, brief: currentBrief(runnable) }) },
    follow() {
      const entry = store.journal.start(runId(run), hashOfTask(task), number);
      journalEntry = entry;
      return (event) => {
        entry.add(event);
        costs.onEvent(event);
      };
    },
  });
  // The stored result holds the whole transcript.
  journalEntry?.discard();
  return work;
}

async function gradeWork(
  work: Work | null,
  { run, task, number, source, lacksWorkspace, costs, freshScope }: AttemptInProgress,
  { store, grading, readers }: AttemptContext,
): Promise<JobOutcome<Grade>> {
  const follow = () => costs.onEvent;
  const author = { isGold: run.spec.scaffold === "gold", hasWorkspace: !lacksWorkspace, files: run.spec.files };
  const assess = (graded: JobOutcome<Grade>) =>
    grading.assess(graded, { task, submission: work?.submission, author, follow }, freshScope);

  if (!work) return assess({ result: grading.gradeNotSubmitted(task), cached: true });
  if (source.type === "graded-elsewhere") {
    const reader = named(readers, source.format, "format");
    return { result: await reader.readGrade(source.record, task, store.blobs), cached: true };
  }
  // This goes like steps 1 to 3: it uses a stored grade, or else checks gold and runs the tests or asks the judge.
  return assess(await grading.grade(task, work.submission, number, follow, freshScope));
}

/** Grading a submission again where a check cannot be made, as without its repository, must not lose what that check found. */
function fullestGrade(grade: Grade, attempt: Attempt, run: Run, store: Store): Grade {
  if (!grade.isProvisional) return grade;
  const stored = attemptAt(store, runId(run), attempt);
  const earlier = stored?.grades[0];
  const isSameSubmission = hashData([stored?.work?.submission]) === hashData([attempt.work?.submission]);
  return earlier && isSameSubmission && isPartOf(grade, earlier) ? earlier : grade;
}

function workWithoutAgent(submission: unknown): JobOutcome<Work> {
  const work: Work = { ending: { how: "finished" }, submission, transcript: null, seconds: 0, usage: [], warnings: [] };
  return { result: work, cached: true };
}
