import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { lastLine } from "../../common/lines.ts";
import { Fault } from "../../domain/errors.ts";
import { ClippedOutput } from "./clipped-output.ts";
import { markedProcesses, memoryOfTree } from "./processes.ts";
import type { Command, Exit } from "./sandbox.ts";

/**
 * Runs ahead of every command, with a socket to us as descriptor 3. It reports that it started, which tells a sandbox
 * that broke from a command that failed. It also leaves a watcher that ends the group if we are killed.
 */
const PRELUDE = 'printf . >&3; ( (read -r _ <&3; kill -9 0) </dev/null >/dev/null 2>&1 & ); exec "$@" 3>&-';
const TICK_MS = 100;
const TICKS_PER_MEMORY_CHECK = 3;

/** A process gets these signals for its own errors. */
const CRASHES = [
  "SIGSEGV",
  "SIGABRT",
  "SIGIOT",
  "SIGBUS",
  "SIGFPE",
  "SIGILL",
  "SIGTRAP",
  "SIGSYS",
  "SIGPIPE",
  "SIGXFSZ",
];

/**
 * Runs a command within its limits, and ends all that it started. `wrapper` goes in front, as a sandbox does. The
 * command must be unable to signal it, since a wrapper that is killed counts as a fault of the machine.
 */
export async function supervise(command: Command, cwd: string, wrapper: string[] = []): Promise<Exit> {
  const { limits, signal } = command;
  signal?.throwIfAborted();
  const began = performance.now();
  const mark = randomUUID();
  const [program = "", ...args] = [...wrapper, "/bin/sh", "-c", PRELUDE, "sh", ...command.argv];
  const env = { ...command.env, REPOTRIAL_PROCESS: mark };
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ["pipe", "pipe", "pipe", "pipe"] });
  const closed = once(child, "close").catch(() => {});
  const watcherSocket = child.stdio[3] as Duplex;

  let started = false;
  let stopped: Exit["stopped"] = null;
  const kill = () => {
    killQuietly(child.pid && -child.pid);
    // In a sandbox the command has a group of its own, which its watcher ends.
    watcherSocket.end();
  };
  const stop = (why: Exit["stopped"]) => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    stopped ??= why;
    kill();
  };

  const output = new ClippedOutput();
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].on("data", (chunk: Buffer) => {
      if (output.bytes > limits.outputMb * 2 ** 20) return stop("output");
      output.add(chunk);
      command.onOutput?.(stream, chunk);
    });
  }
  watcherSocket.on("error", () => {}).on("data", () => (started = true));
  child.stdin.on("error", () => {}).end(command.stdin);

  // Time is counted in ticks, so a laptop that slept has not used up the limit.
  let ticks = 0;
  let unpausedTicks = 0;
  const watch = setInterval(async () => {
    ticks++;
    if (!command.paused?.()) unpausedTicks++;
    if (unpausedTicks * TICK_MS > limits.seconds * 1000) stop("time");
    else if (command.stalled?.()) stop("stall");
    else if (command.fillsDisk?.(child.pid ?? 0)) stop("disk");
    else if (ticks % TICKS_PER_MEMORY_CHECK === 0 && (await memoryOfTree(child.pid ?? 0)) > limits.memoryMb)
      stop("memory");
  }, TICK_MS);
  signal?.addEventListener("abort", kill);

  try {
    const [code, endedBy] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
    const seconds = (performance.now() - began) / 1000;
    clearInterval(watch);
    kill();
    if (wrapper.length === 0) await killMarked(mark);
    // A process that escaped all this may hold the pipes open, and is not waited for.
    await Promise.race([closed, sleep(2000, undefined, { ref: false })]);
    signal?.throwIfAborted();
    if (endedBy && !stopped && wrapper.length > 0) {
      const message = `The sandbox was killed by ${endedBy}, which repotrial did not send.`;
      throw new Fault("killed", message, { log: output.toString() });
    }
    if (!started && !stopped) {
      const log = output.toString();
      throw new Fault("sandbox-failed", `The sandbox did not start: ${lastLine(log)}`, { log });
    }
    const killedBy = stopped ? undefined : killingSignal(code, endedBy);
    return { code, stopped, output: output.toString(), seconds, ...(killedBy && { killedBy }) };
  } finally {
    clearInterval(watch);
    signal?.removeEventListener("abort", kill);
    for (const stream of child.stdio) stream?.destroy();
  }
}

/** Shells and sandboxes pass on the death of a child as the status 128 plus its signal. */
function killingSignal(code: number | null, endedBy: NodeJS.Signals | null): NodeJS.Signals | undefined {
  const names = Object.keys(constants.signals) as NodeJS.Signals[];
  const signal = endedBy ?? names.find((name) => 128 + constants.signals[name] === code);
  return signal && !CRASHES.includes(signal) ? signal : undefined;
}

async function killMarked(mark: string): Promise<void> {
  for (let round = 0; round < 10; round++) {
    const survivors = await markedProcesses(mark);
    if (survivors.length === 0) return;
    survivors.forEach(killQuietly);
  }
}

function killQuietly(pid: number | undefined): void {
  try {
    if (pid) process.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

const STOPS = {
  time: "ran out of time",
  memory: "ran out of memory",
  output: "printed too much",
  disk: "filled the disk",
  stall: "hung",
};

/** How a command that did not succeed ended, as words that follow its name in a sentence. */
export function describeExit({ code, stopped }: Exit): string {
  if (stopped) return STOPS[stopped];
  return code === null ? "was killed" : `exited with status ${code}`;
}
