import { asPython, byLine, type Parser, type Statuses, strippedLines } from "./parser.ts";

const SELECTED = asPython(/^.*-Dtest=(\S+)/);

/** Maven names no test that passes, so each is run by itself, and the shell's trace is paired with the builds' ends. */
export const maven: Parser = (log) => {
  const statuses: Statuses = new Map();
  const waiting = [] as string[];
  const early = [] as string[];
  for (const line of strippedLines(log)) {
    const id = SELECTED.exec(line)?.[1];
    if (id) waiting.push(id);
    const status = line.endsWith("BUILD SUCCESS") ? "PASSED" : line.endsWith("BUILD FAILURE") && "FAILED";
    if (status && waiting.length > 0) statuses.set(waiting.shift() as string, status);
    else if (status) early.push(status);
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
    const [, id = open, status = /^(PASSED|FAILED)$/.exec(line)?.[0]] = ENDED.exec(line) ?? [];
    if (id && status) statuses.set(id, status);
    if (status) open = undefined;
    else if (STARTED.test(line)) open = line;
  }
  return statuses;
};
