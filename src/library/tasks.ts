import type { Benchmark, Variant } from "../core/benchmark.ts";
import type { Dropped } from "../core/dropped.ts";
import { UserError } from "../core/errors.ts";
import type { Check } from "../core/grade.ts";
import { hashData } from "../core/hash.ts";
import { named } from "../core/named.ts";
import type { Table } from "../core/table.ts";
import type { Task } from "../core/task.ts";
import { readTranscript, type TimedEvent } from "../core/transcript.ts";
import { firstLine, some } from "../core/words.ts";
import { type AttemptReport, reportAttempt } from "../report/report.ts";
import { transcriptText } from "../report/transcript-text.ts";
import type { Bench } from "./bench.ts";
import { currentRuns } from "./report.ts";

export type TaskSummary = Pick<Task, "id" | "change" | "base" | "date" | "tags" | "flags"> & {
  title: string;
  prompt: string;
};

export interface TaskList {
  name: string;
  kind: string;
  hash: string;
  /** The public set that it was imported from. */
  variant: Variant | null;
  /** Candidates in the range asked for. A limit may have stopped the build before the last. */
  candidates: number;
  tasks: TaskSummary[];
  dropped: Omit<Dropped, "log">[];
  /** What its build found out on the way. */
  tables: Table[];
}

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

export function listTasks({ name, kind, hash, variant, candidates, tasks, dropped, tables = [] }: Benchmark): TaskList {
  return {
    name,
    kind,
    hash,
    variant: variant ?? null,
    candidates,
    tables,
    tasks: tasks.map(summaryOf),
    dropped: dropped.map(({ log: _log, ...rest }) => rest),
  };
}

function summaryOf({ id, change, base, date, title, brief, tags, flags }: Task): TaskSummary {
  return { id, change, base, date, title: title ?? firstLine(brief.prompt), prompt: brief.prompt, tags, flags };
}

/** `wanted` is a task's id, or the start of a change's hash. */
const isNamed = (wanted: string, { id, change }: { id?: string; change: string }) =>
  id === wanted || (wanted.length >= 4 && change.startsWith(wanted));

export async function showTask(bench: Bench, name: string, wanted: string): Promise<TaskDetail> {
  const benchmark = bench.benchmark(name);
  const kind = named(bench.parts.kinds, benchmark.kind, "kind");
  const { blobs } = bench.store;
  const text = async (blob: string | null | undefined) => (blob ? (await blobs.get(blob)).toString() : "");
  const runs = currentRuns(bench, benchmark);

  const tasks = benchmark.tasks
    .filter((task) => isNamed(wanted, task))
    .map(async (task) => {
      const hash = hashData(task);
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
              ...reportAttempt(run, attempt, bench.settings.prices),
              agent: run.agent,
              judge: run.judge?.name ?? null,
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
        ...summaryOf(task),
        key: task.key,
        environment: task.environment,
        shown,
        attempts: await Promise.all(attempts),
        unfinished: bench.store
          .runs(name)
          .flatMap(({ id, run: { agent } }) =>
            bench.store.journal
              .unfinished(id, hash)
              .map(({ number, events }) => ({ agent, attempt: number, transcript: transcriptText(events), events })),
          ),
      };
    });
  const dropped = benchmark.dropped
    .filter((one) => isNamed(wanted, one))
    .map(async (one) => ({ ...one, log: await text(one.log) }));
  if (tasks.length + dropped.length === 0) throw unknownTasks(benchmark, [wanted]);
  return { ...listTasks(benchmark), tasks: await Promise.all(tasks), dropped: await Promise.all(dropped) };
}

export interface TaskChoice {
  /** Only these tasks. */
  ids?: string[] | undefined;
  /** Not these. One that no benchmark has is passed over. */
  ignoreIds?: string[] | undefined;
}

/** For each benchmark, its tasks among `ids`, or all of them. An id that none of them has is a mistake. */
export function chooseTasks(
  benchmarks: Benchmark[],
  { ids, ignoreIds = [] }: TaskChoice,
): { benchmark: Benchmark; tasks: Task[] }[] {
  const empty = benchmarks.find(({ tasks }) => tasks.length === 0);
  if (empty)
    throw new UserError(
      "no-tasks",
      `The benchmark "${empty.name}" has no tasks.`,
      `\`repotrial tasks ${empty.name}\` says why.`,
    );
  const unknown = ids?.filter((id) => !benchmarks.some(({ tasks }) => tasks.some((task) => isNamed(id, task)))) ?? [];
  if (unknown.length > 0) throw unknownTasks(benchmarks[0] as Benchmark, unknown);
  const isChosen = (task: Task) =>
    (ids?.some((id) => isNamed(id, task)) ?? true) && !ignoreIds.some((id) => isNamed(id, task));
  const chosen = benchmarks.map((benchmark) => ({ benchmark, tasks: benchmark.tasks.filter(isChosen) }));
  if (chosen.length > 0 && chosen.every(({ tasks }) => tasks.length === 0))
    throw new UserError("no-tasks", "--ignore-ids leaves no task.", "Name fewer.");
  return chosen;
}

function unknownTasks({ name }: Benchmark, ids: string[]): UserError {
  return new UserError(
    "unknown-task",
    `The benchmark "${name}" has no task ${some(ids)}.`,
    `\`repotrial tasks ${name}\` lists them.`,
  );
}
