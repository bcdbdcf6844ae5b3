import { unquoted } from "../diffs/parse-diff.ts";
import { type GitOptions, git } from "../git.ts";

/** Where a line comes from. */
export interface Blamed {
  commit: string;
  /** The committer date, in seconds. */
  time: number;
  /** The file and the line in that commit. */
  path: string;
  line: number;
  /** The commit before it and the file there, unless the file was new. */
  previous: { commit: string; path: string } | undefined;
}

/** Blames lines, following renames and moved code. Changes of whitespace are ignored unless `countsWhitespace` is set. */
export async function blame(
  options: GitOptions,
  commit: string,
  path: string,
  lines: number[],
  { countsWhitespace = false } = {},
): Promise<Map<number, Blamed>> {
  const found = new Map<number, Blamed>();
  if (lines.length === 0) return found;
  const ranges = lines.flatMap((line) => ["-L", `${line},${line}`]);
  const args = [
    "-c",
    "core.quotePath=false",
    "blame",
    "--line-porcelain",
    ...(countsWhitespace ? [] : ["-w"]),
    "-M",
    "-C",
    ...ranges,
    commit,
    "--",
    path,
  ];
  for (const record of (await git(args, options)).toString().split(/\n\t[^\n]*\n/)) {
    const [, id, line, final] = /^(\w+) (\d+) (\d+)/.exec(record) ?? [];
    if (!id) continue;
    const field = (name: string) => new RegExp(`\n${name} ([^\n]*)`).exec(record)?.[1] ?? "";
    const [, parent, parentPath = ""] = /^(\w+) (.*)/.exec(field("previous")) ?? [];
    found.set(Number(final), {
      commit: id,
      time: Number(field("committer-time")),
      path: unquoted(field("filename")),
      line: Number(line),
      previous: parent ? { commit: parent, path: unquoted(parentPath) } : undefined,
    });
  }
  return found;
}
