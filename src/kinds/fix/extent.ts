import type { Blobs } from "../../domain/blobs.ts";
import type { Extent } from "../../domain/extent.ts";
import { sum } from "../../domain/metric.ts";
import type { Task } from "../../domain/task.ts";
import { isCode } from "../../repository/code/normalize.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import type { FixKey } from "./key.ts";

/** The code that the real fix changes, the file with the most changed lines first. */
export async function extentOf({ key }: Task<FixKey>, blobs: Blobs): Promise<Extent> {
  const all = parseDiff(`${await blobs.get(key.patch)}`).map(({ path, hunks }) => ({
    path,
    size: sum(hunks.map(({ lines }) => lines.filter((line) => line[0] !== " ").length)),
  }));
  const code = all.filter(({ path }) => isCode(path));
  const files = (code.length > 0 ? code : all).sort((a, b) => b.size - a.size);
  return { paths: files.map(({ path }) => path), size: sum(files.map(({ size }) => size)), unit: "line" };
}
