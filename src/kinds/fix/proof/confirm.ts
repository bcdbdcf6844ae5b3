import { hashData } from "../../../common/hash.ts";
import { listSome } from "../../../common/words.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import type { TestLists } from "../../../execution/validation/evidence.ts";
import { canPlantIn } from "../../../execution/validation/failing-tests.ts";
import { casesByFunction } from "../../../execution/validation/generated-cases.ts";
import { failingWithFix } from "../../../execution/validation/needs.ts";
import type { ValidationRun } from "../../../execution/validation/validation-run.ts";
import type { Proved, Tools } from "../../kind.ts";
import { fixWordsOf } from "../fix-words.ts";
import { missedTests } from "../judge-tests.ts";
import { ProvedKey } from "../key.ts";
import { runSubmission } from "../run-submission.ts";
import { verdictOf } from "../verdict.ts";

const MAX_ROUNDS = 4;

type TaskDraft = Omit<Proved<unknown>, "key"> & {
  key: Pick<ProvedKey, "patch" | "testPatch" | "files" | "edits" | "subject" | "testFiles">;
};

const MAX_PLANTED_FILES = 8;

/** The files that hold the fail-to-pass tests. If the runner names no files, the changed `tests` are taken. */
function filesToPlantIn({ evidence, plan }: ValidationRun, failToPass: string[], tests: string[]): string[] {
  if (plan.invocations.some(({ runner }) => runner === "script")) return [];
  const [first] = evidence.after;
  const cases = first && casesByFunction(first, first.functions);
  const files = failToPass.map((id) => (first?.results.get(id) ?? cases?.get(id)?.[0])?.file ?? "");
  const isUnnamed = files.includes("") || plan.invocations.some(({ targets }) => targets);
  return [...new Set([...files, ...(isUnnamed ? tests : [])])].filter(canPlantIn).slice(0, MAX_PLANTED_FILES);
}

/**
 * Grades `gold` and `none` on the task as it will be saved. Those two runs count as evidence too, and if they change
 * the lists of tests, the changed task is graded again. A suite with many flaky tests may never give the same lists
 * twice. The task then keeps the tests that held in every round.
 */
export async function confirmTask(
  draft: TaskDraft,
  validation: ValidationRun,
  tests: string[],
  tools: Tools,
): Promise<Proved<ProvedKey>> {
  const { evidence } = validation;
  const failToPass = validation.lists().failToPass;
  const fixWords = await fixWordsOf(draft, failToPass, tools);
  const classifyTests = () => validation.lists(evidence, fixWords);
  let planted = filesToPlantIn(validation, failToPass, tests);
  const taskWith = (lists: TestLists) => {
    const toleratesErrors = evidence.after.some(({ errors }) => errors.length > 0);
    const key = {
      ...draft.key,
      ...lists,
      generated: lists.generated ?? {},
      leftOut: failingWithFix(evidence.after, lists.generated),
      plan: validation.plan,
      toleratesErrors,
      planted,
    };
    return { ...draft, key: ProvedKey.parse(JSON.parse(JSON.stringify(key))) };
  };
  let lists = classifyTests();
  for (let round = 1; round <= MAX_ROUNDS && lists.failToPass.length > 0; round++) {
    let gold = await runSubmission(taskWith(lists), { patch: draft.key.patch }, tools);
    if ("run" in gold && planted.length > 0) {
      const { run } = gold;
      const missed = missedTests(taskWith(lists).key, run);
      const isDisturbed = lists.failToPass.some((id) => missed.has(id)) || run.errors.length > 0 || run.cutShort;
      planted = isDisturbed
        ? []
        : planted.filter((file) => !run.plantedNotFailed.some((unfailed) => unfailed.file === file));
      if (isDisturbed || run.plantedNotFailed.length > 0)
        gold = await runSubmission(taskWith(lists), { patch: draft.key.patch }, tools);
    }
    const none = await runSubmission(taskWith(lists), { patch: null }, tools);
    if ("refusal" in gold || "refusal" in none) break;
    evidence.after.push(gold.run);
    evidence.before.push(none.run);

    const earlier = lists;
    const current = classifyTests();
    // A test that has just become fail-to-pass has been seen to fail only once, so the last round leaves it out.
    lists =
      round < MAX_ROUNDS
        ? current
        : { ...current, failToPass: current.failToPass.filter((id) => earlier.failToPass.includes(id)) };
    const isFinal = round === MAX_ROUNDS || hashData(lists) === hashData(earlier);
    if (!isFinal || lists.failToPass.length === 0) continue;
    const final = taskWith(lists);
    if (verdictOf(final.key, gold.run).score === 1 && verdictOf(final.key, none.run).score === 0) return final;
  }
  const log = [
    validation.log,
    "--- The last run with the fix",
    evidence.after.at(-1)?.log,
    ...(evidence.after.at(-1)?.problems() ?? []),
  ];
  throw new Drop(
    "unstable",
    `The tests did not give the same results on every run${failToPass.length > 0 ? `: ${listSome(failToPass)}` : ""}.`,
    { log: log.join("\n") },
  );
}
