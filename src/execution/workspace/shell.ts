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
  private readonly disk: DiskWatch;
  private checkAgentExit: ((exit: Exit, argv: string[]) => void) | undefined;

  constructor(
    readonly box: Box,
    private readonly surroundings: Surroundings,
  ) {
    this.isolation = surroundings.isolation;
    this.disk = new DiskWatch(box);
  }

  /** Makes all later commands an agent's. A disk that they fill is its own affair, and `check` may throw for any exit. */
  handToAgent(check: (exit: Exit, argv: string[]) => void): void {
    this.checkAgentExit = check;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.box[Symbol.asyncDispose]();
  }

  /** Runs a command in the box's `repo`. It inherits no variable from us. Throws a fault if the machine failed it. */
  async exec(given: ShellCommand): Promise<Exit> {
    const { seconds, variables, path = [], firstPath = [], mounts = [], folder, ...command } = given;
    const { box, surroundings: around } = this;
    const disk = this.disk.follow();
    const earlierKills = outOfMemoryKills();
    const exit = await box.exec({
      ...command,
      fillsDisk: disk.fillsDisk,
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
    const hasFilledDisk = await disk.finish(around.signal);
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

/** Runs a command, and gives the whole of its standard output too. */
export async function runIn(shell: Pick<Shell, "exec">, command: ShellCommand): Promise<Exit & { stdout: Buffer }> {
  const stdout: Buffer[] = [];
  const onOutput = (stream: string, chunk: Buffer) => void (stream === "stdout" && stdout.push(chunk));
  return { ...(await shell.exec({ ...command, onOutput })), stdout: Buffer.concat(stdout) };
}
