import type { Fault } from "../../domain/errors.ts";
import { anyOf } from "../patterns.ts";
import { showsInterruption } from "../runners/machine-trouble.ts";

/** What package managers print when a registry cannot be reached, or refuses a request. */
export const REGISTRY_OUTAGE = anyOf({
  npm: /\bE(NOTFOUND|AI_AGAIN|CONNRESET|CONNREFUSED|TIMEDOUT|NETUNREACH|HOSTUNREACH|401|429|50[0234])\b/,
  pnpm: /FETCH_(401|429|50\d)/,
  uv: /dns error|error sending request|status server error/,
  go: /dial tcp|i\/o timeout/,
  java: /Unknown ?host|Connect(ion)? timed out|status code:? (401|429|50\d)/,
  curl: /Could(n't| not) resolve host|Failed to connect to \S+ port/,
  pip: /Failed to establish a new connection/,
  general: /Connection refused|401 Unauthorized/,
});

/** Whether an install failed because its last command could not reach a registry, or was refused. */
export function wasOutage({ code, log }: Fault): boolean {
  return code === "install-failed" && wasOutageIn(log);
}

/** Whether an install may work another time: it met an outage, a limit, a kill or a full disk. */
export function wasTransient(fault: Fault): boolean {
  const output = lastCommandIn(fault.log);
  return wasOutage(fault) || /ran out of (time|memory)/.test(output) || showsInterruption(output);
}

export function wasOutageIn(log: string): boolean {
  return REGISTRY_OUTAGE.test(lastCommandIn(log));
}

/** The last command of an install's log, and its output. */
export function lastCommandIn(log: string): string {
  return log.slice(log.lastIndexOf("\n$ ") + 1);
}
