import type { Isolation, Limits } from "../core/run.ts";
import { requireFreeSpace } from "./sandboxes/box-folders.ts";
import type { Box, Command, Exit } from "./sandboxes/sandbox.ts";

export interface ShellCommand extends Pick<Command, "argv" | "stdin" | "stalled" | "paused" | "onOutput" | "mounts"> {
  seconds: number;
  variables?: Record<string, string>;
  /** Folders to search after the toolchain's, and before them. */
  path?: string[];
  firstPath?: string[];
  /** Where in the checkout it runs. */
  folder?: string;
}

/** What holds for every command of a shell. */
export interface Surroundings {
  isolation: Isolation;
  limits: Limits;
  signal: AbortSignal | undefined;
  /** Folders to search before a command's own, and after them. */
  path?: string[];
  laterPath?: string[];
  variables?: Record<string, string>;
  mounts?: string[];
  hidden?: string[];
  isReadOnly?: boolean | undefined;
}

export const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];

/** A box with a path, variables and limits for its commands. */
export class Shell implements AsyncDisposable {
  readonly isolation: Isolation;

  constructor(
    readonly box: Box,
    private readonly surroundings: Surroundings,
  ) {
    this.isolation = surroundings.isolation;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.box[Symbol.asyncDispose]();
  }

  /** Runs a command in the box's `repo`. It inherits no variable from us. */
  async exec(given: ShellCommand): Promise<Exit> {
    const { seconds, variables, path = [], firstPath = [], mounts = [], folder, ...command } = given;
    const { box, surroundings: around } = this;
    const exit = await box.exec({
      ...command,
      argv: folder ? ["/bin/sh", "-c", 'cd "./$0" && exec "$@"', folder, ...command.argv] : command.argv,
      env: {
        PATH: [...firstPath, ...(around.path ?? []), ...path, ...(around.laterPath ?? []), ...SYSTEM_PATH].join(":"),
        HOME: box.inside("home"),
        TMPDIR: box.inside("tmp"),
        USER: "user",
        LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
        TZ: "UTC",
        ...around.variables,
        ...variables,
      },
      limits: { ...around.limits, seconds },
      mounts: [...(around.mounts ?? []), ...mounts],
      hidden: around.hidden ?? [],
      isReadOnly: around.isReadOnly,
      signal: around.signal,
    });
    if (exit.code !== 0) await requireFreeSpace(box.host("out"));
    return exit;
  }
}

/** Runs a command, and gives the whole of its standard output too. */
export async function runIn(shell: Pick<Shell, "exec">, command: ShellCommand): Promise<Exit & { stdout: Buffer }> {
  const stdout: Buffer[] = [];
  const onOutput = (stream: string, chunk: Buffer) => void (stream === "stdout" && stdout.push(chunk));
  return { ...(await shell.exec({ ...command, onOutput })), stdout: Buffer.concat(stdout) };
}
