// The files that `run` and `grade` write beside what they store.
import { resolve } from "node:path";
import { firstAttempts, type StoredRun } from "../../benchmarks/stored-runs.ts";
import { count } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import type { Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { LogDestination, RowExporter, RunLogExporter } from "../../formats/exporter.ts";
import { requireWritable, unwritable } from "../../system/write-output.ts";
import { writeRows } from "./write-rows.ts";

type OutputContent = "work" | "grades";

/** Refuses an `--output-file` that could not be written, before any work is paid for. */
export function checkOutputFile(
  context: Context,
  { kind, what }: { kind: string | undefined; what: OutputContent },
  runs: Run[],
  file: string,
  inputs: (string | undefined)[] = [],
): void {
  if (runs.length !== 1 || !runs[0]?.judge) {
    throw new UserError(
      "wrong-usage",
      "--output-file holds the reviews or answers of one agent on one benchmark.",
      "Name just one, or use `repotrial export` afterwards.",
    );
  }
  outputFileExporter(context, kind, what);
  if (inputs.some((input) => input && resolve(input) === resolve(file)))
    throw unwritable(file, "it is the file that is being graded.");
  requireWritable(file);
}

/** Writes the `--output-file`. */
export async function writeRun(
  context: Context,
  benchmark: Benchmark,
  run: StoredRun | undefined,
  what: OutputContent,
  output: string,
): Promise<void> {
  const exporter = outputFileExporter(context, benchmark.kind, what);
  const written = await writeRows(context, benchmark, exporter, run, { output });
  context.progress({ type: "note", text: `Wrote ${count(written.records, exporter.noun)} to ${written.output}.` });
}

function outputFileExporter({ parts }: Context, kind: string | undefined, what: OutputContent): RowExporter {
  const format = parts.formats.find((one) => one.kind === kind && one.outputFile);
  if (format?.outputFile) return format.outputFile[what];
  throw new UserError("wrong-kind", `--output-file has no format for ${kind} tasks.`, "Leave out --output-file.");
}

export const DEFAULT_RUN_ID = "run";

export interface RunLogOptions {
  /** Also write the verdicts as SWE-bench's harness does, under `logs/run_evaluation/RUN_ID`. */
  runId?: string | undefined;
  /** Where that harness's summary goes. The default is the current folder. */
  reportDir?: string | undefined;
}

/** Refuses run logs that could not be written, before any work is paid for. `logs` are being graded. */
export function checkRunLogs(
  context: Context,
  benchmark: Benchmark,
  options: RunLogOptions & { logs?: string | undefined },
): void {
  const destination = destinationOf(options);
  if (destination) runLogExporter(context, benchmark).check(destination, options.logs);
}

/** Writes nothing unless the options ask for run logs. */
export async function writeRunLogs(
  context: Context,
  benchmark: Benchmark,
  tasks: Task[],
  runs: StoredRun[],
  options: RunLogOptions,
): Promise<void> {
  const destination = destinationOf(options);
  if (!destination) return;
  const exporter = runLogExporter(context, benchmark);
  const { blobs } = context.store;
  for (const stored of runs) {
    const attempts = firstAttempts(benchmark, stored);
    const summary = await exporter.write({ benchmark, tasks, agent: stored.run.agent, attempts, blobs }, destination);
    context.progress({ type: "note", text: `Wrote ${summary} and its logs.` });
  }
}

function destinationOf({ runId, reportDir }: RunLogOptions): LogDestination | undefined {
  if (runId === undefined && !reportDir) return undefined;
  return { runId: runId ?? DEFAULT_RUN_ID, folder: ".", reportFolder: reportDir ?? "." };
}

function runLogExporter({ parts }: Context, benchmark: Benchmark): RunLogExporter {
  const capable = parts.formats.filter(({ runLogs }) => runLogs);
  const exporter = capable.find(({ kind }) => kind === benchmark.kind)?.runLogs;
  if (exporter) return exporter;
  const files = capable.map(({ title, kind }) => `${title}'s files, which are for ${kind} tasks`).join(", or ");
  throw new UserError("wrong-kind", `--run-id and --report-dir write ${files}.`, "Leave them out.");
}
