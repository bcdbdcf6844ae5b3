import { classifyEdits, type EditedFile } from "../../../repository/diffs/code-edits.ts";
import { type Edit, editsIn, lineAfter } from "../../../repository/diffs/hunks.ts";
import { fileText, readDiff } from "../../../repository/diffs/read-diff.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { CodeLocation } from "../key.ts";
import { distance } from "../places.ts";
import { interwoven, merged, overlap, type Splice } from "./splices.ts";

/** One file of a fix. Both lists of splices apply to `before`, its lines as the fix found them. */
interface FixedFile {
  /** Its path in the earlier change. */
  path: string;
  before: string[];
  fix: Splice[];
  /** Undoes all that happened to the file between the earlier change and the fix. */
  back: Splice[];
  /** Where a line of `before` stands in the earlier change. */
  lineThen(line: number): number;
  isCodeLine(line: number): boolean;
}

/** So near to an edit of the earlier change, an edit of the fix is likely to be about it. */
const NEAR_LINES = 20;
const NOT_UTF8 = "\uFFFD";
/** An issue's number, a link or a version would date a comment. */
const REFERENCE = /#\d+|\b(gh|issue|pr)\W{0,2}\d+|https?:|\b\d+\.\d+/i;
const TRAILING_COMMENT = /\s+(#|\/\/)\s.*?(?=\r?$)/;

const MERGES: ((file: FixedFile, fix: Splice[]) => string[])[] = [
  ({ before, back, isCodeLine }, fix) => interwoven(before, back, fix, isCodeLine),
  ({ before, back }, fix) => merged(before, back, fix, "earlier"),
  ({ before, back }, fix) => merged(before, back, fix, "fix"),
];

/**
 * The different trees that a later fix's code can make of an earlier change, the most faithful first. Where later work
 * rewrote the lines of one of the fix's edits, that edit is first made in the earlier wording, then left out, and then
 * taken along with that work. `edited` are the places of the earlier change.
 */
export async function foldedTrees(
  editor: TreeEditor,
  earlier: { change: string; edited: CodeLocation[] },
  fix: { change: string; base: string },
  isSource: (path: string) => boolean,
): Promise<string[]> {
  const files = await readFix(editor, earlier, fix, isSource);
  const original = await editor.read(earlier.change);
  const isNear = (file: FixedFile, { start, count }: Splice) => {
    const place = { path: file.path, startLine: file.lineThen(start), endLine: file.lineThen(start + count) };
    return earlier.edited.some((edit) => distance(edit, place) <= NEAR_LINES);
  };
  const trees = new Set<string>();
  for (const isWanted of [() => true, isNear]) {
    for (const merge of MERGES) {
      let tree = earlier.change;
      for (const file of files) {
        const wanted = file.fix.filter((splice) => isWanted(file, splice));
        if (wanted.length === 0) continue;
        const text = merge(file, wanted).join("\n");
        tree = await editor.write(tree, file.path, text, original.isExecutable(file.path));
      }
      if ((await editor.differences(earlier.change, tree)).length > 0) trees.add(tree);
    }
  }
  return [...trees];
}

/** `tree` with each test file that a fix edited as it was at an earlier change, and with just those edits made in it. */
export async function withFoldedTests(
  editor: TreeEditor,
  tree: string,
  earlier: string,
  fix: { change: string; base: string },
  isTest: (path: string) => boolean,
): Promise<string> {
  let folded = tree;
  for (const file of await readFix(editor, { change: earlier, edited: [] }, fix, isTest)) {
    // A new test that stands among later ones goes after them, so that they are not taken along.
    const splices = file.fix.map((splice) => {
      const later = splice.count === 0 ? file.back.find((undone) => overlap(undone, splice)) : undefined;
      return later ? { ...splice, start: later.start + later.count } : splice;
    });
    folded = await editor.write(folded, file.path, merged(file.before, file.back, splices, "fix").join("\n"));
  }
  return folded;
}

async function readFix(
  { options }: TreeEditor,
  earlier: { change: string; edited: CodeLocation[] },
  fix: { change: string; base: string },
  isSource: (path: string) => boolean,
): Promise<FixedFile[]> {
  const changed = (await readDiff(options, fix.base, fix.change, { context: 0 })).filter(
    ({ path, status }) => isSource(path) && status !== "removed",
  );
  // With the earlier change's files among the paths, one that was renamed since is found.
  const paths = [...new Set([...changed.map(({ oldPath }) => oldPath), ...earlier.edited.map(({ path }) => path)])];
  const undone = await readDiff(options, fix.base, earlier.change, { context: 0, paths });
  const files: FixedFile[] = [];
  for (const file of changed) {
    const since = undone.find(({ oldPath }) => oldPath === file.oldPath);
    if (since?.status === "removed") continue;
    const path = since?.path ?? file.oldPath;
    const texts = await Promise.all([
      fileText(options, fix.base, file.oldPath),
      fileText(options, fix.change, file.path),
      fileText(options, earlier.change, path),
    ]);
    if (texts.some((text) => text.includes(NOT_UTF8))) continue;
    const [before = [], after = [], then = []] = texts.map((text) => text.split("\n"));
    const edited = await classifyEdits(options, fix.base, fix.change, file);
    const backEdits = editsIn(since?.hunks ?? []);
    files.push({
      path,
      before,
      fix: edited.edits.flatMap((edit) => withoutCommentary(edit, edited, spliceOf(edit, after)) ?? []),
      back: backEdits.map((edit) => spliceOf(edit, then)),
      lineThen: (line) => lineAfter(backEdits, line).line,
      isCodeLine: (line) => Boolean(edited.before[line]),
    });
  }
  return files;
}

function spliceOf({ oldLine, newLine, removed, added }: Edit, newLines: string[]): Splice {
  return { start: oldLine, count: removed.length, lines: newLines.slice(newLine - 1, newLine - 1 + added.length) };
}

/** A fix's new comments speak with hindsight, so they are left out. One that only brings an old comment up to date stays. */
function withoutCommentary(edit: EditedFile["edits"][number], file: EditedFile, splice: Splice): Splice | undefined {
  const wasComment = (text: string, index: number) => text.trim() !== "" && !file.before[edit.oldLine + index];
  const isComment = (text: string, index: number) => text.trim() !== "" && !file.after[edit.newLine + index];
  const isDated = splice.lines.filter(isComment).some((text) => REFERENCE.test(text));
  const isUpdate = edit.removed.some(wasComment) && !isDated;
  if (edit.isCosmetic) return isUpdate ? splice : undefined;
  const lines = splice.lines.flatMap((text, index) => {
    if (isComment(text, index)) return isUpdate ? text : [];
    const reference = REFERENCE.exec(TRAILING_COMMENT.exec(text)?.[0] ?? "")?.[0];
    const isInComment = reference && !file.after[edit.newLine + index]?.includes(reference.replaceAll(" ", ""));
    return isInComment ? text.replace(TRAILING_COMMENT, "") : text;
  });
  return { ...splice, lines };
}
