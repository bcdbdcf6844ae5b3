import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { Fault } from "../../../domain/errors.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { findProgram } from "../../../system/find-program.ts";
import { fillOnce } from "../../../system/scratch.ts";
import type { Installer } from "../../installs/installer.ts";
import { programMounts } from "../../installs/programs.ts";
import { type ConfigTable, textAt } from "../../project-files/config-files.ts";

/** `line` is the major version. The latest release of it reads the same lock files, and runs on newer Nodes. */
export const Manager = z.object({
  name: z.enum(["npm", "pnpm", "yarn"]),
  line: z.number(),
  lockFile: z.string().regex(/^\w[\w.-]*$/),
});
export type Manager = z.infer<typeof Manager>;

const LOCK_FILES = { pnpm: "pnpm-lock.yaml", yarn: "yarn.lock", npm: "package-lock.json" };

/**
 * The settings decide. Otherwise it is the manager that the manifest declares, if its lock file is there, or that of
 * any lock file.
 */
export async function detectManager(
  tree: Tree,
  manifest: ConfigTable,
  preferred: string | undefined,
): Promise<Manager> {
  const [, declared, version] = /^(\w+)@\D*(\d+)/.exec(textAt(manifest, "packageManager") ?? "") ?? [];
  const names = ["pnpm", "yarn", "npm"] as const;
  const locked = names.filter((manager) => tree.has(LOCK_FILES[manager]));
  // Only npm can resolve as of a date, so it takes the projects without a lock, unless they need pnpm's workspaces.
  const unlocked = tree.has("pnpm-workspace.yaml") ? "pnpm" : "npm";
  const name =
    names.find((manager) => manager === preferred) ??
    locked.find((manager) => manager === declared) ??
    locked[0] ??
    unlocked;
  const lockFile = name === "npm" && tree.has("npm-shrinkwrap.json") ? "npm-shrinkwrap.json" : LOCK_FILES[name];
  const lock = await tree.text(lockFile);
  if (name === "pnpm") return { name, lockFile, line: pnpmLine(lock, declared === name ? Number(version) : 0) };
  return { name, lockFile, line: name === "yarn" ? yarnLine(lock) : 0 };
}

function pnpmLine(lock: string, declaredLine: number): number {
  const format = Number(/^lockfileVersion: ['"]?(\d+)/m.exec(lock)?.[1] ?? 9);
  if (format <= 5) return 7;
  if (format < 9) return 8;
  return Math.max(9, declaredLine);
}

/** The locks of Yarn 1 have no metadata. */
function yarnLine(lock: string): number {
  const format = Number(/^__metadata:\s+version: (\d+)/m.exec(lock)?.[1] ?? 0);
  if (format >= 7) return 4;
  return format > 0 ? 3 : 1;
}

/** pnpm and Yarn run on the project's Node. */
export function leastNodeFor({ name, line }: Manager): string | undefined {
  if (name === "pnpm" && line >= 11) return "22.13.0";
  if (name === "pnpm" && line >= 9) return "18.12.0";
  return name === "yarn" && line >= 4 ? "18.12.0" : undefined;
}

/** Where pnpm or yarn of that line is kept. */
export function managerFolder({ name, line }: Manager, cache: string): string {
  return join(cache, "tools", `${name}-${line}`);
}

/** The start of a command line for the manager, which is fetched on first use. */
export async function managerCommand(manager: Manager, cache: string, installer: Installer): Promise<string[]> {
  const npm = npmCommand();
  installer.show(...npm.flatMap(programMounts));
  if (manager.name === "npm") return npm;
  const berry = manager.name === "yarn" && manager.line > 1;
  const folder = await fillOnce(managerFolder(manager, cache), async (cwd) => {
    const spec = `${berry ? "@yarnpkg/cli-dist" : manager.name}@${manager.line}`;
    const flags = ["--prefix", cwd, "--no-save", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"];
    await installer.run([...npm, "install", ...flags, spec], {
      cwd,
      env: { npm_config_engine_strict: "false" },
      writable: [cwd],
      isShared: true,
      credentials: "registries",
    });
  });
  installer.show(folder);
  return [join(folder, "node_modules/.bin", manager.name)];
}

/** Our own npm on our own Node, since the npm of an old Node cannot read newer lock files. */
export function npmCommand(): string[] {
  const npm = [join(dirname(process.execPath), "npm"), findProgram("npm") ?? ""].find((path) => existsSync(path));
  if (!npm) {
    const next = "Install npm, and run the same command again.";
    throw new Fault("no-toolchain", "This project needs npm, and it was not found.", { next, fatal: true });
  }
  return realpathSync(npm).endsWith(".js") ? [process.execPath, realpathSync(npm)] : [npm];
}

/** Arguments for an install that must match the lock file, or else for one that may write it. */
export function installArguments({ name, line }: Manager, frozen: boolean, asOf: string | null): string[] {
  if (name === "npm") {
    const dated = asOf && !frozen ? [`--before=${asOf}`] : [];
    const flags = ["--include=dev", "--package-lock=true", "--no-audit", "--no-fund", "--engine-strict=false"];
    return [frozen ? "ci" : "install", ...flags, "--prefer-offline", ...dated];
  }
  if (name === "pnpm") {
    const config = ["engine-strict=false", "strict-peer-dependencies=false", "prefer-symlinked-executables=true"];
    const builds = line >= 10 ? ["strict-dep-builds=false", "enable-global-virtual-store=false"] : [];
    const lock = frozen ? "--frozen-lockfile" : "--no-frozen-lockfile";
    return ["install", lock, "--prefer-offline", ...[...config, ...builds].map((setting) => `--config.${setting}`)];
  }
  if (line > 1) return ["install", frozen ? "--immutable" : "--no-immutable"];
  const flags = ["--ignore-engines", "--non-interactive", "--production=false", "--prefer-offline"];
  return ["install", ...(frozen ? ["--frozen-lockfile"] : []), ...flags];
}

/** The argument that keeps every install script from running, whatever the project's own settings say. */
export function noScriptsArgument({ name, line }: Manager): string {
  return name === "yarn" && line > 1 ? "--mode=skip-build" : "--ignore-scripts";
}

/** Arguments that install the root of a workspace and only these members. */
export function partArguments({ name }: Manager, folders: string[]): string[] {
  if (folders.length === 0) return [];
  return name === "npm"
    ? ["--include-workspace-root", ...folders.map((folder) => `--workspace=./${folder}`)]
    : ["--filter=.", ...folders.map((folder) => `--filter=./${folder}`)];
}
