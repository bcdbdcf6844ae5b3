import { lstatSync } from "node:fs";
import { mkdir, readlink, rename, rm, symlink } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { removeTree } from "../../../system/scratch.ts";
import { isOwnFolder } from "../../sandboxes/box-folders.ts";
import type { InstallSite } from "../ecosystem.ts";
import { declaredDependencies } from "./manifest.ts";
import { allEntries, foldersWithModules, installedPackages, isPlatformBound } from "./node-modules.ts";
import { isLaterRelease, packagesOf, type Releases } from "./releases.ts";
import { membersOf } from "./workspaces.ts";

/** These files record where packages came from, which may be an address with a token in it. */
const BOOKKEEPING = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".pnpm/lock.yaml", ".cache"];

/**
 * Moves an install into the environment. Any copy of the repository's own code in it becomes a link to the workspace.
 */
export async function collectModules({ checkout, target, tree }: InstallSite, releases: Releases) {
  const top = join(checkout, relative(`/${tree.folder}`, "/"));
  const linkToWorkspace = async (path: string, folder: string) => {
    // In a workspace, the environment is next to the checkout.
    await removeTree(path);
    await symlink(relative(dirname(path), join(target, "../repo", relative(top, folder))), path);
  };
  // A fixture may have a `node_modules` of its own, which is committed and so is no dependency.
  const isCommitted = (owner: string) => tree.paths.some((path) => path.startsWith(`${owner}/node_modules/`));
  const owners = foldersWithModules(checkout).filter((owner) => !isCommitted(owner));
  const folders = owners.map((owner) => join(target, owner, "node_modules"));
  for (const folder of folders) {
    await mkdir(dirname(folder), { recursive: true });
    const installed = join(checkout, relative(target, folder));
    for (const name of BOOKKEEPING) await removeTree(join(installed, name));
    await rename(installed, folder);
  }
  // A link that has been moved may lead anywhere, so nothing is changed behind one.
  const isReal = (folder: string) => isOwnFolder(target, relative(target, folder));
  const links = folders.flatMap(allEntries).filter((path) => lstatSync(path).isSymbolicLink() && isReal(dirname(path)));
  for (const link of links) {
    const leadsTo = resolve(checkout, relative(target, dirname(link)), await readlink(link));
    if (!/^\.\.(\/|$)|(^|\/)node_modules(\/|$)/.test(relative(top, leadsTo))) await linkToWorkspace(link, leadsTo);
  }

  const ownPackages = await packagesOf(tree, await membersOf(tree));
  const pathDependencies = new Map(
    ownPackages.flatMap(({ folder, manifest }) =>
      Object.entries(declaredDependencies(manifest)).flatMap(([name, range]) => {
        const path = /^(?:file|link):(?!.*\.t(?:ar\.)?gz$)(.*)/.exec(`${range}`)?.[1];
        return path === undefined ? [] : [[name, join(folder, path)] as const];
      }),
    ),
  );
  const packages = new Set<string>();
  const ownReleases = new Set<string>();
  for (const copy of folders.flatMap(installedPackages)) {
    if (!isReal(copy.folder)) continue;
    const original = ownPackages.find(({ name }) => name === copy.name);
    const folder =
      pathDependencies.get(copy.name) ??
      (isLaterRelease(copy.version, releases[copy.name]) ? original?.folder : undefined);
    if (folder !== undefined) {
      await linkToWorkspace(copy.folder, join(checkout, folder));
      continue;
    }
    if (original) ownReleases.add(`${copy.name}@${copy.version}`);
    if (!isPlatformBound(copy)) packages.add(`${copy.name}@${copy.version}`);
    if (isReal(join(copy.folder, "build")))
      await rm(join(copy.folder, "build/config.gypi"), { force: true }).catch(() => {});
  }
  return { packages: [...packages].sort(), ownReleases: [...ownReleases].sort() };
}
