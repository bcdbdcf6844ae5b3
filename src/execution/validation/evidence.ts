import { groupBy } from "../../common/grouping.ts";
import { shapeOf, TestFunctions } from "../runners/test-ids.ts";
import type { TestRun } from "../runners/test-run.ts";
import { GENERATED } from "../runners/titles.ts";
import {
  type Case,
  casesByFunction,
  countRun,
  describeCases,
  failedAmong,
  type GeneratedCases,
  varyingShapes,
} from "./generated-cases.ts";

export interface TestLists {
  failToPass: string[];
  passToPass: string[];
  unstable: string[];
  /** By the name of a test function. Absent if the ids alone describe every case. */
  generated?: Record<string, GeneratedCases>;
}

/** Test runs with the fix (`after`) and without it (`before`), over the touched files or the whole suite. */
export interface Evidence {
  after: TestRun[];
  before: TestRun[];
}

/**
 * Sorts tests into the lists by their results in every run. A flaky test is neither fail-to-pass nor pass-to-pass, and
 * nor is a test that a submission could rewrite or lack (`isJudging` is false for it). Cases whose ids vary between
 * runs, or hold one of `fixWords`, are listed together under the name of their function.
 */
export function sortTests(
  { after, before }: Evidence,
  isJudging: (file: string, id: string) => boolean,
  fixWords: string[] = [],
): TestLists {
  // The last run has the most files.
  const functions = after.at(-1)?.functions ?? new TestFunctions();
  const cases = new Map([...after, ...before].map((run) => [run, casesByFunction(run, functions)]));
  const scopes = new Map([...after, ...before].map((run) => [run, run.files.join("\0")]));
  // A JUnit report need not name a test's file, so a run also covers the tests of other runs over the same files.
  const coverage = new Map(
    [...after, ...before].map((run) => {
      const alike = after.filter((other) => scopes.get(other) === scopes.get(run));
      const files = new Set(run.files);
      return [run, (id: string, file: string) => files.has(file) || alike.some((other) => other.results.has(id))];
    }),
  );
  const tests = new Map(after.flatMap((run) => [...run.results].map(([id, { file }]) => [id, file])));
  const judging = [...tests].filter(([id, file]) => file === "" || isJudging(file, id));
  const touched = new Set(after[0]?.results.keys());
  const fatal = new Set(after.flatMap((run) => run.fatal.tests));
  const lists: TestLists = { failToPass: [], passToPass: [], unstable: [] };
  const generated = new Map<string, GeneratedCases>();

  const listByStatesBefore = (id: string, seen: (string | undefined)[]) => {
    const states = new Set(seen.filter((state) => state !== undefined));
    if (states.size === 1 && states.has("failed")) lists.failToPass.push(id);
    else if (states.size === 0 || (states.size === 1 && states.has("passed"))) lists.passToPass.push(id);
    else if (states.has("passed") && states.has("failed")) lists.unstable.push(id);
  };

  const sortTest = (id: string, file: string) => {
    const covering = (runs: TestRun[]) => runs.filter((run) => coverage.get(run)?.(id, file));
    const passes = covering(after).map((run) => run.passed(id));
    const states = covering(before).map((run) => stateBefore(run, id, file, touched.has(id)));
    if (!passes.includes(false)) listByStatesBefore(id, states);
    else if (passes.includes(true)) lists.unstable.push(id);
  };

  /** Lists a function as a whole if its ids vary, and returns the shapes of the cases that the entry stands for. */
  const sortFunction = (name: string, members: [id: string, file: string][]): Set<string> => {
    const file = members[0]?.[1] ?? "";
    const covering = (runs: TestRun[]) => runs.filter((run) => members.some(([id]) => coverage.get(run)?.(id, file)));
    // A case that kills the runner even with the fix is left out of later runs.
    const casesIn = (run: TestRun) => (cases.get(run)?.get(name) ?? []).filter(({ id }) => !fatal.has(id));
    const isComplete = (run: TestRun) =>
      casesIn(run).length > 0 &&
      run.cutShort === undefined &&
      run.suiteErrorOf(name, file) === undefined &&
      !casesIn(run).some(({ id }) => run.fatal.tests.includes(id));
    const generatesNone = (run: TestRun) =>
      name.includes(GENERATED) && casesIn(run).length === 0 && stateBefore(run, name, file, true) === "absent";
    const isCompleteBefore = (run: TestRun) => isComplete(run) || generatesNone(run);
    const observed = {
      after: covering(after).filter(isComplete).map(casesIn),
      before: covering(before).filter(isCompleteBefore).map(casesIn),
    };
    const [first = []] = observed.after;
    if (!first.some(({ status }) => status === "passed")) return new Set();

    const isNamedByFix = ({ id }: Case) => functions.computedWords(id).some((word) => fixWords.includes(word));
    const namedByFix = observed.before.length === 0 && fixWords.length > 0 ? first.filter(isNamedByFix) : [];
    const shapesNamedByFix = new Set(namedByFix.map(({ id }) => shapeOf(id)));
    const varying = new Set([...varyingShapes(observed), ...shapesNamedByFix]);
    const sharesIds = observed.before.length > 0 && first.some(({ times }) => times > 1);
    const optionalCases = countRun(first.filter(({ id }) => shapesNamedByFix.has(shapeOf(id))));
    if (varying.size > 0 || sharesIds) generated.set(name, describeCases(observed, varying, optionalCases));
    if (varying.size === 0) return varying;

    const failuresIn = (results: Case[]) => failedAmong(results).filter(({ id }) => varying.has(shapeOf(id))).length;
    const usualFailures = failuresIn(first);
    if (members.some(([id]) => touched.has(id))) touched.add(name);
    const states = covering(before).map((run) => {
      if (failuresIn(casesIn(run)) > usualFailures) return "failed";
      return isCompleteBefore(run) ? "passed" : stateBefore(run, name, file, touched.has(name));
    });
    const isSteady = covering(after).every(
      (run) => casesIn(run).length > 0 && failuresIn(casesIn(run)) === usualFailures,
    );
    if (isSteady) listByStatesBefore(name, states);
    else lists.unstable.push(name);
    return varying;
  };

  for (const [name, members] of groupBy(judging, ([id]) => functions.nameOf(id))) {
    const varying = sortFunction(name, members);
    for (const [id, file] of members) if (varying.size === 0 || !varying.has(shapeOf(id))) sortTest(id, file);
  }

  // The siblings of a flaky case may only have been lucky, so they go too. The change's own tests have had more runs.
  const flakyFamilies = new Set(lists.unstable.sort().map(familyOf));
  const described = [...generated].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    failToPass: lists.failToPass.filter((id) => touched.has(id) || !flakyFamilies.has(familyOf(id))).sort(),
    passToPass: lists.passToPass.filter((id) => !flakyFamilies.has(familyOf(id))).sort(),
    unstable: [...flakyFamilies],
    ...(described.length > 0 && { generated: Object.fromEntries(described) }),
  };
}

/** What the cases of one parametrised test have in common. Any other test is a family of its own. */
export function familyOf(id: string): string {
  return id.replace(/(::\w+)\[.*\]$/s, "$1");
}

/** A test's state in a run without the fix. Undefined if the run broke off before it reached the test. */
function stateBefore(run: TestRun, id: string, file: string, isTouched: boolean): string | undefined {
  const status = run.results.get(id)?.status;
  if (status) return status;
  if (run.suiteErrorOf(id, file) !== undefined) return "failed";
  // The change's own tests kept the runner from starting, or a report without files shows an error in their place.
  const broke = run.cutShort !== undefined || (file === "" && run.problems().length > 0);
  if (!broke) return "absent";
  return isTouched ? "failed" : undefined;
}
