import { diskFull, Fault } from "../../domain/errors.ts";
import type { Isolation, Limits } from "../../domain/run.ts";
import { requireFreeSpace } from "../sandboxes/box-folders.ts";
import { DiskWatch } from "../sandboxes/disk-watch.ts";
import { outOfMemoryKills } from "../sandboxes/processes.ts";
import type { Box, Command, Exit } from "../sandboxes/sandbox.ts";

export interface ShellCommand extends Pick<Command, "argv" | "stdin" | "stalled" | "paused" | "onOutput" | "mounts"> {
  seconds: number;
  variables?: Record<string, string>;
  /** Folders to search after the toolchain's, and before them. */
  path?: string[];
  firstPath?: string[];
  /** Where in the checkout it runs. */
  folder?: string;
}

/** The settings that all commands of a shell share. */
export interface ShellOptions {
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

/** Homebrew is outside `/usr/local` on Apple's own processors. */
const HOMEBREW_PATH = process.platform === "darwin" ? ["/opt/homebrew/bin", "/opt/homebrew/sbin"] : [];
export const SYSTEM_PATH = [...HOMEBREW_PATH, "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];

/** A box with a path, variables and limits for its commands. */
export class Shell implements AsyncDisposable {
  readonly isolation: Isolation;
  private readonly disk: DiskWatch;
  private checkAgentExit: ((exit: Exit, argv: string[]) => void) | undefined;

  constructor(
    readonly box: Box,
    private readonly options: ShellOptions,
  ) {
    this.isolation = options.isolation;
    this.disk = new DiskWatch(box);
  }

  /**
   * Treats all later commands as an agent's. A disk that they fill is no fault of ours. `check` may throw for any exit.
   */
  handToAgent(check: (exit: Exit, argv: string[]) => void): void {
    this.checkAgentExit = check;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.box[Symbol.asyncDispose]();
  }

  /** Runs a command in the box's `repo`. It inherits no variable from us. Throws a fault if the machine failed it. */
  async exec(request: ShellCommand): Promise<Exit> {
    const { seconds, variables, path = [], firstPath = [], mounts = [], folder, ...command } = request;
    const { box, options } = this;
    const disk = this.disk.follow();
    const earlierKills = outOfMemoryKills();
    const exit = await box.exec({
      ...command,
      fillsDisk: disk.fillsDisk,
      argv: folder ? ["/bin/sh", "-c", 'cd "./$0" && exec "$@"', folder, ...command.argv] : command.argv,
      env: {
        PATH: [...firstPath, ...(options.path ?? []), ...path, ...(options.laterPath ?? []), ...SYSTEM_PATH].join(":"),
        HOME: box.inside("home"),
        TMPDIR: box.inside("tmp"),
        USER: "user",
        LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
        TZ: "UTC",
        ...options.variables,
        ...variables,
      },
      limits: { ...options.limits, seconds },
      mounts: [...(options.mounts ?? []), ...mounts],
      hidden: options.hidden ?? [],
      isReadOnly: options.isReadOnly,
      signal: options.signal,
    });
    const hasFilledDisk = await disk.finish(options.signal);
    if (exit.killedBy === "SIGKILL" && !exit.stopped && outOfMemoryKills() > earlierKills)
      throw new Fault("killed", "The machine ran out of memory, and killed the command.", { log: exit.output });
    if (this.checkAgentExit) {
      if (hasFilledDisk) this.disk.makeRoom();
      this.checkAgentExit(exit, command.argv);
    } else if (exit.stopped === "disk") throw diskFull();
    else if (exit.code !== 0) await requireFreeSpace(box.host("out"));
    return exit;
  }
}

/** Runs a command, and also returns the whole of its standard output. */
export async function runIn(shell: Pick<Shell, "exec">, command: ShellCommand): Promise<Exit & { stdout: Buffer }> {
  const stdout: Buffer[] = [];
  const exit = await shell.exec({
    ...command,
    onOutput(stream, chunk) {
      if (stream === "stdout") stdout.push(chunk);
    },
  });
  return { ...exit, stdout: Buffer.concat(stdout) };
}
