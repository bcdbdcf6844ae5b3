import type { CodeLocation } from "../../kinds/review/key.ts";
import { editedPlaces, placesOf } from "../../kinds/review/places.ts";
import { editsIn, lineAfter, parseHunks } from "../../repository/diffs/parse-diff.ts";
import type { InstanceChange, InstanceCommit } from "./instance.ts";

const SHORTEST_LINE = 4;

/** A model wrote the snippets, and lost quotes and indentation, and added comments. */
const gist = (line: string) => line.replace(/(?<=\S)\s+(#|\/\/) .*/, "").replace(/[^\p{L}\p{N}]+/gu, "");

/**
 * The official set gives no path or line. These are the lines of the real patches that a change's snippet quotes,
 * as they stand after the last commit. Failing that, they are all edits of the file that it names.
 */
export function locateChange(
  { change_introducing: given }: InstanceChange,
  commits: InstanceCommit[],
): { places: CodeLocation[]; isWide: boolean } {
  const snippet = given?.code_snippet ?? "";
  const lines = snippet.split("\n");
  const quoted = (mark: string) =>
    new Set(lines.flatMap((line) => (line.startsWith(mark) ? gist(line.slice(mark.length)) : [])));
  const isDiff = lines.some((line) => /^[-+]/.test(line));
  const added = quoted(isDiff ? "+" : "");
  const removed = quoted("-");

  const files = commits.flatMap((commit, index) =>
    commit.diff.map(({ file: path, patch }) => ({ index, path, sha: commit.sha, hunks: parseHunks(patch) })),
  );
  const isNamed = ({ path }: { path: string }) => snippet.includes(path);
  const isOwn = ({ sha }: { sha: string }) =>
    Boolean(given?.commit_sha) && sha.startsWith(given?.commit_sha.trim() ?? "");
  const landed = (file: (typeof files)[number], line: number) => {
    const later = files.filter(({ index, path }) => index > file.index && path === file.path);
    return { path: file.path, line: later.reduce((at, { hunks }) => lineAfter(editsIn(hunks), at).line, line) };
  };
  const scopes = [
    files.filter((file) => isNamed(file) && isOwn(file)),
    files.filter(isOwn),
    files.filter(isNamed),
    files,
  ];

  for (const scope of scopes) {
    const hunks = scope.flatMap((file) =>
      file.hunks.map((hunk) =>
        editsIn([hunk])
          .flatMap((edit) => [
            ...edit.added.flatMap((text, offset) =>
              added.has(gist(text)) ? { text: gist(text), line: edit.newLine + offset } : [],
            ),
            ...edit.removed.flatMap((text) =>
              removed.has(gist(text)) && (added.size === 0 || edit.added.length === 0)
                ? { text: gist(text), line: edit.newLine }
                : [],
            ),
          ])
          .filter(({ text }) => text.length >= SHORTEST_LINE)
          .map((match) => ({ ...match, file })),
      ),
    );
    // A common line is in many hunks, so a hunk counts only if it adds to what the better ones explain.
    const explained = new Set<string>();
    const matches = hunks
      .sort((a, b) => b.length - a.length)
      .filter((own) => explained.size < own.reduce((all, { text }) => all.add(text), explained).size)
      .flat();
    if (matches.length > 0)
      return { places: placesOf(matches.map(({ file, line }) => landed(file, line))), isWide: false };
  }
  const named = [scopes[0], scopes[2], scopes[1]].find((scope) => scope?.length) ?? [];
  const edited = named.flatMap((file) =>
    editedPlaces([file]).map(({ path, startLine, endLine }) => ({
      path,
      startLine: landed(file, startLine).line,
      endLine: landed(file, endLine).line,
    })),
  );
  return { places: edited, isWide: edited.length > 0 };
}
