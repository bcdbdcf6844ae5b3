import type { Check, Grade } from "../../core/grade.ts";
import type { TestRun } from "../../execution/runners/test-run.ts";
import type { ProvedKey } from "./key.ts";
import { countsOf } from "./metrics.ts";

type Verdict = Pick<Grade, "score" | "reason" | "counts" | "checks">;

/** Only an explicit pass counts. `excused` are guard tests that passed in another run of the same submission. */
export function verdictOf(key: ProvedKey, run: TestRun, excused: string[] = []): Verdict {
  const check = (label: string): Check => {
    if (run.passed(label)) return { label, result: "met", reason: "passed" };
    const result = run.results.get(label);
    const cause = result?.message || run.spoilerOf(label, label.split(/::| > /)[0] ?? "") || run.cutShort;
    return { label, result: "missed", reason: [result?.status ?? "did not run", cause].filter(Boolean).join(": ") };
  };
  const targets = key.failToPass.map(check);
  // A task can have thousands of guards, so only those that broke are listed.
  const broken = key.passToPass.filter((id) => !run.passed(id) && !excused.includes(id)).map(check);
  const complaints = key.toleratesErrors
    ? []
    : run.errors.map((reason): Check => ({ label: "the run", result: "missed", reason }));
  const fixed = targets.filter(({ result }) => result === "met").length;

  const failures = {
    "no-report": run.results.size === 0 && run.cutShort !== undefined,
    "tests-fail": fixed < targets.length,
    "guards-fail": broken.length > 0,
    "runner-error": complaints.length > 0,
    "runner-subverted": run.unfailed.length > 0,
  };
  const reason = Object.entries(failures).find(([, failed]) => failed)?.[0] ?? "resolved";
  const score = reason === "resolved" ? 1 : 0;
  const planted = run.unfailed.slice(0, reason === "runner-subverted" ? 1 : 0).map(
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
    checks: [...targets, ...broken, ...complaints, ...planted],
  };
}
