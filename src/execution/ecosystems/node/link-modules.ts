import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Box } from "../../sandboxes/sandbox.ts";
import { foldersWithModules, moduleEntries } from "./node-modules.ts";

/**
 * Gives a checkout `node_modules` folders made of links into the environment. Node resolves a package's imports
 * from its real place, so tools still find their own dependencies, a release of the project among them,
 * while the tests find the project's name leading to the workspace.
 */
export function linkModules(environment: string, box: Box, projectName: string | undefined): void {
  const repo = box.host("repo");
  const link = (path: string, target: string) => {
    // A tracked file or link wins, and nothing is written through one.
    for (let parent = dirname(path); parent !== "."; parent = dirname(parent)) {
      if (lstatSync(join(repo, parent), { throwIfNoEntry: false })?.isDirectory() === false) return;
    }
    if (lstatSync(join(repo, path), { throwIfNoEntry: false })) return;
    mkdirSync(dirname(join(repo, path)), { recursive: true });
    symlinkSync(target, join(repo, path));
  };

  if (projectName && /^(@[\w.-]+\/)?\w[\w.-]*$/.test(projectName))
    link(join("node_modules", projectName), box.inside("repo"));
  for (const owner of foldersWithModules(environment)) {
    if (!existsSync(join(repo, owner)) || realpathSync(join(repo, owner)) !== join(repo, owner)) continue;
    for (const entry of moduleEntries(join(environment, owner, "node_modules"))) {
      if (basename(entry).startsWith(".")) continue;
      const path = relative(environment, entry);
      // A link that leaves the environment leads to another package of the same repository.
      const leadsTo = lstatSync(entry).isSymbolicLink() ? join(dirname(path), readlinkSync(entry)) : path;
      link(path, join(box.inside("env"), leadsTo.startsWith("../") ? leadsTo : path));
    }
  }
}
