import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { copyFile, mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { removeTree, scratch } from "../../system/scratch.ts";
import { git } from "../git.ts";
import type { Repository } from "../repository.ts";
import { type CommitNode, commitsIn, completenessOf, objectsIn, withWholeHistory } from "./commit-graph.ts";
import { indexOf, isIntact, isLoose, type ObjectFormat, objectFiles } from "./object-files.ts";
import { type Refs, readRefs, replaceRefs } from "./refs.ts";
import { entriesIn, salvageEntries, salvageStart } from "./salvage.ts";

/** Holds old object files that may still give commits once the origin can be reached. */
export const DAMAGED_FOLDER = "damaged";

export interface Rebuild {
  gitDir: string;
  format: ObjectFormat;
  /** A new repository that holds what the origin gave. */
  staging: Repository;
  hasReachedOrigin: boolean;
  /** Some object files are gone, so nothing tells which objects they held. */
  hasVanishedFiles: boolean;
}

/**
 * Replaces a damaged repository's objects by the origin's and by all of its own that can still be read.
 * A commit that has lost a file is left out, so that it counts as missing and no task runs on a part of its files.
 */
export async function rebuild(request: Rebuild): Promise<void> {
  const { gitDir, staging } = request;
  const objectsFolder = join(gitDir, "objects");
  const damagedFolder = join(gitDir, DAMAGED_FOLDER);
  const oldFiles = Object.keys(objectFiles(objectsFolder));
  const oldRefs = readRefs(gitDir);

  const fromOrigin = await objectsIn(staging);
  const onceHeld = await salvage([objectsFolder, damagedFolder], request);
  const objects = await objectsIn(staging);
  const commits = await commitsIn(staging, objects);
  const salvaged = commits.filter(({ id }) => !fromOrigin.has(id));
  // A repository may have been copied without its largest files, which is no damage.
  const isLost = (blob: string) => request.hasVanishedFiles || !onceHeld || onceHeld.has(blob);
  const isComplete = await completenessOf(staging, salvaged, { objects, isLost });
  for (const commit of salvaged) if (!isComplete(commit)) objects.delete(commit.id);

  await using packed = await scratch(gitDir);
  await mkdir(join(packed.path, "pack"));
  const input = [...objects.keys()].map((id) => `${id}\n`).join("");
  const args = ["pack-objects", "--quiet", "--non-empty", "--delta-base-offset", join(packed.path, "pack/pack")];
  await git(args, { ...staging.options, input });

  // The old files go last, so that a kill at any point loses nothing.
  const newFiles = Object.keys(objectFiles(packed.path)).reverse();
  for (const path of newFiles) await move(packed.path, objectsFolder, path);
  const kept = commits.filter(({ id }) => objects.has(id));
  await restoreRefs(gitDir, oldRefs, kept, readRefs(staging.gitDir).targets);
  for (const path of oldFiles.filter((path) => !newFiles.includes(path))) {
    if (request.hasReachedOrigin) await removeTree(join(objectsFolder, path));
    else await move(objectsFolder, damagedFolder, path);
  }
  const hasLostNothing = onceHeld && [...onceHeld].every((id) => objects.has(id));
  if (request.hasReachedOrigin || hasLostNothing) await removeTree(damagedFolder);
}

/** Keeps the refs whose history is whole, adds `fromOrigin`, and gives a ref to every other line of commits that is whole. */
export async function restoreRefs(
  gitDir: string,
  old: Refs,
  commits: CommitNode[],
  fromOrigin = new Map<string, string>(),
): Promise<void> {
  const whole = withWholeHistory(commits);
  const targets = new Map([...[...old.targets].filter(([, id]) => whole.has(id)), ...fromOrigin]);
  const parents = commits.flatMap((commit) => (whole.has(commit.id) ? commit.parents : []));
  const reached = new Set([...targets.values(), ...parents]);
  for (const id of whole) if (!reached.has(id)) targets.set(`refs/kept/${randomUUID()}`, id);
  await replaceRefs(gitDir, old, targets);
}

/** Copies every object that can be read into the staging repository. Returns all that the files held, if that is known. */
async function salvage(folders: string[], { staging, format }: Rebuild): Promise<Set<string> | undefined> {
  const held = new Set<string>();
  const damaged: (() => Promise<void>)[] = [];
  let isKnown = true;
  for (const folder of folders) {
    const take = (path: string) => copy(join(folder, path), join(staging.gitDir, "objects", path));
    for (const path of Object.keys(objectFiles(folder))) {
      const isReadable = await isIntact(folder, path, format);
      if (isLoose(path)) {
        held.add(path.replace("/", ""));
        if (isReadable) await take(path);
      } else if (path.endsWith(".idx")) {
        const entries = isReadable ? await entriesIn(join(folder, path), staging, format) : [];
        for (const { id } of entries) held.add(id);
      } else if (isReadable) {
        await take(path);
        await git(["index-pack", join(staging.gitDir, "objects", path)], staging.options);
      } else if (await isIntact(folder, indexOf(path), format)) {
        damaged.push(async () => {
          const entries = await entriesIn(join(folder, indexOf(path)), staging, format);
          const holds = new Set((await objectsIn(staging)).keys());
          await salvageEntries(join(folder, path), entries, { target: staging, holds, format });
        });
      } else {
        isKnown = false;
        damaged.push(() => salvageStart(join(folder, path), staging));
      }
    }
  }
  // These come last, since an intact file may hold the bases of their deltas.
  for (const salvagePack of damaged) await salvagePack();
  return isKnown ? held : undefined;
}

async function copy(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await removeTree(to);
  await copyFile(from, to, constants.COPYFILE_FICLONE);
}

async function move(from: string, to: string, path: string): Promise<void> {
  await mkdir(dirname(join(to, path)), { recursive: true });
  await removeTree(join(to, path));
  await rename(join(from, path), join(to, path));
}
