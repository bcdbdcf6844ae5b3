import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { memo } from "../common/memo.ts";
import { shellWord } from "../common/shell-word.ts";

export interface ProcessRequest {
  argv: string[];
  cwd: string;
  /** `env` is shared by many commands, and `variables` are for this command only. */
  env: Record<string, string | undefined>;
  variables?: Record<string, string> | undefined;
  input?: Uint8Array | string | undefined;
}

export interface ProcessResult {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: Buffer;
  stderr: Buffer;
}

/** A shell may read its input one byte at a time, so a longer line would be slow. */
const LONGEST_LINE = 8192;
const IDLE_MS = 2000;
const NOT_STARTED = [126, 127];

const idle = new Map<string, Set<Launcher>>();
const escapeForPrintf = (input: Uint8Array | string) =>
  Buffer.from(input)
    .toString("latin1")
    .replace(/[^ \w./:^{}]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`);

/**
 * Runs a short command through a waiting shell. Node starts a process by copying itself, which takes several times as
 * long as most git commands do. Returns undefined if the command was not run, and has to be started in the usual way.
 */
export async function launchQuickly({
  argv,
  cwd,
  env,
  variables = {},
  input = "",
}: ProcessRequest): Promise<ProcessResult | undefined> {
  if (input.length > LONGEST_LINE || Object.keys(variables).some((name) => !/^[A-Z_]+$/.test(name))) return undefined;
  const words = [
    ...Object.entries(variables).map(([name, value]) => `${name}=${shellWord(value)}`),
    ...argv.map(shellWord),
  ];
  const command =
    input.length > 0 ? `printf '${escapeForPrintf(input)}' | ${words.join(" ")}` : `${words.join(" ")} </dev/null`;
  const line = `if cd -P -- ${shellWord(cwd)}; then ${command}; else (exit 127); fi`;
  if (line.length > LONGEST_LINE || !cwd.startsWith("/") || /\p{Cc}/u.test(line)) return undefined;
  const waiting = memo(idle, JSON.stringify(env), () => new Set<Launcher>());
  const [launcher = new Launcher(env, waiting)] = waiting;
  const result = await launcher.run(line);
  return result && !NOT_STARTED.includes(result.code ?? 0) ? result : undefined;
}

/** A shell that runs one line at a time, and ends when it has been idle for a while or this process is gone. */
class Launcher {
  private readonly shell;
  private timer: NodeJS.Timeout | undefined;
  private interrupt = (_hasRun: boolean) => {};

  constructor(
    env: ProcessRequest["env"],
    private readonly waiting: Set<Launcher>,
  ) {
    this.shell = spawn("/bin/sh", [], { cwd: "/", env: { ...env, LC_ALL: "C" } });
    const end = (hasRun: boolean) => {
      waiting.delete(this);
      this.interrupt(hasRun);
    };
    this.shell.on("error", () => end(false)).on("exit", () => end(true));
    this.shell.stdin.on("error", () => {});
  }

  async run(line: string): Promise<ProcessResult | undefined> {
    const { stdin, stdout, stderr } = this.shell;
    const mark = randomUUID();
    this.setBusy(true);
    const ended = new Promise<boolean>((resolve) => (this.interrupt = resolve));
    stdin.write(`${line}; printf '${mark}%03d' $?; printf '${mark}000' >&2; cd /\n`);
    const output = Promise.all([readUntilMark(stdout as Socket, mark), readUntilMark(stderr as Socket, mark)]);
    const outcome = await Promise.race([output, ended]);
    if (typeof outcome === "boolean") {
      const hasRun = outcome;
      return hasRun ? { code: null, stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) } : undefined;
    }
    this.setBusy(false);
    const [{ bytes, status }, errors] = outcome;
    // A shell adds 128 to a signal's number. Git's own 129 is for wrong usage.
    const isSignal = status > 129 && status < 193;
    return { code: isSignal ? null : status, stdout: bytes, stderr: errors.bytes };
  }

  private setBusy(isBusy: boolean): void {
    const { shell, waiting } = this;
    for (const handle of [shell, ...([shell.stdin, shell.stdout, shell.stderr] as Socket[])])
      handle[isBusy ? "ref" : "unref"]();
    clearTimeout(this.timer);
    if (isBusy || shell.exitCode !== null || shell.signalCode !== null) waiting.delete(this);
    else {
      waiting.add(this);
      this.timer = setTimeout(() => waiting.delete(this) && shell.stdin.end(), IDLE_MS).unref();
    }
  }
}

/** Reads the bytes before the mark, and the three digits of the exit status after it. */
function readUntilMark(stream: Socket, mark: string): Promise<{ bytes: Buffer; status: number }> {
  const size = mark.length + 3;
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let tail = "";
    stream.on("data", function take(chunk: Buffer) {
      chunks.push(chunk);
      tail = (tail + chunk.subarray(-size).toString("latin1")).slice(-size);
      if (tail.length < size || !tail.startsWith(mark)) return;
      stream.off("data", take);
      resolve({ bytes: Buffer.concat(chunks).subarray(0, -size), status: Number(tail.slice(-3)) });
    });
  });
}
