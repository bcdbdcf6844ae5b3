import { groupBy } from "../../common/grouping.ts";
import { type Edit, editsIn } from "../../repository/diffs/hunks.ts";
import type { FileDiff } from "../../repository/diffs/parse-diff.ts";
import type { CodeLocation } from "./key.ts";

export type Line = { path: string; line: number };

export function placeText({ path, startLine, endLine }: CodeLocation): string {
  return `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ""}`;
}

/** Joins lines that follow one another. */
export function placesOf(lines: Line[]): CodeLocation[] {
  return [...groupBy(lines, ({ path }) => path)].flatMap(([path, ofFile]) => {
    const places: CodeLocation[] = [];
    for (const line of ofFile.map((entry) => entry.line).sort((a, b) => a - b)) {
      const last = places.at(-1);
      if (last && line <= last.endLine + 1) last.endLine = line;
      else places.push({ path, startLine: line, endLine: line });
    }
    return places;
  });
}

/** The lines that an edit leaves. Where it only removes some, that is the line after them. */
export function placeOfEdit(path: string, { newLine, added }: Edit): CodeLocation {
  return { path, startLine: newLine, endLine: newLine + Math.max(0, added.length - 1) };
}

export function editedPlaces(files: Pick<FileDiff, "path" | "hunks">[]): CodeLocation[] {
  return files.flatMap(({ path, hunks }) => editsIn(hunks).map((edit) => placeOfEdit(path, edit)));
}

/** How many lines apart they are: 0 if they overlap, and infinite in different files. */
export function distance(a: CodeLocation, b: CodeLocation): number {
  return a.path === b.path ? Math.max(0, a.startLine - b.endLine, b.startLine - a.endLine) : Number.POSITIVE_INFINITY;
}

const MAX_SNIPPET_LENGTH = 4000;

/** The code at some places, with its line numbers. */
export async function snippetOf(places: CodeLocation[], read: (path: string) => Promise<string>): Promise<string> {
  const parts: string[] = [];
  for (const [path, ofFile] of groupBy(places, (place) => place.path)) {
    const lines = (await read(path)).split("\n");
    const shown = ofFile.map(({ startLine, endLine }) =>
      lines.slice(startLine - 1, endLine).map((text, index) => `${startLine + index} ${text}`),
    );
    parts.push([path, ...shown.flat()].join("\n"));
  }
  return parts.join("\n").slice(0, MAX_SNIPPET_LENGTH);
}

export function diffSnippet(files: Pick<FileDiff, "path" | "text">[]): string {
  return files
    .map(({ path, text }) => `${path}\n${text}`)
    .join("\n")
    .slice(0, MAX_SNIPPET_LENGTH);
}
