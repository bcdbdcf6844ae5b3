import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Fault } from "../../../domain/errors.ts";
import { findProgram } from "../../../system/find-program.ts";
import { expandHome } from "../../../system/host-paths.ts";
import { fillOnce } from "../../../system/scratch.ts";
import type { Installer, InstallOptions } from "../../installs/installer.ts";
import { pipFiles } from "../../installs/registries.ts";
import { readIni } from "../../project-files/config-files.ts";
import type { Toolchain } from "../toolchains.ts";
import { minorOf } from "./interpreters.ts";

export interface InstallRequest {
  requirements: string[];
  constraints: string[];
  indexOptions: string[];
  /** Leave out what was published later. */
  asOf: string | null;
  /** With uv, these distributions are left out even where another one requires them. */
  omitted?: string[] | undefined;
  /** Install just these, without looking at what they depend on. */
  exact?: boolean;
}

/** Installs into a plain folder of packages, and tells whether that worked. */
export type PackageManager = (request: InstallRequest, target: string) => Promise<boolean>;

export interface ManagerContext {
  python: Toolchain;
  /** A disposable folder, where the project's `uv.toml` is found. */
  cwd: string;
  cache: string;
  installer: Installer;
}

/** uv where it is present or pip can fetch it, since only uv resolves as of a date on every Python; else pip. */
export async function packageManager(preferred: string | null, context: ManagerContext): Promise<PackageManager> {
  const uv = preferred === "pip" ? undefined : (findProgram("uv") ?? (await fetchUv(context)));
  return uv ? withUv(uv, context) : withPip(context);
}

async function withUv(uv: string, { python, cwd, installer }: ManagerContext): Promise<PackageManager> {
  const env = { ...(await uvVariablesFromPip()), UV_PYTHON_DOWNLOADS: "never" };
  // The script that uv compiles with does not run on Python 3.6.
  const compiles = minorOf(python.line) > 6;
  return async (request, target) => {
    const dated = request.asOf ? ["--exclude-newer", request.asOf] : [];
    const args = ["--python", python.program, ...(compiles ? ["--compile-bytecode"] : []), "--no-sources", ...dated];
    const overrides = await overrideArguments(request, cwd);
    const argv = [uv, "pip", "install", ...args, ...overrides, ...(await commonArguments(request, target, cwd))];
    if ((await installer.attempt(argv, { cwd, env, credentials: "registries" })) === undefined) return false;
    if (!compiles) await installer.attempt([python.program, "-I", "-m", "compileall", "-qq", target], { cwd });
    return true;
  };
}

/** Gives each omitted distribution a marker that never holds. */
async function overrideArguments({ omitted = [] }: InstallRequest, cwd: string): Promise<string[]> {
  const names = omitted.filter((name) => !name.includes("://"));
  if (names.length === 0) return [];
  const file = ".repotrial-overrides.txt";
  await writeFile(join(cwd, file), names.map((name) => `${name} ; sys_platform == "never"`).join("\n"));
  return ["--overrides", file];
}

async function withPip({ python, cwd, installer }: ManagerContext): Promise<PackageManager> {
  const pip = await pipInNewVenv(python, join(cwd, ".repotrial-pip"), installer);
  await installer.attempt([...pip, "install", "--quiet", "--upgrade", "pip"], { cwd, credentials: "registries" });
  const help = await installer.attempt([...pip, "install", "--help"], { cwd, quiet: true });
  return async (request, target) => {
    const dated = request.asOf && help?.includes("--uploaded-prior-to") ? ["--uploaded-prior-to", request.asOf] : [];
    const argv = [...pip, "install", "--no-input", ...dated, ...(await commonArguments(request, target, cwd))];
    return (await installer.attempt(argv, { cwd, credentials: "registries" })) !== undefined;
  };
}

async function commonArguments(request: InstallRequest, target: string, cwd: string): Promise<string[]> {
  await writeFile(
    join(cwd, ".repotrial-requirements.txt"),
    [...request.indexOptions, ...request.requirements].join("\n"),
  );
  await writeFile(join(cwd, ".repotrial-constraints.txt"), request.constraints.join("\n"));
  const constraints = request.constraints.length > 0 ? ["-c", ".repotrial-constraints.txt"] : [];
  return [
    "--target",
    target,
    "-r",
    ".repotrial-requirements.txt",
    ...constraints,
    ...(request.exact ? ["--no-deps"] : []),
  ];
}

export async function pipInNewVenv(
  python: Toolchain,
  folder: string,
  installer: Installer,
  writable: string[] = [],
): Promise<string[]> {
  if ((await installer.attempt([python.program, "-I", "-m", "venv", folder], { cwd: "/", writable })) === undefined) {
    throw new Fault("no-toolchain", `Python ${python.line} cannot make a virtual environment with pip.`, {
      log: installer.log,
      next: "Install uv, or your system's python3-venv package.",
    });
  }
  return [join(folder, "bin/python"), "-m", "pip", "--disable-pip-version-check"];
}

async function fetchUv({ python, cache, installer }: ManagerContext): Promise<string | undefined> {
  try {
    const folder = await fillOnce(join(cache, "tools", "uv"), async (cwd) => {
      const writable = [dirname(cwd)];
      const pip = await pipInNewVenv(python, join(cwd, "..", "venv"), installer, writable);
      const options: InstallOptions = { cwd, writable, isShared: true, credentials: "registries" };
      await installer.attempt([...pip, "install", "--quiet", "--upgrade", "pip"], options);
      const flags = ["--no-input", "--only-binary", ":all:", "--ignore-requires-python", "--target", cwd];
      await installer.run([...pip, "install", ...flags, "uv"], options);
    });
    return join(folder, "bin/uv");
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
}

const PIP_TO_UV = {
  "index-url": "UV_INDEX_URL",
  "extra-index-url": "UV_EXTRA_INDEX_URL",
  "trusted-host": "UV_INSECURE_HOST",
  cert: "SSL_CERT_FILE",
  "client-cert": "SSL_CLIENT_CERT",
  proxy: "ALL_PROXY",
};

/** uv reads none of pip's settings, which is where most people keep their private registry. */
async function uvVariablesFromPip(): Promise<Record<string, string>> {
  const { env } = process;
  const configs = await Promise.all(
    pipFiles().map(async (file) => readIni(await readFile(file, "utf8").catch(() => ""))),
  );
  const settings: Record<string, string> = Object.assign({}, ...configs.flatMap((ini) => [ini.global, ini.install]));
  const variables: Record<string, string> = {};
  for (const [name, variable] of Object.entries(PIP_TO_UV)) {
    const spelled = name.replaceAll("-", "_");
    const value = env[`PIP_${spelled.toUpperCase()}`] ?? settings[name] ?? settings[spelled];
    if (value && !env[variable]) variables[variable] = expandHome(value.trim()).replace(/\s*\n\s*/g, " ");
  }
  if (env.UV_DEFAULT_INDEX) delete variables.UV_INDEX_URL;
  return variables;
}
