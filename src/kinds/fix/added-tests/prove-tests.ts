import { listSome } from "../../../common/words.ts";
import type { Task } from "../../../domain/task.ts";
import type { TestRun } from "../../../execution/runners/test-run.ts";
import { sortTests, type TestLists } from "../../../execution/validation/evidence.ts";
import type { AuditTools } from "../../auditing.ts";
import { cutAtLine } from "../audit/show-task.ts";
import type { SurvivingMutant } from "../audit/weak.ts";
import { fixWordsOf } from "../fix-words.ts";
import { missedTests } from "../judge-tests.ts";
import { type FixKey, type FixSubmission, ProvedKey } from "../key.ts";
import { runSubmission } from "../run-submission.ts";

/** The runs on each side of the fix. Grading the real fix at the end adds one. */
const REPEATS = 2;
const FAILURES_ROOM = 4000;

/** Hidden tests that a model has added to. */
export interface AddedTests {
  /** The blob of all the hidden tests, old and new. */
  testPatch: string;
  /** The files that gained tests. */
  files: string[];
}

/** Why added tests are refused, in words for the model that wrote them. */
export class RefusedTests extends Error {}

/**
 * Proves added tests by running them. They must pass with the real fix on every run, and some mutant must fail them.
 * It returns the key that lists them and the mutants that they kill, or throws `RefusedTests`.
 */
export async function proveTests(
  task: Task<FixKey>,
  { testPatch, files }: AddedTests,
  mutants: SurvivingMutant[],
  tools: AuditTools<FixKey, FixSubmission>,
): Promise<{ key: FixKey; killed: SurvivingMutant[] }> {
  const old = ProvedKey.parse(task.key);
  const run = async (patch: string | null, tests = testPatch) => {
    const key = { ...old, testPatch: tests, plan: { ...old.plan, files }, planted: [] };
    const result = await runSubmission({ ...task, key }, { patch }, tools);
    if ("refusal" in result) throw new RefusedTests(result.refusal);
    return result.run;
  };

  const baseline = await run(old.patch, old.testPatch);
  const after: TestRun[] = [];
  const before: TestRun[] = [];
  for (let round = 0; round < REPEATS; round++) {
    after.push(requirePassing(await run(old.patch), baseline));
    before.push(await run(null));
  }
  const fixWords = await fixWordsOf({ ...task, key: { ...old, testPatch } }, old.failToPass, tools);
  const lists = sortTests({ after, before }, () => true, fixWords);
  const disarmed = old.failToPass.filter((id) => lists.passToPass.includes(id));
  if (disarmed.length > 0) throw new RefusedTests(`These no longer fail on the old code: ${listSome(disarmed)}.`);
  const firstFiles = old.firstFiles && [...new Set([...old.firstFiles, ...files])];
  const key = { ...old, ...mergeLists(old, lists, baseline), testPatch, ...(firstFiles && { firstFiles }) };

  // Only some files are run, so the tests of the others are missed by the real fix too.
  const notRun = missedTests(key, after[0] as TestRun);
  const killed: SurvivingMutant[] = [];
  for (const mutant of mutants) {
    const missed = missedTests(key, await run(mutant.patch));
    if ([...missed.keys()].some((id) => !notRun.has(id))) killed.push(mutant);
  }
  if (killed.length === 0) throw new RefusedTests("Every wrong version passes your tests, or they were not run.");

  const strengthened = { ...task, key: { ...task.key, ...key } };
  const gold = await tools.grade(strengthened, { patch: key.patch });
  const broken = gold.checks.flatMap(({ label, result }) => (result === "missed" ? label : []));
  if (gold.score !== 1) throw new RefusedTests(`In the whole suite, the real change now fails ${listSome(broken)}.`);
  return { key: strengthened.key, killed };
}

/** Refuses a run with the real fix in which more goes wrong than before the tests were added. */
function requirePassing(run: TestRun, baseline: TestRun): TestRun {
  if (run.problems().length <= baseline.problems().length) return run;
  const known = baseline.problems();
  const failures = run.problems().filter((problem) => !known.includes(problem));
  throw new RefusedTests(cutAtLine(`With the real change, these fail:\n${failures.join("\n")}`, FAILURES_ROOM));
}

/** Lists the new tests, and the old ones that have come to fail without the fix. A test that did not count stays out. */
function mergeLists(old: ProvedKey, lists: TestLists, baseline: TestRun): Omit<TestLists, "unstable"> {
  const listed = new Set([...old.failToPass, ...old.passToPass]);
  const known = new Set([...baseline.results.keys()].flatMap((id) => [id, baseline.functions.nameOf(id)]));
  const counts = (id: string) => listed.has(id) || !known.has(id);
  const failToPass = new Set([...old.failToPass, ...lists.failToPass.filter(counts)]);
  const passToPass = new Set([...old.passToPass, ...lists.passToPass.filter(counts)]);
  const generated = Object.entries(lists.generated ?? {}).filter(([name]) => counts(name));
  return {
    failToPass: [...failToPass].sort(),
    passToPass: [...passToPass].filter((id) => !failToPass.has(id)).sort(),
    ...(old.generated && { generated: { ...old.generated, ...Object.fromEntries(generated) } }),
  };
}
