import type { CodeLocation } from "../../kinds/review/key.ts";
import { editedPlaces, placesOf } from "../../kinds/review/places.ts";
import { editsIn, lineAfter, parseHunks } from "../../repository/diffs/hunks.ts";
import type { InstanceChange, InstanceCommit } from "./instance.ts";

const SHORTEST_LINE = 4;

/** One file's patch in one of the pull request's commits. */
interface PatchedFile {
  commitIndex: number;
  sha: string;
  path: string;
  hunks: ReturnType<typeof parseHunks>;
}

/** The normalized lines that a snippet shows as added and as removed. */
interface Quoted {
  added: Set<string>;
  removed: Set<string>;
}

interface Match {
  file: PatchedFile;
  line: number;
  text: string;
}

/** A model wrote the snippets. It lost quotes and indentation and added comments, so only letters and digits are compared. */
const normalized = (line: string) => line.replace(/(?<=\S)\s+(#|\/\/) .*/, "").replace(/[^\p{L}\p{N}]+/gu, "");

/**
 * The official set gives no path or line. These are the lines of the real patches that a change's snippet quotes,
 * as they stand after the last commit. Failing that, they are all edits of the file that it names, and `isWide` is set.
 */
export function locateChange(
  { change_introducing: origin }: InstanceChange,
  commits: InstanceCommit[],
): { places: CodeLocation[]; isWide: boolean } {
  const snippet = origin?.code_snippet ?? "";
  const files = commits.flatMap(({ sha, diff }, commitIndex) =>
    diff.map(({ file: path, patch }): PatchedFile => ({ commitIndex, sha, path, hunks: parseHunks(patch) })),
  );
  const named = files.filter(({ path }) => snippet.includes(path));
  const ofCommit = origin?.commit_sha ? files.filter(({ sha }) => sha.startsWith(origin.commit_sha.trim())) : [];
  const namedOfCommit = named.filter((file) => ofCommit.includes(file));

  const quoted = quotedIn(snippet);
  for (const scope of [namedOfCommit, ofCommit, named, files]) {
    const matches = bestMatches(scope, quoted);
    if (matches.length === 0) continue;
    const lines = matches.map(({ file, line }) => ({ path: file.path, line: finalLine(files, file, line) }));
    return { places: placesOf(lines), isWide: false };
  }

  const scope = [namedOfCommit, named, ofCommit].find(({ length }) => length > 0) ?? [];
  const edited = scope.flatMap((file) =>
    editedPlaces([file]).map(({ path, startLine, endLine }) => ({
      path,
      startLine: finalLine(files, file, startLine),
      endLine: finalLine(files, file, endLine),
    })),
  );
  return { places: edited, isWide: edited.length > 0 };
}

/** All lines of a snippet that is not a diff count as added. */
function quotedIn(snippet: string): Quoted {
  const lines = snippet.split("\n");
  const startingWith = (mark: string) =>
    new Set(lines.filter((line) => line.startsWith(mark)).map((line) => normalized(line.slice(mark.length))));
  const isDiff = lines.some((line) => /^[-+]/.test(line));
  return { added: startingWith(isDiff ? "+" : ""), removed: startingWith("-") };
}

/** A common line is in many hunks, so a hunk counts only if it matches a line that the better hunks do not. */
function bestMatches(files: PatchedFile[], quoted: Quoted): Match[] {
  const byHunk = files.flatMap((file) => file.hunks.map((hunk) => matchesIn(file, hunk, quoted)));
  byHunk.sort((a, b) => b.length - a.length);
  const explained = new Set<string>();
  const best: Match[] = [];
  for (const matches of byHunk) {
    if (matches.every(({ text }) => explained.has(text))) continue;
    for (const { text } of matches) explained.add(text);
    best.push(...matches);
  }
  return best;
}

function matchesIn(file: PatchedFile, hunk: PatchedFile["hunks"][number], { added, removed }: Quoted): Match[] {
  const matches: Match[] = [];
  for (const edit of editsIn([hunk])) {
    for (const [offset, text] of edit.added.map(normalized).entries())
      if (added.has(text)) matches.push({ file, line: edit.newLine + offset, text });
    // Where both the snippet and the edit add lines, only those can match.
    if (added.size > 0 && edit.added.length > 0) continue;
    for (const text of edit.removed.map(normalized))
      if (removed.has(text)) matches.push({ file, line: edit.newLine, text });
  }
  return matches.filter(({ text }) => text.length >= SHORTEST_LINE);
}

/** Where a line of `file` stands after the later commits. */
function finalLine(files: PatchedFile[], file: PatchedFile, line: number): number {
  const later = files.filter(({ commitIndex, path }) => commitIndex > file.commitIndex && path === file.path);
  return later.reduce((current, { hunks }) => lineAfter(editsIn(hunks), current).line, line);
}
