import type { Statuses } from "./parser.ts";

export const RULES = ["pass_and_fail", "fail_only", "live", "all_pass"] as const;
export type LogRule = (typeof RULES)[number];

/** A test can be in neither list. */
export interface Sorted {
  success: string[];
  failure: string[];
}

const passes = (status: string | undefined) => status === "PASSED" || status === "XFAIL";
const fails = (status: string | undefined) => status === undefined || status === "FAILED" || status === "ERROR";

/** An id that was cut inside its parameter stands for all that start with it, if those agree. */
export function statusOf(id: string, statuses: Statuses): string | undefined {
  if (statuses.has(id) || id.split("[").length <= id.split("]").length) return statuses.get(id);
  const found = [...statuses].flatMap(([key, status]) => (key.startsWith(id) ? status : []));
  return new Set(found.map(passes)).size === 1 ? found[0] : undefined;
}

/** Whether a test is a success, or undefined if it counts neither way. */
const IS_SUCCESS: Record<LogRule, (id: string, statuses: Statuses, isPassToPass: boolean) => boolean | undefined> = {
  pass_and_fail(id, statuses, isPassToPass) {
    const status = statusOf(id, statuses);
    if (status === "SKIPPED") return isPassToPass;
    if (passes(status)) return true;
    return fails(status) ? false : undefined;
  },
  fail_only: (id, statuses) => statuses.get(id) !== "FAILED",
  // SWE-bench-Live forgives a pass-to-pass test that is absent or skipped, and takes an expected failure for a failure.
  live(id, statuses, isPassToPass) {
    const status = statuses.get(id) ?? "SKIPPED";
    if (/pass/i.test(status)) return true;
    return isPassToPass && /skip/i.test(status) ? undefined : false;
  },
  all_pass: (id, statuses) => statuses.get(id) === "PASSED",
};

export function sortTests(rule: LogRule, ids: string[], statuses: Statuses, arePassToPass: boolean): Sorted {
  const sorted: Sorted = { success: [], failure: [] };
  for (const id of ids) {
    const isSuccess = IS_SUCCESS[rule](id, statuses, arePassToPass);
    if (isSuccess !== undefined) sorted[isSuccess ? "success" : "failure"].push(id);
  }
  return sorted;
}
