import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { basename, dirname, join } from "node:path";
import semver from "semver";
import { hashData } from "../../../common/hash.ts";
import { nodeRegistries } from "../../installs/registries.ts";
import { anyNameOf } from "../../patterns.ts";
import { textAt } from "../../project-files/config-files.ts";
import { jsonKey } from "../../project-files/config-sections.ts";
import type { Ecosystem } from "../ecosystem.ts";
import { scriptsOf } from "../manifests.ts";
import { earlierDate, namedInRepository } from "../remedies.ts";
import { Toolchains, toolchainMounts } from "../toolchains.ts";
import { buildSteps } from "./build-steps.ts";
import { NodeInstall, NodePlan, NodeRecipe } from "./install.ts";
import { nodeLines, nodeSource } from "./interpreters.ts";
import { linkModules } from "./link-modules.ts";
import { declaredDependencies, readManifest } from "./manifest.ts";
import { installedPackages } from "./node-modules.ts";
import { withoutFailed } from "./omissions.ts";
import { detectManager, leastNodeFor, managerFolder } from "./package-managers.ts";
import { directNeeds, isLaterRelease, releasesOf } from "./releases.ts";
import { homeOf, membersOf, neededMembers } from "./workspaces.ts";

/** Beside the manifest and the lock file, these can change what an install brings. */
const INSTALL_INPUTS = anyNameOf({
  settings: /\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|\.pnpmfile\.cjs/,
  patches: /(\.yarn\/)?patches\/.*/,
  localPackages: /.+\/package\.json|.*\.tgz/,
});
/** Otherwise pnpm would fetch the exact version of itself, or install again, before it ran a script. */
const PNPM_OFFLINE = ["manage-package-manager-versions", "package-manager-strict", "verify-deps-before-run"];
const HOISTED = "node_modules/.pnpm/node_modules";
const INSTALL_FIELDS = ["name", "peerDependencies", "overrides", "resolutions", "pnpm", "workspaces"];
const IMPORT_ERROR = /Cannot find (?:module|package)|Failed to (?:resolve import|load url)/;
const PACKAGE_NAME = /(?:@[\w.-]+\/)?\w[\w.-]*/;
const MISSING = new RegExp(String.raw`(?:${IMPORT_ERROR.source}) ["']?(${PACKAGE_NAME.source})(?![\w:.-])`, "g");

