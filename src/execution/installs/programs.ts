import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { findProgram, pathFolders } from "../../system/find-program.ts";
import { isWithin, networkView, systemView } from "../sandboxes/host-view.ts";
import { inHome } from "./registry-settings.ts";

const SHIMMED = ["bin", "libexec", "shims", "plugins", "versions", "version"];

/** Each version manager's variable, its usual place in the home folder, and the parts of it that hold only programs. */
const VERSION_MANAGERS: [variable: string, usual: string, parts: string[]][] = [
  ["PYENV_ROOT", ".pyenv", [...SHIMMED, "pyenv.d"]],
  ["NODENV_ROOT", ".nodenv", SHIMMED],
  ["RBENV_ROOT", ".rbenv", [...SHIMMED, "rbenv.d"]],
  ["NVM_DIR", ".nvm", ["versions"]],
  ["FNM_DIR", ".local/share/fnm", ["node-versions"]],
  ["VOLTA_HOME", ".volta", ["bin", "tools"]],
  ["RUSTUP_HOME", ".rustup", ["toolchains", "settings.toml"]],
  ["SDKMAN_DIR", ".sdkman", ["candidates"]],
  ["ASDF_DATA_DIR", ".asdf", [...SHIMMED, "lib", "installs"]],
  ["MISE_DATA_DIR", ".local/share/mise", ["installs", "shims"]],
  ["UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", [""]],
];
const CHOSEN_VERSIONS = ["PYENV_VERSION", "NODENV_VERSION", "RBENV_VERSION", "JAVA_HOME"];

/** The parts of an installation that its programs need. Its `etc` may hold passwords. */
const INSTALLATION_PARTS = [
  "bin",
  "lib",
  "lib64",
  "libexec",
  "include",
  "share",
  "ssl",
  "boot",
  "pkg",
  "pyvenv.cfg",
  "Cellar",
  "opt",
];
/** These tell an installation in the home folder from a project that has a `bin`. */
const SIGNS_OF_INSTALLATION = [
  "conda-meta",
  "pyvenv.cfg",
  "lib/node_modules",
  "lib/rustlib",
  "pkg/tool",
  "release",
  "Cellar",
];

/** What lets an install find the user's programs, although it has another home. */
export interface InstallPrograms {
  variables: Record<string, string>;
  mounts: string[];
}

/**
 * Version managers, and the installations on the path. Of any other folder on the path that is in the home folder, such
 * as `~/bin`, only the programs among `words` are shown. Nothing on the path is shown from inside `hidden`.
 */
export function userPrograms(words: string[], hidden: string[]): InstallPrograms {
  const variables: InstallPrograms["variables"] = { RUSTUP_AUTO_INSTALL: "0" };
  const mounts = [join(process.env.CARGO_HOME ?? inHome(".cargo"), "bin")];
  for (const [variable, usual, parts] of VERSION_MANAGERS) {
    const folder = process.env[variable] || inHome(usual);
    if (!existsSync(folder)) continue;
    variables[variable] = folder;
    mounts.push(...parts.map((part) => join(folder, part)));
  }
  for (const name of CHOSEN_VERSIONS) if (process.env[name]) variables[name] = process.env[name];
  if (variables.JAVA_HOME) mounts.push(variables.JAVA_HOME);

  const named = words.flatMap((word) => findProgram(word) ?? []);
  // What `pip install --user` installed looks for its packages in the home folder.
  if (named.some((program) => dirname(program) === inHome(".local/bin"))) {
    variables.PYTHONUSERBASE = inHome(".local");
    mounts.push(inHome(".local/lib"));
  }
  const found = [...pathFolders().flatMap(installationAround), ...named.flatMap(programMounts)];
  return {
    variables,
    mounts: [...mounts, ...found.filter((path) => !hidden.some((folder) => isWithin(path, folder)))],
  };
}

/** A program, and the installation that it is in once links are followed. */
export function programMounts(program: string): string[] {
  if (!isAbsolute(program) || !existsSync(program)) return [];
  const real = realpathSync(program);
  const nodePackage = /^.*?\/node_modules\/(@[^/]+\/)?[^/]+/.exec(real)?.[0];
  return [program, real, ...(nodePackage ? [nodePackage] : installationAround(dirname(real)))];
}

/** The mounts that show these paths and their link targets. None shows the whole home folder, or a whole hidden one. */
export function mountsFor(paths: string[], hidden: string[]): string[] {
  const system = [...systemView(), ...networkView()].map(({ path }) => path);
  const realPathsOf = (list: string[]) => list.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  const [home = homedir()] = realPathsOf([homedir()]);
  const hiddenFolders = realPathsOf(hidden);
  const mounts = [...new Set(paths)].flatMap((path) => {
    const [real] = realPathsOf([path]);
    return !real || isWithin(home, real) || hiddenFolders.includes(real) ? [] : [path, real];
  });
  return mounts.filter((path) => !system.some((shown) => isWithin(path, shown)));
}

function installationAround(folder: string): string[] {
  const prefix = dirname(folder);
  if (!/^(s?bin|condabin)$/.test(basename(folder)) || prefix === "/" || prefix === homedir()) return [];
  if (prefix === inHome(".local")) return [];
  if (isWithin(prefix, homedir()) && !SIGNS_OF_INSTALLATION.some((sign) => existsSync(join(prefix, sign)))) return [];
  return [folder, ...INSTALLATION_PARTS.map((part) => join(prefix, part))];
}
