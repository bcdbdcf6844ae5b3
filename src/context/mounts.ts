import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { isWithin } from "../execution/sandboxes/host-view.ts";
import { expandHome } from "../system/host-paths.ts";
import type { Context } from "./context.ts";

/** What no workspace may see: each of these holds answers. A mount that contains one shows it empty. */
export function privatePaths(context: Context, origins: Origin[]): string[] {
  return [context.storeFolder, context.cache, ...origins.flatMap(({ location }) => location || [])];
}

export const mountPath = (given: string) => resolve(expandHome(given));

/** The user's mounts as absolute paths. One that would show answers, or the whole home folder, is refused. */
export function checkMounts(context: Context, origins: Origin[], mounts: string[]): string[] {
  const barred = privatePaths(context, origins).flatMap((path) => (existsSync(path) ? [realpathSync(path)] : []));
  return mounts.map((given) => {
    const path = mountPath(given);
    if (!existsSync(path))
      throw new UserError("no-such-mount", `There is nothing to mount at ${path}.`, "Check the path.");
    const real = realpathSync(path);
    // People keep an agent's script, or its installation, in the work tree of the repository that it is tried on.
    const isTool = statSync(real).isFile() || /\/node_modules(\/|$)/.test(real) || existsSync(join(real, "pyvenv.cfg"));
    const isAllowedIn = (place: string) =>
      isTool && existsSync(join(place, ".git")) && !isWithin(real, join(place, ".git"));
    if (isWithin(homedir(), path) || barred.some((place) => isWithin(real, place) && !isAllowedIn(place))) {
      const message = `${path} cannot be mounted: a workspace must not see the repository, the store, the cache or the home folder.`;
      throw new UserError("barred-mount", message, "Mount single files, or keep the folder somewhere else.");
    }
    return path;
  });
}
