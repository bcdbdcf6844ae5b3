import { hashData } from "../../../common/hash.ts";
import { some } from "../../../common/words.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import type { TestLists } from "../../../execution/validation/evidence.ts";
import { canPlantIn } from "../../../execution/validation/failing-tests.ts";
import { casesByFunction } from "../../../execution/validation/generated-cases.ts";
import { leftOut } from "../../../execution/validation/needs.ts";
import type { ValidationRun } from "../../../execution/validation/validation-run.ts";
import type { Proved, Tools } from "../../kind.ts";
import { fixWordsOf } from "../fix-words.ts";
import { missedTests } from "../judge-tests.ts";
import { ProvedKey } from "../key.ts";
import { runSubmission } from "../run-submission.ts";
import { verdictOf } from "../verdict.ts";

const MOST_ROUNDS = 4;

type Draft = Omit<Proved<unknown>, "key"> & {
  key: Pick<ProvedKey, "patch" | "testPatch" | "files" | "edits" | "subject" | "testFiles">;
};

const MOST_PLANTED_FILES = 8;

/** The files that hold the tests of the fix. Where a runner takes whole programs, those are among the changed `tests`. */
function placesToPlant({ evidence, plan }: ValidationRun, failToPass: string[], tests: string[]): string[] {
  if (plan.invocations.some(({ runner }) => runner === "script")) return [];
  const [first] = evidence.after;
  const cases = first && casesByFunction(first, first.functions);
  const files = failToPass.map((id) => (first?.results.get(id) ?? cases?.get(id)?.[0])?.file ?? "");
  const isUnnamed = files.includes("") || plan.invocations.some(({ targets }) => targets);
  return [...new Set([...files, ...(isUnnamed ? tests : [])])].filter(canPlantIn).slice(0, MOST_PLANTED_FILES);
}

/**
 * Grades `gold` and `none` on the task as it will be saved. Those two runs are evidence like any other,
 * and if they change the lists of tests, the changed task is graded again. A suite with many flaky tests may never
 * settle: it then keeps the tests that held in every round.
 */
export async function confirm(
  draft: Draft,
  trial: ValidationRun,
  tests: string[],
  tools: Tools,
): Promise<Proved<ProvedKey>> {
  const { evidence } = trial;
  const shown = trial.lists().failToPass;
  const fixWords = await fixWordsOf(draft, shown, tools);
  const sorted = () => trial.lists(evidence, fixWords);
  let planted = placesToPlant(trial, shown, tests);
  const saved = (lists: TestLists) => {
    const toleratesErrors = evidence.after.some(({ errors }) => errors.length > 0);
    const key = {
      ...draft.key,
      ...lists,
      generated: lists.generated ?? {},
      leftOut: leftOut(evidence.after, lists.generated),
      plan: trial.plan,
      toleratesErrors,
      planted,
    };
    return { ...draft, key: ProvedKey.parse(JSON.parse(JSON.stringify(key))) };
  };
  for (let round = 1, lists = sorted(); round <= MOST_ROUNDS && lists.failToPass.length > 0; round++) {
    let gold = await runSubmission(saved(lists), { patch: draft.key.patch }, tools);
    if ("run" in gold && planted.length > 0) {
      const { run } = gold;
      const missed = missedTests(saved(lists).key, run);
      const isUpset = lists.failToPass.some((id) => missed.has(id)) || run.errors.length > 0 || run.cutShort;
      planted = isUpset ? [] : planted.filter((file) => !run.unfailed.some((one) => one.file === file));
      if (isUpset || run.unfailed.length > 0)
        gold = await runSubmission(saved(lists), { patch: draft.key.patch }, tools);
    }
    const none = await runSubmission(saved(lists), { patch: null }, tools);
    if ("refusal" in gold || "refusal" in none) break;
    evidence.after.push(gold.run);
    evidence.before.push(none.run);

    const earlier = lists;
    const now = sorted();
    // A test that has just moved to the failing ones has been seen to fail only once.
    lists =
      round < MOST_ROUNDS
        ? now
        : { ...now, failToPass: now.failToPass.filter((id) => earlier.failToPass.includes(id)) };
    const isSettled = round === MOST_ROUNDS || hashData(lists) === hashData(earlier);
    if (!isSettled || lists.failToPass.length === 0) continue;
    const final = saved(lists);
    if (verdictOf(final.key, gold.run).score === 1 && verdictOf(final.key, none.run).score === 0) return final;
  }
  const log = [
    trial.log,
    "--- The last run with the fix",
    evidence.after.at(-1)?.log,
    ...(evidence.after.at(-1)?.problems() ?? []),
  ];
  throw new Drop(
    "unstable",
    `The tests did not give the same results on every run${shown.length > 0 ? `: ${some(shown)}` : ""}.`,
    { log: log.join("\n") },
  );
}
