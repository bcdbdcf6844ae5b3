import { constants } from "node:fs";
import { cp, mkdir, statfs } from "node:fs/promises";
import { join } from "node:path";
import { diskFull } from "../../core/errors.ts";
import { type Scratch, scratch } from "../../core/scratch.ts";
import { FOLDERS, type Folder } from "./sandbox.ts";

const LEAST_FREE_MB = 200;

/** Where commands find a box's folder, in a sandbox that has a root of its own. */
export const insideBox = (folder: Folder) => (folder === "tmp" ? "/tmp" : `/work/${folder}`);

/** Makes a box's folders under `parent`, with a copy of `environment` if one is given. */
export async function createBoxFolders(parent: string | undefined, environment: string | undefined): Promise<Scratch> {
  const root = await scratch(parent);
  try {
    await requireFreeSpace(root.path);
    await Promise.all(FOLDERS.map((folder) => mkdir(join(root.path, folder))));
    if (environment) {
      // Python trusts compiled files by the time of their source, so times are kept.
      const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
      await cp(environment, join(root.path, "env"), { ...options, mode: constants.COPYFILE_FICLONE });
    }
    return root;
  } catch (error) {
    await root[Symbol.asyncDispose]();
    throw error;
  }
}

/** On a full disk, tests fail for reasons that are no fault of the code. */
export async function requireFreeSpace(folder: string): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  if (bavail * bsize >= LEAST_FREE_MB * 2 ** 20) return;
  throw diskFull(`Less than ${LEAST_FREE_MB} MB are free on the disk of ${folder}.`);
}
