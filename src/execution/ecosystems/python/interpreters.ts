import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { satisfies, validRange } from "@renovatebot/pep440";
import { findProgram, pathFolders } from "../../../system/find-program.ts";
import { entriesOf } from "../../../system/host-paths.ts";
import type { InstallOptions } from "../../installs/installer.ts";
import { pythonRegistries } from "../../installs/registries.ts";
import { lineCurrentAt, type ToolchainSource } from "../toolchains.ts";

const RELEASES = {
  "3.6": "2016-12-23",
  "3.7": "2018-06-27",
  "3.8": "2019-10-14",
  "3.9": "2020-10-05",
  "3.10": "2021-10-04",
  "3.11": "2022-10-24",
  "3.12": "2023-10-02",
  "3.13": "2024-10-07",
  "3.14": "2025-10-07",
};

const PROBE = `import sys, platform
print(platform.python_implementation(), "%d.%d.%d" % sys.version_info[:3], sys.base_prefix, sys.executable, sep="\\n")`;

export const pythonSource: ToolchainSource = {
  title: "Python",
  condaPackage: "python",
  program: "bin/python3",
  candidates() {
    const home = homedir();
    const collections = [
      join(process.env.PYENV_ROOT ?? join(home, ".pyenv"), "versions"),
      process.env.UV_PYTHON_INSTALL_DIR ?? join(home, ".local/share/uv/python"),
      join(home, ".asdf/installs/python"),
      join(home, ".local/share/mise/installs/python"),
    ];
    // A version manager's shims are slow, and lead to the interpreters that are listed here anyway.
    const onPath = pathFolders()
      .filter((folder) => basename(folder) !== "shims")
      .flatMap(entriesOf)
      .filter((path) => /^python3(\.\d+)?$/.test(basename(path)));
    const managed = collections.flatMap(entriesOf).map((prefix) => join(prefix, "bin/python3"));
    return [...managed.reverse(), ...onPath, findProgram("python3") ?? ""]
      .filter((path) => existsSync(path))
      .map((path) => realpathSync(path));
  },
  async probe(program) {
    const { stdout } = await promisify(execFile)(program, ["-I", "-c", PROBE]).catch(() => ({ stdout: "" }));
    const [implementation, version = "", prefix = "", executable = ""] = stdout.split("\n");
    const line = version.replace(/\.\d+$/, "");
    if (implementation !== "CPython" || !line.startsWith("3.") || minorOf(line) < 6) return undefined;
    // A virtual environment's interpreter may be a copy, and only the original is mounted.
    const original = join(prefix, "bin", `python${line}`);
    return {
      line,
      version,
      prefix: realpathSync(prefix),
      program: realpathSync(existsSync(original) ? original : executable),
    };
  },
  async download(line, cwd, installer) {
    const uv = findProgram("uv");
    const argv = [uv ?? "", "python", "install", "--install-dir", cwd, line];
    const env = { UV_PYTHON_INSTALL_BIN: "0", UV_HTTP_RETRIES: "0" };
    const options: InstallOptions = { cwd, env, registries: [pythonRegistries], credentials: "registries" };
    return uv !== undefined && (await installer.attempt(argv, options)) !== undefined;
  },
};

export function minorOf(line: string): number {
  return Number(line.split(".")[1]);
}

function isAllowed(line: string, requires: string | undefined): boolean {
  return !requires || !validRange(requires) || [0, 99].some((patch) => satisfies(`${line}.${patch}`, requires));
}

export function oldestLine(requires: string | undefined): string | undefined {
  return Object.keys(RELEASES).find((line) => isAllowed(line, requires));
}

/** The release lines to try for a commit, best first. A line counts as nearer to that of `date` if it is older. */
export function pythonLines(requires: string | undefined, date: string, installed: string[]): string[] {
  const current = minorOf(lineCurrentAt(RELEASES, date, 180));
  const distance = (line: string) =>
    minorOf(line) > current ? 2.1 * (minorOf(line) - current) : current - minorOf(line);
  const ranked = (lines: string[]) =>
    lines.filter((line) => isAllowed(line, requires)).sort((a, b) => distance(a) - distance(b));
  const [bestInstalled, secondInstalled] = ranked(installed);
  const [bestToFetch] = ranked(Object.keys(RELEASES));
  // A change may be for a feature of the newest release of its day.
  const [newestAtDate] = ranked([lineCurrentAt(RELEASES, date, 0)]);
  const lines = [bestInstalled, bestToFetch, newestAtDate, secondInstalled].filter((line) => line !== undefined);
  return lines.length > 0 ? [...new Set(lines)] : installed.slice(0, 1);
}
