import type { Attempt } from "../domain/attempt.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import type { Blobs } from "../domain/blobs.ts";
import { UserError } from "../domain/errors.ts";
import type { Progress } from "../domain/progress.ts";
import type { Judge, Run } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { TimedEvent } from "../domain/transcript.ts";
import type { Usage } from "../domain/usage.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Repository } from "../repository/repository.ts";

/** One choice of `export --format`. */
export type Exporter = RowExporter | FolderExporter | RunLogExporter;

/** Switches that only some exporters take. */
export interface ExporterSwitches {
  /** For `swe-bench`: add the columns of version 5. */
  v5?: boolean | undefined;
}

interface ExporterBase {
  name: string;
  /** `work` and `grades` are those of one run. */
  holds: "tasks" | "work" | "grades" | "transcripts";
  /** What one of its records is, such as `task`. */
  noun: string;
  switches?: (keyof ExporterSwitches)[];
}

/** Writes JSON Lines, a JSON array or one JSON document. */
export interface RowExporter extends ExporterBase {
  layout: "rows";
  /** Its one row is the whole file. */
  isDocument?: boolean;
  /** Its rows say where in a folder they go. */
  hasPaths?: boolean;
  /** Further files of such a folder, by their paths. */
  extraFiles?(benchmark: Benchmark): Record<string, string>;
  rows(source: RowSource): AsyncIterable<ExportedRow> | Iterable<ExportedRow>;
}

export interface ExportedRow {
  json: string;
  /** Where the output is a folder, the row is the whole file at this path. */
  path?: string;
  /** Where the output is a folder, the row is one line of this file. */
  file?: string;
}

export interface RowSource {
  benchmark: Benchmark;
  blobs: Blobs;
  progress: Progress;
  switches: ExporterSwitches;
  /** The chosen run, for an exporter that holds one. */
  run: Run | undefined;
  /** That run's first attempt at each task. */
  attempts: TaskAttempt[];
  /** Each attempt that the report shows and that has a transcript. */
  transcripts(): AsyncIterable<AttemptTranscript>;
}

export interface TaskAttempt {
  task: Task;
  attempt: Attempt;
}

/** Its costs are at today's prices. */
export interface AttemptTranscript extends TaskAttempt {
  runId: string;
  run: Run;
  events: TimedEvent[];
  usage: Usage[];
}

export async function* asRows(values: Iterable<object> | AsyncIterable<object>): AsyncIterable<ExportedRow> {
  for await (const value of values) yield { json: JSON.stringify(value) };
}

/** Writes a folder for each task. */
export interface FolderExporter extends ExporterBase {
  layout: "task-folders";
  /** The folder of the output that holds the tasks' folders. */
  parent: string;
  taskFiles(task: Task, source: FolderSource): Promise<Files>;
  rootFiles?(benchmark: Benchmark): Files;
}

export interface FolderSource {
  benchmark: Benchmark;
  kind: Kind;
  judge: Judge | undefined;
  blobs: Blobs;
  /** The repository has the task's commits. */
  repositoryOf(task: Task): Promise<Repository>;
}

/** Contents by path. `link` is a file of our package, which many tasks can share. */
export type Files = Record<string, string | Buffer | { link: string }>;

export const CANNOT_EXPORT = "cannot-export";

/** An export leaves such a task out and goes on, unless `next` tells the user how to include it. */
export function refuseUnrunnable({ id }: Task, why: string, next?: string): UserError {
  const message = `${id} could not be graded there: it ${why}.`;
  return new UserError(next ? "wrong-usage" : CANNOT_EXPORT, message, next ?? "Choose another format.");
}

/** Writes a run's grades as the folder of logs that another harness would have left. */
export interface RunLogExporter extends ExporterBase {
  layout: "run-logs";
  /** Refuses a destination that cannot be written, or whose logs would be lost. `inputLogs` are being graded. */
  check(destination: LogDestination, inputLogs?: string): void;
  /** Returns the path of the run's summary. */
  write(source: RunLogSource, destination: LogDestination): Promise<string>;
}

export interface RunLogSource {
  benchmark: Benchmark;
  tasks: Task[];
  agent: string;
  attempts: TaskAttempt[];
  blobs: Blobs;
}

export interface LogDestination {
  runId: string;
  /** The logs go under this folder. */
  folder: string;
  /** The run's summary goes into this one. */
  reportFolder: string;
}