export function nodeEcosystem(cache: string, signal?: AbortSignal): Ecosystem {
  const toolchains = new Toolchains(nodeSource, cache, signal);
  return {
    name: "node",
    registries: [nodeRegistries],
    extensions: /\.([cm]?[jt]sx?|snap|vue|svelte)$/,
    sections: [jsonKey("package.json", "scripts")],
    typeTests: /\.(test|spec)-d\.[cm]?tsx?$/,
    homeOf,
    sharesRunner: true,
    withoutFailed,

    async plans({ tree, base, folders, date, settings }) {
      const manifest = await readManifest(tree);
      const manager = await detectManager(tree, manifest, settings.installer);
      const dependencies = declaredDependencies(manifest);
      const members = await membersOf(tree);
      const inputs = hashData([
        dependencies,
        INSTALL_FIELDS.map((field) => manifest[field]),
        tree.paths
          .filter((path) => path === manager.lockFile || INSTALL_INPUTS.test(path))
          .map((path) => tree.id(path)),
        ...(scriptsOf(settings.install, tree).scripts ?? []),
      ]);
      const needed = (await neededMembers(tree, folders)).map(({ folder }) => folder).sort();
      const hasDependencies = Object.keys(dependencies).length + members.length > 0;
      const plan: NodePlan = {
        manager,
        // Only npm takes a date, and without one, commits with the same lock share an install.
        asOf: settings.dated && manager.name === "npm" && hasDependencies ? date : null,
        inputs,
        // Yarn installs a part only with a plugin, or not at all.
        only: needed.length > 0 && needed.length < members.length && manager.name !== "yarn" ? needed : [],
        packages: settings.packages,
        command: settings.install ?? null,
        releases: await releasesOf(base),
      };
      const chosen = settings.node?.split(".")[0];
      const [best = "", ...others] = chosen
        ? [chosen]
        : nodeLines(textAt(manifest, "engines", "node"), date, await toolchains.installed(), leastNodeFor(manager));
      return [
        { toolchain: best, details: plan },
        // A package may use what only another one declares.
        ...(plan.only.length > 0 ? [{ toolchain: best, details: { ...plan, only: [] } }] : []),
        ...others.map((toolchain) => ({ toolchain, details: plan })),
      ];
    },

    async remedies({ toolchain, details }, output, { tree, date }) {
      const plan = NodePlan.parse(details);
      if (plan.command || plan.only.length > 0) return [];
      const declared = declaredDependencies(await readManifest(tree));
      const missing = [...new Set([...output.matchAll(MISSING)].map(([, name = ""]) => name))].filter(
        (name) => !isBuiltin(name) && !(name in declared || name in plan.releases || plan.packages.includes(name)),
      );
      const added = await namedInRepository(tree, missing);
      if (added.length > 0) return [{ toolchain, details: { ...plan, packages: [...plan.packages, ...added].sort() } }];
      const isDependencyAtFault = /ERR_REQUIRE_ESM|node_modules\/.*\n(.*\n){0,4}SyntaxError/.test(output);
      const asOf = isDependencyAtFault && !tree.has(plan.manager.lockFile) && earlierDate(plan.asOf, date);
      return asOf ? [{ toolchain, details: { ...plan, asOf } }] : [];
    },

    async resolve({ toolchain, details }, site) {
      return new NodeInstall(await toolchains.get(toolchain), site, cache).resolve(NodePlan.parse(details));
    },

    async replay(recipe, lock, site) {
      const install = new NodeInstall(await toolchains.get(recipe.toolchain), site, cache);
      return { packages: await install.replay({ ...NodeRecipe.parse(recipe.details), omitted: recipe.omitted }, lock) };
    },

    async admits(recipe, tree, base) {
      const releases = await releasesOf(base);
      const { ownReleases, direct, only } = NodeRecipe.parse(recipe.details);
      const isMet = ({ key, range }: { key: string; range: string }) =>
        key in direct && (!semver.validRange(range) || semver.satisfies(direct[key] ?? "", range));
      const isLater = (release: string) => {
        const separator = release.lastIndexOf("@");
        return isLaterRelease(release.slice(separator + 1), releases[release.slice(0, separator)]);
      };
      const needs = await directNeeds(tree, only.length > 0 ? only : [""]);
      return needs.every((need) => recipe.omitted?.includes(need.name) || isMet(need)) && !ownReleases.some(isLater);
    },

    builds: buildSteps,

    async attach(recipe, folder, box, tree) {
      const node = await toolchains.get(recipe.toolchain);
      const name = textAt(await readManifest(tree), "name");
      linkModules(folder, box, name);
      const { manager } = NodeRecipe.parse(recipe.details);
      const tools = [managerFolder(manager, cache)].filter((path) => existsSync(path));
      const pnpmVariables = manager.name === "pnpm" ? await keepPnpmOffline(box.host("home"), manager.line) : {};
      const globals = [join(node.prefix, "lib/node_modules"), "/usr/local/lib/node_modules", "/usr/share/nodejs"];
      const releases = await releasesOf(tree);
      const mayHoldFix = ({ name, version }: { name: string; version: string }) =>
        releases[name] === null || isLaterRelease(version, releases[name]);
      const programs = [box.inside("repo"), ...tools].map((root) => join(root, "node_modules/.bin"));
      return {
        exposedCopies: (mounts) =>
          [join(node.prefix, "lib/node_modules/npm"), ...tools, ...mounts]
            .flatMap((root) => installedPackages(basename(root) === "node_modules" ? root : join(root, "node_modules")))
            .filter(mayHoldFix)
            .map(({ folder }) => folder),
        // A member's own programs come first, wherever a command runs.
        path: [
          ...((await membersOf(tree)).length > 0 ? ["node_modules/.bin"] : []),
          ...programs,
          dirname(node.program),
        ],
        variables: {
          // pnpm's launchers would set this, and tools rely on it to find what they did not declare.
          ...(existsSync(join(folder, HOISTED)) && { NODE_PATH: join(box.inside("env"), HOISTED) }),
          ...(existsSync(join(node.prefix, "include/node")) && { npm_config_nodedir: node.prefix }),
          npm_config_update_notifier: "false",
          // A test that installs packages would wait a minute for a network that is not there.
          npm_config_fetch_retries: "0",
          ...pnpmVariables,
          npm_config_engine_strict: "false",
          SKIP_YARN_COREPACK_CHECK: "1",
        },
        mounts: [...toolchainMounts(node), ...tools],
        // Vitest caches its type checks inside its own package.
        ...(existsSync(join(folder, "node_modules/typescript")) && { compiled: [] }),
        hidden: Object.keys(releases).flatMap((packageName) =>
          packageName === "npm" ? [] : globals.map((root) => join(root, packageName)),
        ),
      };
    },
  };
}

/**
 * Returns the variables that keep pnpm offline, and writes the same settings to `home`. pnpm clears such variables for
 * the scripts that it runs, so a pnpm inside a script needs the files.
 */
async function keepPnpmOffline(home: string, line: number): Promise<Record<string, string>> {
  await writeFile(join(home, ".npmrc"), PNPM_OFFLINE.map((setting) => `${setting}=false\n`).join(""));
  if (line >= 11) {
    await mkdir(join(home, ".config/pnpm"), { recursive: true });
    await writeFile(join(home, ".config/pnpm/config.yaml"), "verifyDepsBeforeRun: false\npmOnFail: ignore\n");
  }
  return Object.fromEntries(PNPM_OFFLINE.map((setting) => [`npm_config_${setting.replaceAll("-", "_")}`, "false"]));
}
