import { firstLine } from "../../../../common/lines.ts";
import { count } from "../../../../common/words.ts";
import type { Check } from "../../../../domain/grade.ts";
import type { Task } from "../../../../domain/task.ts";
import { familyOf } from "../../../../execution/validation/evidence.ts";
import type { GradedSubmission, Suspicion } from "../../../auditing.ts";
import type { FixKey, FixSubmission } from "../../key.ts";

/** One failure says nothing of the task. */
const LEAST_ATTEMPTS = 2;

/** Suspects a task that no attempt resolves, and whose attempts that are otherwise right all fail one test in one way. */
export function sharedFailureOf(
  { key }: Task<FixKey>,
  attempts: GradedSubmission<FixSubmission>[],
): Suspicion<FixSubmission> | undefined {
  if (attempts.some(({ grade }) => grade.score === 1)) return undefined;
  const mostMissed = Math.max(1, new Set(key.failToPass.map(familyOf)).size / 2);
  const close = attempts.filter(({ submission, grade }) => {
    const missed = new Set(missedIn(grade.checks).map(({ label }) => familyOf(label))).size;
    const ranTests = grade.reason === "tests-fail" || grade.reason === "guards-fail";
    return submission.patch !== null && ranTests && missed > 0 && missed <= mostMissed;
  });
  if (close.length < LEAST_ATTEMPTS) return undefined;

  const [first = [], ...others] = close.map(({ grade }) => missedIn(grade.checks));
  const shared = first.find((check) => others.every((own) => own.some((other) => isSameFailure(check, other))));
  if (!shared) return undefined;
  const evidence = `No attempt resolves it, and the ${count(close.length, "attempt")} that came close fail ${shared.label} alike: ${firstLine(shared.reason)}`;
  return { evidence, attempts: close };
}

export function missedIn(checks: Check[]): Check[] {
  return checks.filter(({ result }) => result === "missed");
}

/** The values in a message differ from one attempt to the next, and the rest of it tells the assertion. */
function isSameFailure(a: Check, b: Check): boolean {
  const shapeOf = ({ reason }: Check) => firstLine(reason).replace(/(["'`]).*?\1|-?\d+(\.\d+)?/g, "_");
  return a.label === b.label && shapeOf(a) === shapeOf(b);
}
