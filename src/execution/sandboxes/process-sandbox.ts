import { join } from "node:path";
import { createBoxFolders } from "./box-folders.ts";
import type { Folder, Sandbox } from "./sandbox.ts";
import { supervise } from "./supervise.ts";

/** Plain processes in a temporary folder. It keeps the limits and a scrubbed environment, and hides nothing. */
export const processSandbox: Sandbox = {
  isolation: "process",
  async open(environments, isLasting) {
    const root = await createBoxFolders(undefined, environments, isLasting ? "linked" : "copied");
    const path = (folder: Folder) => join(root.path, folder);
    return {
      host: path,
      inside: path,
      exec: (command) => supervise(command, path("repo")),
      [Symbol.asyncDispose]: () => root[Symbol.asyncDispose](),
    };
  },
};
