import { z } from "zod";
import { groupBy } from "../../common/grouping.ts";
import { count } from "../../common/words.ts";
import { fileOf, shapeOf, wordsIn } from "../../execution/runners/test-ids.ts";
import type { TestRun } from "../../execution/runners/test-run.ts";
import { familyOf } from "../../execution/validation/evidence.ts";
import {
  type Case,
  casesByFunction,
  countRun,
  failedAmong,
  type GeneratedCases,
} from "../../execution/validation/generated-cases.ts";
import { MOST_LISTED } from "../../execution/validation/needs.ts";
import { ProvedKey } from "./key.ts";

/** What a run is judged against. */
export const Expected = ProvedKey.pick({
  failToPass: true,
  passToPass: true,
  unstable: true,
  leftOut: true,
  generated: true,
  toleratesErrors: true,
}).extend({
  /** The words in the ids of fail-to-pass tests that only the real fix has. */
  fixWords: z.array(z.string()).optional(),
});
export type Expected = z.infer<typeof Expected>;

/** A test function, with what the task lists of it and what it generated in one run. */
interface TestFunction {
  name: string;
  /** Its listed ids, pass-to-pass tests first. Its own name is among them if the task lists it as a whole. */
  listed: string[];
  cases: Case[];
  required: GeneratedCases | undefined;
  /** The ids of its cases that failed with the real fix. */
  leftOut: string[];
}

/**
 * The listed tests that did not pass, each with the reason. A parametrised test is judged with its whole function: no
 * case that the function generates may fail, and a listed case that is gone must have another in its place.
 */
export function missedTests(expected: Expected, run: TestRun): Map<string, string> {
  const { failToPass, passToPass, generated = {} } = expected;
  const required = new Map(Object.entries(generated));
  const nameOf = (id: string) => (required.has(id) ? id : run.functions.nameOf(id));
  const cases = casesByFunction(run, run.functions);
  const leftOutIds = expected.leftOut.map(({ id }) => id);
  const leftOut = groupBy(leftOutIds, nameOf);
  const missed = new Map<string, string>();

  for (const [name, listed] of groupBy([...passToPass, ...failToPass], nameOf)) {
    const testFunction: TestFunction = {
      name,
      listed,
      cases: cases.get(name) ?? [],
      required: required.get(name),
      leftOut: leftOut.get(name) ?? [],
    };
    const isListedWhole = testFunction.required !== undefined && listed.includes(name) && !run.results.has(name);
    const ids = listed.filter((id) => !isListedWhole || id !== name);
    const unmet = unmetAmong(ids, testFunction, expected, run);
    for (const id of unmet) missed.set(id, describeMiss(id, run));

    // What is wrong with the function as a whole is reported once.
    if (!isListedWhole && unmet.length > 0) continue;
    const failure = functionFailure(testFunction, unmet, expected, run);
    if (!failure) continue;
    const reportedId = isListedWhole ? name : (listed.find((id) => failToPass.includes(id)) ?? listed[0] ?? name);
    missed.set(reportedId, failure);
  }
  return missed;
}

/** Those of a function's listed `ids` that neither passed nor have a passing case in their place. */
function unmetAmong(ids: string[], testFunction: TestFunction, expected: Expected, run: TestRun): string[] {
  const unpassed = ids.filter((id) => !run.passed(id));
  if (unpassed.length === 0) return [];
  const known = [...ids, ...testFunction.leftOut.filter((id) => id !== testFunction.name)];
  const hasMissingId = known.some((id) => !run.results.has(id));
  if (!hasMissingId || isIncomplete(testFunction, run)) return unpassed;

  const passing = testFunction.cases.filter(({ status }) => status === "passed");
  const listedByShape = groupBy(ids, shapeOf);
  const passingByShape = groupBy(passing, ({ id }) => shapeOf(id));
  const expectedPassing = testFunction.required
    ? testFunction.required.withFix - testFunction.required.failing
    : ids.length;
  const stable = passing.filter(({ id }) => ids.includes(id) || !expected.unstable.includes(familyOf(id)));
  const hasAsMany = countRun(stable) >= expectedPassing;
  // A key that counts cases lists by id only those that the base commit named, and a failing one must keep its name.
  // Any other key cannot tell a renamed case from a dropped one, unless the real fix chose the name.
  const mayBeRenamed = (id: string) =>
    expected.generated
      ? !expected.failToPass.includes(id)
      : run.functions.computedWords(id).some((word) => expected.fixWords?.includes(word));

  return unpassed.filter((id) => {
    const shape = shapeOf(id);
    const isRenumbered = (passingByShape.get(shape)?.length ?? 0) >= (listedByShape.get(shape)?.length ?? 0);
    const isRenamed = !run.results.has(id) && hasAsMany && mayBeRenamed(id);
    return !isRenumbered && !isRenamed;
  });
}

/** Whether the run may have stopped before the function's last case. */
function isIncomplete({ name, cases }: TestFunction, run: TestRun): boolean {
  const file = cases[0]?.file ?? fileOf(name);
  return run.suiteErrorOf(name, file) !== undefined || (run.cutShort !== undefined && cases.length === 0);
}

/** Why the function fails as a whole, if it does. `unmet` are its cases that are already reported under their own ids. */
function functionFailure(
  testFunction: TestFunction,
  unmet: string[],
  expected: Expected,
  run: TestRun,
): string | undefined {
  const { name, cases, required } = testFunction;
  const failures = failedAmong(cases).filter(
    ({ id }) => !unmet.includes(id) && !expected.unstable.includes(familyOf(id)),
  );
  // The list of left-out tests is capped, so a full one sets no bound.
  const allowedFailures =
    expected.leftOut.length < MOST_LISTED ? testFunction.leftOut.length : Number.POSITIVE_INFINITY;
  const failure = failures.find(({ id }) => !testFunction.leftOut.includes(id)) ?? failures[0];
  if (failure && failures.length > (required?.failing ?? allowedFailures))
    return `failed: ${failure.id}: ${failure.message}`;
  if (!required || required.least === 0) return undefined;

  if (cases.length === 0 || isIncomplete(testFunction, run)) return describeMiss(name, run);
  const ran = countRun(cases);
  if (ran < required.least) return `did not run: it has ${count(ran, "case")}, and needs ${required.least}`;
  const passing = cases.filter(({ status }) => status === "passed");
  if (passing.length === 0) return `failed: ${failure?.message ?? "none of its cases passed"}`;
  const fixed = groupBy(required.fixed, (shape) => shape);
  // A value in the case's id may be written otherwise, so only its words are looked for.
  const wordsOfCases = passing.map(({ id }) => new Set(wordsIn(shapeOf(id))));
  const countLike = (shape: string) =>
    wordsOfCases.filter((words) => wordsIn(shape).every((word) => words.has(word))).length;
  const [lost] = [...fixed].find(([shape, { length }]) => countLike(shape) < length) ?? [];
  return lost && `did not run: its case ${lost} is gone`;
}

function describeMiss(id: string, run: TestRun): string {
  const result = run.results.get(id);
  const cause = result?.message || run.suiteErrorOf(id, fileOf(id)) || run.cutShort;
  return [result?.status ?? "did not run", cause].filter(Boolean).join(": ");
}
