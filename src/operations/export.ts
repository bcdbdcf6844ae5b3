import { join } from "node:path";
import { choiceText, narrow, type TaskChoice } from "../benchmarks/choose-tasks.ts";
import { labelsToExport } from "../benchmarks/curation/match-labels.ts";
import { currentRuns, firstAttempts, type StoredRun } from "../benchmarks/stored-runs.ts";
import { chooseJudges } from "../context/choose-judge.ts";
import type { Context } from "../context/context.ts";
import { protocolOf } from "../context/protocol.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import { DEFAULT_RUN_ID } from "../exchange/exporting/run-outputs.ts";
import { type ArchiveOptions, writeArchive } from "../exchange/exporting/write-archive.ts";
import { writeFolders } from "../exchange/exporting/write-folders.ts";
import { type RowOutputOptions, writeRows } from "../exchange/exporting/write-rows.ts";
import { asRows, type Exporter, type RowExporter } from "../formats/exporter.ts";
import { judgeNames } from "../report/judge-names.ts";
import { requireWritable } from "../system/write-output.ts";

export interface ExportOptions extends TaskChoice, ArchiveOptions, RowOutputOptions {
  format: string;
  /** For a format that holds one run: its agent, unless there is only one. */
  agent?: string | undefined;
  /** For a format that holds one run: its judge, unless it is the latest. For `harbor`: the model that is to judge there. */
  judge?: string | undefined;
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

// The two formats that are repotrial's own.
const ARCHIVE = "archive";
const LABELS = "labels";

export async function exportBenchmark(context: Context, name: string, options: ExportOptions): Promise<Exported> {
  const exporters = [...context.parts.formats.flatMap((format) => format.exporters), labelsExporter(context)];
  const exporter = named([{ name: ARCHIVE }, ...exporters], options.format, "format");
  const whole = context.benchmark(name);
  if (!isExporter(exporter)) return exportArchive(context, whole, options);
  if (options.withoutRuns || options.withoutHistory)
    throw new UserError(
      "wrong-usage",
      "--without-runs and --without-history are for --format archive.",
      "Leave it out.",
    );

  // The labels of a rejected task are what say that it was rejected.
  const only = options.only ?? (exporter.name === LABELS ? "all" : undefined);
  // An archive carries the flags too, so its flawed tasks stay left out wherever it is imported.
  const withFlawed = exporter.name === ARCHIVE;
  const chosen = await narrow(context, [whole], {
    ...options,
    only,
    withFlawed,
    withOverlap: withFlawed || exporter.name === LABELS,
  });
  const benchmark = { ...whole, tasks: chosen.flatMap(({ tasks }) => tasks) };
  refuseOtherSwitches(exporter, exporters, options);
  refuseOtherKind(context, exporter, benchmark, name);

  const { records, output } = await write(context, benchmark, exporter, options);
  return {
    benchmark: exporter.layout === "rows" ? benchmark.name : name,
    format: exporter.name,
    tasks: benchmark.tasks.length,
    records,
    noun: exporter.noun,
    output,
  };
}

function isExporter(choice: { name: string }): choice is Exporter {
  return choice.name !== ARCHIVE;
}

function labelsExporter(context: Context): RowExporter {
  return {
    name: LABELS,
    layout: "rows",
    holds: "tasks",
    noun: "label",
    rows: ({ benchmark }) => asRows(labelsToExport(context, benchmark)),
  };
}

function refuseOtherSwitches(exporter: Exporter, exporters: Exporter[], options: ExportOptions): void {
  for (const other of exporters) {
    const stray = other.switches?.find((name) => options[name] && !exporter.switches?.includes(name));
    if (stray) throw new UserError("wrong-usage", `--${stray} is for --format ${other.name}.`, "Leave it out.");
  }
}

function refuseOtherKind({ parts }: Context, exporter: Exporter, benchmark: Benchmark, name: string): void {
  const kind = parts.formats.find(({ exporters }) => exporters.includes(exporter))?.kind;
  if (!kind || kind === benchmark.kind) return;
  throw new UserError(
    "wrong-kind",
    `${exporter.name} holds ${kind} tasks, and "${name}" is a ${benchmark.kind} benchmark.`,
    "Choose another format.",
  );
}

async function write(
  context: Context,
  benchmark: Benchmark,
  exporter: Exporter,
  options: ExportOptions,
): Promise<Pick<Exported, "records" | "output">> {
  const holdsRun = exporter.holds === "work" || exporter.holds === "grades";
  const stored = holdsRun ? chooseRun(context, benchmark, options) : undefined;
  if (exporter.layout === "rows") return writeRows(context, benchmark, exporter, stored, options);

  const { output, runId = DEFAULT_RUN_ID } = options;
  if (typeof output !== "string")
    throw new UserError("wrong-usage", `${exporter.name} is a folder.`, "Name one with --output.");
  if (exporter.layout === "run-logs") {
    const destination = { runId, folder: output, reportFolder: output };
    exporter.check(destination);
    const { tasks } = benchmark;
    const agent = stored?.run.agent ?? "";
    const attempts = firstAttempts(benchmark, stored);
    await exporter.write({ benchmark, tasks, agent, attempts, blobs: context.store.blobs }, destination);
    return { records: tasks.length, output };
  }

  requireWritable(join(output, exporter.noun));
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  // An exported task has only its grader.
  const judges = await chooseJudges(
    context,
    [{ ...kind, assessors: [] }],
    { judge: options.judge },
    await protocolOf(context, {}),
  );
  const records = await writeFolders(context, { benchmark, kind, judge: judges.get(kind.name) }, exporter, output);
  return { records, output };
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
  return { benchmark: benchmark.name, format: ARCHIVE, tasks, records: tasks, noun: "task", output };
}

/** The latest of the runs that match the options, which must all be of one agent. */
function chooseRun(context: Context, benchmark: Benchmark, { agent, judge }: ExportOptions): StoredRun {
  const all = currentRuns(context, benchmark);
  const judgeOf = judgeNames(all);
  const matching = all
    .filter(({ run }) => agent === undefined || run.agent === agent)
    .filter(({ run }) => judge === undefined || judgeOf(run) === judge);
  const latest = matching.at(-1);
  if (latest && matching.every(({ run }) => run.agent === latest.run.agent)) return latest;

  const choices = all.map(({ run }) => (run.judge ? `${run.agent} judged by ${judgeOf(run)}` : run.agent));
  const message = latest ? "That format holds one run, and there are several." : `"${benchmark.name}" has no such run.`;
  const next = choices.length > 0 ? `Choose with --agent and --judge: ${choices.join("; ")}.` : "Run an agent first.";
  throw new UserError("unknown-run", message, next);
}
