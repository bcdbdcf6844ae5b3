import { realpathSync, statfsSync, statSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { diskFull } from "../../domain/errors.ts";
import { cloneOrCopy } from "../../system/copy.ts";
import { removeLargeTree, type Scratch, scratch } from "../../system/scratch.ts";
import { environmentFolder, FOLDERS, type Folder } from "./sandbox.ts";

const LEAST_FREE_MB = 200;

/** Where commands find a box's folder, in a sandbox that has a root of its own. */
export const insideBox = (folder: Folder) => (folder === "tmp" ? "/tmp" : `/work/${folder}`);

/**
 * Makes a box's folders under `parent`. Each environment is copied, linked so that writes reach it, or left empty for
 * an overlay.
 */
export async function createBoxFolders(
  parent: string | undefined,
  environments: string[] = [],
  how: "copied" | "linked" | "empty" = "copied",
): Promise<Scratch> {
  const root = await scratch(parent, removeLargeTree);
  try {
    await requireFreeSpace(root.path);
    for (const [index, environment] of environments.entries()) {
      const path = join(root.path, environmentFolder(index));
      // Python and Cargo trust compiled files by their times, which the copy keeps.
      if (how === "copied") await cloneOrCopy(environment, path);
      else if (how === "linked") await symlink(environment, path);
      else await mkdir(path);
    }
    await Promise.all(FOLDERS.map((folder) => mkdir(join(root.path, folder), { recursive: true })));
    return root;
  } catch (error) {
    await root[Symbol.asyncDispose]();
    throw error;
  }
}

export function hasFreeSpace(folder: string): boolean {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize >= LEAST_FREE_MB * 2 ** 20;
}

/** On a full disk, tests fail for reasons that are no fault of the code. Whatever filled it gets some time to clean up. */
export async function requireFreeSpace(folder: string, seconds = 10, signal?: AbortSignal): Promise<void> {
  const { blocks, bsize } = statfsSync(folder);
  const isLargeEnough = blocks * bsize >= LEAST_FREE_MB * 2 ** 20;
  const deadline = performance.now() + (isLargeEnough ? seconds * 1000 : 0);
  while (!hasFreeSpace(folder)) {
    signal?.throwIfAborted();
    if (performance.now() >= deadline)
      throw diskFull(`Less than ${LEAST_FREE_MB} MB are free on the disk of ${folder}.`);
    await sleep(200);
  }
}

/**
 * Whether a folder of the checkout is real. A submission could replace it by a link, through which writes would land
 * outside.
 */
export function isOwnFolder(checkout: string, folder: string): boolean {
  const path = join(checkout, folder);
  try {
    return statSync(path).isDirectory() && realpathSync(path) === join(realpathSync(checkout), folder);
  } catch {
    return false;
  }
}
