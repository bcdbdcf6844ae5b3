import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe } from "vitest";

const works = (...argv) => spawnSync(argv[0], argv.slice(1)).status === 0;
const DATA = fileURLToPath(new URL("../../../shared/data", import.meta.url));

/** The folder of PostgreSQL's programs. Debian keeps them off the path. */
export const POSTGRES = [
  ...process.env.PATH.split(":"),
  ...(existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : []).map(
    (line) => `/usr/lib/postgresql/${line}/bin`,
  ),
].find((folder) => existsSync(`${folder}/initdb`));

/** Other releases of Node, in a place that every user may enter. */
export const NODES = process.env.REPOTRIAL_TEST_NODES?.split(":") ?? [];

const PROBES = {
  REPOTRIAL_TEST_NODES: () => NODES.length > 0,
  go: () => works("go", "version"),
  cargo: () => works("cargo", "--version"),
  mvn: () => works("sh", "-c", "command -v javac && command -v mvn"),
  gradle: () => works("sh", "-c", "command -v javac && command -v gradle"),
  chromium: () => works("sh", "-c", "command -v chromium"),
  valkey: () => works("valkey-server", "--version"),
  postgres: () => POSTGRES !== undefined,
  bubblewrap: () => works("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"),
  python: () => works("python3", "-c", "import ensurepip, venv"),
  patch: () => works("patch", "--version"),
  ripgrep: () => works("rg", "--version"),
  podman: () => works("podman", "--version"),
  "Python 3.6 or micromamba": () =>
    works("micromamba", "--version") || works("sh", "-c", 'ls "$PYENV_ROOT"/versions/3.6* || python3.6 -V'),
  docker: () => works("docker", "--version"),
  REPOTRIAL_TEST_IMAGE: () => Boolean(process.env.REPOTRIAL_TEST_IMAGE),
  openssl: () => works("openssl", "version"),
  "REPOTRIAL_TEST_INSTALLS=1": () => process.env.REPOTRIAL_TEST_INSTALLS === "1",
  "../shared/data": () => existsSync(DATA),
};

export const HAS_SANDBOX = PROBES.bubblewrap();

/** The flags that let an agent run on this machine. */
export const LEVEL = HAS_SANDBOX ? [] : ["--unsandboxed"];

/** Installs real packages from the public registries. */
export const INSTALLS = "REPOTRIAL_TEST_INSTALLS=1";

/** The folder of the agent programs that were installed for the tests. One on the path is never used: it is someone's own. */
export const AGENTS = process.env.REPOTRIAL_TEST_AGENTS ?? "/nonexistent";
export const agentProgram = (command) => `${command} in REPOTRIAL_TEST_AGENTS`;

/** A suite that skips, naming what it needs, where that is missing. */
export function suite(title, needs, body) {
  const name = needs.length > 0 ? `${title} (needs ${needs.join(", ")})` : title;
  describe.skipIf(!needs.every((need) => PROBES[need]?.() ?? existsSync(`${AGENTS}/${need.split(" ")[0]}`)))(
    name,
    body,
  );
}

export const sharedFile = (name) => `${DATA}/${name}`;

export function sharedData(name) {
  return JSON.parse(readFileSync(sharedFile(name), "utf8"));
}
