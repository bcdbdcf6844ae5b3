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
/** A test that the cut divides is shown again from this many lines before it. */
const OVERLAP_LINES = 40;
const WHAT_ELSE_COUNTS =
  "Any other test counts only if it runs together with those that must pass, and already passes on the old code. " +
  "So a test does not count if it is skipped or expected to fail, or if another runner runs it, as with " +
  "browser tests, type tests or tests in another language.";

/** The fix, the tests and the list of tests that count, each quoted for a prompt. */
export async function showTask(task: Task<FixKey>, tools: Tools) {
  return (await showTaskInParts(task, tools)).shown;
}

/** Also gives the test code that had no room, in parts that can each stand in place of `tests`. */
export async function showTaskInParts(task: Task<FixKey>, tools: Tools) {
  const { fix, tests } = await diffsOf(task, tools);
  const shown = {
    fix: quoted("fix", fitDiff(fix, FIX_ROOM)),
    tests: quoted("tests", fitDiff(tests, TESTS_ROOM)),
    failing: `${quoted("failing", listTests(task.key))}\n\n${WHAT_ELSE_COUNTS}`,
  };
  return { shown, moreTests: codeLeftOut(tests, TESTS_ROOM).map((part) => quoted("tests", part)) };
}

/** Without the task's commit, the patches are shown as they are stored. */
async function diffsOf(task: Task<FixKey>, tools: Tools): Promise<{ fix: string; tests: string }> {
  const { repository, blobs } = tools;
  if ((await repository.missingCommits([task.base])).length > 0)
    return { fix: `${await blobs.get(task.key.patch)}`, tests: `${await blobs.get(task.key.testPatch)}` };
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
  return diffText(options, from, to);
}

function isData(section: string): boolean {
  const [file] = parseDiff(section);
  return file !== undefined && !isCode(file.path);
}

function roomOfFile(section: string, { most, data }: Omit<Room, "wide">): number {
  return isData(section) ? data : most;
}

/** Shortens the longest files of a diff until it fits, so that one large file cannot push the others out. */
export function fitDiff(diff: string, room: Omit<Room, "wide">): string {
  return shareRoom(diff, room)
    .map(({ text, length }) => cutAtLine(text, length))
    .join("");
}

/** Each file of a diff, with how much of it fits. */
function shareRoom(diff: string, room: Omit<Room, "wide">): { text: string; length: number }[] {
  const files = diffSections(diff).map((text) => ({ text, length: Math.min(text.length, roomOfFile(text, room)) }));
  let left = room.most;
  for (const [index, file] of files.toSorted((a, b) => a.length - b.length).entries()) {
    file.length = Math.min(file.length, Math.floor(left / (files.length - index)));
    left -= file.length;
  }
  return files;
}

/** The code that `fitDiff` cuts off, in parts of about the same room. Each piece of a file starts with the file's name. */
export function codeLeftOut(diff: string, room: Omit<Room, "wide">): string[] {
  const parts: string[] = [];
  let part = "";
  for (const { text, length } of shareRoom(diff, room)) {
    if (text.length <= length || isData(text)) continue;
    const lines = text.split(/(?<=\n)/);
    const startAt = (index: number) => {
      const from = Math.max(1, index - OVERLAP_LINES);
      return `${lines[0]}(Lines not shown: ${from - 1}.)\n${lines.slice(from, index).join("")}`;
    };
    const first = Math.max(1, text.slice(0, length).split("\n").length - 1);
    part += startAt(first);
    for (let index = first; index < lines.length; index++) {
      if (part.length > room.most) {
        parts.push(part);
        part = startAt(index);
      }
      part += lines[index];
    }
  }
  return part === "" ? parts : [...parts, part];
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
