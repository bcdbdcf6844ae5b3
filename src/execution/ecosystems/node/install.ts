import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { removeTree } from "../../../system/scratch.ts";
import type { Credentials } from "../../installs/user-settings.ts";
import { type ConfigTable, readJson, tableAt, textAt, valueAt } from "../../project-files/config-files.ts";
import type { InstallSite, Resolution } from "../ecosystem.ts";
import { type Toolchain, toolchainMounts } from "../toolchains.ts";
import { collectModules } from "./collect-modules.ts";
import { hasGitDependency, portableLock, redirectTarballs, withoutPackages } from "./lock-files.ts";
import { declaredDependencies, dependencyListsOf, readManifest } from "./manifest.ts";
import { foldersWithModules } from "./node-modules.ts";
import {
  installArguments,
  Manager,
  managerCommand,
  noScriptsArgument,
  npmCommand,
  partArguments,
} from "./package-managers.ts";
import { directVersions } from "./releases.ts";
import { membersOf } from "./workspaces.ts";

export const NodePlan = z.object({
  manager: Manager,
  /** Stands for the manifests, the lock and the patches: two installs of the same versions can still differ. */
  inputs: z.string(),
  asOf: z.string().nullable(),
  packages: z.array(z.string()),
  command: z.string().nullable(),
  /** The members of a workspace to install, if not all. */
  only: z.array(z.string()),
  /** The versions of the project's own packages at the base commit. */
  releases: z.record(z.string(), z.string().nullable()),
  omitted: z.array(z.string()).optional(),
});
export type NodePlan = z.infer<typeof NodePlan>;

export const NodeRecipe = NodePlan.omit({ asOf: true, omitted: true }).extend({
  /** Whether the dependencies' own install scripts ran. */
  scripts: z.boolean(),
  /** Releases of the project that its tools depend on, and that stay in the environment for them. */
  ownReleases: z.array(z.string()),
  /** The version that the project's own code gets of each of its dependencies. */
  direct: z.record(z.string(), z.string()),
});
export type NodeRecipe = z.infer<typeof NodeRecipe>;

/** The dependencies to add to the manifests, and those to take out. */
type ManifestEdits = Pick<NodePlan, "packages" | "omitted">;

/** These scripts would build the project, or set up a developer's checkout. */
const OWN_SCRIPTS = ["preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"];

/** An environment holds each `node_modules` of the install, at the same place as in the checkout. */
export class NodeInstall {
  constructor(
    private readonly node: Toolchain,
    private readonly site: InstallSite,
    private readonly cache: string,
  ) {
    site.installer.show(...toolchainMounts(node));
  }

  async resolve({ asOf, omitted, ...plan }: NodePlan): Promise<Resolution> {
    const manifest = await this.prepareManifests({ ...plan, omitted });
    const { lockFile } = plan.manager;
    const committedLock = await this.committedLock(lockFile, omitted);
    const finish = async (scripts: boolean, lock?: string): Promise<Resolution> => {
      const { packages, ownReleases } = await collectModules(this.site, plan.releases);
      const direct = await directVersions(this.site, plan.only.length > 0 ? plan.only : [""]);
      const details: NodeRecipe = { ...plan, scripts, ownReleases, direct };
      return { packages, details, omitted, ...(lock && { lock: portableLock(lockFile, lock) }) };
    };
    if (plan.command) await this.site.installer.runLine(plan.command, this.options(true));
    const needsNothing =
      Object.keys(declaredDependencies(manifest)).length + (await membersOf(this.site.tree)).length === 0;
    if (plan.command || (needsNothing && !committedLock)) return finish(true);

    // An install script that downloads a browser may fail although the tests do not need it. A lock may be stale, and a
    // private registry may have no publication dates.
    const frozen = committedLock !== undefined && plan.packages.length === 0 ? [{ frozen: true, asOf }] : [];
    const steps = [...frozen, { frozen: false, asOf }, ...(asOf ? [{ frozen: false, asOf: null }] : [])];
    for (const step of steps) {
      for (const scripts of [true, false]) {
        if (!(await this.install({ ...plan, omitted }, { ...step, scripts, lock: committedLock }))) continue;
        return finish(scripts, step.frozen ? undefined : await readFile(join(this.site.checkout, lockFile), "utf8"));
      }
      if (this.site.installer.hadOutage) break;
    }
    throw this.site.installer.failure();
  }

