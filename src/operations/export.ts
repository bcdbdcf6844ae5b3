import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { choiceText, narrow, type TaskChoice } from "../benchmarks/choose-tasks.ts";
import { currentRuns, type StoredRun } from "../benchmarks/stored-runs.ts";
import { memo } from "../common/memo.ts";
import { count } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { codeOf, UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import type { Run } from "../domain/run.ts";
import { FORMATS, type Format } from "../exchange/exporting/export-formats.ts";
import { type ArchiveOptions, writeArchive } from "../exchange/exporting/write-archive.ts";
import { writeFolders } from "../exchange/exporting/write-folders.ts";
import { checkLogPlace, writeLogs } from "../exchange/exporting/write-logs.ts";
import { judgeNames } from "../report/judge-names.ts";
import { isFolder, requireWritable, unwritable, writeOutput } from "../system/write-output.ts";

export interface ExportOptions extends TaskChoice, ArchiveOptions {
  format: string;
  /** A file, a folder to put one in, or a stream. A name that ends in `.json` gets an array, and all else JSON Lines. */
  output: string | Writable;
  /** Write an array to a stream too. */
  array?: boolean | undefined;
  /** For a format that holds one run: its agent, unless there is only one, and its judge, unless it is the latest. */
  agent?: string | undefined;
  /** For `harbor`, the model that is to judge there. */
  judge?: string | undefined;
  /** For `swe-bench`: add the columns of version 5. */
  v5?: boolean | undefined;
  /** For `swe-bench-logs`. The default is `run`. */
  runId?: string | undefined;
}

export interface Exported {
  benchmark: string;
  format: string;
  tasks: number;
  /** How many were written, and what they are, such as `task`. */
  records: number;
  noun: string;
  /** Null for a stream. */
  output: string | null;
}

export async function exportBenchmark(context: Context, name: string, options: ExportOptions): Promise<Exported> {
  const format = named(FORMATS, options.format, "format");
  const whole = context.benchmark(name);
  if (format.name === "archive") return exportArchive(context, whole, options);
  if (options.withoutRuns || options.withoutHistory)
    throw new UserError(
      "wrong-usage",
      "--without-runs and --without-history are for --format archive.",
      "Leave it out.",
    );
  const { only = format.isOfAllTasks ? "all" : undefined } = options;
  const benchmark = {
    ...whole,
    tasks: (await narrow(context, [whole], { ...options, only })).flatMap(({ tasks }) => tasks),
  };
  if (options.v5 && !/^swe-bench(-tasks)?$/.test(format.name))
    throw new UserError("wrong-usage", "--v5 is for --format swe-bench.", "Leave it out.");
  if (format.kind && benchmark.kind !== format.kind) {
    throw new UserError(
      "wrong-kind",
      `${format.name} holds ${format.kind} tasks, and "${name}" is a ${benchmark.kind} benchmark.`,
      "Choose another format.",
    );
  }
  const run = format.ofRun ? chooseRun(context, benchmark, options) : undefined;
  const { folders, noun } = format;
  if (!folders) return write(context, benchmark, format, run, options);
  const { output, runId = "run", judge } = options;
  if (typeof output !== "string")
    throw new UserError("wrong-usage", `${format.name} is a folder.`, "Name one with --output.");
  const place = { runId, folder: output, reportFolder: output };
  checkLogPlace(place);
  const tasks = benchmark.tasks.length;
  if (folders === "logs" && run) await writeLogs(context, benchmark, benchmark.tasks, run, place);
  const records = folders === "logs" ? tasks : await writeFolders(context, benchmark, folders, output, judge);
  return { benchmark: name, format: format.name, tasks, records, noun, output };
}

async function exportArchive(context: Context, benchmark: Benchmark, options: ExportOptions): Promise<Exported> {
  if (typeof options.output !== "string")
    throw new UserError("wrong-usage", "An archive needs a file.", "Name its file with --output.");
  if (choiceText(options) || options.agent || options.judge) {
    const next = "Choose tasks and runs where it is read, with `run` or `report`.";
    throw new UserError("wrong-usage", "An archive holds the whole benchmark.", next);
  }
  const output = await writeArchive(context, benchmark, options.output, options);
  const tasks = benchmark.tasks.length;
  return { benchmark: benchmark.name, format: "archive", tasks, records: tasks, noun: "task", output };
}

/** Refuses an `--output-file` that could not be written, before any work is paid for. */
export function checkOutputFile(
  { kind, what }: { kind: string | undefined; what: Format["ofRun"] },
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
  formatOfRun(kind, what);
  if (inputs.some((input) => input && resolve(input) === resolve(file)))
    throw unwritable(file, "it is the file that is being graded.");
  requireWritable(file);
}

function formatOfRun(kind: string | undefined, what: Format["ofRun"]): Format {
  const format = FORMATS.find((one) => one.kind === kind && one.ofRun === what);
  if (format) return format;
  throw new UserError("wrong-kind", `No such file is known for ${kind} tasks.`, "Leave out --output-file.");
}

export async function writeRun(
  context: Context,
  benchmark: Benchmark,
  run: StoredRun | undefined,
  what: Format["ofRun"],
  output: string,
): Promise<void> {
  const written = await write(context, benchmark, formatOfRun(benchmark.kind, what), run, { output });
  context.progress({ type: "note", text: `Wrote ${count(written.records, written.noun)} to ${written.output}.` });
}

function chooseRun(context: Context, benchmark: Benchmark, { agent, judge }: ExportOptions): StoredRun {
  const all = currentRuns(context, benchmark);
  const judgeOf = judgeNames(all);
  const runs = all.filter(({ run }) => (agent ?? run.agent) === run.agent && (judge ?? judgeOf(run)) === judgeOf(run));
  if (new Set(runs.map(({ run }) => run.agent)).size === 1) return runs.at(-1) as StoredRun;
  const choices = all.map(({ run }) => run.agent + (run.judge ? ` judged by ${judgeOf(run)}` : "")).join("; ");
  const message =
    runs.length > 0 ? "That format holds one run, and there are several." : `"${benchmark.name}" has no such run.`;
  throw new UserError(
    "unknown-run",
    message,
    choices ? `Choose with --agent and --judge: ${choices}.` : "Run an agent first.",
  );
}

async function write(
  context: Context,
  benchmark: Benchmark,
  format: Format,
  run: StoredRun | undefined,
  { output, array = false, v5 = false }: Pick<ExportOptions, "output" | "array" | "v5">,
): Promise<Exported> {
  const done = {
    benchmark: benchmark.name,
    format: format.name,
    tasks: benchmark.tasks.length,
    records: 0,
    noun: format.noun,
  };
  const rows = format.rows?.(benchmark, context, run, v5) ?? [];
  async function* lines(isArrayWanted: boolean) {
    const asArray = isArrayWanted && !format.isDocument;
    if (asArray) yield "[\n";
    for await (const { json } of rows) {
      yield asArray ? (done.records > 0 ? ",\n" : "") + json : `${json}\n`;
      done.records++;
    }
    if (asArray) yield "\n]\n";
  }
  if (typeof output !== "string") {
    // A reader that has seen enough, as `head` has, is no error.
    await pipeline(lines(array), output, { end: false }).catch((error: unknown) => {
      if (codeOf(error) !== "EPIPE") throw error;
    });
    return { ...done, output: null };
  }
  if (format.hasPaths && (existsSync(output) ? isFolder(output) : !/\.jsonl?$/.test(output))) {
    const files = new Map(Object.entries(format.extras?.(benchmark) ?? {}).map(([file, text]) => [file, [text]]));
    for await (const { json, path, file = "" } of rows) {
      if (path) await writeOutput(join(output, path), [`${JSON.stringify(JSON.parse(json), null, 2)}\n`]);
      else memo(files, file, () => []).push(`${json}\n`);
      done.records++;
    }
    for (const [file, texts] of files) await writeOutput(join(output, file), texts);
    return { ...done, output };
  }
  const ending = format.isDocument ? "json" : "jsonl";
  const file =
    isFolder(output) || output.endsWith("/")
      ? join(output, `${benchmark.name.replaceAll("/", "-")}.${ending}`)
      : output;
  await writeOutput(file, lines(file.endsWith(".json")));
  return { ...done, output: file };
}
