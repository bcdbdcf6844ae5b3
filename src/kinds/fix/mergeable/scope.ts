import { posix } from "node:path";
import { count } from "../../../common/words.ts";
import { sum } from "../../../domain/metric.ts";
import { isCode, isGeneratedOrVendored, normalizedLines, unwrapped } from "../../../repository/code/normalize.ts";
import {
  addedLines,
  findingAt,
  type Patch,
  type PatchedFile,
  type Rule,
  removedLines,
  type TaskUnderCheck,
  without,
} from "./patch.ts";

/** A rewrite takes away at least this share of a file's lines, and this many. */
const REWRITE = { share: 0.5, linesOfCode: 15, linesOfProse: 3 };
/** From this many lines on, a change of layout alone gets in a reviewer's way. */
const MOST_RESTYLED_LINES = 20;

const hasContent = (line: string) => line.trim() !== "";

/** The name by which other code loads a file. */
function moduleNameOf(path: string): string {
  const { name, dir } = posix.parse(path);
  return /^(index|__init__|mod)$/.test(name) ? posix.basename(dir) : name;
}

const mentions = (text: string, name: string) => text.split(/[^\w-]+/).includes(name);

/** Files that neither the real change nor the brief has to do with. Tests have a check of their own. */
function unrelatedFiles({ files }: Patch, { real, brief, isTest }: TaskUnderCheck): PatchedFile[] {
  const touched = new Set(real.files.map(({ oldPath }) => oldPath));
  return files.filter(({ oldPath, status }) => {
    if (status === "added" || touched.has(oldPath) || isTest(oldPath) || isGeneratedOrVendored(oldPath)) return false;
    const isNamed =
      brief.includes(posix.basename(oldPath)) || (/^[A-Z]{4}/.test(oldPath) && mentions(brief, moduleNameOf(oldPath)));
    return !isNamed;
  });
}

/** Code may go if the patch moved it, or took away its uses. */
function isReplaced(file: PatchedFile, { files }: Patch): boolean {
  const others = files.filter((other) => other !== file && other.status !== "removed");
  const lines = removedLines(file).filter(hasContent);
  const added = others.flatMap(addedLines).map(({ text }) => text);
  const lost = without(lines, added, (line) => line.trim());
  if (lines.length > 0 && lost.length <= lines.length / 2) return true;
  const defined = [...file.before.matchAll(/^(?:func|type) (\w+)/gm)].map(([, name = ""]) => name);
  const takenAway = others.flatMap(removedLines).join("\n");
  return isCode(file.path) && [moduleNameOf(file.path), ...defined].some((name) => mentions(takenAway, name));
}

export const deletedFiles: Rule = (patch, task) =>
  unrelatedFiles(patch, task)
    .filter((file) => file.status === "removed" && !isReplaced(file, patch))
    .map(({ path }) => findingAt(path, 0, "It deletes this file, which the task has nothing to do with."));

/** The number of lines whose edits change only spacing, quotes or comments. */
function restyledLines({ path, before, after, edits }: PatchedFile): number {
  const old = normalizedLines(path, before);
  const now = normalizedLines(path, after);
  const restyled = edits.filter(({ oldLine, newLine, removed, added }) => {
    const was = unwrapped(old.slice(oldLine, oldLine + removed.length));
    return was !== "" && was === unwrapped(now.slice(newLine, newLine + added.length));
  });
  return sum(restyled.map(({ removed }) => removed.length));
}

export const rewrittenFiles: Rule = (patch, task) => {
  const fixFiles = task.real.files.filter(({ path }) => isCode(path) && !task.isTest(path));
  // A patch that leaves the real fix's files alone has its own fix in one of the others.
  const mayHoldFix = !fixFiles.some(({ oldPath }) => patch.files.some((file) => file.oldPath === oldPath));
  return unrelatedFiles(patch, task).flatMap((file) => {
    if (file.status === "removed") return [];
    const line = Math.max(1, file.edits[0]?.newLine ?? 1);
    const removed = removedLines(file).filter(hasContent);
    const size = file.before.split("\n").filter(hasContent).length;
    const restyled = isCode(file.path) ? restyledLines(file) : 0;
    const isMostlyRestyled = restyled >= 0.8 * removed.length && !mayHoldFix;
    if (isMostlyRestyled && (restyled >= MOST_RESTYLED_LINES || restyled >= Math.max(5, REWRITE.share * size)))
      return findingAt(
        file.path,
        line,
        `It only restyles ${count(restyled, "line")} of this file, which the task has nothing to do with.`,
      );

    const least = isCode(file.path) ? REWRITE.linesOfCode : REWRITE.linesOfProse;
    if (removed.length < Math.max(least, REWRITE.share * size) || isReplaced(file, patch)) return [];
    const isUsedByFix = fixFiles.some(({ before }) => mentions(before, moduleNameOf(file.path)));
    const usesFix = fixFiles.some(({ path }) => mentions(file.before, moduleNameOf(path)));
    const isInSamePackage =
      file.path.endsWith(".go") && fixFiles.some(({ path }) => posix.dirname(path) === posix.dirname(file.path));
    if (isCode(file.path) && (mayHoldFix || isUsedByFix || usesFix || isInSamePackage)) return [];
    return findingAt(
      file.path,
      line,
      `It rewrites ${removed.length} of the ${size} lines of this file, which the task has nothing to do with.`,
    );
  });
};
