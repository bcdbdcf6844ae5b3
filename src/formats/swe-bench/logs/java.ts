import { asPython, byLine, type Parser, type Statuses, strippedLines } from "./parser.ts";

const SELECTED = asPython(/^.*-Dtest=(\S+)/);

function buildStatusOf(line: string): string | undefined {
  if (line.endsWith("BUILD SUCCESS")) return "PASSED";
  return line.endsWith("BUILD FAILURE") ? "FAILED" : undefined;
}

/** Maven names no test that passes, so each is run by itself, and the shell's trace is paired with the builds' ends. */
export const maven: Parser = (log) => {
  const statuses: Statuses = new Map();
  const waiting: string[] = [];
  // A result can be printed before the trace of its command.
  const early: string[] = [];
  for (const line of strippedLines(log)) {
    const id = SELECTED.exec(line)?.[1];
    if (id) waiting.push(id);
    const status = buildStatusOf(line);
    if (!status) continue;
    const test = waiting.shift();
    if (test) statuses.set(test, status);
    else early.push(status);
  }
  for (const [at, status] of early.slice(0, waiting.length).entries()) statuses.set(waiting[at] as string, status);
  return statuses;
};

export const ant = byLine(/^\[junit\]\s+\[(?<mark>[A-Z]+)\]\s+(?<id>.*)$/, {
  PASS: "PASSED",
  FAIL: "FAILED",
  ERR: "FAILED",
});

const ENDED = asPython(/^([^>].+)\s(PASSED|FAILED)$/);
const STARTED = asPython(/^[^>]\S*\s+>\s+\S+$/);

/** Other output can come between a test's name and its status. */
export const gradle: Parser = (log) => {
  const statuses: Statuses = new Map();
  let open: string | undefined;
  for (const line of strippedLines(log)) {
    const ended = ENDED.exec(line);
    const id = ended?.[1] ?? open;
    const status = ended?.[2] ?? /^(PASSED|FAILED)$/.exec(line)?.[0];
    if (id && status) statuses.set(id, status);
    if (status) open = undefined;
    else if (STARTED.test(line)) open = line;
  }
  return statuses;
};
