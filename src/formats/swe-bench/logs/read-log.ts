import type { Parser, Statuses } from "./parser.ts";

const marker = (text: string) => `>>>>> ${text}`;
export const MARKERS = {
  start: marker("Start Test Output"),
  end: marker("End Test Output"),
  exitCode: marker("Test Exit Code"),
  applied: marker("Applied Patch"),
  notApplied: marker("Patch Apply Failed"),
};

const FAILURE_MARKERS = {
  "patch-did-not-apply": MARKERS.notApplied,
  "reset-failed": marker("Reset Failed"),
  "tests-errored": marker("Tests Errored"),
  "timed-out": marker("Tests Timed Out"),
};

export const TIMED_OUT = /Timeout error: \d+ seconds exceeded/;

/** Summaries by which a runner whose parser found nothing shows that it ran some test. */
const SUMMARIES = [
  /Executed [1-9]\d* of \d/,
  /TOTAL: [1-9]\d* (SUCCESS|FAILED)/,
  /[1-9]0* passing/,
  /Tests:\s+[1-9]/,
  /Test Suites:\s+(\d+ \w+, )*[1-9]\d* total/,
  /(^|\n)# tests [1-9]/,
  /[1-9]0* specs?, \d+ failure/,
  /': ok(\n|$)/,
];

export interface ReadLog {
  statuses: Statuses;
  /** Why the official grader gives up on it, if it does. It then has no statuses. */
  invalid?: { code: string; why: string };
}

/** Python reads every line end as a line feed. */
export function withPlainLines(log: string): string {
  return log.replace(/\r\n?/g, "\n");
}

export function readLog(text: string, parse: Parser, instanceId: string): ReadLog {
  const log = withPlainLines(text);
  const invalid = (code: string, why: string) => ({ statuses: new Map(), invalid: { code, why } });
  const [code, failureMarker] = Object.entries(FAILURE_MARKERS).find(([, one]) => log.includes(one)) ?? [];
  if (code) return invalid(code, `The log says "${failureMarker}".`);
  const absent = [MARKERS.start, MARKERS.end].find((one) => !log.includes(one));
  if (absent && TIMED_OUT.test(log)) return invalid("timed-out", "The tests ran out of time.");
  if (absent) return invalid("no-markers", `The log lacks "${absent}".`);

  const [, afterStart = ""] = log.split(MARKERS.start, 2);
  const [testOutput = ""] = afterStart.split(MARKERS.end, 1);
  let statuses = parse(testOutput, instanceId);
  if (statuses.size === 0) statuses = parse(log, instanceId);
  if (statuses.size === 0 && !SUMMARIES.some((summary) => summary.test(log)))
    return invalid("no-report", "The log has no test's result, and no sign that any ran.");
  const status = Number(new RegExp(`${MARKERS.exitCode}:\\s*(-?\\d+)`).exec(log)?.[1] ?? 0);
  const showsFailure = [...statuses.values()].some((one) => one === "FAILED" || one === "ERROR");
  if (status !== 0 && statuses.size > 0 && !showsFailure)
    return invalid("runner-error", `The tests exited with status ${status}, yet the log shows no failure.`);
  return { statuses };
}
