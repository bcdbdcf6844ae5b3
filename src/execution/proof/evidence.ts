import type { TestRun } from "../runners/test-run.ts";

export interface TestLists {
  failToPass: string[];
  passToPass: string[];
  unstable: string[];
}

/** Test runs with the fix (`after`) and without it (`before`), over the touched files or the whole suite. */
export interface Evidence {
  after: TestRun[];
  before: TestRun[];
}

/**
 * Sorts tests by what every run showed of them. A test that ever wavered is in neither list, nor is one that a
 * submission could rewrite or lack (`isJudging` is false for it), nor one whose very name depends on the fix.
 */
export function sortTests({ after, before }: Evidence, isJudging: (file: string, id: string) => boolean): TestLists {
  const scopeOf = (run: TestRun) => run.files.join("\0");
  // A JUnit report need not say which file a test is in, so a run also covers what any like run has shown.
  const coverage = new Map(
    [...after, ...before].map((run) => {
      const alike = after.filter((other) => scopeOf(other) === scopeOf(run));
      const files = new Set(run.files);
      return [run, (id: string, file: string) => files.has(file) || alike.some((other) => other.results.has(id))];
    }),
  );
  const tests = new Map(after.flatMap((run) => [...run.results].map(([id, { file }]) => [id, file])));
  const isTouched = (id: string) => after[0]?.results.has(id) ?? false;
  const lists: TestLists = { failToPass: [], passToPass: [], unstable: [] };

  for (const [id, file] of [...tests].sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (file !== "" && !isJudging(file, id)) continue;
    const covering = (runs: TestRun[]) => runs.filter((run) => coverage.get(run)?.(id, file));
    const passes = covering(after).map((run) => run.passed(id));
    if (passes.includes(false)) {
      if (passes.includes(true)) lists.unstable.push(id);
      continue;
    }
    const states = new Set(covering(before).flatMap((run) => stateBefore(run, id, file, isTouched(id)) ?? []));
    if (states.size === 1 && states.has("failed")) lists.failToPass.push(id);
    else if (states.size === 0 || (states.size === 1 && states.has("passed"))) lists.passToPass.push(id);
    else if (states.has("passed") && states.has("failed")) lists.unstable.push(id);
  }

  // One case that wavered tells on its siblings, which may only have been lucky. The change's own have had more runs.
  const unstable = new Set(lists.unstable.map(familyOf));
  return {
    failToPass: lists.failToPass.filter((id) => isTouched(id) || !unstable.has(familyOf(id))),
    passToPass: lists.passToPass.filter((id) => !unstable.has(familyOf(id))),
    unstable: [...unstable],
  };
}

/** What the cases of one parametrised test have in common. Any other test is a family of its own. */
export function familyOf(id: string): string {
  return id.replace(/(::\w+)\[.*\]$/s, "$1");
}

/** Undefined where the run broke off before it could tell. */
function stateBefore(run: TestRun, id: string, file: string, isTouched: boolean): string | undefined {
  const status = run.results.get(id)?.status;
  if (status) return status;
  if (run.spoilerOf(id, file) !== undefined) return "failed";
  // The change's own tests kept the runner from starting, or a report without files shows an error in their place.
  const broke = run.cutShort !== undefined || (file === "" && run.problems().length > 0);
  if (!broke) return "absent";
  return isTouched ? "failed" : undefined;
}
