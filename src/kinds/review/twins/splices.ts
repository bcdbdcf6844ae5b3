import { diffArrays } from "diff";

/** Lines to put in the place of `count` lines, from `start` on. */
export interface Splice {
  start: number;
  count: number;
  lines: string[];
}

/** A word or a sign, with the space before it. */
const TOKEN = /\s*(\w+|\S)|\s+$/g;
const MOST_CHANGED_TOKENS = 500;

export function overlap(a: Splice, b: Splice): boolean {
  return a.start < b.start + b.count && b.start < a.start + a.count;
}

/** Applies both lists of splices. Of two that overlap, only the preferred side's is applied. */
export function merged(lines: string[], back: Splice[], fix: Splice[], prefers: "earlier" | "fix"): string[] {
  const without = (own: Splice[], others: Splice[]) => own.filter((one) => !others.some((two) => overlap(one, two)));
  return applied(lines, prefers === "fix" ? [...without(back, fix), ...fix] : [...back, ...without(fix, back)]);
}

function applied(lines: string[], splices: Splice[]): string[] {
  const parts: string[][] = [];
  let next = 1;
  for (const splice of splices.toSorted((a, b) => a.start - b.start || a.count - b.count)) {
    parts.push(lines.slice(next - 1, splice.start - 1), splice.lines);
    next = splice.start + splice.count;
  }
  return [...parts, lines.slice(next - 1)].flat();
}

/**
 * Applies both lists of splices. Where they overlap, the fix's edit is made in the earlier wording of those lines, if it
 * can be found there. `isCodeLine` tells the lines that are neither blank nor a comment.
 */
export function interwoven(
  lines: string[],
  back: Splice[],
  fix: Splice[],
  isCodeLine: (line: number) => boolean,
): string[] {
  let earlier = back;
  for (const edit of fix) {
    const rewritten = earlier.filter((splice) => overlap(splice, edit));
    if (rewritten.length === 0) continue;
    const start = Math.min(...[edit, ...rewritten].map((splice) => splice.start));
    const end = Math.max(...[edit, ...rewritten].map((splice) => splice.start + splice.count));
    const within = rewritten.map((splice) => ({ ...splice, start: splice.start - start + 1 }));
    const then = applied(lines.slice(start - 1, end - 1), within);
    // Added lines are placed by the line above them.
    const anchor = edit.count === 0 ? lines.slice(edit.start - 2, edit.start - 1) : [];
    const removed = lines.slice(edit.start - 1, edit.start - 1 + edit.count);
    const from = [...anchor, ...removed.filter((_, index) => isCodeLine(edit.start + index))];
    const to = [...anchor, ...edit.lines];
    const edited = withLinesReplaced(then, from, to) ?? withWordsReplaced(then, from, to);
    if (!edited) continue;
    earlier = [
      ...earlier.filter((splice) => !rewritten.includes(splice)),
      { start, count: end - start, lines: edited },
    ];
  }
  return merged(lines, earlier, fix, "earlier");
}

function withLinesReplaced(lines: string[], from: string[], to: string[]): string[] | undefined {
  const [start, ...others] = [...lines.keys()].filter((at) => from.every((text, index) => lines[at + index] === text));
  return start === undefined || others.length > 0 ? undefined : lines.toSpliced(start, from.length, ...to);
}

/** Each run of words that the edit changes must stand in `lines` too, between the same neighbours. */
function withWordsReplaced(lines: string[], from: string[], to: string[]): string[] | undefined {
  const [tokens = [], before = [], after = []] = [lines, from, to].map((text) => text.join("\n").match(TOKEN) ?? []);
  const bare = (list: string[]) => list.map((token) => token.trim());
  const edits = splicesBetween(before, after);
  if (!edits?.length) return undefined;
  const placed: Splice[] = [];
  for (const { start, count, lines: added } of edits) {
    const lead = Math.min(1, start - 1);
    const sought = bare(before.slice(start - 1 - lead, start + count));
    const found = [...tokens.keys()].filter((at) => `${bare(tokens.slice(at, at + sought.length))}` === `${sought}`);
    const [at] = found;
    if (at === undefined || found.length > 1) return undefined;
    placed.push({ start: at + 1 + lead, count, lines: added });
  }
  if (placed.some((one) => placed.some((other) => one !== other && overlap(one, other)))) return undefined;
  return applied(tokens, placed).join("").split("\n");
}

function splicesBetween(before: string[], after: string[]): Splice[] | undefined {
  const parts = diffArrays(before, after, { maxEditLength: MOST_CHANGED_TOKENS });
  if (!parts) return undefined;
  const splices: Splice[] = [];
  let next = 1;
  for (const { added, removed, value } of parts) {
    if (added || removed) {
      const last = splices.at(-1);
      const splice = last && last.start + last.count === next ? last : { start: next, count: 0, lines: [] };
      if (splice !== last) splices.push(splice);
      if (added) splice.lines = value;
      else splice.count = value.length;
    }
    if (!added) next += value.length;
  }
  return splices;
}
