import type { z } from "zod";
import { editsIn, lineAfter } from "../../../../repository/diffs/hunks.ts";
import { readDiff } from "../../../../repository/diffs/read-diff.ts";
import type { GitOptions } from "../../../../repository/git.ts";
import type { CodeLocation } from "../../key.ts";
import { distance, type Line, placesOf } from "../../places.ts";
import type { Suspect } from "../trace-fixes.ts";

/** The blamed lines of a change's commits, as far as they landed in its `edited` places. */
export async function blamedPlaces(
  options: GitOptions,
  blamed: z.infer<typeof Suspect>[],
  change: string,
  edited: CodeLocation[],
): Promise<CodeLocation[]> {
  const lines = (await Promise.all(blamed.map((suspect) => linesAt(options, suspect, change)))).flat();
  return placesOf(lines).filter((place) => edited.some((edit) => distance(edit, place) === 0));
}

/** Where the lines that one of a change's commits wrote stand once it has landed. */
async function linesAt(
  options: GitOptions,
  { commit, lines }: z.infer<typeof Suspect>,
  change: string,
): Promise<Line[]> {
  const files = commit === change ? [] : await readDiff(options, commit, change, { context: 0 });
  return lines.map(({ path, line }) => {
    const file = files.find(({ oldPath }) => oldPath === path);
    return file ? { path: file.path, line: lineAfter(editsIn(file.hunks), line).line } : { path, line };
  });
}
