import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import semver from "semver";
import { hashData } from "../../../core/hash.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { tableAt, textAt } from "../../config-files.ts";
import { jsonKey } from "../../config-sections.ts";
import { type Ecosystem, installWholeFiles } from "../ecosystem.ts";
import { Toolchains, toolchainMounts } from "../toolchains.ts";
import { buildSteps } from "./build-steps.ts";
import { isLaterRelease, NodeInstall, NodePlan, NodeRecipe } from "./install.ts";
import { nodeLines, nodeSource } from "./interpreters.ts";
import { linkModules } from "./link-modules.ts";
import { declaredDependencies, readManifest } from "./manifest.ts";
import { installedPackages } from "./node-modules.ts";
import { detectManager, managerFolder } from "./package-managers.ts";

/** Beside the manifest and the lock file, these can change what an install brings. */
const INSTALL_INPUTS =
  /^(\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|\.pnpmfile\.cjs|(\.yarn\/)?patches\/.*|.+\/package\.json|.*\.tgz)$/;
/** Otherwise pnpm would fetch the exact version of itself, or install again, before it ran a script. */
const PNPM_OFFLINE = ["manage-package-manager-versions", "package-manager-strict", "verify-deps-before-run"];
const HOISTED = "node_modules/.pnpm/node_modules";
const INSTALL_FIELDS = ["name", "peerDependencies", "overrides", "resolutions", "pnpm", "workspaces"];

export function nodeEcosystem(cache: string, signal?: AbortSignal): Ecosystem {
  const toolchains = new Toolchains(nodeSource, cache, signal);
  return {
    name: "node",
    extensions: /\.([cm]?[jt]sx?|snap)$/,
    sections: [jsonKey("package.json", "scripts")],
    detect: (tree) => tree.has("package.json") || tree.paths.some((path) => /\.[cm]?js$/.test(path)),

    async plans({ tree, base, date, settings }) {
      const manifest = await readManifest(tree);
      const manager = await detectManager(tree, manifest, settings.installer);
      const dependencies = declaredDependencies(manifest);
      const inputs = hashData([
        dependencies,
        INSTALL_FIELDS.map((field) => manifest[field]),
        tree.paths
          .filter((path) => path === manager.lockFile || INSTALL_INPUTS.test(path))
          .map((path) => tree.id(path)),
      ]);
      const plan: NodePlan = {
        manager,
        // Only npm takes a date, and without one, commits with the same lock share an install.
        asOf: settings.dated && manager.name === "npm" && Object.keys(dependencies).length > 0 ? date : null,
        inputs,
        packages: settings.packages,
        command: settings.install ?? null,
        latestRelease: await versionOf(base),
      };
      const chosen = settings.node?.split(".")[0];
      const lines = chosen
        ? [chosen]
        : nodeLines(textAt(manifest, "engines", "node"), date, await toolchains.installed());
      return lines.map((toolchain) => ({ toolchain, details: plan }));
    },

    async resolve({ toolchain, details }, site) {
      return new NodeInstall(await toolchains.get(toolchain), site, cache).resolve(NodePlan.parse(details));
    },

    async replay(recipe, lock, site) {
      const install = new NodeInstall(await toolchains.get(recipe.toolchain), site, cache);
      return { packages: await install.replay(NodeRecipe.parse(recipe.details), lock) };
    },

    async admits(recipe, tree, base) {
      const latest = await versionOf(base);
      const { ownReleases, direct } = NodeRecipe.parse(recipe.details);
      const isMet = ([name, range]: [string, unknown]) =>
        name in direct && (!semver.validRange(`${range}`) || semver.satisfies(direct[name] ?? "", `${range}`));
      const needed = Object.entries(tableAt(await readManifest(tree), "dependencies"));
      return needed.every(isMet) && !ownReleases.some((release) => isLaterRelease(release, latest));
    },

    builds: async (tree, changedSource) => buildSteps(await readManifest(tree), changedSource),

    async attach(recipe, folder, box, tree) {
      const node = await toolchains.get(recipe.toolchain);
      const name = textAt(await readManifest(tree), "name");
      linkModules(folder, box, name);
      const { manager } = NodeRecipe.parse(recipe.details);
      const tools = [managerFolder(manager, cache)].filter((path) => existsSync(path));
      // pnpm empties such variables for the scripts that it runs, so a pnpm inside a script needs them in a file.
      const off = manager.name === "pnpm" ? PNPM_OFFLINE : [];
      if (off.length > 0)
        await writeFile(join(box.host("home"), ".npmrc"), off.map((setting) => `${setting}=false\n`).join(""));
      const globals = [join(node.prefix, "lib/node_modules"), "/usr/local/lib/node_modules", "/usr/share/nodejs"];
      const latest = await versionOf(tree);
      return {
        exposedCopies: (mounts) =>
          [join(node.prefix, "lib/node_modules/npm"), ...tools, ...mounts]
            .flatMap((root) => installedPackages(basename(root) === "node_modules" ? root : join(root, "node_modules")))
            .filter((copy) => copy.name === name && (latest === null || isLaterRelease(copy.version, latest)))
            .map(({ folder }) => folder),
        path: [...[box.inside("repo"), ...tools].map((root) => join(root, "node_modules/.bin")), dirname(node.program)],
        variables: {
          // pnpm's launchers would set this, and tools rely on it to find what they did not declare.
          ...(existsSync(join(folder, HOISTED)) && { NODE_PATH: join(box.inside("env"), HOISTED) }),
          npm_config_update_notifier: "false",
          ...Object.fromEntries(off.map((setting) => [`npm_config_${setting.replaceAll("-", "_")}`, "false"])),
          npm_config_engine_strict: "false",
          SKIP_YARN_COREPACK_CHECK: "1",
        },
        mounts: [...toolchainMounts(node), ...tools],
        hidden: name && name !== "npm" ? globals.map((root) => join(root, name)) : [],
      };
    },

    installTests: installWholeFiles,
  };
}

/** Projects that are versioned at release time keep a placeholder such as `0.0.0-development`. */
async function versionOf(tree: Tree): Promise<string | null> {
  const version = semver.valid(textAt(await readManifest(tree), "version"));
  return version?.startsWith("0.0.0") ? null : version;
}
