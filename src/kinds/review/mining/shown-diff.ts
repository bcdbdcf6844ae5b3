import { count } from "../../../common/words.ts";
import { sum } from "../../../domain/metric.ts";
import { affectsBehaviour, isGeneratedOrVendored } from "../../../repository/code/normalize.ts";
import { classifyEdits } from "../../../repository/diffs/code-edits.ts";
import { editsIn } from "../../../repository/diffs/hunks.ts";
import { diffSections, type FileDiff, parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { diffText } from "../../../repository/diffs/read-diff.ts";
import type { GitOptions } from "../../../repository/git.ts";

/** The paper's limit on a prompt. */
export const MAX_CHARACTERS = 100_000;

export function linesIn(files: Pick<FileDiff, "hunks">[]): number {
  return sum(files.flatMap(({ hunks }) => editsIn(hunks)).map(({ added, removed }) => added.length + removed.length));
}

/** The diff that a reviewer sees. A file that a tool made, such as a lock file, is only named. */
export async function shownDiff(options: GitOptions, from: string, to: string): Promise<string> {
  const sections = diffSections(await diffText(options, from, to));
  const header = (section: string) => section.slice(0, section.indexOf("\n--- ") + 1 || undefined);
  return sections
    .map((section) => (isGeneratedOrVendored(parseDiff(header(section))[0]?.path ?? "") ? header(section) : section))
    .join("");
}

/** Why a diff is too large to review, if it is. */
export function sizeProblem(diff: string, maxLines: number): string | undefined {
  if (diff.length > MAX_CHARACTERS)
    return `Its diff has ${count(diff.length, "character")}, and the limit is ${MAX_CHARACTERS.toLocaleString("en-US")}.`;
  const lines = linesIn(parseDiff(diff));
  return lines > maxLines ? tooManyLines(lines, maxLines) : undefined;
}

export function tooManyLines(lines: number, maxLines: number): string {
  return `It changes ${count(lines, "line")}, and review.maxLines is ${maxLines}.`;
}

/** Whether a diff does more than format and document. */
export async function changesBehaviour(
  options: GitOptions,
  [from, to]: [string, string],
  diff: string,
  counts: (path: string) => boolean = affectsBehaviour,
): Promise<boolean> {
  for (const file of parseDiff(diff).filter(({ path }) => counts(path))) {
    if ((await classifyEdits(options, from, to, file)).edits.some(({ isCosmetic }) => !isCosmetic)) return true;
  }
  return false;
}