  async replay(recipe: NodeRecipe & ManifestEdits, savedLock: string | undefined): Promise<string[]> {
    await this.prepareManifests(recipe);
    const lock = savedLock ?? (await this.committedLock(recipe.manager.lockFile, recipe.omitted));
    if (recipe.command) await this.site.installer.runLine(recipe.command, this.options(true));
    else if (lock && !(await this.install(recipe, { frozen: true, asOf: null, scripts: recipe.scripts, lock }))) {
      throw this.site.installer.failure();
    }
    return (await collectModules(this.site, recipe.releases)).packages;
  }

  private async committedLock(file: string, omitted: string[] | undefined): Promise<string | undefined> {
    const { tree } = this.site;
    if (!tree.has(file)) return undefined;
    const lock = await tree.text(file);
    return omitted ? withoutPackages(lock, omitted) : lock;
  }

  private async install(
    { manager, only, ...edits }: Pick<NodePlan, "manager" | "only"> & ManifestEdits,
    step: { frozen: boolean; asOf: string | null; scripts: boolean; lock: string | undefined },
  ): Promise<boolean> {
    const { checkout, installer } = this.site;
    const command = await managerCommand(manager, this.cache, installer);
    const part = partArguments(manager, only);
    // Install scripts must not see credentials, so with credentials they run in a step of their own.
    const argv = [...command, ...installArguments(manager, step.frozen, step.asOf), ...part];
    const runsScriptsLater = step.scripts && (await installer.hasCredentials());
    const yarnClassic = manager.name === "yarn" && manager.line === 1;
    const locks = yarnClassic && step.lock ? [await this.withUserRegistries(step.lock), step.lock] : [step.lock];
    // Projects from before npm 7 often have peer dependencies that it now refuses.
    const variants = manager.name === "npm" ? [[], ["--legacy-peer-deps"]] : [[]];
    for (const lock of new Set(locks)) {
      for (const variant of variants) {
        await this.removeModules();
        await rm(join(checkout, manager.lockFile), { force: true });
        if (lock) await writeFile(join(checkout, manager.lockFile), lock);
        const download = [...argv, ...variant, ...(runsScriptsLater ? [noScriptsArgument(manager)] : [])];
        if (!(await this.succeeds(download, step.scripts && !runsScriptsLater, "registries"))) {
          if (installer.hadOutage) break;
          continue;
        }
        if (!runsScriptsLater || (await this.runScripts(manager, command, [...part, ...variant], step.frozen)))
          return true;
        // The scripts may have left settings or a plugin that the next download would run with its credentials.
        await this.site.renew?.();
        await this.prepareManifests(edits);
      }
    }
    return false;
  }

  /** Runs the install scripts of what was just downloaded, without the credentials that the download took. */
  private async runScripts(manager: Manager, command: string[], flags: string[], wasFrozen: boolean): Promise<boolean> {
    const lock = await readFile(join(this.site.checkout, manager.lockFile), "utf8").catch(() => "");
    const isFromGit = hasGitDependency(lock);
    if (manager.name === "npm" && !isFromGit) {
      const rebuild = [...command, "rebuild", ...flags];
      if (await this.succeeds(rebuild, true, "none")) return true;
      // An install skips an optional package whose script fails, and `rebuild` does not.
      const scripted = Object.entries(tableAt(readJson(lock), "packages")).filter(([, entry]) =>
        valueAt(entry, "hasInstallScript"),
      );
      const required = scripted.flatMap(([path, entry]) => (valueAt(entry, "optional") ? [] : `./${path}`));
      if (required.length === scripted.length) return false;
      return required.length === 0 || this.succeeds([...rebuild, ...required], true, "none");
    }
    // The same install again finds every package of a registry in the cache.
    const again = [...command, ...installArguments(manager, true, null), ...flags];
    // Yarn 1 caches a package under another name once it has it from a lock.
    if (manager.name === "yarn" && manager.line === 1 && !wasFrozen) {
      await this.removeModules();
      if (!(await this.succeeds([...again, noScriptsArgument(manager)], false, "registries"))) return false;
    }
    await this.removeModules();
    return this.succeeds(again, true, isFromGit ? "registries" : "none");
  }

