import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { isWithin } from "../execution/sandboxes/host-view.ts";
import { expandHome } from "../system/host-paths.ts";
import type { Context } from "./context.ts";

/** The folders that hold answers, which no workspace may see. Inside a mount, they appear empty. */
export function privatePaths(context: Context, origins: Origin[]): string[] {
  return [context.storeFolder, context.cache, ...origins.flatMap(({ location }) => location || [])];
}

export const mountPath = (written: string) => resolve(expandHome(written));

/** The user's mounts as absolute paths. One that would show answers, or the whole home folder, is refused. */
export function checkMounts(context: Context, origins: Origin[], mounts: string[]): string[] {
  const existing = privatePaths(context, origins).filter((path) => existsSync(path));
  const privateFolders = existing.map((path) => realpathSync(path));
  return mounts.map(mountPath).map((path) => {
    if (!existsSync(path)) {
      throw new UserError("no-such-mount", `There is nothing to mount at ${path}.`, "Check the path.");
    }
    const real = realpathSync(path);
    const showsAnswers = privateFolders.some((folder) => isWithin(real, folder) && !isToolInWorkTree(real, folder));
    if (showsAnswers || isWithin(homedir(), path)) {
      const message = `${path} cannot be mounted: a workspace must not see the repository, the store, the cache or the home folder.`;
      throw new UserError("barred-mount", message, "Mount single files, or keep the folder somewhere else.");
    }
    return path;
  });
}

/** People keep an agent's script, or its installation, in the work tree of the repository that it is tried on. */
function isToolInWorkTree(path: string, folder: string): boolean {
  const gitFolder = join(folder, ".git");
  if (!existsSync(gitFolder) || isWithin(path, gitFolder)) return false;
  return statSync(path).isFile() || /\/node_modules(\/|$)/.test(path) || existsSync(join(path, "pyvenv.cfg"));
}
