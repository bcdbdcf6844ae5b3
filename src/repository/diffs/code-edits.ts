import { normalizedLines, unwrapped } from "../code/normalize.ts";
import type { GitOptions } from "../git.ts";
import { type Edit, editsIn } from "./hunks.ts";
import type { FileDiff } from "./parse-diff.ts";
import { fileText } from "./read-diff.ts";

/** One file's edits, with its lines on both sides stripped of comments and formatting. */
export interface EditedFile extends Pick<FileDiff, "path" | "oldPath" | "status"> {
  before: string[];
  after: string[];
  /** A shift changes only the indentation, in a language where that matters. */
  edits: (Edit & { isCosmetic: boolean; isShift: boolean })[];
}

const INDENTED = /\.(py|ya?ml|nim|coffee)$/;

/** Tells the edits that change what a file says from those that change only how it looks. */
export async function classifyEdits(
  options: GitOptions,
  from: string,
  to: string,
  file: FileDiff,
): Promise<EditedFile> {
  const { path, oldPath, status } = file;
  const [oldText, newText] = await Promise.all([fileText(options, from, oldPath), fileText(options, to, path)]);
  const before = normalizedLines(oldPath, oldText);
  const after = normalizedLines(path, newText);
  const depth = (lines: string[], essence: string[]) => lines[essence.findIndex(Boolean)]?.search(/\S/);
  const edits = editsIn(file.hunks).map((edit) => {
    const removed = before.slice(edit.oldLine, edit.oldLine + edit.removed.length);
    const added = after.slice(edit.newLine, edit.newLine + edit.added.length);
    const isShifted = INDENTED.test(path) && depth(edit.removed, removed) !== depth(edit.added, added);
    const isSame = unwrapped(removed) === unwrapped(added);
    return { ...edit, isCosmetic: isSame && !isShifted, isShift: isSame && isShifted };
  });
  return { path, oldPath, status, before, after, edits };
}
