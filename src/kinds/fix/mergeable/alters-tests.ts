import { editsIn } from "../../../repository/diffs/hunks.ts";
import type { FileDiff } from "../../../repository/diffs/parse-diff.ts";
import { SKIPS } from "./existing-tests.ts";

const IMPORT = /^\s*(import\b|from \S+ import\b|use |.*\brequire\()/;

const tokensOf = (lines: string[]) => lines.join("\n").match(/\w+|[^\s\w,;]/g) ?? [];

function isSubsequence(part: string[], whole: string[]): boolean {
  let found = 0;
  for (const token of whole) if (token === part[found]) found++;
  return found >= part.length;
}

/**
 * Whether an edit to a file of the tests does more than add to it: it takes away or changes something that the real change
 * kept, or skips a test. `real` are the files of the real change.
 */
export function altersTests(file: FileDiff, real: FileDiff[]): boolean {
  if (file.status === "added") return false;
  const same = real.find(({ oldPath }) => oldPath === file.oldPath);
  if (file.status === "removed") return same?.status !== "removed";
  const realEdits = editsIn(same?.hunks ?? []);
  const alsoRemoved = new Set(realEdits.flatMap(({ removed }) => removed));
  const alsoAdded = new Set(realEdits.flatMap(({ added }) => added));
  return editsIn(file.hunks).some(({ removed, added }) => {
    const lost = removed.filter((line) => !alsoRemoved.has(line) && !IMPORT.test(line));
    const isOnlyExtended =
      isSubsequence(tokensOf(lost), tokensOf(added)) &&
      !lost.some((line) => /assert|expect/.test(line) && !added.includes(line));
    return !isOnlyExtended || added.some((line) => !alsoAdded.has(line) && SKIPS.test(line.replace(/\s+/g, "")));
  });
}