  private async succeeds(argv: string[], scripts: boolean, credentials: Credentials): Promise<boolean> {
    return (await this.site.installer.attempt(argv, { ...this.options(scripts), credentials })) !== undefined;
  }

  private async removeModules(): Promise<void> {
    const { checkout } = this.site;
    for (const owner of foldersWithModules(checkout)) await removeTree(join(checkout, owner, "node_modules"));
  }

  private async withUserRegistries(lock: string): Promise<string> {
    const { checkout: cwd, installer } = this.site;
    const listed = await installer.attempt([...npmCommand(), "config", "list", "--json"], {
      cwd,
      quiet: true,
      credentials: "registries",
    });
    const config = readJson(listed ?? "");
    return redirectTarballs(lock, (scope) => textAt(config, `${scope}:registry`) ?? textAt(config, "registry"));
  }

  private options(scripts: boolean) {
    const env = {
      PATH: `${dirname(this.node.program)}:${process.env.PATH}`,
      // Native modules must be built for the Node that will load them.
      npm_config_target: this.node.version,
      ...(existsSync(join(this.node.prefix, "include/node")) && { npm_config_nodedir: this.node.prefix }),
      ...(!scripts && {
        npm_config_ignore_scripts: "true",
        pnpm_config_ignore_scripts: "true",
        YARN_ENABLE_SCRIPTS: "false",
      }),
      // From 11 on, pnpm reads none of npm's variables.
      ...(process.env.npm_config_registry && {
        pnpm_config_registry: process.env.pnpm_config_registry ?? process.env.npm_config_registry,
      }),
      // A browser would land in the install's home, which no workspace sees.
      PUPPETEER_SKIP_DOWNLOAD: "1",
      PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD: "1",
      CYPRESS_INSTALL_BINARY: "0",
      YARN_NODE_LINKER: "node-modules",
      YARN_IGNORE_PATH: "1",
      COREPACK_ENABLE_STRICT: "0",
    };
    return { cwd: this.site.checkout, env };
  }

  /** Removes from the checkout's manifests whatever would build the project or demand another package manager. */
  private async prepareManifests({ packages, omitted = [] }: ManifestEdits): Promise<ConfigTable> {
    const { tree, checkout } = this.site;
    const root = await readManifest(tree);
    const isMonorepo = "workspaces" in root || tree.has("pnpm-workspace.yaml");
    const paths = tree.paths.filter(
      (path) => path === "package.json" || (isMonorepo && path.endsWith("/package.json")),
    );
    for (const path of paths) {
      const {
        packageManager: _manager,
        devEngines: _engines,
        engines: _node,
        ...manifest
      } = readJson(await tree.text(path));
      const scripts = Object.entries(tableAt(manifest, "scripts"));
      const kept = scripts.filter(
        ([name, line]) => !OWN_SCRIPTS.includes(name) || /^(npx )?patch-package$/.test(`${line}`),
      );
      manifest.scripts = Object.fromEntries(kept);
      for (const list of dependencyListsOf(manifest)) for (const name of omitted) delete list[name];
      if (path === "package.json" && packages.length > 0) {
        const added = packages.map((spec) => /^(.[^@]*)@?(.*)/.exec(spec)?.slice(1) ?? []);
        const versions = Object.fromEntries(added.map(([name, version]) => [name, version || "*"]));
        manifest.devDependencies = { ...tableAt(manifest, "devDependencies"), ...versions };
      }
      await rm(join(checkout, path));
      await writeFile(join(checkout, path), JSON.stringify(manifest, null, 2));
    }
    return readJson(await readFile(join(checkout, "package.json"), "utf8").catch(() => ""));
  }
}
