import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Fault, UserError } from "../../domain/errors.ts";
import type { Progress } from "../../domain/progress.ts";
import { RELEASE_LINE } from "../../execution/ecosystems/toolchains.ts";
import { Installer } from "../../execution/installs/installer.ts";
import { nodeRegistries, pythonRegistries } from "../../execution/installs/registries.ts";
import type { Sandbox } from "../../execution/sandboxes/sandbox.ts";
import { lock } from "../../system/file-lock.ts";
import { removeLargeTree } from "../../system/scratch.ts";
import type { Program, ProgramPackage } from "../programs/program.ts";

export interface ProgramInstall {
  cache: string;
  sandbox: Sandbox;
  progress: Progress;
  signal: AbortSignal;
}

/** Installs a version of an agent program into the cache, unless it is there, and returns its executable. */
export async function installProgram(program: Program, version: string, place: ProgramInstall): Promise<string> {
  const { name, package: source, commands } = program;
  if (!source || !RELEASE_LINE.test(version)) {
    const next = "Run it on Linux with bubblewrap, or pass --unsandboxed.";
    throw new UserError("no-agent-program", `${name} ${version} cannot be installed in a container.`, next);
  }
  const parent = join(place.cache, "programs");
  const folder = join(parent, `${name}-${version}`);
  const executable = join(folder, source.registry === "npm" ? "node_modules/.bin" : "venv/bin", commands[0] as string);
  // A virtual environment cannot be moved, so it is made in its place, and a mark says that it is whole.
  const mark = `${folder}.installed`;
  await mkdir(parent, { recursive: true });
  using _lock = await lock(`${folder}.lock`, "exclusive", place);
  if (existsSync(mark)) return executable;

  place.progress({ type: "note", text: `Installing ${name} ${version} in the container.` });
  await removeLargeTree(folder);
  await mkdir(folder);
  try {
    await installPackage(source, version, folder, place);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const message = `${name} ${version} could not be installed in the container. ${error.message}`;
    throw new Fault("no-agent-program", message, { log: error.log, fatal: true });
  }
  await writeFile(mark, "");
  return executable;
}

async function installPackage(
  source: ProgramPackage,
  version: string,
  cwd: string,
  { sandbox, signal }: ProgramInstall,
) {
  const registries = [source.registry === "npm" ? nodeRegistries : pythonRegistries];
  const installer = new Installer({ sandbox, folder: cwd, registries, signal });
  const options = { cwd, credentials: "registries" } as const;
  if (source.registry === "npm") {
    // Some programs put their native executable in place by a script.
    await writeFile(join(cwd, "package.json"), JSON.stringify({ allowScripts: { [source.name]: true } }));
    await installer.run(["npm", "install", "--no-audit", "--no-fund", `${source.name}@${version}`], options);
  } else {
    await installer.run(["uv", "venv", "--python=python3", "venv"], options);
    await installer.run(["uv", "pip", "install", "--python=venv", `${source.name}==${version}`], options);
  }
  installer.release(cwd);
}
