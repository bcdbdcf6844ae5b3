import querystring from "node:querystring";
import { parsePatch, type StructuredPatch } from "diff";

export interface Hunk {
  /** For an empty side, the line after which the other side's lines stand. */
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
  /** Each line starts with "+", "-" or a space. */
  lines: string[];
}

export interface FileDiff {
  /** The path after the change, unless the file is removed. */
  path: string;
  oldPath: string;
  status: "added" | "removed" | "modified";
  hunks: Hunk[];
  /** The hunks as they were written, without the file's header. */
  text: string;
}

/** Lines that were removed and added at one place, with no context. */
export interface Edit {
  /** The line at which it starts on each side, also where that side is empty. */
  oldLine: number;
  newLine: number;
  removed: string[];
  added: string[];
}

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/** Splits a git diff into one section for each file. Only a line feed ends a line: a carriage return can stand inside one. */
export function diffSections(diff: string): string[] {
  return diff.split(/(?<=\n)(?=diff --git )/);
}

/** Parses a diff in git's format. It never throws, since patches from models and datasets can be malformed. */
export function parseDiff(diff: string): FileDiff[] {
  return diffSections(diff)
    .filter((section) => section.startsWith("diff --git "))
    .map(parseSection);
}

function parseSection(section: string): FileDiff {
  // The "---" and "+++" lines repeat the paths, and `parsePatch` would trim a space from the end of one.
  const [header = ""] = section.split(/\n(?:---|\+\+\+|@@)\s/, 1);
  // It would also cut a renamed path at a Unicode line separator, so those are percent-encoded for it.
  const file = parsePatch(header.replace(/[%\u2028\u2029]/g, encodeURIComponent))[0] as StructuredPatch;
  const pathOf = (name = "") => querystring.unescape(name.slice("a/".length));
  const hunksStart = section.indexOf("\n@@ ") + 1 || section.length;
  const text = section.slice(hunksStart).replace(/\n$/, "");
  return {
    path: pathOf(file.newFileName),
    oldPath: pathOf(file.oldFileName),
    status: statusOf(file),
    hunks: parseHunks(text),
    text,
  };
}

function statusOf({ isCreate, isDelete }: StructuredPatch): FileDiff["status"] {
  if (isCreate) return "added";
  return isDelete ? "removed" : "modified";
}

/**
 * Splits text into hunks. `parsePatch` cannot do this, because it refuses a hunk whose header miscounts its lines.
 * Forges cut a hunk off at the line of a comment, and models often miscount.
 */
export function parseHunks(text: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of text.split("\n")) {
    const [header, oldStart, oldCount = 1, newStart, newCount = 1] = HUNK_HEADER.exec(line) ?? [];
    if (header) {
      hunks.push({
        oldStart: Number(oldStart),
        oldCount: Number(oldCount),
        newStart: Number(newStart),
        newCount: Number(newCount),
        lines: [],
      });
    } else if (!line.startsWith("\\")) {
      hunks.at(-1)?.lines.push(line || " ");
    }
  }
  return hunks;
}

export function editsIn(hunks: Hunk[]): Edit[] {
  const edits: Edit[] = [];
  for (const { oldStart, oldCount, newStart, newCount, lines } of hunks) {
    let oldLine = oldCount ? oldStart : oldStart + 1;
    let newLine = newCount ? newStart : newStart + 1;
    let edit: Edit | undefined;
    for (const line of lines) {
      const isAdded = line.startsWith("+");
      const isRemoved = line.startsWith("-");
      if (!isAdded && !isRemoved) {
        edit = undefined;
      } else if (!edit) {
        edit = { oldLine, newLine, removed: [], added: [] };
        edits.push(edit);
      }
      if (isAdded) edit?.added.push(line.slice(1));
      else oldLine++;
      if (isRemoved) edit?.removed.push(line.slice(1));
      else newLine++;
    }
  }
  return edits;
}

/** Where a line stands after the edits. A rewritten line maps to its replacement, and a removed one to where it was. */
export function lineAfter(edits: Edit[], line: number): { line: number; isKept: boolean } {
  const edit = edits.findLast(({ oldLine }) => oldLine <= line);
  if (!edit) return { line, isKept: true };
  const { oldLine, newLine, removed, added } = edit;
  const offset = line - oldLine;
  return offset >= removed.length
    ? { line: newLine + offset - removed.length + added.length, isKept: true }
    : { line: newLine + Math.max(0, Math.min(offset, added.length - 1)), isKept: false };
}

export function reversed(edits: Edit[]): Edit[] {
  return edits.map((edit) => ({
    oldLine: edit.newLine,
    newLine: edit.oldLine,
    removed: edit.added,
    added: edit.removed,
  }));
}

/** Undoes git's quoting of a path. */
export function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return parsePatch(`diff --git ${name} ${name}`)[0]?.oldFileName ?? name;
}
