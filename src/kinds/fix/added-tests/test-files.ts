import { z } from "zod";
import { groupBy } from "../../../common/grouping.ts";
import { filesOfTests } from "../../../execution/runners/test-ids.ts";
import { editsIn } from "../../../repository/diffs/hunks.ts";
import { readDiff } from "../../../repository/diffs/read-diff.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { cutAtLine } from "../audit/show-task.ts";
import type { ProvedKey } from "../key.ts";

const MAX_FILES = 4;
/** In characters, for all the files together. */
const ROOM = 40_000;
/** The lines that are shown of a long file: its imports and helpers, its end, and those around each change. */
const LINES = { head: 60, tail: 30, around: 25 };

/** A file of hidden tests that a model may add to. */
export interface TestFile {
  path: string;
  text: string;
  /** The first and last line of each part that the real change wrote. */
  changed: [number, number][];
}

export const Insertion = z.object({ path: z.string(), afterLine: z.number(), code: z.string() });
export type Insertion = z.infer<typeof Insertion>;

/** The test files that the change edited. If it edited only their data, the files of the fail-to-pass tests. */
export async function testFilesOf(
  editor: TreeEditor,
  trees: { fixed: string; tested: string },
  { failToPass, plan }: ProvedKey,
): Promise<TestFile[]> {
  const diff = await readDiff(editor.options, trees.fixed, trees.tested, { context: 0 });
  const failing = filesOfTests(failToPass, plan.files);
  const edited = failing.filter((path) => diff.some((file) => file.path === path));
  const tree = await editor.read(trees.tested);
  const files: TestFile[] = [];
  for (const path of (edited.length > 0 ? edited : failing).slice(0, MAX_FILES)) {
    const edits = editsIn(diff.find((file) => file.path === path)?.hunks ?? []);
    const changed = edits.map(({ newLine, added }): [number, number] => [newLine, newLine + added.length]);
    files.push({ path, text: await tree.text(path), changed });
  }
  // Text that is not UTF-8 would not be written back as it was.
  return files.filter(({ text }) => text !== "" && !text.includes("\uFFFD"));
}

function linesOf(text: string): string[] {
  return text.split(/(?<=\n)/);
}

export function showFiles(files: TestFile[]): string {
  return files.map((file) => showFile(file, ROOM / files.length)).join("\n");
}

function showFile({ path, text, changed }: TestFile, room: number): string {
  const lines = linesOf(text);
  const isShown = (number: number) =>
    text.length <= room / 4 ||
    number <= LINES.head ||
    number > lines.length - LINES.tail ||
    changed.some(([first, last]) => number >= first - LINES.around && number <= last + LINES.around);
  const shown = lines.flatMap((line, index) => {
    if (isShown(index + 1)) return `${index + 1}|${line.trimEnd()}\n`;
    return isShown(index) ? "...\n" : [];
  });
  return `${path} (${lines.length} lines)\n${cutAtLine(shown.join(""), room)}`;
}

/** Says why the insertions cannot be made, if they cannot. */
export function problemOfInsertions(files: TestFile[], insertions: Insertion[]): string | undefined {
  if (insertions.length === 0) return "No test was written.";
  for (const { path, afterLine } of insertions) {
    const file = files.find((candidate) => candidate.path === path);
    if (!file) return `${path} is not one of the files that you can add to.`;
    const isLine = Number.isInteger(afterLine) && afterLine >= 0 && afterLine <= linesOf(file.text).length;
    if (!isLine) return `${path} has no line ${afterLine}.`;
  }
  return undefined;
}

/** The text with each insertion after its line. Every line number is one of the text as it was. */
export function withInsertions(text: string, insertions: Insertion[]): string {
  const ending = text.includes("\r\n") ? "\r\n" : "\n";
  const ended = (part: string) => (part.endsWith("\n") ? part : part + ending);
  const byLine = groupBy(insertions, ({ afterLine }) => afterLine);
  const addedAfter = (number: number) =>
    (byLine.get(number) ?? []).map(({ code }) => ended(code.replace(/\r?\n/g, ending))).join("");
  return (
    addedAfter(0) +
    linesOf(text)
      .map((line, index) => ended(line) + addedAfter(index + 1))
      .join("")
  );
}
