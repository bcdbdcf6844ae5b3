import { createWriteStream, statSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Benchmark } from "../core/benchmark.ts";
import { codeOf, messageOf, UserError } from "../core/errors.ts";
import { named } from "../core/named.ts";
import { exportInstances } from "../formats/swe-bench/export-instances.ts";
import type { Bench } from "./bench.ts";
import { trajectories } from "./trajectories.ts";

interface Format {
  name: string;
  /** The only kind that it can hold. */
  kind?: string;
  /** A row with a path gets a file of its own, where the output is a folder. */
  rows(bench: Bench, benchmark: Benchmark): AsyncIterable<{ row: unknown; path?: string }>;
  hasPaths?: boolean;
}

const FORMATS: Format[] = [
  {
    name: "swe-bench",
    kind: "fix",
    async *rows({ store }, benchmark) {
      for await (const row of exportInstances(benchmark, store.blobs)) yield { row };
    },
  },
  { name: "atif", rows: trajectories, hasPaths: true },
];

export interface ExportOptions {
  format: string;
  /** A file, a folder to put one in, or a stream. A name that ends in `.json` gets an array, and all else JSON Lines. */
  output: string | Writable;
  /** Write an array to a stream too. */
  array?: boolean | undefined;
}

export interface Exported {
  benchmark: string;
  format: string;
  tasks: number;
  /** What was written: tasks, or for `atif` attempts. */
  records: number;
  /** Null for a stream. */
  output: string | null;
}

export async function exportBenchmark(
  bench: Bench,
  name: string,
  { format: wanted, output, array = false }: ExportOptions,
): Promise<Exported> {
  const format = named(FORMATS, wanted, "format");
  const benchmark = bench.benchmark(name);
  if (format.kind && benchmark.kind !== format.kind) {
    throw new UserError(
      "wrong-kind",
      `${format.name} holds ${format.kind} tasks, and "${name}" is a ${benchmark.kind} benchmark.`,
      "Choose another format.",
    );
  }
  const done = { benchmark: name, format: format.name, tasks: benchmark.tasks.length, records: 0 };
  async function* lines(asArray: boolean) {
    let separator = "";
    if (asArray) yield "[\n";
    for await (const { row } of format.rows(bench, benchmark)) {
      done.records++;
      yield asArray ? separator + JSON.stringify(row) : `${JSON.stringify(row)}\n`;
      separator = ",\n";
    }
    if (asArray) yield "\n]\n";
  }
  if (typeof output !== "string") {
    await pipeline(lines(array), output, { end: false });
    return { ...done, output: null };
  }

  let [file, partial] = [output, ""];
  try {
    const stats = statSync(output, { throwIfNoEntry: false });
    if (format.hasPaths && (stats ? stats.isDirectory() : !/\.jsonl?$/.test(output))) {
      for await (const { row, path = "" } of format.rows(bench, benchmark)) {
        await mkdir(dirname(join(output, path)), { recursive: true });
        await writeFile(join(output, path), `${JSON.stringify(row, null, 2)}\n`);
        done.records++;
      }
      return { ...done, output };
    }
    if (stats?.isDirectory() || output.endsWith("/")) file = join(output, `${name.replaceAll("/", "-")}.jsonl`);
    await mkdir(dirname(file), { recursive: true });
    // A file is replaced only once its successor is whole. A device or a pipe is written as it is.
    if (!stats || stats.isFile() || stats.isDirectory()) partial = `${file}.${process.pid}.partial`;
    await pipeline(lines(file.endsWith(".json")), createWriteStream(partial || file));
    if (partial) await rename(partial, file);
    return { ...done, output: file };
  } catch (error) {
    if (partial) await rm(partial, { force: true }).catch(() => {});
    if (!codeOf(error)?.startsWith("E")) throw error;
    throw new UserError(
      "unwritable-file",
      `Cannot write ${file}: ${messageOf(error)}`,
      "Name a place that you can write to.",
    );
  }
}
