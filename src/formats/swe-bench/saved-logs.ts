import { existsSync, readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { parseJson, textAt } from "../../common/json.ts";
import { listSome } from "../../common/words.ts";
import type { Blobs } from "../../domain/blobs.ts";
import { Fault } from "../../domain/errors.ts";
import type { Grade } from "../../domain/grade.ts";
import type { Task } from "../../domain/task.ts";
import { readTextFile, unreadable } from "../../system/read-text-file.ts";
import { OfficialKey } from "./key.ts";
import { MARKERS } from "./logs/read-log.ts";
import { withoutTestSupportEdits } from "./test-support-edits.ts";
import { gradeOf, leniencyIn, notRun, verdictOn } from "./verdict.ts";

export const LOG_FILES = { output: "test_output.txt", harness: "run_instance.log", patch: "patch.diff" };
const LARGEST_MB = 256;
const DEEPEST = 8;

/** The folders of instances under `root`: those that hold the tests' output, or else the harness's log. */
export function instanceFolders(root: string, depth = 0): string[] {
  let entries: ReturnType<typeof entriesIn>;
  try {
    entries = entriesIn(root);
  } catch (error) {
    if (depth === 0) throw unreadable(root, error);
    return [];
  }
  if (entries.some(({ name }) => name === LOG_FILES.output || name === LOG_FILES.harness)) return [resolve(root)];
  const inner = entries.filter((entry) => !entry.isFile() && !entry.name.startsWith(".") && depth < DEEPEST);
  return inner.flatMap(({ name }) => instanceFolders(join(root, name), depth + 1)).sort();
}

const entriesIn = (folder: string) => readdirSync(folder, { withFileTypes: true });

/** The dataset that the harness noted for the run of a model's folder, if it did. */
export async function datasetOfRun(folder: string): Promise<{ dataset: string; split: string } | undefined> {
  const run = parseJson(await readFile(join(dirname(folder), "run.json"), "utf8").catch(() => ""));
  const dataset = textAt(run, "dataset");
  return dataset ? { dataset, split: textAt(run, "split") || "test" } : undefined;
}

export function savedPatch(folder: string): Promise<Buffer> {
  return readFile(join(folder, LOG_FILES.patch)).catch(() => Buffer.alloc(0));
}

/** Grades what the harness left in an instance's folder. It runs nothing. */
export async function gradeSaved(folder: string, task: Task, blobs: Blobs): Promise<Grade> {
  const key = OfficialKey.parse(task.key);
  const read = (name: string) =>
    readTextFile(join(folder, name), LARGEST_MB).catch((error: Error) =>
      Promise.reject(new Fault("unreadable-log", error.message)),
    );
  if (!existsSync(join(folder, LOG_FILES.output))) {
    const log = await read(LOG_FILES.harness);
    if (log.includes(MARKERS.notApplied))
      return notRun(key, "patch-did-not-apply", "The harness could not apply it.", await blobs.put(log));
    throw new Fault("no-log", `The harness left no ${LOG_FILES.output} for ${basename(folder)}.`, { log });
  }
  const log = await read(LOG_FILES.output);
  const verdict = verdictOn(log, task.id, key);
  const real = `${await blobs.get(key.testPatch)}${await blobs.get(key.patch)}`;
  const { paths } = withoutTestSupportEdits(verdict.isResolved ? `${await savedPatch(folder)}` : "", real);
  const leniency = leniencyIn(verdict, key);
  const edited =
    paths.length > 0 ? { resolved: null, why: `they set aside its edits to ${listSome(paths)}` } : undefined;
  return gradeOf(verdict, key, await blobs.put(log), leniency ? { resolved: false, why: leniency } : edited);
}
