import { execFile } from "node:child_process";
import { constants } from "node:fs";
import { cp } from "node:fs/promises";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { removeTree } from "./scratch.ts";

/**
 * Copies a file or a folder to a path that is free, with its links and its times. Where the file system can, the copy
 * shares the original's blocks.
 */
export async function cloneOrCopy(from: string, to: string, platform = process.platform): Promise<void> {
  if (platform === "darwin") {
    // Node cannot clone on macOS. The system's `cp` can, but older ones fail where the file system cannot.
    try {
      await promisify(execFile)("/bin/cp", ["-c", "-R", "-P", "-p", resolve(from), resolve(to)]);
      return;
    } catch {
      await removeTree(to);
    }
  }
  const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
  await cp(from, to, { ...options, mode: constants.COPYFILE_FICLONE });
}
