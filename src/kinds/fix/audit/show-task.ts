import type { Task } from "../../../domain/task.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { diffSections, parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { diffText } from "../../../repository/diffs/read-diff.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { quoted } from "../../../settings/prompts.ts";
import type { Tools } from "../../tools.ts";
import { type FixKey, ProvedKey } from "../key.ts";
import { treesOf } from "./read-fix.ts";

/** In characters. `wide` is the most to spend on more context, and `data` the most for a file that is not code. */
interface Room {
  most: number;
  wide: number;
  data: number;
}

/** The tests get more room than the fix, since every assertion has to be read. */
const FIX_ROOM: Room = { most: 60_000, wide: 16_000, data: 3000 };
const TESTS_ROOM: Room = { most: 120_000, wide: 12_000, data: 12_000 };
const WIDER_CONTEXTS = [30, 12];
const LIST_ROOM = 8000;
const WHAT_ELSE_COUNTS =
  "Any other test counts only if it runs together with those that must pass, and already passes on the old code. " +
  "So a test does not count if it is skipped or expected to fail, or if another runner runs it, as with " +
  "browser tests, type tests or tests in another language.";

/** The fix, the tests and the list of tests that count, each quoted for a prompt. */
export async function showTask(task: Task<FixKey>, tools: Tools) {
  const { fix, tests } = await diffsOf(task, tools);
  return {
    fix: quoted("fix", fix),
    tests: quoted("tests", tests),
    failing: `${quoted("failing", listTests(task.key))}\n\n${WHAT_ELSE_COUNTS}`,
  };
}

/** Without the task's commit, the patches are shown as they are stored. */
async function diffsOf(task: Task<FixKey>, tools: Tools): Promise<{ fix: string; tests: string }> {
  const { repository, blobs } = tools;
  if ((await repository.missingCommits([task.base])).length > 0) {
    const fix = fitDiff(`${await blobs.get(task.key.patch)}`, FIX_ROOM);
    return { fix, tests: fitDiff(`${await blobs.get(task.key.testPatch)}`, TESTS_ROOM) };
  }
  await using editor = await TreeEditor.open(repository);
  const { base, fixed, tested } = await treesOf(editor, task, tools);
  const fix = await widestDiff(editor, base, fixed, FIX_ROOM);
  return { fix, tests: await widestDiff(editor, fixed, await tested(), TESTS_ROOM) };
}

async function widestDiff({ options }: TreeEditor, from: string, to: string, room: Room): Promise<string> {
  for (const context of WIDER_CONTEXTS) {
    const diff = await diffText(options, from, to, { context });
    const sections = diffSections(diff);
    const isWhole = sections.every((section) => section.length <= roomOfFile(section, room));
    if (isWhole && diff.length <= room.wide) return diff;
  }
  return fitDiff(await diffText(options, from, to), room);
}

function roomOfFile(section: string, { most, data }: Omit<Room, "wide">): number {
  const [file] = parseDiff(section);
  return file && !isCode(file.path) ? data : most;
}

/** Shortens the longest files of a diff until it fits, so that one large file cannot push the others out. */
export function fitDiff(diff: string, room: Omit<Room, "wide">): string {
  const files = diffSections(diff).map((text) => ({ text, length: Math.min(text.length, roomOfFile(text, room)) }));
  let left = room.most;
  for (const [index, file] of files.toSorted((a, b) => a.length - b.length).entries()) {
    file.length = Math.min(file.length, Math.floor(left / (files.length - index)));
    left -= file.length;
  }
  return files.map(({ text, length }) => cutAtLine(text, length)).join("");
}

/** Keeps the whole lines that fit, and says how many are left out. */
export function cutAtLine(text: string, length: number): string {
  if (text.length <= length) return text;
  const kept = text.slice(0, text.slice(0, length).lastIndexOf("\n") + 1);
  const lost = text.slice(kept.length).trimEnd().split("\n").length;
  return `${kept}(Lines not shown: ${lost}.)\n`;
}

function listTests(key: FixKey): string {
  const list = (heading: string, ids: string[]) =>
    ids.length > 0 ? cutAtLine(`${heading}\n${ids.join("\n")}\n`, LIST_ROOM) : "";
  const leftOut = ProvedKey.shape.leftOut.parse(key.leftOut).map(({ id }) => id);
  return [
    list("These fail on the old code, and must pass:", key.failToPass),
    list("These do not count:", leftOut),
  ].join("");
}
