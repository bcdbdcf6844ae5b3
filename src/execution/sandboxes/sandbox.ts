import { join } from "node:path";
import type { Isolation, Limits } from "../../domain/run.ts";

/**
 * The folders of a box. `repo` is the checkout, `env` a private view of the installed dependencies,
 * `out` takes reports, and `tools` is for what the host writes: it is read-only inside where that can be enforced.
 */
export const FOLDERS = ["repo", "env", "home", "tmp", "out", "tools"] as const;
export type Folder = (typeof FOLDERS)[number] | `env${number}`;

/** Each further project of a workspace has an environment of its own. */
export const environmentFolder = (index: number): Folder => (index === 0 ? "env" : `env${index + 1}`);

export interface Command {
  argv: string[];
  /** The whole environment. Nothing is inherited. */
  env: Record<string, string>;
  stdin?: string | Uint8Array;
  limits: Limits;
  /** Host paths to show read-only, at the same place. */
  mounts?: string[];
  /** Host folders that it may write to, at the same place. Only installs get any. */
  writable?: string[];
  /** It shares this machine's network. Only installs do. */
  hasNetwork?: boolean;
  /** Host paths to cover, should a mount hold them. */
  hidden?: string[];
  /** It cannot write to `repo`, where that can be enforced. */
  isReadOnly?: boolean | undefined;
  /** Polled several times a second. True stops the command as stalled. */
  stalled?: () => boolean;
  /** Polled likewise. While it is true, the command's time does not run. */
  paused?: () => boolean;
  /** Polled likewise, with the id of the command's first process. True stops the command for filling the disk. */
  fillsDisk?: (pid: number) => boolean;
  onOutput?: (stream: "stdout" | "stderr", chunk: Buffer) => void;
  signal?: AbortSignal | undefined;
}

export interface Exit {
  /** Null if it was ended by a signal. */
  code: number | null;
  /** Why we ended it, if we did. */
  stopped: "time" | "memory" | "output" | "disk" | "stall" | null;
  /** A signal that ended it, which we did not send and which is no crash. The command may have sent it itself. */
  killedBy?: NodeJS.Signals | undefined;
  /** Both streams in order; the middle is cut from a long one. */
  output: string;
  seconds: number;
}

/** A place to run commands in. Disposing of it removes every file. */
export interface Box extends AsyncDisposable {
  /**
   * Where the host finds a folder, other than an overlaid environment. Its content is untrusted once a command has run.
   */
  host(folder: Folder): string;
  /** Where commands find it. */
  inside(folder: Folder): string;
  /** Runs in `repo`. By the time it returns, every process that the command started has ended. */
  exec(command: Command): Promise<Exit>;
}

export interface Sandbox {
  isolation: Isolation;
  /** The first environment shows up as `env`. Commands may write there, and the original changes only if `isLasting`. */
  open(environments?: string[], isLasting?: boolean): Promise<Box>;
}

/** The box as one project sees it: `repo` is its folder, and `env` its environment. */
export function viewOf(box: Box, root: string, index = 0): Box {
  const seenBy = (locate: (folder: Folder) => string) => (folder: Folder) => {
    if (folder === "repo") return join(locate("repo"), root);
    return locate(folder === "env" ? environmentFolder(index) : folder);
  };
  return { ...box, host: seenBy(box.host), inside: seenBy(box.inside) };
}
