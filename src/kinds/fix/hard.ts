import { HARD } from "../../domain/task.ts";
import { isProductCode } from "../../repository/code/product-code.ts";
import { type FileDiff, parseDiff } from "../../repository/diffs/parse-diff.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { AuditCheck } from "../auditing.ts";
import { changedFiles, treesOf } from "./audit/read-fix.ts";
import type { FixKey, FixSubmission } from "./key.ts";
import { linesOfNewLogic } from "./new-logic.ts";

/** On SWE-bench Verified, each of these sizes goes with fewer tasks resolved, and all of them together with far fewest. */
const LEAST = { lines: 200, files: 2, testLines: 100, failToPass: 3 };
/** A large fix with less than this is a sweep over types, style or names. */
const LEAST_NEW_LOGIC = 50;

/** Whether a change writes much code, in several files, and tests it at length. */
export function isLarge(source: FileDiff[], tests: FileDiff[]): boolean {
  const code = source.filter(({ path }) => isProductCode(path));
  const files = new Set(code.map(({ path }) => path)).size;
  return linesWritten(code) >= LEAST.lines && files >= LEAST.files && linesWritten(tests) >= LEAST.testLines;
}

/** Counts the added lines that are not blank, and were not just moved or indented. */
function linesWritten(files: FileDiff[]): number {
  const lines = files.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.lines));
  const textsOf = (mark: string) => lines.filter((line) => line.startsWith(mark)).map((line) => line.slice(1).trim());
  const removed = new Set(textsOf("-"));
  return textsOf("+").filter((text) => text !== "" && !removed.has(text)).length;
}

/** Tags a task `hard` by the size of its fix and of its tests, unless the fix is only a sweep. */
export const sizeCheck: AuditCheck<FixKey, FixSubmission> = {
  name: "size",
  version: 2,
  async run(task, { blobs, repository }) {
    const { key } = task;
    const source = parseDiff(`${await blobs.get(key.patch)}`);
    const tests = parseDiff(`${await blobs.get(key.testPatch)}`);
    if (key.failToPass.length < LEAST.failToPass || !isLarge(source, tests)) return { flags: [], tags: [] };
    await using editor = await TreeEditor.open(repository);
    const { base, fixed } = await treesOf(editor, task, { blobs });
    const isHard = linesOfNewLogic(await changedFiles(editor, base, fixed, isProductCode, "edits")) >= LEAST_NEW_LOGIC;
    return { flags: [], tags: isHard ? [HARD] : [] };
  },
};
