import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import semver from "semver";
import type { Tree } from "../../../repository/trees/tree.ts";
import { readJson, tableAt, textAt } from "../../project-files/config-files.ts";
import type { InstallSite } from "../ecosystem.ts";
import { readManifest } from "./manifest.ts";
import { type Member, membersOf, neededMembers } from "./workspaces.ts";

/** Each package's version at some commit, by name. Null if its manifest has no real version. */
export type Releases = Record<string, string | null>;

/** The project itself, and then the members of its workspace. */
export async function packagesOf(tree: Tree, members: Member[]): Promise<Member[]> {
  const manifest = await readManifest(tree);
  return [{ folder: "", name: textAt(manifest, "name"), manifest }, ...members];
}

/** Projects that are versioned at release time keep a placeholder such as `0.0.0-development`. */
export async function releasesOf(tree: Tree): Promise<Releases> {
  const releases = (await packagesOf(tree, await membersOf(tree))).flatMap(({ name, manifest }) => {
    const version = semver.valid(textAt(manifest, "version"));
    return name ? [[name, version?.startsWith("0.0.0") ? null : version]] : [];
  });
  return Object.fromEntries(releases);
}

/** If the project has no real version, no release counts as later: its dependencies were resolved before the change. */
export function isLaterRelease(version: string, latest: string | null | undefined): boolean {
  return typeof latest === "string" && (!semver.valid(version) || semver.gt(version, latest));
}

/** What the code in these folders needs of other people's packages. `key` tells the same name in two folders apart. */
export async function directNeeds(tree: Tree, folders: string[]) {
  const ownPackages = await releasesOf(tree);
  return (await packagesOf(tree, await neededMembers(tree, folders))).flatMap(({ folder, manifest }) =>
    Object.entries(tableAt(manifest, "dependencies"))
      .filter(([name]) => !Object.hasOwn(ownPackages, name))
      .map(([name, range]) => ({ folder, name, range: `${range}`, key: folder ? `${folder}:${name}` : name })),
  );
}

export async function directVersions({ tree, target }: InstallSite, folders: string[]) {
  const versions: Record<string, string> = {};
  for (const { folder, name, key } of await directNeeds(tree, folders)) {
    const file = [folder, ""]
      .map((owner) => join(target, owner, "node_modules", name, "package.json"))
      .find(existsSync);
    versions[key] = textAt(readJson(file ? await readFile(file, "utf8") : ""), "version") ?? "";
  }
  return versions;
}
