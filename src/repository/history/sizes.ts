import type { Change } from "../../domain/change.ts";
import { type GitOptions, git } from "../git.ts";

/** For each change by its commit, the lines that it adds and removes in each file. A rename counts only what it edits. */
export async function readSizes(
  options: GitOptions,
  changes: Change[],
): Promise<Map<string, { path: string; lines: number }[]>> {
  const input = changes.map(({ commit, base }) => `${commit} ${base}\n`).join("");
  const fields = (await git(["diff-tree", "--stdin", "-r", "-z", "-M", "--numstat"], { ...options, input }))
    .toString()
    .split("\0");
  const sizes = new Map<string, { path: string; lines: number }[]>();
  let files: { path: string; lines: number }[] = [];
  for (let index = 0; index < fields.length; index++) {
    const [, added, removed, path] = /^([\d-]+)\t([\d-]+)\t(.*)/s.exec(fields[index] as string) ?? [];
    if (path === undefined) {
      files = [];
      sizes.set(fields[index] as string, files);
      continue;
    }
    // A rename is followed by its two names.
    if (path === "") index += 2;
    files.push({ path: path || (fields[index] as string), lines: Number(added) + Number(removed) || 0 });
  }
  return sizes;
}
