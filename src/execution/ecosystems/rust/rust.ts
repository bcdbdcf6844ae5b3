import { existsSync } from "node:fs";
import { copyFile, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { DAY_MS } from "../../../common/dates.ts";
import { inFolder } from "../../../common/folders.ts";
import { hashData } from "../../../common/hash.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { pathFolders } from "../../../system/find-program.ts";
import { entriesOf } from "../../../system/host-paths.ts";
import { cargoRegistries } from "../../installs/registries.ts";
import { readToml, textAt } from "../../project-files/config-files.ts";
import { runIn } from "../../workspace/shell.ts";
import type { Ecosystem } from "../ecosystem.ts";
import { compareVersions, lineOf, outputOf, type ToolchainSource, Toolchains, toolchainMounts } from "../toolchains.ts";
import { fitTests } from "./fit-tests.ts";
import { homeOf, inlineTests, MANIFEST, readManifest, testTables } from "./manifest.ts";
import { otherPlaceOf, testOnlyFiles } from "./modules.ts";
import { LOCK, laterReleases, lockedPackages, RustDetails, vendor } from "./vendor.ts";

/** Rust has had a release every six weeks. Before this one, Cargo lacks options that we run it with. */
const FIRST_RELEASE = { minor: 68, date: Date.parse("2023-03-09") };

/** The hash in the file names of one compiled unit. */
const UNIT_HASH = /(?<=-)[0-9a-f]{16}\b/g;

const source: ToolchainSource = {
  title: "Rust",
  condaPackage: "rust",
  program: "bin/rustc",
  candidates() {
    const managed = entriesOf(join(process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"), "toolchains"));
    const stable = managed.filter((folder) => !/\/(nightly|beta)[^/]*$/.test(folder)).reverse();
    return [...pathFolders(), ...stable.map((folder) => join(folder, "bin"))]
      .map((folder) => join(folder, "rustc"))
      .filter((path) => existsSync(path));
  },
  async probe(candidate) {
    const prefix = await outputOf([candidate, "--print", "sysroot"], { RUSTUP_AUTO_INSTALL: "0" });
    const program = join(prefix, "bin/rustc");
    const version = prefix && /^rustc ([\d.]+)/.exec(await outputOf([program, "--version"]))?.[1];
    return version ? { line: lineOf(version), version, program, prefix } : undefined;
  },
};

/** An environment holds the sources of all dependencies, and a target folder with them compiled. */
export function rustEcosystem(cache: string, signal?: AbortSignal): Ecosystem {
  const toolchains = new Toolchains(source, cache, signal);
  /**
   * The newest Cargo downloads for any other, since an old one cannot resolve by date, and clones a registry's whole
   * index.
   */
  const downloader = async (line: string) => {
    const all = [await toolchains.get(line), ...(await toolchains.installed())];
    return all.reduce((best, other) => (compareVersions(other.version, best.version) > 0 ? other : best));
  };
  return {
    name: "rust",
    registries: [cargoRegistries],
    extensions: /\.rs$/,
    sections: [inlineTests, testTables],
    fitTests,
    otherPlaceOf,
    homeOf,
    testOnlyFiles,

    async plans({ tree, base, folders, date, settings }) {
      const manifest = await readManifest(tree);
      const pin = (await tree.text("rust-toolchain.toml")) || (await tree.text("rust-toolchain"));
      const pinned = /^1\.\d+/.exec(textAt(readToml(pin), "toolchain", "channel") ?? pin)?.[0];
      const least =
        textAt(manifest, "package", "rust-version") ?? textAt(manifest, "workspace", "package", "rust-version");
      const installed = (await toolchains.required()).filter(
        ({ version }) => compareVersions(version, least ?? "1") >= 0,
      );
      const releasesSince = Math.floor((Date.parse(date) - FIRST_RELEASE.date) / DAY_MS / 42);
      const latestAtDate = `1.${FIRST_RELEASE.minor + Math.max(0, releasesSince)}`;
      const lineAtDate = pinned && compareVersions(pinned, `1.${FIRST_RELEASE.minor}`) >= 0 ? pinned : latestAtDate;
      const first = installed.find(({ line }) => line === pinned) ?? installed[0];
      // The release of the day may not be packaged yet.
      const oldest = !first && least ? [lineOf(least)] : [];
      const lines = settings.rust
        ? [lineOf(settings.rust)]
        : new Set([first?.line ?? lineAtDate, lineAtDate, ...oldest]);

      const inputs = await inputsOf(tree);
      const earlier = await inputsOf(base);
      const withBase = base.has(MANIFEST) && inputs !== earlier;
      // The commits of a month share one environment, unless one of them needs a crate of that very month.
      const dates = tree.has(LOCK) || !settings.dated ? [null] : [`${date.slice(0, 7)}-01T00:00:00Z`, date, null];
      const details = { inputs: hashData([inputs, withBase && earlier]), folders, command: settings.install ?? null };
      return [...lines].flatMap((toolchain) =>
        dates.map((asOf) => ({ toolchain, details: { ...details, asOf }, withBase })),
      );
    },

    async resolve({ toolchain, details }, site) {
      const installed = await vendor(await downloader(toolchain), site, RustDetails.parse(details));
      return { ...installed, details: { ...details, asOf: null } };
    },

    async replay({ toolchain, details }, lock, site) {
      return vendor(await downloader(toolchain), site, RustDetails.parse(details), lock);
    },

    async warm({ details }, { box, tree, exec, inherit }) {
      // With the project's files emptied, Cargo compiles its dependencies just as its tests will need them.
      const checkout = join(box.host("repo"), relative(`/${tree.folder}`, "/"));
      for (const path of tree.top.paths.filter((file) => file.endsWith(".rs"))) {
        await rm(join(checkout, path));
        await writeFile(join(checkout, path), "fn main() {}\n");
      }
      await inherit("target");
      const used = new Set<string>();
      const build = async (folder: string, ...flags: string[]) => {
        const argv = ["cargo", "build", "--tests", "--message-format=json", ...flags];
        const { code, stdout } = await runIn({ exec }, { argv, folder: inFolder(tree.folder, folder), seconds: 3600 });
        for (const hash of `${stdout}`.match(UNIT_HASH) ?? []) used.add(hash);
        return code === 0;
      };
      for (const folder of RustDetails.parse(details).folders)
        if (!(await build(folder, "--keep-going"))) await build(folder);
      await removeProjectOutput(box.host("env"), used);
    },

    builds: async () => [null],

    async attach(recipe, folder, box, tree) {
      const rust = await toolchains.get(recipe.toolchain);
      if (!tree.has(LOCK)) await copyFile(join(folder, LOCK), join(box.host("repo"), LOCK)).catch(() => {});
      const later = laterReleases(await readFile(join(folder, LOCK), "utf8"));
      const inside = (name: string) => join(box.inside("env"), name);
      return {
        path: [dirname(rust.program), inside("bin")],
        variables: {
          CARGO_HOME: inside("home"),
          CARGO_TARGET_DIR: inside("target"),
          CARGO_PROFILE_DEV_DEBUG: "0",
          CARGO_PROFILE_TEST_DEBUG: "0",
          CARGO_INCREMENTAL: "0",
        },
        mounts: [...toolchainMounts(rust), join(rust.prefix, "libexec")],
        hidden: [],
        compiled: [],
        exposedCopies: () => later.map(({ name, version }) => inside(`vendor/${name}-${version}`)),
      };
    },
  };
}

/** Leaves in an environment's target folder only the compiled dependencies whose hashes are in `used`. */
async function removeProjectOutput(environment: string, used: Set<string>): Promise<void> {
  const lock = await readFile(join(environment, LOCK), "utf8");
  const crates = lockedPackages(lock).flatMap(({ name, isLocal }) =>
    isLocal ? [name, name.replaceAll("-", "_")] : [],
  );
  for (const part of [".fingerprint", "build", "deps", "."]) {
    const folder = join(environment, "target/debug", part);
    for (const path of entriesOf(folder)) {
      const name = relative(folder, path);
      const libraryName = name.replace(/(-[0-9a-f]{16})?(\.\w+)?$/, "").replace(/^lib(?=.)/, "");
      const unitName = name.replace(/-[0-9a-f]{16}.*/, "");
      const isProjects = crates.includes(libraryName) || crates.includes(unitName);
      const isLeftOver = name.match(UNIT_HASH)?.some((hash) => !used.has(hash));
      // A program that was linked here is the project's, since those of dependencies are under `build`.
      const isProgram = part === "deps" && !name.includes(".");
      if (isProjects || isLeftOver || isProgram) await rm(path, { recursive: true, force: true });
    }
  }
}

/** A hash of what a commit depends on, without the versions of its own packages. */
async function inputsOf(tree: Tree): Promise<string> {
  const manifests = await tree.texts(tree.paths.filter((path) => path.split("/").at(-1) === MANIFEST));
  const matters = (key: string, value: unknown) => {
    if (/^(package|badges|lints|example|bench)$/.test(key) && typeof value === "object") return undefined;
    return textAt(value, "path") === undefined ? value : { ...(value as object), version: undefined };
  };
  const locked = lockedPackages(await tree.text(LOCK)).filter(({ isLocal }) => !isLocal);
  return hashData([manifests.map((text) => JSON.stringify(readToml(text), matters)), locked]);
}
