import { realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { errorLine } from "../../common/lines.ts";
import { memo } from "../../common/memo.ts";
import { shellWord } from "../../common/shell-word.ts";
import { codeOf, UserError } from "../../domain/errors.ts";
import { describeExit, supervise } from "../../execution/sandboxes/supervise.ts";
import { SYSTEM_PATH } from "../../execution/workspace/shell.ts";
import { findProgram, isExecutable } from "../../system/find-program.ts";
import { expandHome } from "../../system/host-paths.ts";
import { scratch } from "../../system/scratch.ts";
import type { Program } from "../programs/program.ts";
import { programsOf, shebangOf } from "./command-programs.ts";
import { packagesOf } from "./installed-packages.ts";

/** An agent program as it is found on this machine. */
export interface Installation {
  version: string;
  /** The command that starts the program. */
  argv: string[];
  mounts: string[];
  path: string[];
  /** The files and folders whose content identifies this installation. */
  parts: string[];
}

const versions = new Map<string, Promise<string>>();

/** `namedFile` is a file that the user named, in place of the one on the path. */
export async function findInstallation(program: Program, namedFile?: string): Promise<Installation> {
  const command = program.commands.find(findProgram);
  const found = namedFile === undefined ? command && findProgram(command) : resolve(expandHome(namedFile));
  if (!found || !isExecutable(found)) {
    const message = namedFile
      ? `There is no program at ${found}.`
      : `${program.name} is not installed: \`${program.commands[0]}\` is not on the path.`;
    throw new UserError("no-agent-program", message, `Install it: ${program.install}`);
  }
  const { files, mounts, path } = programsOf(namedFile ? shellWord(found) : (command as string));
  const file = realpathSync(files[0] ?? found);
  // The workspace's path starts with the project's Node or Python, which may be years too old for the program.
  const [launcher = "", ...words] = shebangOf(file);
  const interpreter = /\benv$/.test(launcher) ? files[1] : undefined;
  const flags = words.slice(words.findIndex((word) => !word.startsWith("-")) + 1);
  const argv = interpreter ? [interpreter, ...flags, file] : [file];
  const { size, mtimeMs } = statSync(file);
  const version = await memo(versions, `${file} ${size} ${mtimeMs}`, () => askVersion(program, argv, path));
  const folder = program.needsItsFolder ? [dirname(file)] : [];
  const companion = findCompanion(program);
  return {
    version,
    argv,
    path: [...path, ...companion.path],
    mounts: [...mounts, ...folder, ...companion.mounts],
    parts: [file, ...folder, ...packagesOf(files)],
  };
}

/**
 * The version that a run records, and the files that identify it. A container installs that version for itself, so there
 * the program need not be on this machine.
 */
export async function versionToRun(
  program: Program,
  namedFile: string | undefined,
  usesContainer: () => Promise<boolean>,
): Promise<Pick<Installation, "version" | "parts">> {
  try {
    return await findInstallation(program, namedFile);
  } catch (error) {
    const isMissing = codeOf(error) === "no-agent-program" && namedFile === undefined;
    if (!isMissing || !program.package || !(await usesContainer())) throw error;
    return { version: program.package.version, parts: [] };
  }
}

function findCompanion({ name, companion }: Program): Pick<Installation, "path" | "mounts"> {
  if (!companion) return { path: [], mounts: [] };
  const { files, mounts, path } = programsOf(companion.command);
  // The system's folders are on every workspace's path already, and must not come before the project's own.
  if (files.length > 0) return { mounts, path: path.filter((folder) => !SYSTEM_PATH.includes(folder)) };
  const message = `${name} needs \`${companion.command}\` on the path, or its tools fail in the sandbox.`;
  throw new UserError("no-agent-program", message, companion.install);
}

async function askVersion({ name, install, versionArgs = ["--version"] }: Program, argv: string[], path: string[]) {
  await using home = await scratch();
  const env = { HOME: home.path, PATH: [...path, ...SYSTEM_PATH].join(":"), LITELLM_LOCAL_MODEL_COST_MAP: "true" };
  const limits = { seconds: 120, memoryMb: 4096, outputMb: 1 };
  let stdout = "";
  const onOutput = (stream: string, chunk: Buffer) => {
    if (stream === "stdout") stdout += chunk;
  };
  const exit = await supervise({ argv: [...argv, ...versionArgs], env, limits, onOutput }, home.path);
  const version = /\d+\.\d+\.\d+(-[\w.]*\w)?/.exec(stdout)?.[0];
  if (exit.code === 0 && version) return version;
  const outcome = exit.code === 0 ? "printed none" : describeExit(exit);
  const message = `${name} does not run. Asked for its version, it ${outcome}: ${errorLine(exit.output)}`;
  throw new UserError("broken-agent-program", message, `Install it again: ${install}`);
}
