import { join } from "node:path";
import { removeLargeTree, scratch } from "../../system/scratch.ts";
import { createBoxFolders } from "./box-folders.ts";
import type { Folder, Sandbox } from "./sandbox.ts";
import { supervise } from "./supervise.ts";

/**
 * The path of a Unix socket holds 103 bytes on macOS, whose own temporary folder takes over 50. Python's
 * `multiprocessing` adds 32 to `TMPDIR`, and other programs add more.
 */
const LONGEST_TMP = 55;

/** Plain processes in a temporary folder. It keeps the limits and a scrubbed environment, and hides nothing. */
export const processSandbox: Sandbox = {
  isolation: "process",
  async open(environments, isLasting) {
    const root = await createBoxFolders(undefined, environments, isLasting ? "linked" : "copied");
    const isShort = Buffer.byteLength(join(root.path, "tmp")) <= LONGEST_TMP;
    // Where there is no /tmp to write to, a long path is better than none.
    const shortTmp = isShort ? undefined : await scratch("/tmp", removeLargeTree).catch(() => undefined);
    const path = (folder: Folder) => (folder === "tmp" && shortTmp ? shortTmp.path : join(root.path, folder));
    return {
      host: path,
      inside: path,
      exec: (command) => supervise(command, path("repo")),
      async [Symbol.asyncDispose]() {
        await Promise.all([root[Symbol.asyncDispose](), shortTmp?.[Symbol.asyncDispose]()]);
      },
    };
  },
};
