import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import semver from "semver";
import { pathFolders } from "../../../system/find-program.ts";
import { entriesOf } from "../../../system/host-paths.ts";
import { lineCurrentAt, type Toolchain, type ToolchainSource } from "../toolchains.ts";

/** When each line became a long-term release. */
const RELEASES = {
  "10": "2018-10-30",
  "12": "2019-10-21",
  "14": "2020-10-27",
  "16": "2021-10-26",
  "18": "2022-10-25",
  "20": "2023-10-24",
  "22": "2024-10-29",
  "24": "2025-10-28",
};

export const nodeSource: ToolchainSource = {
  title: "Node",
  condaPackage: "nodejs",
  program: "bin/node",
  candidates() {
    const home = homedir();
    const prefixes = [
      join(process.env.NVM_DIR ?? join(home, ".nvm"), "versions/node"),
      join(home, ".volta/tools/image/node"),
      join(home, ".asdf/installs/nodejs"),
      join(home, ".local/share/mise/installs/node"),
      join(home, ".nodenv/versions"),
    ].flatMap(entriesOf);
    const fnm = entriesOf(join(process.env.FNM_DIR ?? join(home, ".local/share/fnm"), "node-versions"));
    const folders = [
      ...prefixes.map((prefix) => join(prefix, "bin")),
      ...fnm.map((version) => join(version, "installation/bin")),
    ];
    const programs = [...pathFolders(), ...folders.reverse()].map((folder) => join(folder, "node"));
    return [process.execPath, ...programs].filter((path) => existsSync(path)).map((path) => realpathSync(path));
  },
  async probe(candidate) {
    const ask = () => promisify(execFile)(candidate, ["-p", "process.versions.node + '\\n' + process.execPath"]);
    const ourNode = { stdout: `${process.versions.node}\n${process.execPath}` };
    const { stdout } = candidate === process.execPath ? ourNode : await ask().catch(() => ({ stdout: "" }));
    const [version, program] = stdout.split("\n");
    if (!version || !program) return undefined;
    return { line: String(semver.major(version)), version, program, prefix: dirname(dirname(program)) };
  },
};

/**
 * The major versions to try for a commit, best first. Node rarely breaks old code, so an installed version that the
 * project allows comes before the one that was current at `date`. One that it does not allow is the last resort.
 * `least` is the oldest version that the package manager runs on.
 */
export function nodeLines(engines: string | undefined, date: string, all: Toolchain[], least = "0.0.0"): string[] {
  const installed = all.filter(({ version }) => semver.gte(version, least));
  const range = semver.validRange(engines) ?? "*";
  const allowed = installed.find(({ version }) => semver.satisfies(version, range))?.line;
  const current = Number(lineCurrentAt(RELEASES, date, 0));
  const [nearestToDate] = Object.keys(RELEASES)
    .filter((line) => semver.intersects(line, range) && Number(line) >= semver.major(least))
    .sort((a, b) => Math.abs(Number(a) - current) - Math.abs(Number(b) - current));
  return [...new Set([allowed, nearestToDate, installed[0]?.line].filter((line) => line !== undefined))];
}
