import { spawn, spawnSync } from "node:child_process";
import { lastLine } from "../common/lines.ts";
import { codeOf, diskFull, Fault } from "../domain/errors.ts";
import { launchQuickly, type ProcessResult } from "../system/launcher.ts";
import { redact } from "../system/redact.ts";
import { guardOf } from "./git-guards.ts";

export interface GitOptions {
  cwd: string;
  input?: Uint8Array | string;
  env?: Record<string, string>;
  /** Honour the user's git configuration: needed to reach their repositories, and harmful in ours. */
  asUser?: boolean;
  /** If the output exceeds `bytes`, git is killed and the error is thrown. */
  limit?: { bytes: number; error(): Error };
}

export interface GitResult {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

/** The variables that only say how to reach a remote, or where the user's configuration is. */
const USER_VARIABLES = /^GIT_(SSH|SSL|ASKPASS|PROXY|HTTP|CONFIG|TERMINAL|EXEC_PATH|ALLOW_PROTOCOL)/;

const MISSING_FOLDER = "missing-folder";

/**
 * Runs git and returns its result, also if it failed. Throws if git was killed or the disk is full.
 * A repository with a guard is repaired first, and a command that met damage in it is run again.
 */
export async function tryGit(args: string[], options: GitOptions): Promise<GitResult> {
  const guard = guardOf(options);
  if (!guard) return runGit(args, options);
  const repair = await guard.check();
  try {
    const result = await runGit(args, options);
    // Some commands, such as grep, report an object that they cannot read and still succeed.
    const isClean = result.ok && !/^(error|fatal): |broken ref/m.test(result.stderr);
    if (isClean || (await guard.check(result.stderr)) === repair) return result;
  } catch (error) {
    if (codeOf(error) !== MISSING_FOLDER || (await guard.check()) === repair) throw error;
  }
  return runGit(args, options);
}

async function runGit(args: string[], options: GitOptions): Promise<GitResult> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith("GIT_") || name === "GIT_EXEC_PATH" || (options.asUser && USER_VARIABLES.test(name)),
  );
  const env = {
    ...Object.fromEntries(inherited),
    ...(options.asUser
      ? {}
      : { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null", XDG_CONFIG_HOME: "/dev/null" }),
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_LITERAL_PATHSPECS: "1",
    LC_ALL: "C",
  };
  const { cwd, input, env: variables } = options;
  // A git that may ask the user, or that has to be ended, needs a process of its own.
  const isPlain = !options.asUser && !options.limit;
  const quick = isPlain && (await launchQuickly({ argv: ["git", ...args], cwd, env, variables, input }));
  const { code, stdout, stderr } =
    quick ||
    (await launch(args, { ...env, ...variables }, options).catch((error: unknown) => {
      throw startFailure(error, cwd);
    }));
  const text = redact(stderr.toString(), []);
  if (code === null) throw new Fault("git-killed", "git was ended by a signal.");
  if (code !== 0 && text.includes("No space left on device")) throw diskFull();
  return { ok: code === 0, stdout, stderr: text };
}

function launch(args: string[], env: NodeJS.ProcessEnv, options: GitOptions): Promise<ProcessResult> {
  return new Promise((resolve, reject) => {
    const child = spawn("git", args, { cwd: options.cwd, env });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let bytes = 0;
    child.stdout.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (!options.limit || bytes <= options.limit.bytes) stdout.push(chunk);
      else {
        child.kill();
        reject(options.limit.error());
      }
    });
    child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
    child.stdin.on("error", () => {});
    child.stdin.end(options.input);
    child.on("error", reject);
    child.on("close", (code) => resolve({ code, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) }));
  });
}

/** The system gives the same error for a missing program and for a missing working folder. */
function startFailure(error: unknown, cwd: string): unknown {
  if (codeOf(error) !== "ENOENT" && codeOf(error) !== "ENOTDIR") return error;
  if (spawnSync("git", ["--version"], { cwd: "/" }).error)
    return new Fault("no-git", "git was not found.", { next: "Install git 2.32 or newer.", fatal: true });
  return new Fault(MISSING_FOLDER, `git cannot run in ${cwd}, since that folder is gone.`);
}

export async function git(args: string[], options: GitOptions): Promise<Buffer> {
  const { ok, stdout, stderr } = await tryGit(args, options);
  if (ok) return stdout;
  const subcommand = args[0] === "-c" ? args[2] : args[0];
  throw new Fault("git-failed", `git ${subcommand} failed: ${lastLine(stderr)}`, { log: stderr });
}

export async function gitLine(args: string[], options: GitOptions): Promise<string> {
  return (await git(args, options)).toString().replace(/\n$/, "");
}
