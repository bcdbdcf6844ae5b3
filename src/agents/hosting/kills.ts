import { Fault } from "../../core/errors.ts";
import type { Exit } from "../../execution/sandboxes/sandbox.ts";

/** What a shell prints for a child that a signal ended, where it then goes on and its status does not tell. */
const REPORTED_SIGNALS: Record<string, NodeJS.Signals> = {
  Killed: "SIGKILL",
  Terminated: "SIGTERM",
  Hangup: "SIGHUP",
  Quit: "SIGQUIT",
};
const SHELL_REPORT = /^(?:\S*sh: line \d+: +\d+ )?(Killed|Terminated|Hangup|Quit)(?::? \d+)?(?: {2,}.*)?$/m;
const SENDS_SIGNALS = /\b(kill|pkill|killall|timeout)\b/;
/** A kill by name, or of the shell, its parent or its group. */
const KILLS_ITSELF = /\b(pkill|killall)\b|\bkill\s+(-\S+\s+)*"?(\$\$|\$PPID|0|-1)"?\s*($|[;&|)'])/m;

/** One of the agent's commands was ended by a signal that we did not send. */
export class Killed extends Fault {
  constructor(
    readonly signal: NodeJS.Signals,
    log: string,
  ) {
    super("killed", `The agent was killed by ${signal}, which repotrial did not send.`, { log, retry: false });
  }
}

/**
 * Throws if a command of the agent may have been killed from outside. The system does not say who sent a signal, so
 * the attempt is made again, and the signal that ended the `earlier` try counts as the agent's own if it comes again.
 */
export function checkForKill(exit: Exit, argv: string[], earlier: NodeJS.Signals | undefined): void {
  if (exit.stopped) return;
  const line = /(^|\/)\w*sh$/.test(argv.at(-3) ?? "") && argv.at(-2) === "-c" ? (argv.at(-1) ?? "") : "";
  if (KILLS_ITSELF.test(line)) return;
  const reported = SENDS_SIGNALS.test(line) ? undefined : SHELL_REPORT.exec(lastLines(exit.output))?.[1];
  const signal = exit.killedBy ?? REPORTED_SIGNALS[reported ?? ""];
  if (signal && signal !== earlier) throw new Killed(signal, exit.output);
}

const lastLines = (output: string) => output.trimEnd().split("\n").slice(-3).join("\n");
