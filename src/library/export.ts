import { createWriteStream, statSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { codeOf, messageOf, UserError } from "../core/errors.ts";
import { named } from "../core/named.ts";
import { exportInstances } from "../formats/swe-bench/export-instances.ts";
import type { Bench } from "./bench.ts";

const FORMATS = [{ name: "swe-bench", kind: "fix", rows: exportInstances }];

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
  if (benchmark.kind !== format.kind) {
    throw new UserError(
      "wrong-kind",
      `${format.name} holds ${format.kind} tasks, and "${name}" is a ${benchmark.kind} benchmark.`,
      "Choose another format.",
    );
  }
  async function* lines(asArray: boolean) {
    let separator = "";
    if (asArray) yield "[\n";
    for await (const row of format.rows(benchmark, bench.store.blobs)) {
      yield asArray ? separator + JSON.stringify(row) : `${JSON.stringify(row)}\n`;
      separator = ",\n";
    }
    if (asArray) yield "\n]\n";
  }
  const done = { benchmark: name, format: format.name, tasks: benchmark.tasks.length };
  if (typeof output !== "string") {
    await pipeline(lines(array), output, { end: false });
    return { ...done, output: null };
  }

  let [file, partial] = [output, ""];
  try {
    const stats = statSync(output, { throwIfNoEntry: false });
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
