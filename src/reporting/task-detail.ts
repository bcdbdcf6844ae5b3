import { labelsOn } from "../benchmarks/curation/match-labels.ts";
import { withRulings } from "../benchmarks/curation/rulings.ts";
import { reportedRuns } from "../benchmarks/stored-runs.ts";
import { listTasks, type TaskList, type TaskSummary } from "../benchmarks/task-list.ts";
import type { Context } from "../context/context.ts";
import type { CheckResult } from "../domain/assessment.ts";
import type { Attempt } from "../domain/attempt.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import type { Dropped } from "../domain/dropped.ts";
import { assessedChecks, type Check } from "../domain/grade.ts";
import { named } from "../domain/named.ts";
import type { Run } from "../domain/run.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import { readTranscript, type TimedEvent } from "../domain/transcript.ts";
import type { AttemptReport } from "../report/document.ts";
import { judgeNames } from "../report/judge-names.ts";
import { reportAttempt } from "../report/run-report.ts";
import { transcriptText } from "../report/transcript-text.ts";

export interface AttemptDetail extends AttemptReport {
  agent: string;
  judge: string | null;
  checks: Check[];
  /** The checks of the kind's assessors. */
  assessed: CheckResult[];
  submission: string;
  /** The events, as text. */
  transcript: string;
  events: TimedEvent[];
  log: string;
}

/** A start of an attempt that has come to no result: it is still running, or an error or an interruption ended it. */
export type UnfinishedAttempt = Pick<AttemptDetail, "agent" | "attempt" | "transcript" | "events">;

/** The list, narrowed to one task or one dropped candidate, with all that is known of it. */
export interface TaskDetail extends TaskList {
  tasks: (TaskSummary &
    Pick<Task, "key" | "environment"> & {
      shown: Record<string, string>;
      attempts: AttemptDetail[];
      unfinished: UnfinishedAttempt[];
    })[];
  dropped: (Omit<Dropped, "log"> & { log: string })[];
}

/** Everything that is stored about some of a benchmark's tasks and dropped candidates. */
export async function describeTasks(
  context: Context,
  benchmark: Benchmark,
  tasks: Task[],
  dropped: Dropped[],
): Promise<TaskDetail> {
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const { blobs } = context.store;
  const runs = withRulings(kind, benchmark.tasks, reportedRuns(context, benchmark), labelsOn(context, benchmark));
  const judgeOf = judgeNames(runs);
  const textOf = async (blob: string | null | undefined) => (blob ? (await blobs.get(blob)).toString() : "");

  async function describeAttempt(run: Run, attempt: Attempt): Promise<AttemptDetail> {
    const { work, error } = attempt;
    const [grade] = attempt.grades;
    const events = readTranscript(await textOf(work?.transcript));
    return {
      ...reportAttempt(run, attempt, context.settings.prices),
      agent: run.agent,
      judge: judgeOf(run),
      checks: grade?.checks ?? [],
      assessed: assessedChecks(grade),
      submission: work ? await kind.presentSubmission(kind.schemas.submission.parse(work.submission), blobs) : "",
      transcript: transcriptText(events),
      events,
      log: await textOf(grade?.log ?? error?.log),
    };
  }

  async function describeTask(task: Task): Promise<TaskDetail["tasks"][number]> {
    const hash = hashOfTask(task);
    const shown = await kind.presentKey(kind.schemas.key.parse(task.key), blobs);
    const attempts = runs.flatMap(({ run, attempts }) =>
      attempts.filter(({ taskHash }) => taskHash === hash).map((attempt) => describeAttempt(run, attempt)),
    );
    return {
      ...(listTasks(context, benchmark, [task]).tasks[0] as TaskSummary),
      key: task.key,
      environment: task.environment,
      shown,
      attempts: await Promise.all(attempts),
      unfinished: unfinishedAttempts(context, benchmark, hash),
    };
  }

  return {
    ...listTasks(context, benchmark, []),
    tasks: await Promise.all(tasks.map(describeTask)),
    dropped: await Promise.all(dropped.map(async (candidate) => ({ ...candidate, log: await textOf(candidate.log) }))),
  };
}

function unfinishedAttempts({ store }: Context, benchmark: Benchmark, taskHash: string): UnfinishedAttempt[] {
  return store.runs(benchmark.name).flatMap(({ id, run }) =>
    store.journal.unfinished(id, taskHash).map(({ number, events }) => ({
      agent: run.agent,
      attempt: number,
      transcript: transcriptText(events),
      events,
    })),
  );
}
