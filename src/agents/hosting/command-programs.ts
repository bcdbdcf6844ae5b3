import { spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync, readSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { simpleCommands } from "../../execution/project-files/shell-commands.ts";
import { findProgram } from "../../system/find-program.ts";
import { expandHome } from "../../system/host-paths.ts";

export interface CommandPrograms {
  /** The programs and scripts that the line starts, as absolute paths. */
  files: string[];
  /** Scripts that it names by a relative path, which the shell will look for in the workspace. */
  relative: string[];
  /** The files and folders that they need in order to run. */
  mounts: string[];
  /** The folders to add to `PATH`. */
  path: string[];
}

const INTERPRETER = /^((ba|z|da)?sh|node|python[\d.]*|ruby|perl|deno|bun|tsx|\.|source)$/;
const WRAPPER = /^(env|nice|nohup|timeout|setsid|command|-.*|[\d.]+[smh]?|\w+=.*)$/;

/**
 * Finds what a shell line starts, so that a sandbox can show just that. A path that is only an argument is not shown:
 * naming a file must not be enough to read it.
 */
export function programsOf(line: string): CommandPrograms {
  const found: CommandPrograms = { files: [], relative: [], mounts: [], path: [] };
  const add = (word: string, searchesPath: boolean) => {
    const expanded = expandHome(word);
    const onPath = searchesPath && !expanded.includes("/");
    const file = onPath ? behindShim(findProgram(expanded)) : expanded;
    if (!file) return;
    if (!isAbsolute(file)) {
      found.relative.push(file);
      return;
    }
    if (found.files.includes(file) || !statSync(file, { throwIfNoEntry: false })?.isFile()) return;
    found.files.push(file);
    found.mounts.push(file, ...installationOf(file));
    if (onPath) found.path.push(dirname(file));
    const interpreter = interpreterOf(file);
    if (interpreter !== undefined) add(interpreter, true);
  };
  for (const { words } of simpleCommands(line, { HOME: homedir() })) {
    const [program, ...args] = words.slice(words.findIndex((word) => !WRAPPER.test(word)));
    if (!program) continue;
    add(program, true);
    const scriptIndex = args.findIndex((arg) => !arg.startsWith("-"));
    const isInlineCode = args.slice(0, scriptIndex).some((arg) => /^(-\w*[cemp]|--eval|--print)$/.test(arg));
    if (INTERPRETER.test(basename(program)) && scriptIndex >= 0 && !isInlineCode)
      add(args[scriptIndex] as string, false);
  }
  return found;
}

/** The programs and scripts of a shell line that are not the system's. */
export function ownProgramsOf(line: string): string[] {
  return programsOf(line).files.filter((file) => !/^\/(usr\/)?s?bin\//.test(file));
}

/** Those of them that are no interpreters. */
export function scriptsOf(line: string): string[] {
  return ownProgramsOf(line).filter((file) => !INTERPRETER.test(basename(file)));
}

/** A version manager's shim needs the manager and the home folder, so the program that it stands for is used. */
function behindShim(file: string | undefined): string | undefined {
  const manager = /\/\.?(pyenv|nodenv|rbenv|asdf|mise)\/shims\//.exec(file ?? "")?.[1];
  if (!file || !manager) return file;
  return spawnSync(manager, ["which", basename(file)], { encoding: "utf8" }).stdout?.trim() || undefined;
}

/** What a program cannot run without: its `node_modules`, its virtual environment, or its toolchain's libraries. */
export function installationOf(file: string): string[] {
  const real = realpathSync(file);
  const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  if (modules) return [real, modules];
  const venv = virtualEnvironmentOf(file);
  if (venv) {
    const home = /^home\s*=\s*(.*)/m.exec(readFileSync(join(venv, "pyvenv.cfg"), "utf8"))?.[1]?.trim();
    return [real, venv, ...(home ? [home, join(dirname(home), "lib")] : [])];
  }
  const isToolchain = INTERPRETER.test(basename(real)) && basename(dirname(real)) === "bin";
  return isToolchain ? [real, join(dirname(dirname(real)), "lib")] : [real];
}

/** The Python virtual environment that a program, or the file that it links to, is installed in. */
export function virtualEnvironmentOf(file: string): string | undefined {
  const roots = [file, realpathSync(file)].map((path) => dirname(dirname(path)));
  return roots.find((root) => existsSync(join(root, "pyvenv.cfg")));
}

/** The program that a script's `#!` line names, directly or through `env`. */
function interpreterOf(file: string): string | undefined {
  const [launcher, ...args] = shebangOf(file);
  if (!launcher) return undefined;
  if (basename(launcher) !== "env") return launcher;
  return args.find((arg) => !WRAPPER.test(arg)) ?? "";
}

/** The words of a script's `#!` line. */
export function shebangOf(file: string): string[] {
  const descriptor = openSync(file, "r");
  const buffer = Buffer.alloc(256);
  const length = readSync(descriptor, buffer);
  closeSync(descriptor);
  const line = /^#!(.*)/.exec(buffer.toString("utf8", 0, length))?.[1];
  return line?.trim().split(/\s+/) ?? [];
}
