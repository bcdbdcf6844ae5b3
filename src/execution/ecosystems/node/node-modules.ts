import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { entriesOf } from "../../../system/host-paths.ts";
import { readJson, textAt } from "../../project-files/config-files.ts";

export interface InstalledPackage {
  name: string;
  version: string;
  folder: string;
}

/** The folders under `root` that have a `node_modules`, relative to it: the root, and a monorepo's packages. */
export function foldersWithModules(root: string, folder = "."): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    if (!entry.isDirectory() || entry.name === ".git") return [];
    return entry.name === "node_modules" ? [folder] : foldersWithModules(root, join(folder, entry.name));
  });
}

/** The entries of one `node_modules`, with those inside scopes and `.bin` in place of these folders. */
export function moduleEntries(modules: string): string[] {
  return entriesOf(modules).flatMap((path) => (/^(@|\.bin$)/.test(basename(path)) ? entriesOf(path) : [path]));
}

/** Like `moduleEntries`, with all nested entries too, in npm's layout or in pnpm's. No link is followed. */
export function allEntries(modules: string): string[] {
  return moduleEntries(modules).flatMap((path) => {
    if (!lstatSync(path).isDirectory()) return path;
    const holders = basename(path) === ".pnpm" ? [path, ...entriesOf(path)] : [path];
    return [path, ...holders.flatMap((holder) => allEntries(join(holder, "node_modules")))];
  });
}

/** Every real copy of a package below a `node_modules`, in npm's nested layout or in pnpm's. */
export function installedPackages(modules: string): InstalledPackage[] {
  return moduleEntries(modules).flatMap((folder) => {
    if (!lstatSync(folder).isDirectory()) return [];
    if (basename(folder) === ".pnpm")
      return entriesOf(folder).flatMap((entry) => installedPackages(join(entry, "node_modules")));
    const file = join(folder, "package.json");
    const manifest = existsSync(file) ? readJson(readFileSync(file, "utf8")) : {};
    const name = textAt(manifest, "name");
    const version = textAt(manifest, "version");
    const nested = installedPackages(join(folder, "node_modules"));
    return name && version && basename(dirname(folder)) !== ".bin" ? [{ name, version, folder }, ...nested] : nested;
  });
}

/** Whether a package is installed only on some platforms, so that two machines may differ in it. */
export function isPlatformBound({ folder }: InstalledPackage): boolean {
  const manifest = readJson(readFileSync(join(folder, "package.json"), "utf8"));
  return "os" in manifest || "cpu" in manifest;
}
