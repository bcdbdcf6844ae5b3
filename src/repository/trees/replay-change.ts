import { sum } from "../../domain/metric.ts";
import { parseHunks } from "../diffs/hunks.ts";
import { git } from "../git.ts";
import type { Tree } from "./tree.ts";
import type { Difference, TreeEditor } from "./tree-editor.ts";

/** Puts `lines` in the place of the old lines from `start` up to `end`, counted from 0. */
interface Replacement {
  start: number;
  end: number;
  lines: string[];
}

/**
 * Makes a change's edits on a `tree` that lacks some of the commits before it. Unlike a cherry-pick, it never takes a
 * line from those commits, and an edit that only stands beside theirs is no conflict.
 * The files in `conflicts` are left as they were.
 */
export async function replayChange(
  editor: TreeEditor,
  tree: string,
  { base, change }: { base: string; change: string },
): Promise<{ tree: string; conflicts: string[] }> {
  const before = await editor.read(base);
  const after = await editor.read(change);
  const current = await editor.read(tree);
  const whole: Difference[] = [];
  const conflicts: string[] = [];
  let replayed = tree;
  for (const difference of await editor.differences(base, change)) {
    const { path } = difference;
    if (current.id(path) === before.id(path) || current.id(path) === after.id(path)) {
      whole.push(difference);
      continue;
    }
    const merged = await mergeFile(editor, path, { before, after, current });
    if (merged) replayed = await editor.write(replayed, path, merged, after.isExecutable(path));
    else conflicts.push(path);
  }
  return { tree: await editor.edit(replayed, whole), conflicts };
}

async function mergeFile(
  editor: TreeEditor,
  path: string,
  trees: Record<"before" | "after" | "current", Tree>,
): Promise<Buffer | undefined> {
  const before = await linesOf(trees.before, path);
  const after = await linesOf(trees.after, path);
  const current = await linesOf(trees.current, path);
  if (!before || !after || !current) return undefined;

  const replacementsTo = async (tree: Tree, lines: string[]) => {
    const blobs = [trees.before.id(path), tree.id(path)] as string[];
    const diff = await git(["diff", "--no-ext-diff", "--text", "--histogram", "-U0", ...blobs], editor.options);
    return replacementsIn(diff.toString("latin1"), lines);
  };
  const own = await replacementsTo(trees.after, after);
  const others = await replacementsTo(trees.current, current);
  const moved: Replacement[] = [];
  for (const edit of own) {
    const start = placeOf(edit, others, before);
    if (start === undefined) return undefined;
    moved.push({ start, end: start + edit.end - edit.start, lines: edit.lines });
  }
  let merged = current;
  for (const { start, end, lines } of moved.toReversed())
    merged = [...merged.slice(0, start), ...lines, ...merged.slice(end)];
  const hasBrokenLine = merged.slice(0, -1).some((line) => !line.endsWith("\n"));
  return hasBrokenLine ? undefined : Buffer.from(merged.join(""), "latin1");
}

/** A text file's lines with their ends, one character for each byte. */
async function linesOf(tree: Tree, path: string): Promise<string[] | undefined> {
  const bytes = await tree.bytes(path);
  if (!bytes || bytes.includes(0) || tree.isLink(path)) return undefined;
  return bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function replacementsIn(diff: string, newLines: string[]): Replacement[] {
  return parseHunks(diff).map(({ oldStart, oldCount, newStart, newCount }) => {
    const start = oldCount > 0 ? oldStart - 1 : oldStart;
    return { start, end: start + oldCount, lines: newLines.slice(newStart - 1, newStart - 1 + newCount) };
  });
}

/** Where an edit of the `old` lines starts once the `others` are made. Undefined if it needs lines that they take away. */
function placeOf(edit: Replacement, others: Replacement[], old: string[]): number | undefined {
  const growth = ({ start, end, lines }: Replacement) => lines.length - (end - start);
  const shift = sum(others.filter(({ end }) => end <= edit.start).map(growth));
  const around = others.find(({ start, end }) => start < edit.end && edit.start < end);
  if (!around) return edit.start + shift;

  // An item that was put between two missing ones, such as a test between two tests, needs neither.
  const isBetweenMissing = edit.start === edit.end && around.lines.length === 0;
  const isSibling = indentOf(edit.lines) <= indentOf(old.slice(around.start, around.end));
  return isBetweenMissing && isSibling ? around.start + shift : undefined;
}

function indentOf(lines: string[]): number {
  return lines.find((line) => line.trim() !== "")?.search(/\S/) ?? 0;
}
