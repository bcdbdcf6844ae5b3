import { isNamed, unknownTasks } from "../benchmarks/choose-tasks.ts";
import { labelsOn } from "../benchmarks/curation/match-labels.ts";
import { withRulings } from "../benchmarks/curation/rulings.ts";
import { reportedRuns } from "../benchmarks/stored-runs.ts";
import { listTasks, type TaskList, type TaskSummary } from "../benchmarks/task-list.ts";
import type { Context } from "../context/context.ts";
import type { Dropped } from "../domain/dropped.ts";
import type { Check } from "../domain/grade.ts";
import { named } from "../domain/named.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import { readTranscript, type TimedEvent } from "../domain/transcript.ts";
import type { AttemptReport } from "../report/document.ts";
import { judgeNames } from "../report/judge-names.ts";
import { reportAttempt } from "../report/run-report.ts";
import { transcriptText } from "../report/transcript-text.ts";

export { listTasks, type TaskList };

export interface AttemptDetail extends AttemptReport {
  agent: string;
  judge: string | null;
  checks: Check[];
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

export async function showTask(context: Context, name: string, wanted: string): Promise<TaskDetail> {
  const benchmark = context.benchmark(name);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const { blobs } = context.store;
  const text = async (blob: string | null | undefined) => (blob ? (await blobs.get(blob)).toString() : "");
  const labels = labelsOn(context, benchmark);
  const runs = withRulings(kind, benchmark.tasks, reportedRuns(context, benchmark), labels);
  const judgeOf = judgeNames(runs);

  const tasks = benchmark.tasks
    .filter((task) => isNamed(wanted, task))
    .map(async (task) => {
      const hash = hashOfTask(task);
      const attempts = runs.flatMap(({ run, attempts }) =>
        attempts
          .filter(({ taskHash }) => taskHash === hash)
          .map(async (attempt): Promise<AttemptDetail> => {
            const {
              work,
              grades: [grade],
              error,
            } = attempt;
            const events = readTranscript(await text(work?.transcript));
            return {
              ...reportAttempt(run, attempt, context.settings.prices),
              agent: run.agent,
              judge: judgeOf(run),
              checks: grade?.checks ?? [],
              submission: work
                ? await kind.presentSubmission(kind.schemas.submission.parse(work.submission), blobs)
                : "",
              transcript: transcriptText(events),
              events,
              log: await text(grade?.log ?? error?.log),
            };
          }),
      );
      const shown = await kind.presentKey(kind.schemas.key.parse(task.key), blobs);
      return {
        ...(listTasks(context, benchmark, [task]).tasks[0] as TaskSummary),
        key: task.key,
        environment: task.environment,
        shown,
        attempts: await Promise.all(attempts),
        unfinished: context.store
          .runs(benchmark.name)
          .flatMap(({ id, run: { agent } }) =>
            context.store.journal
              .unfinished(id, hash)
              .map(({ number, events }) => ({ agent, attempt: number, transcript: transcriptText(events), events })),
          ),
      };
    });
  const dropped = benchmark.dropped
    .filter((one) => isNamed(wanted, one))
    .map(async (one) => ({ ...one, log: await text(one.log) }));
  if (tasks.length + dropped.length === 0) throw unknownTasks(benchmark, [wanted]);
  return { ...listTasks(context, benchmark, []), tasks: await Promise.all(tasks), dropped: await Promise.all(dropped) };
}
