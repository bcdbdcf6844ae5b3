import { hashData } from "../../../common/hash.ts";
import { listSome } from "../../../common/words.ts";
import { installsOf } from "../../../domain/environment.ts";
import type { TestRun } from "../../../execution/runners/test-run.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import type { TestLists } from "../../../execution/validation/evidence.ts";
import { canPlantIn } from "../../../execution/validation/failing-tests.ts";
import { casesByFunction } from "../../../execution/validation/generated-cases.ts";
import { failingWithFix } from "../../../execution/validation/needs.ts";
import type { ValidationRun } from "../../../execution/validation/validation-run.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../../kind.ts";
import { fixWordsOf } from "../fix-words.ts";
import { layHiddenTests } from "../graded-tree.ts";
import { missedTests } from "../judge-tests.ts";
import { ProvedKey } from "../key.ts";
import { runSubmission } from "../run-submission.ts";
import { verdictOf } from "../verdict.ts";
import { gradeNoneInPart } from "./grade-none.ts";

const MAX_ROUNDS = 4;
const MAX_PLANTED_FILES = 8;
/** A grade runs the affected files first only if they are at most these shares of the task's files and tests. */
const MOST_RUN_FIRST = { files: 1 / 4, tests: 1 / 2 };

type TaskDraft = Omit<Proved<unknown>, "key"> & {
  key: Pick<ProvedKey, "patch" | "testPatch" | "files" | "edits" | "subject" | "testFiles">;
};

export interface Proof {
  validation: ValidationRun;
  /** The editor that holds the validation's trees. */
  editor: TreeEditor;
  /** The test files that the change touched. */
  tests: string[];
  /** A commit that has no part of the change. */
  earlierCommit: string;
}

/** The files that hold the fail-to-pass tests. If the runner names no files, the changed `tests` are taken. */
export function filesToPlantIn(validation: ValidationRun, tests: string[]): string[] {
  const { evidence, plan } = validation;
  if (plan.invocations.some(({ runner }) => runner === "script")) return [];
  const [first] = evidence.after;
  const cases = first && casesByFunction(first, first.functions);
  const files = validation.lists().failToPass.map((id) => (first?.results.get(id) ?? cases?.get(id)?.[0])?.file ?? "");
  const isUnnamed = files.includes("") || plan.invocations.some(({ targets }) => targets);
  return [...new Set([...files, ...(isUnnamed ? tests : [])])].filter(canPlantIn).slice(0, MAX_PLANTED_FILES);
}

/**
 * Grades `gold` and `none` on the task as it will be saved. Those two runs count as evidence too, and if they change
 * the lists of tests, the changed task is graded again. A suite with many flaky tests may never give the same lists
 * twice. The task then keeps the tests that held in every round.
 */
export async function confirmTask(draft: TaskDraft, proof: Proof, tools: Tools): Promise<Proved<ProvedKey>> {
  const fixWords = await fixWordsOf(draft, proof.validation.lists().failToPass, tools);
  return new Confirmation(draft, proof, fixWords, tools).run();
}

class Confirmation {
  private planted: string[];

  constructor(
    private readonly draft: TaskDraft,
    private readonly proof: Proof,
    private readonly fixWords: string[],
    private readonly tools: Tools,
  ) {
    this.planted = filesToPlantIn(proof.validation, proof.tests);
  }

  async run(): Promise<Proved<ProvedKey>> {
    const { validation } = this.proof;
    const { evidence } = validation;
    const { failToPass } = validation.lists();
    let lists = this.classify();
    for (let round = 1; round <= MAX_ROUNDS && lists.failToPass.length > 0; round++) {
      const earlier = lists;
      const known = round === 1 ? await this.goldAtHand(earlier) : undefined;
      const gold = known ?? (await this.gradeGold(earlier));
      if (!gold) break;
      if (!known) evidence.after.push(gold);
      const none = await this.gradeNone(earlier, gold, round);
      if (!none) break;

      const current = this.classify();
      // A test that has just become fail-to-pass has been seen to fail only once, so the last round leaves it out.
      lists =
        round < MAX_ROUNDS
          ? current
          : { ...current, failToPass: current.failToPass.filter((id) => earlier.failToPass.includes(id)) };
      // One run with the fix cannot tell a test that the fix breaks from a flaky one.
      const mayBeFlaky = known?.withStatus("failed").some((id) => none.passed(id));
      const isFinal = round === MAX_ROUNDS || (hasSameTests(lists, earlier) && !mayBeFlaky);
      if (!isFinal || lists.failToPass.length === 0) continue;
      const final = this.taskWith(lists);
      if (verdictOf(final.key, gold).score === 1 && verdictOf(final.key, none).score === 0) return final;
    }
    const last = evidence.after.at(-1);
    const log = [validation.log, "--- The last run with the fix", last?.log, ...(last?.problems() ?? [])];
    throw new Drop(
      "unstable",
      `The tests did not give the same results on every run${failToPass.length > 0 ? `: ${listSome(failToPass)}` : ""}.`,
      { log: log.join("\n") },
    );
  }

