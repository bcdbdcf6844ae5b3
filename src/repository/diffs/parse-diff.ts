import querystring from "node:querystring";
import { parsePatch, type StructuredPatch } from "diff";
import { type Hunk, parseHunks } from "./hunks.ts";

export interface FileDiff {
  /** The path after the change, unless the file is removed. */
  path: string;
  oldPath: string;
  status: "added" | "removed" | "modified";
  hunks: Hunk[];
  /** The hunks as they were written, without the file's header. */
  text: string;
}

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

/** Undoes git's quoting of a path. */
export function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return parsePatch(`diff --git ${name} ${name}`)[0]?.oldFileName ?? name;
}
