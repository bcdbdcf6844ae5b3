import { listSome } from "../../common/words.ts";
import type { Check, Grade } from "../../domain/grade.ts";
import { countsOf } from "../../kinds/fix/metrics.ts";
import { OFFICIAL, type OfficialKey, type Rules } from "./key.ts";
import { parserNamed } from "./logs/parsers.ts";
import { type ReadLog, readLog } from "./logs/read-log.ts";
import { type Sorted, sortTests, statusOf } from "./logs/rules.ts";

/** What the official rules make of a log. */
export interface OfficialVerdict extends ReadLog {
  isResolved: boolean;
  failToPass: Sorted;
  passToPass: Sorted;
}

export function verdictOn(log: string, id: string, key: Rules): OfficialVerdict {
  const read = readLog(log, parserNamed(key.parser).parse, id);
  const sorted = (ids: string[], arePassToPass: boolean) =>
    sortTests(key.rule, read.invalid ? [] : ids, read.statuses, arePassToPass);
  const failToPass = sorted(key.failToPass, false);
  const passToPass = sorted(key.passToPass, true);
  return {
    ...read,
    failToPass,
    passToPass,
    isResolved: !read.invalid && failToPass.failure.length + passToPass.failure.length === 0,
  };
}

/** The listed tests that were not seen to pass, whatever the rules make of that. */
export function notPassed({ statuses }: OfficialVerdict, key: OfficialKey): string[] {
  return [...key.failToPass, ...key.passToPass].filter((id) => statusOf(id, statuses) !== "PASSED");
}

/**
 * Why our own rules would not call it resolved where the official ones do: they want every listed test seen to pass.
 * Without a run of the real fix to tell, a pass-to-pass test that is expected to fail is taken to have always been so.
 */
export function leniencyIn(verdict: OfficialVerdict, key: OfficialKey): string | undefined {
  const statusIn = (id: string) => statusOf(id, verdict.statuses) ?? "absent";
  const isExcused = (id: string) =>
    key.ready?.excused?.includes(id) ?? (statusIn(id) === "XFAIL" && !key.failToPass.includes(id));
  const doubtful = verdict.isResolved ? notPassed(verdict, key).filter((id) => !isExcused(id)) : [];
  return doubtful.length > 0
    ? `not seen to pass: ${listSome(doubtful.map((id) => `${id} (${statusIn(id)})`))}`
    : undefined;
}

/** Our own rules' verdict where it is not the official one. `resolved` is null where it would take a run to tell. */
export interface Stricter {
  resolved: boolean | null;
  why: string;
}

export function gradeOf(verdict: OfficialVerdict, key: Rules, log: string | null, stricter?: Stricter): Grade {
  const { invalid, isResolved, failToPass, passToPass, statuses } = verdict;
  const check = (result: Check["result"]) => (label: string) => ({
    label,
    result,
    reason: statusOf(label, statuses)?.toLowerCase() ?? "did not run",
  });
  const failed = failToPass.failure.length > 0 ? "tests-fail" : "guards-fail";
  const notes: string[] = [];
  if (invalid) notes.push(invalid.why);
  if (stricter) notes.push(stricterNote(stricter));
  return {
    grader: OFFICIAL,
    score: Number(isResolved),
    reason: invalid?.code ?? (isResolved ? "resolved" : failed),
    counts: countsOf(key, Number(isResolved), failToPass.success.length, passToPass.success.length),
    checks: [
      ...(invalid ? [{ label: "the log", result: "missed" as const, reason: invalid.why }] : []),
      ...failToPass.success.map(check("met")),
      ...[...failToPass.failure, ...passToPass.failure].map(check("missed")),
    ],
    notes,
    log,
    ...(stricter && { details: { stricter } }),
  };
}

function stricterNote({ resolved, why }: Stricter): string {
  if (resolved === null) return `Our own rules might not resolve it: ${why}.`;
  return `Our own rules ${resolved ? "would" : "would not"} resolve it: ${why}.`;
}

/** For a patch that the official harness would not run. */
export function notRun(key: OfficialKey, reason: string, why: string, log: string | null = null): Grade {
  const checks = [{ label: "the patch", result: "missed" as const, reason: why }];
  return { grader: OFFICIAL, score: 0, reason, counts: countsOf(key, 0, 0, 0), checks, notes: [], log };
}
