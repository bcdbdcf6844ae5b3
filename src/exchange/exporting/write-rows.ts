import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { firstAttempts, type StoredRun } from "../../benchmarks/stored-runs.ts";
import { memo } from "../../common/memo.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { codeOf } from "../../domain/errors.ts";
import type { ExportedRow, ExporterSwitches, RowExporter } from "../../formats/exporter.ts";
import { isFolder } from "../../system/host-paths.ts";
import { writeOutput } from "../../system/write-output.ts";
import { transcriptsOf } from "./transcripts.ts";

export interface RowOutputOptions extends ExporterSwitches {
  /** A file, a folder to put one in, or a stream. A name that ends in `.json` gets an array, and all else JSON Lines. */
  output: string | Writable;
  /** Write an array to a stream too. */
  array?: boolean | undefined;
}

type ExportedRows = AsyncIterable<ExportedRow> | Iterable<ExportedRow>;

/** Returns how many rows it wrote, and where. That is null for a stream. */
export async function writeRows(
  context: Context,
  benchmark: Benchmark,
  exporter: RowExporter,
  stored: StoredRun | undefined,
  options: RowOutputOptions,
): Promise<{ records: number; output: string | null }> {
  const { output, array = false } = options;
  const rows = exporter.rows({
    benchmark,
    blobs: context.store.blobs,
    progress: context.progress,
    switches: options,
    run: stored?.run,
    attempts: firstAttempts(benchmark, stored),
    transcripts: () => transcriptsOf(context, benchmark),
  });

  let records = 0;
  async function* counted() {
    for await (const row of rows) {
      yield row;
      records++;
    }
  }
  const textOf = (wantsArray: boolean) => (wantsArray && !exporter.isDocument ? asArray : asLines)(counted());

  if (typeof output !== "string") {
    await writeStream(textOf(array), output);
    return { records, output: null };
  }
  if (exporter.hasPaths && namesFolder(output)) {
    await writeFolder(counted(), exporter.extraFiles?.(benchmark) ?? {}, output);
    return { records, output };
  }
  const defaultName = `${benchmark.name.replaceAll("/", "-")}.${exporter.isDocument ? "json" : "jsonl"}`;
  const file = isFolder(output) || output.endsWith("/") ? join(output, defaultName) : output;
  await writeOutput(file, textOf(file.endsWith(".json")));
  return { records, output: file };
}

function namesFolder(path: string): boolean {
  return existsSync(path) ? isFolder(path) : !/\.jsonl?$/.test(path);
}

async function* asLines(rows: ExportedRows): AsyncIterable<string> {
  for await (const { json } of rows) yield `${json}\n`;
}

async function* asArray(rows: ExportedRows): AsyncIterable<string> {
  yield "[\n";
  let separator = "";
  for await (const { json } of rows) {
    yield separator + json;
    separator = ",\n";
  }
  yield "\n]\n";
}

async function writeStream(text: AsyncIterable<string>, stream: Writable): Promise<void> {
  try {
    await pipeline(text, stream, { end: false });
  } catch (error) {
    // A reader such as `head` may close the pipe early.
    if (codeOf(error) !== "EPIPE") throw error;
  }
}

async function writeFolder(rows: ExportedRows, extraFiles: Record<string, string>, folder: string): Promise<void> {
  const linesByFile = new Map(Object.entries(extraFiles).map(([file, text]) => [file, [text]]));
  for await (const { json, path, file = "" } of rows) {
    if (path) await writeOutput(join(folder, path), [`${JSON.stringify(JSON.parse(json), null, 2)}\n`]);
    else memo(linesByFile, file, () => []).push(`${json}\n`);
  }
  for (const [file, lines] of linesByFile) await writeOutput(join(folder, file), lines);
}
