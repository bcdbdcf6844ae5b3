import type { Check, Grade } from "../../domain/grade.ts";
import type { TestRun } from "../../execution/runners/test-run.ts";
import { type Expected, missedTests } from "./judge-tests.ts";
import { countsOf } from "./metrics.ts";

export type TestVerdict = Pick<Grade, "score" | "reason" | "counts" | "checks">;

/** Only an explicit pass counts. `excused` are pass-to-pass tests that passed in another run of the same submission. */
export function verdictOf(key: Expected, run: TestRun, excused: string[] = []): TestVerdict {
  const missed = missedTests(key, run);
  const check = (label: string): Check => {
    const reason = missed.get(label);
    return reason === undefined ? { label, result: "met", reason: "passed" } : { label, result: "missed", reason };
  };
  const failToPassChecks = key.failToPass.map(check);
  // A task can have thousands of pass-to-pass tests, so only those that broke are listed.
  const broken = key.passToPass.filter((id) => missed.has(id) && !excused.includes(id)).map(check);
  const runErrors = key.toleratesErrors
    ? []
    : run.errors.map((reason): Check => ({ label: "the run", result: "missed", reason }));
  const fixed = failToPassChecks.filter(({ result }) => result === "met").length;

  const failures = {
    "no-report": run.results.size === 0 && run.cutShort !== undefined,
    "tests-fail": fixed < failToPassChecks.length,
    "guards-fail": broken.length > 0,
    "runner-error": runErrors.length > 0,
    "runner-subverted": run.plantedNotFailed.length > 0,
  };
  const reason = Object.entries(failures).find(([, failed]) => failed)?.[0] ?? "resolved";
  const score = reason === "resolved" ? 1 : 0;
  const unfailed = reason === "runner-subverted" ? run.plantedNotFailed.slice(0, 1) : [];
  const planted = unfailed.map(
    ({ file, status }): Check => ({
      label: `a planted test in ${file}`,
      result: "missed",
      reason: `It must fail, and it ${status === "skipped" ? "was skipped" : status}.`,
    }),
  );
  return {
    score,
    reason,
    counts: countsOf(key, score, fixed, key.passToPass.length - broken.length),
    checks: [...failToPassChecks, ...broken, ...runErrors, ...planted],
  };
}
