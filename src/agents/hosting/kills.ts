import { Fault } from "../../domain/errors.ts";
import type { Exit } from "../../execution/sandboxes/sandbox.ts";

const REPORTED_SIGNALS: Record<string, NodeJS.Signals> = {
  killed: "SIGKILL",
  sigkill: "SIGKILL",
  terminated: "SIGTERM",
  sigterm: "SIGTERM",
  hangup: "SIGHUP",
  sighup: "SIGHUP",
  quit: "SIGQUIT",
};
/** What a shell prints when a signal ends its child. The shell may then go on, so its exit status does not show it. */
const SHELL_REPORT = /^(?:\S*sh: line \d+: +\d+ )?(Killed|Terminated|Hangup|Quit)(?::? \d+)?(?: {2,}.*)?$/m;
/** How a program in Python or Go fails when a signal ends the child that did its work. */
const RUNTIME_REPORT = /died with <Signals\.(SIGKILL|SIGTERM|SIGHUP):|\bsignal: (killed|terminated|hangup)$/m;
const SENDS_SIGNALS = /\b(kill|pkill|killall|timeout)\b/;
/** A kill by name, or of the shell, its parent or its group. */
const KILLS_ITSELF = /\b(pkill|killall)\b|\bkill\s+(-\S+\s+)*"?(\$\$|\$PPID|0|-1)"?\s*($|[;&|)'])/m;

/** `timeout` passes a signal's status on when it is given one of these options. */
const TIMEOUT_WITH_SIGNAL = /\btimeout\s+(-\S+\s+)*(-[skp]|--signal|--kill-after|--preserve-status)/;
const WAITS_FOR_KILLED_JOB = /\bkill\b[\s\S]*\bwait\b/;
/** git exits with this status after a wrong option, and a shell does when SIGHUP ends its child. */
const USAGE_STATUS = 129;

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
  const line = shellLineOf(argv);
  if (isOwnDoing(exit, line)) return;
  const signal = exit.killedBy ?? (SENDS_SIGNALS.test(line) ? undefined : reportedSignal(exit));
  if (signal && signal !== earlier) throw new Killed(signal, exit.output);
}

/** Whether the line itself explains a status that looks like a signal. */
function isOwnDoing({ code, output }: Exit, line: string): boolean {
  if (code === USAGE_STATUS && (/\bgit\b/.test(line) || /^usage: /im.test(output))) return true;
  return [KILLS_ITSELF, TIMEOUT_WITH_SIGNAL, WAITS_FOR_KILLED_JOB].some((pattern) => pattern.test(line));
}

/** The line of a command that ends in `sh -c LINE`, or else the empty text. */
function shellLineOf(argv: string[]): string {
  const isShell = /(^|\/)\w*sh$/.test(argv.at(-3) ?? "") && argv.at(-2) === "-c";
  return isShell ? (argv.at(-1) ?? "") : "";
}

function reportedSignal({ code, output }: Exit): NodeJS.Signals | undefined {
  const lastLines = output.trimEnd().split("\n").slice(-3).join("\n");
  const report = SHELL_REPORT.exec(lastLines) ?? (code === 0 ? null : RUNTIME_REPORT.exec(lastLines));
  const word = report?.[1] ?? report?.[2] ?? "";
  return REPORTED_SIGNALS[word.toLowerCase()];
}
