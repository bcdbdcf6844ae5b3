import { existsSync } from "node:fs";
import { readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { DAY_MS } from "../../../common/dates.ts";
import { fromFolder, inFolder } from "../../../common/folders.ts";
import { hashData } from "../../../common/hash.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { findProgram, pathFolders } from "../../../system/find-program.ts";
import { entriesOf } from "../../../system/host-paths.ts";
import { goRegistries } from "../../installs/registries.ts";
import { isWithin } from "../../sandboxes/host-view.ts";
import { runIn } from "../../workspace/shell.ts";
import type { Ecosystem, InstallSite } from "../ecosystem.ts";
import { foldersWith } from "../manifests.ts";
import { compareVersions, lineOf, outputOf, type Toolchain, type ToolchainSource, Toolchains } from "../toolchains.ts";
import { fitTests } from "./fit-tests.ts";
import { directives, goMod, goModsOf, goSum, modulesOf } from "./go-mod.ts";

/** Go has had a release every half year since this one. */
const FIRST_RELEASE = { minor: 16, date: Date.parse("2021-02-16") };

const MARKED_UNUSED = new Date("2001-01-01");
/** Go neither touches nor drops a cache entry with this time. Touching it would make each workspace copy it. */
const FAR_FUTURE = new Date("2100-01-01");

const source: ToolchainSource = {
  title: "Go",
  condaPackage: "go",
  program: "bin/go",
  candidates: () =>
    [...pathFolders(), "/usr/local/go/bin", ...entriesOf(join(homedir(), "sdk")).map((sdk) => join(sdk, "bin"))]
      .map((folder) => join(folder, "go"))
      .filter((path) => existsSync(path)),
  async probe(candidate) {
    const [prefix, name] = (await outputOf([candidate, "env", "GOROOT", "GOVERSION"], { GOTOOLCHAIN: "local" })).split(
      "\n",
    );
    const version = /^go([\d.]+)/.exec(name ?? "")?.[1];
    if (!prefix || !version) return undefined;
    const inPrefix = join(prefix, "bin/go");
    return { line: lineOf(version), version, program: existsSync(inPrefix) ? inPrefix : candidate, prefix };
  },
};

/** An environment holds the downloaded modules, and a build cache with them and the standard library compiled. */
export function goEcosystem(cache: string, signal?: AbortSignal): Ecosystem {
  const toolchains = new Toolchains(source, cache, signal);
  return {
    name: "go",
    registries: [goRegistries],
    extensions: /\.go$/,
    sections: [goMod, goSum],
    fitTests,

    async homeOf(tree, file) {
      const folder = foldersWith(tree, file, ["go.mod"]).find(
        (candidate) => !/(^|\/)(testdata|vendor)(\/|$)/.test(candidate),
      );
      if (folder === undefined) return undefined;
      const [work] = foldersWith(tree, inFolder(folder, "go.mod"), ["go.work"]);
      const isUsed = work !== undefined && (await modulesOf(tree.within(work))).includes(fromFolder(work, folder));
      return { root: isUsed ? work : folder, folder };
    },

    async plans({ tree, base, date, settings }) {
      const manifests = await manifestsOf(tree);
      const earlier = await manifestsOf(base);
      const [least = "1"] = manifests.flatMap((text) => directives(text, "go")).sort((a, b) => compareVersions(b, a));
      const installed = (await toolchains.required()).filter(({ version }) => compareVersions(version, least) >= 0);
      const releasesSince = Math.floor((Date.parse(date) - FIRST_RELEASE.date) / DAY_MS / 182.7);
      const latestAtDate = `1.${FIRST_RELEASE.minor + Math.max(0, releasesSince)}`;
      const lineAtDate = compareVersions(latestAtDate, least) >= 0 ? latestAtDate : lineOf(least);
      const installedLine = installed[0]?.line;
      const fitting = installedLine === undefined ? [lineAtDate, lineOf(least)] : [installedLine, lineAtDate];
      const lines = new Set(settings.go ? [lineOf(settings.go)] : fitting);
      const withBase = earlier.some(Boolean) && hashData(earlier) !== hashData(manifests);
      const details = { inputs: hashData([manifests, withBase && earlier]), command: settings.install ?? null };
      return [...lines].map((toolchain) => ({ toolchain, details, withBase }));
    },

    async resolve({ toolchain, details }, site) {
      return { packages: await download(await toolchains.get(toolchain), site, cache, details.command), details };
    },

    async replay({ toolchain, details }, _lock, site) {
      return { packages: await download(await toolchains.get(toolchain), site, cache, details.command) };
    },

    async warm(_recipe, { box, tree, exec, inherit }) {
      const patterns = (await modulesOf(tree)).map((folder) => `./${inFolder(folder, "...")}`);
      const format = '-f={{if not .Error}}{{.ImportPath}}\t{{.Dir}}\t{{join .Deps "\\t"}}{{end}}';
      const listed = await runIn(
        { exec },
        {
          argv: ["go", "list", "-e", "-deps", "-test", format, ...patterns],
          // Listing keeps an index of what it reads.
          variables: { GOCACHE: join(box.inside("tmp"), "listing") },
          seconds: 600,
        },
      );
      const packages = `${listed.stdout}`.split("\n").map((line) => line.split("\t"));
      const checkout = join(box.inside("repo"), relative(`/${tree.folder}`, "/"));
      const ownPackages = new Set(
        packages.flatMap(([name, folder = ""]) => (isWithin(folder, checkout) ? [name] : [])),
      );
      // A dependency may import the project in turn, and would bring it into the cache.
      const dependencies = packages.flatMap(([name = "", folder, ...imports]) =>
        folder && !name.includes(" ") && ![name, ...imports].some((imported) => ownPackages.has(imported)) ? name : [],
      );
      const folder = join(box.host("env"), "cache");
      const entries = async () =>
        (await readdir(folder, { recursive: true }).catch(() => [])).map((name) => join(folder, name));
      await inherit("cache");
      // Go sets the time of each entry that it uses, if that is old.
      for (const path of await entries()) await utimes(path, MARKED_UNUSED, MARKED_UNUSED);
      await exec({ argv: ["go", "build", ...dependencies, "testing/internal/testdeps"], seconds: 1800 });
      for (const path of await entries()) {
        const isUnused = /-[ad]$/.test(path) && (await stat(path)).mtime <= MARKED_UNUSED;
        await (isUnused ? rm(path) : utimes(path, FAR_FUTURE, FAR_FUTURE));
      }
    },

    async builds(tree, changedSource) {
      const code = changedSource.filter((path) => path.endsWith(".go") && tree.has(path));
      const generates = (await tree.texts(code)).some((text) => /^\/\/go:generate /m.test(text));
      return generates || tree.paths.some((path) => /(^|\/)gen(erate)?\.go$/.test(path))
        ? [null, "go generate ./..."]
        : [null];
    },

    async attach(recipe, _folder, box, tree) {
      const go = await toolchains.get(recipe.toolchain);
      const manifests = await goModsOf(tree);
      const copiesIn = (folder: string) =>
        manifests
          .flatMap((text) => directives(text, "module"))
          .map((name) => join(go.prefix, folder, name))
          .filter((path) => existsSync(path));
      const mayEditGoMod = !tree.has("go.work") && !tree.has("vendor/modules.txt");
      return {
        path: [dirname(go.program), join(box.inside("env"), "bin")],
        variables: {
          ...variablesOf(go, tree),
          GOMODCACHE: join(box.inside("env"), "modules"),
          GOCACHE: join(box.inside("env"), "cache"),
          GOPROXY: "off",
          GOSUMDB: "off",
          GOFLAGS: `-modcacherw${mayEditGoMod ? " -mod=mod" : ""}`,
        },
        mounts: [go.prefix, dirname(go.program)],
        // Go ships the source of some modules. Its commands are already compiled, but its library needs those that it
        // vendors.
        hidden: copiesIn("src/cmd/vendor"),
        exposedCopies: () => copiesIn("src/vendor"),
        compiled: [],
      };
    },
  };
}

function variablesOf({ prefix }: Toolchain, tree: Tree): Record<string, string> {
  return {
    GOROOT: prefix,
    GOTOOLCHAIN: "local",
    ...(!tree.has("go.work") && { GOWORK: "off" }),
    ...(findProgram("cc") ? { CC: "cc" } : { CGO_ENABLED: "0" }),
  };
}

/** The manifests of the project, and of the modules in the repository that its `replace` directives point to. */
async function manifestsOf(tree: Tree): Promise<string[]> {
  const folders = new Set(await modulesOf(tree));
  const texts = [await tree.text("go.work")];
  for (const folder of folders) {
    const text = await tree.text(inFolder(folder, "go.mod"));
    texts.push(text, tree.id(inFolder(folder, "vendor/modules.txt")) ?? "");
    for (const line of directives(text, "replace")) {
      const path = /=>\s*(\.\.?(\/\S*)?)$/.exec(line)?.[1];
      if (path) folders.add(inFolder(folder, path));
    }
  }
  return texts;
}

/** Modules come from the network into a store that all environments share, and from there into this one. */
async function download(go: Toolchain, site: InstallSite, cache: string, command: unknown): Promise<string[]> {
  const { installer, target, base } = site;
  const shared = join(cache, "downloads", "go");
  const modules = join(target, "modules");
  installer.show(go.prefix, dirname(go.program));
  const fetch = async ({ checkout: cwd, tree }: Pick<InstallSite, "checkout" | "tree">) => {
    if (tree.has("vendor/modules.txt")) return true;
    const online = { ...variablesOf(go, tree), GOMODCACHE: shared, GOCACHE: join(cwd, ".repotrial-cache") };
    const proxy = pathToFileURL(join(shared, "cache/download")).href.replace(/[,|]/g, encodeURIComponent);
    const offline = { ...online, GOMODCACHE: modules, GOPROXY: proxy, GONOPROXY: "none", GOSUMDB: "off" };
    const modFlag = tree.has("go.work") ? [] : ["-mod=mod"];
    const patterns = (await modulesOf(tree)).map((folder) => `./${inFolder(folder, "...")}`);
    // A module that is gone need not be one that the code imports.
    const commands = [
      ["mod", "download", "-modcacherw"],
      ["list", "-modcacherw", ...modFlag, "-deps", "-test", "-f={{.Name}}", ...patterns],
    ];
    let hasSucceeded = false;
    for (const args of commands) {
      // Go runs no code of a module to download or to list it.
      const run = (env: Record<string, string>) =>
        installer.attempt([go.program, ...args], { cwd, env, writable: [shared], credentials: "all" });
      const worked = (await run(online)) !== undefined;
      if (!worked && args === commands.at(-1) && (installer.hadOutage || !hasSucceeded)) return false;
      hasSucceeded ||= worked;
      await run(offline);
    }
    return true;
  };

  if (!(await fetch(site))) throw installer.failure();
  if (base) {
    if (!(await fetch(base))) throw installer.failure();
    // The code before the fix is also built with the modules that the hidden tests add.
    for (const path of (await modulesOf(base.tree)).map((folder) => inFolder(folder, "go.mod")))
      await writeFile(join(base.checkout, path), goMod.restore(await base.tree.text(path), await site.tree.text(path)));
    if (!(await fetch(base))) throw installer.failure();
  }
  if (typeof command === "string") {
    const path = `${dirname(go.program)}:${process.env.PATH}`;
    const env = { ...variablesOf(go, site.tree), PATH: path };
    await installer.runLine(command, {
      cwd: site.checkout,
      env: { ...env, GOBIN: join(target, "bin"), REPOTRIAL_ENV: target },
    });
  }
  const manifests = await goModsOf(site.tree);
  return [...new Set(manifests.flatMap((text) => directives(text, "require")))]
    .map((line) => line.replace(/\s+/, "@"))
    .sort();
}
