import { posix } from "node:path";
import { groupBy } from "../../../common/grouping.ts";
import { sum } from "../../../domain/metric.ts";
import { isGeneratedOrVendored } from "../../../repository/code/normalize.ts";
import type { Hunk } from "../../../repository/diffs/hunks.ts";
import { type FileDiff, parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { fileHeading, numberedLines } from "../show.ts";

export const CHARACTERS_PER_TOKEN = 3;
/** Tokens that are kept for the reply: while files are added, and at the very least. */
const RESERVE = { soft: 1500, hard: 1000 };
const CONTEXT = { before: 3, toDefinition: 8, after: 1 };
const MODIFIERS = /(export |public |private |protected |static |async |pub )*/.source;
const DEFINITION = new RegExp(String.raw`^\s*${MODIFIERS}(def|class|function|func|fn|impl|interface|struct)\b`);

/**
 * A diff as PR-Review shows it, within `tokens`. If it fits, its hunks get more context. If not, hunks that only remove
 * lines are left out, and then whole files, those of the main language last. The files that are left out are named.
 */
export async function budgetedDiff(
  diff: string,
  read: (path: string) => Promise<string>,
  tokens: number,
): Promise<string> {
  const files = parseDiff(diff).filter(({ path, hunks }) => hunks.length > 0 && !isGeneratedOrVendored(path));
  const charactersLeft = (reserve: number) => (tokens - reserve) * CHARACTERS_PER_TOKEN;
  const wide: string[] = [];
  for (const file of files) {
    const isText = /\.(md|txt)$/.test(file.path);
    const hunks = isText ? file.hunks : withMoreContext(file.hunks, await read(file.path));
    wide.push(showFile(file, hunks));
  }
  if (wide.join("\n\n").length <= charactersLeft(RESERVE.soft)) return wide.join("\n\n");

  const parts = files.flatMap((file) => {
    const adding = file.hunks.filter(({ lines }) => lines.some((line) => line.startsWith("+")));
    return adding.length > 0 ? { file, text: showFile(file, adding) } : [];
  });
  const lengthOf = (list: typeof parts) => sum(list.map(({ text }) => text.length + 2));
  const languages = [...groupBy(parts, ({ file }) => posix.extname(file.path)).values()].sort(
    (a, b) => lengthOf(b) - lengthOf(a),
  );
  const kept: typeof parts = [];
  for (const part of languages.flatMap((group) => group.sort((a, b) => b.text.length - a.text.length))) {
    if (lengthOf([...kept, part]) <= charactersLeft(RESERVE.soft)) kept.push(part);
  }
  // A review of nothing would say nothing, so a single file that is too long is cut.
  const shown =
    kept.length > 0
      ? kept.map(({ text }) => text)
      : parts.slice(0, 1).map(({ text }) => `${text.slice(0, Math.max(0, charactersLeft(RESERVE.soft)))}\n(cut)`);
  const others = files.filter((file) => !kept.some((part) => part.file === file)).map(fileHeading);
  const text = [...shown, others.length > 0 && `Not shown in full, for lack of room:\n${others.join("\n")}`]
    .filter(Boolean)
    .join("\n\n");
  return text.slice(0, Math.max(0, charactersLeft(RESERVE.hard)));
}

function showFile(file: FileDiff, hunks: Hunk[]): string {
  const shown = hunks.flatMap((hunk) => {
    const after = numberedLines(hunk).filter((_, index) => !hunk.lines[index]?.startsWith("-"));
    const before = hunk.lines.some((line) => line.startsWith("-"))
      ? hunk.lines.filter((line) => !line.startsWith("+"))
      : [];
    return [
      ...(after.length > 0 ? ["@@ after", ...after] : []),
      ...(before.length > 0 ? ["@@ before", ...before] : []),
    ];
  });
  return [fileHeading(file), ...shown].join("\n");
}

function withMoreContext(hunks: Hunk[], text: string): Hunk[] {
  const lines = text.replace(/\n$/, "").split("\n");
  const context = (from: number, to: number) => lines.slice(from, to).map((line) => ` ${line}`);
  let shownTo = 0;
  return hunks.map((hunk, index) => {
    if (text === "" || hunk.newCount === 0) return hunk;
    const start = hunk.newStart - 1;
    const end = hunk.newStart - 1 + hunk.newCount;
    const reach = Math.max(shownTo, start - CONTEXT.toDefinition);
    const definition = lines.slice(reach, start).findLastIndex((line) => DEFINITION.test(line));
    const from = Math.min(Math.max(shownTo, start - CONTEXT.before), definition < 0 ? start : reach + definition);
    shownTo = Math.min(end + CONTEXT.after, (hunks[index + 1]?.newStart ?? Number.POSITIVE_INFINITY) - 1);
    return { ...hunk, newStart: from + 1, lines: [...context(from, start), ...hunk.lines, ...context(end, shownTo)] };
  });
}
