import { Fault } from "../../domain/errors.ts";
import { type GitOptions, git } from "../git.ts";
import { type FileDiff, parseDiff } from "./parse-diff.ts";

export interface DiffOptions {
  context?: number;
  paths?: string[];
}

/** A diff for people to read: it follows renames, and only names a binary file. */
export async function diffText(
  options: GitOptions,
  from: string,
  to: string,
  { context = 3, paths = [] }: DiffOptions = {},
): Promise<string> {
  const args = ["-c", "core.quotePath=false", "diff-tree", "-r", "-p", "-M", `-U${context}`, from, to, "--", ...paths];
  // The ids of blobs would lead to the commit.
  return (await git(args, options)).toString().replace(/(?<=\n)index [0-9a-f]+\.\.[0-9a-f]+( \d+)?\n/g, "");
}

export async function readDiff(options: GitOptions, from: string, to: string, how?: DiffOptions): Promise<FileDiff[]> {
  return parseDiff(await diffText(options, from, to, how));
}

/** A file's text at a commit or in a tree. One that is missing reads as empty. */
export function fileText(options: GitOptions, treeish: string, path: string): Promise<string> {
  return git(["cat-file", "blob", `${treeish}:${path}`], options).then(String, (error: unknown) => {
    if (error instanceof Fault && error.code === "git-failed") return "";
    throw error;
  });
}