  private classify(moreWithoutFix: TestRun[] = []): TestLists {
    const { validation } = this.proof;
    const { after, before } = validation.evidence;
    return validation.lists({ after, before: [...before, ...moreWithoutFix] }, this.fixWords);
  }

  private taskWith(lists: TestLists): Proved<ProvedKey> {
    const { evidence, plan } = this.proof.validation;
    const saved = JSON.stringify({
      ...this.draft.key,
      ...lists,
      generated: lists.generated ?? {},
      leftOut: failingWithFix(evidence.after, lists.generated),
      plan,
      toleratesErrors: evidence.after.some(({ errors }) => errors.length > 0),
      planted: this.planted,
    });
    const key = ProvedKey.parse(JSON.parse(saved));
    const firstFiles = this.filesToRunFirst(key);
    return { ...this.draft, key: firstFiles ? { ...key, firstFiles } : key };
  }

  /** The affected files, if every fail-to-pass test has passed in a run of those alone, and that run is much the smaller. */
  private filesToRunFirst(key: ProvedKey): string[] | undefined {
    const { evidence, environment } = this.proof.validation;
    const [alone] = evidence.after;
    // Each run has a workspace of its own, so a build step would be paid for twice.
    if (!alone || installsOf(environment).some(({ build }) => build !== null)) return undefined;
    const files = alone.files.filter((file) => key.plan.files.includes(file));
    const isSmall =
      files.length <= MOST_RUN_FIRST.files * key.plan.files.length &&
      alone.results.size <= MOST_RUN_FIRST.tests * (evidence.after.at(-1)?.results.size ?? 0);
    return isSmall && !missesFailToPass(key, alone) ? files : undefined;
  }

  /** The validation's run of the whole suite, if the saved task's gold would give just that run again. */
  private async goldAtHand(lists: TestLists): Promise<TestRun | undefined> {
    const { validation, editor } = this.proof;
    const { wholeRun } = validation;
    if (!wholeRun || hashData(wholeRun.planted) !== hashData(this.planted)) return undefined;
    const gold = await layHiddenTests(editor, this.taskWith(lists), { patch: this.draft.key.patch }, this.tools);
    const isSameTree = "fitted" in gold && (await editor.differences(gold.fitted, wholeRun.tree)).length === 0;
    return isSameTree ? wholeRun.run : undefined;
  }

  /** Gives up planting tests wherever they do not fail, and everywhere if they upset the others. */
  private async gradeGold(lists: TestLists): Promise<TestRun | undefined> {
    const grade = async () => {
      const result = await runSubmission(this.taskWith(lists), { patch: this.draft.key.patch }, this.tools);
      return "run" in result ? result.run : undefined;
    };
    const run = await grade();
    if (!run || this.planted.length === 0) return run;
    const isDisturbed = missesFailToPass(this.taskWith(lists).key, run) || run.errors.length > 0 || run.cutShort;
    if (!isDisturbed && run.plantedNotFailed.length === 0) return run;
    const hasFailed = (file: string) => !run.plantedNotFailed.some((unfailed) => unfailed.file === file);
    this.planted = isDisturbed ? [] : this.planted.filter(hasFailed);
    return grade();
  }

  /** Adds its runs to the evidence. A part of the suite will do only in the first round, and only if it shows nothing new. */
  private async gradeNone(lists: TestLists, gold: TestRun, round: number): Promise<TestRun | undefined> {
    const { validation, editor, earlierCommit: commit } = this.proof;
    const task = this.taskWith(lists);
    const parts = round === 1 ? await gradeNoneInPart(task, gold, { editor, commit }, this.tools) : undefined;
    if (parts && hasSameTests(this.classify(parts), lists)) {
      validation.evidence.before.push(...parts);
      return parts[0];
    }
    const result = await runSubmission(task, { patch: null }, this.tools);
    if ("refusal" in result) return undefined;
    validation.evidence.before.push(result.run);
    return result.run;
  }
}

function missesFailToPass(key: ProvedKey, run: TestRun): boolean {
  const missed = missedTests(key, run);
  return key.failToPass.some((id) => missed.has(id));
}

/** The counts of cases are left aside. They follow from runs on both sides, and the final verdicts check them. */
function hasSameTests({ generated: _a, ...a }: TestLists, { generated: _b, ...b }: TestLists): boolean {
  return hashData(a) === hashData(b);
}
