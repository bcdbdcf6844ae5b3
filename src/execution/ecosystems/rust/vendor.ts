import { existsSync } from "node:fs";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "smol-toml";
import { z } from "zod";
import { withoutUserInfo } from "../../../system/redact.ts";
import type { InstallOptions } from "../../installs/installer.ts";
import { listAt, readToml, tableAt, textAt } from "../../project-files/config-files.ts";
import type { InstallSite } from "../ecosystem.ts";
import { compareVersions, type Toolchain, toolchainMounts } from "../toolchains.ts";
import { MANIFEST } from "./manifest.ts";

export const LOCK = "Cargo.lock";

export const RustDetails = z.object({
  inputs: z.string(),
  /** The packages whose dependencies are compiled ahead. */
  folders: z.array(z.string()),
  asOf: z.string().nullable(),
  command: z.string().nullable(),
});
export type RustDetails = z.infer<typeof RustDetails>;

export function lockedPackages(lock: string) {
  return listAt(readToml(lock), "package").map((entry) => ({
    name: textAt(entry, "name") ?? "",
    version: textAt(entry, "version") ?? "",
    isLocal: textAt(entry, "source") === undefined,
  }));
}

/** Releases of the project's own packages that its dependencies bring in, and that are later than the project. */
export function laterReleases(lock: string) {
  const packages = lockedPackages(lock);
  return packages.flatMap((copy) => {
    const own = packages.find(({ name, isLocal }) => isLocal && name === copy.name);
    return own && !copy.isLocal && compareVersions(copy.version, own.version) > 0 ? { ...copy, own: own.version } : [];
  });
}

/**
 * Copies all that the commit and the one before it depend on into the environment, with settings that make Cargo take
 * it from there.
 */
export async function vendor(rust: Toolchain, site: InstallSite, { asOf, command }: RustDetails, savedLock?: string) {
  const { checkout: cwd, installer, target, base, tree } = site;
  const cargo = join(dirname(rust.program), "cargo");
  const env = { PATH: `${dirname(cargo)}:${process.env.PATH}`, RUSTC: rust.program, CARGO_TERM_COLOR: "never" };
  installer.show(...toolchainMounts(rust), join(rust.prefix, "libexec"));
  // Cargo runs no code of a crate to download it, but a repository's own settings can name programs for it to run.
  const hasSettings = [tree, base?.tree].some((side) =>
    side?.top.paths.some((path) => /(^|\/)\.cargo(\/|$)/.test(path)),
  );
  const options: InstallOptions = { cwd, env, credentials: hasSettings ? "registries" : "all" };
  const lockFile = join(cwd, LOCK);
  if (savedLock) await writeFile(lockFile, savedLock);
  else if (!tree.has(LOCK)) {
    const dated = asOf ? ["-Zunstable-options", `--publish-time=${asOf}`] : [];
    await installer.run([cargo, "generate-lockfile", ...dated], { ...options, env: { ...env, RUSTC_BOOTSTRAP: "1" } });
    for (const { name, version, own } of laterReleases(await readFile(lockFile, "utf8")))
      await installer.attempt([cargo, "update", "--package", `${name}@${version}`, "--precise", own], options);
  }
  if (base && !base.tree.has(LOCK)) await copyFile(lockFile, join(base.checkout, LOCK));

  const also = base ? ["--sync", join(base.checkout, MANIFEST)] : [];
  const argv = [cargo, "vendor", "--versioned-dirs", "--respect-source-config", ...also, join(target, "vendor")];
  const printed = await installer.run(argv, options);
  const sources = tableAt(readToml(withoutUserInfo(printed)), "source");
  const config = {
    source: { ...sources, "vendored-sources": { directory: "vendor" } },
    registries: await namedRegistries(),
    net: { offline: true },
    // A lint that a later compiler added is no fault of the commit.
    build: { rustflags: ["--cap-lints=warn"] },
  };
  await mkdir(join(target, "vendor"), { recursive: true });
  await mkdir(join(target, "home"));
  await writeFile(join(target, "home/config.toml"), stringify(config));
  if (command)
    await installer.runLine(command, {
      cwd,
      env: { ...env, CARGO_INSTALL_ROOT: target, REPOTRIAL_ENV: target },
    });

  const written = withoutUserInfo(existsSync(lockFile) ? await readFile(lockFile, "utf8") : "");
  // An older Cargo may be the one to read it. The fourth format only spells the addresses of git sources differently.
  const lock = written.includes('"git+') ? written : written.replace(/^version = 4$/m, "version = 3");
  await writeFile(join(target, LOCK), lock);
  const packages = lockedPackages(lock).flatMap(({ name, version, isLocal }) => (isLocal ? [] : `${name}@${version}`));
  return { packages: packages.sort(), ...(!tree.has(LOCK) && { lock }) };
}

/** A manifest names a private registry, and only the user's settings say which address that is. */
async function namedRegistries() {
  const file = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "config.toml");
  const written = Object.entries(tableAt(readToml(await readFile(file, "utf8").catch(() => "")), "registries"));
  const fromFile = written.map(([name, entry]) => [name, textAt(entry, "index")]);
  const fromVariables = Object.entries(process.env).map(([key, index]) => {
    const name = /^CARGO_REGISTRIES_(\w+)_INDEX$/.exec(key)?.[1];
    return [name?.toLowerCase().replaceAll("_", "-"), index];
  });
  const all = [...fromFile, ...fromVariables];
  return Object.fromEntries(
    all.flatMap(([name, index]) => (name && index ? [[name, { index: withoutUserInfo(index) }]] : [])),
  );
}
