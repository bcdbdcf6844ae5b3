import { installsOf } from "../../core/environment.ts";
import { Fault } from "../../core/errors.ts";
import { some } from "../../core/words.ts";
import { judgingOf, withHiddenTests } from "../../execution/proof/hidden-tests.ts";
import type { TestRun } from "../../execution/runners/test-run.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../kind.ts";
import type { FixSubmission, ProvedKey } from "./key.ts";
import { applySubmission } from "./patches/apply-submission.ts";

export type SubmissionRun = { run: TestRun; empty: boolean; notes: string[] } | { refusal: string };

/** Runs a task's hidden tests on a submission, in a fresh workspace. `patience` stretches the time limits. */
export async function runSubmission(
  { base, key, environment }: Proved<ProvedKey>,
  submission: FixSubmission,
  { repository, blobs, testbed }: Tools,
  patience = 1,
): Promise<SubmissionRun> {
  await using editor = await TreeEditor.open(repository);
  const applied = await applySubmission(
    editor,
    base,
    submission.patch ? await blobs.get(submission.patch) : Buffer.alloc(0),
  );
  if ("refusal" in applied) return applied;

  const fixed = await editor.apply(base, await blobs.get(key.patch));
  const trusted = "tree" in fixed ? await editor.apply(fixed.tree, await blobs.get(key.testPatch)) : fixed;
  if ("refusal" in trusted || !environment)
    throw new Fault("broken-task", "The task's own patches or environment are unusable.");
  const { invocations, hangSeconds, timeoutSeconds } = key.plan;
  const ecosystems = installsOf(environment).map(({ recipe }) => recipe.ecosystem);
  const judging = judgingOf(testbed, key.testFiles, invocations, ecosystems);
  const tree = await withHiddenTests(editor, { submitted: applied.tree, trusted: trusted.tree }, judging);

  const edited = (await editor.differences(base, applied.tree)).map(({ path }) => path);
  const overwritten = edited.filter(judging.isJudging);
  const notes = [
    ...applied.repairs.map((repair) => `Repaired the patch: ${repair}.`),
    ...(overwritten.length > 0 ? [`Set aside its edits to tests or runner files: ${some(overwritten)}.`] : []),
  ];
  const plan = { ...key.plan, hangSeconds: patience * hangSeconds, timeoutSeconds: patience * timeoutSeconds };
  return { run: await testbed.test(editor, tree, environment, plan), empty: edited.length === 0, notes };
}
