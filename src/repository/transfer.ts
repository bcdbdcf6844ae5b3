import { randomUUID } from "node:crypto";
import { appendFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { scratch } from "../system/scratch.ts";
import { git, gitLine } from "./git.ts";
import { guardOf } from "./git-guards.ts";
import type { Repository } from "./repository.ts";

/** The commits that the repository's refs point to. */
export async function tipsOf({ options }: Repository): Promise<string[]> {
  await guardOf(options)?.checkRefs?.();
  return [...new Set((await gitLine(["for-each-ref", "--format=%(objectname)"], options)).match(/\w+/g))].sort();
}

/** Packs the history of `wants` for a repository that has that of `haves`, and returns the file. */
export async function writePack(
  source: Repository,
  { wants, haves }: { wants: string[]; haves: string[] },
  folder: string,
): Promise<string> {
  const unknown = new Set(await source.missingCommits(haves));
  const input = [...wants, ...haves.flatMap((commit) => (unknown.has(commit) ? [] : `^${commit}`)), ""].join("\n");
  const base = join(folder, "pack");
  const args = ["pack-objects", "--quiet", "--revs", "--delta-base-offset", "--missing=allow-any", base];
  return `${base}-${await gitLine(args, { ...source.options, input })}.pack`;
}

/** Adds a pack atomically. `read` returns its bytes from an offset on, and an empty buffer past its end. */
export async function addPack(
  target: Repository,
  tips: string[],
  read: (offset: number) => Promise<Buffer>,
): Promise<void> {
  await using work = await scratch(target.gitDir);
  const base = join(work.path, "new");
  let offset = 0;
  for (let bytes = await read(0); bytes.length > 0; bytes = await read(offset)) {
    await appendFile(`${base}.pack`, bytes);
    offset += bytes.length;
  }
  const name = await gitLine(["index-pack", `${base}.pack`], target.options);
  for (const ending of ["pack", "idx"])
    await rename(`${base}.${ending}`, join(target.gitDir, `objects/pack/pack-${name}.${ending}`));
  await keepCommits(target, tips);
}

/** Gives each commit a ref, so that git treats its history as complete. */
export async function keepCommits({ options }: Repository, commits: string[]): Promise<void> {
  const input = commits.map((commit) => `create refs/kept/${randomUUID()} ${commit}\n`).join("");
  await git(["update-ref", "--stdin"], { ...options, input });
}
