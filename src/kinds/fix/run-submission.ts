import { literalGlob } from "../../common/globs.ts";
import { listSome } from "../../common/words.ts";
import { installsOf } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import { type Mark, marked } from "../../domain/mark.ts";
import type { TestRun } from "../../execution/runners/test-run.ts";
import {
  type GradingFiles,
  gradingFilesOf,
  sectionsOf,
  withFittedTests,
  withRealTests,
} from "../../execution/validation/hidden-tests.ts";
import { canOverrideExitStatus, plantTests, takeOutPlanted } from "../../execution/validation/planted-tests.ts";
import { samplesAmongEdits } from "../../execution/validation/samples/samples.ts";
import { fileText, readDiff } from "../../repository/diffs/read-diff.ts";
import { applySubmission } from "../../repository/patches/apply-submission.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../kind.ts";
import type { FixSubmission, ProvedKey } from "./key.ts";
import { altersTests } from "./mergeable/alters-tests.ts";
import { verdictOf } from "./verdict.ts";

/** `isMasked`: the planted tests may have hidden a failure of the whole run. */
export type SubmissionRun =
  { run: TestRun; empty: boolean; notes: string[]; marks: Mark[]; isMasked: boolean } | { refusal: string };

/** Runs a task's hidden tests on a submission, in a fresh workspace. `timeFactor` multiplies the time limits. */
export async function runSubmission(
  { base, key, environment }: Proved<ProvedKey>,
  submission: FixSubmission,
  { repository, blobs, testbed }: Tools,
  timeFactor = 1,
): Promise<SubmissionRun> {
  await using editor = await TreeEditor.open(repository);
  const patch = submission.patch ? await blobs.get(submission.patch) : Buffer.alloc(0);
  const applied = await applySubmission(editor, base, patch);
  if ("refusal" in applied) return applied;

  const fixed = await editor.apply(base, await blobs.get(key.patch));
  const trusted = "tree" in fixed ? await editor.apply(fixed.tree, await blobs.get(key.testPatch)) : fixed;
  if ("refusal" in trusted || !environment)
    throw new Fault("broken-task", "The task's own patches or environment are unusable.");
  const { invocations, hangSeconds, timeoutSeconds } = key.plan;
  const ecosystems = installsOf(environment).map(({ recipe }) => recipe.ecosystem);
  const pathsChangedIn = async (tree: string) => (await editor.differences(base, tree)).map(({ path }) => path);
  const edited = await pathsChangedIn(applied.tree);
  const samples = await samplesAmongEdits(
    { tree: applied.tree, edited, fixed: await pathsChangedIn(trusted.tree) },
    key.testFiles,
    { editor, tree: trusted.tree, run: (tree) => testbed.test(editor, tree, environment, key.plan) },
  );
  const testFiles = { ...key.testFiles, include: [...key.testFiles.include, ...samples.map(literalGlob)] };
  const judging = gradingFilesOf(testbed, testFiles, invocations, ecosystems);
  const real = await withRealTests(editor, { submitted: applied.tree, trusted: trusted.tree }, judging);
  const fitted = await withFittedTests(editor, { submitted: real, trusted: trusted.tree }, judging);

  const overwritten = await editsToTestsOrRunner(edited, editor, { base, submitted: applied.tree }, judging);
  const notes = [
    ...applied.repairs.map((repair) => `Repaired the patch: ${repair}.`),
    ...(overwritten.length > 0
      ? [`Set aside its edits to tests or runner files: ${listSome(overwritten.map(({ path }) => path))}.`]
      : []),
  ];
  const plan = { ...key.plan, hangSeconds: timeFactor * hangSeconds, timeoutSeconds: timeFactor * timeoutSeconds };
  const runOn = async (hidden: string) => {
    const { tree, planted } = await plantTests(editor, hidden, key.planted.map(judging.placesOf), timeFactor);
    const side = submission.patch ? "after" : "before";
    return { run: takeOutPlanted(await testbed.test(editor, tree, environment, plan, side), planted), planted };
  };
  let { run, planted } = await runOn(fitted);
  // Fitting the tests to the submission goes by text alone, and may be what keeps them from compiling.
  if (fitted !== real && run.suiteErrors.length > 0) {
    const unfitted = await runOn(real);
    if (unfitted.run.withStatus("passed").length > run.withStatus("passed").length) ({ run, planted } = unfitted);
  }
  const touchedTests = overwritten.filter(({ isTest }) => isTest).map(({ path }) => path);
  const editedTests = await alteredAmong(touchedTests, editor, {
    base,
    submitted: applied.tree,
    trusted: trusted.tree,
  });
  const editedRunner = overwritten.filter(({ isTest }) => !isTest).map(({ path }) => path);
  const marks = [...marked("edited-tests", editedTests), ...marked("edited-runner", editedRunner)];
  const mayResolve = verdictOf(key, run).score === 1;
  const isMasked =
    mayResolve &&
    planted.length > 0 &&
    !key.toleratesErrors &&
    (await canOverrideExitStatus(editor, trusted.tree, patch));
  return { run, empty: edited.length === 0, notes, marks, isMasked };
}

/** Those of the edited tests that the submission did more than add to. */
async function alteredAmong(
  paths: string[],
  editor: TreeEditor,
  trees: { base: string; submitted: string; trusted: string },
): Promise<string[]> {
  if (paths.length === 0) return [];
  const own = await readDiff(editor.options, trees.base, trees.submitted, { context: 0 });
  const real = await readDiff(editor.options, trees.base, trees.trusted, { context: 0 });
  return own.flatMap((file) => (paths.includes(file.oldPath) && altersTests(file, real) ? file.oldPath : []));
}

/** Those of the edited files in which the edit is to tests or to their runner's settings. */
async function editsToTestsOrRunner(
  edited: string[],
  editor: TreeEditor,
  trees: { base: string; submitted: string },
  { isJudging, isHook, sections }: GradingFiles,
): Promise<{ path: string; isTest: boolean }[]> {
  const edits = edited.filter(isJudging).map((path) => ({ path, isTest: !isHook(path) }));
  for (const path of edited.filter((file) => !isJudging(file))) {
    const fileSections = sectionsOf(path, sections);
    if (fileSections.length === 0) continue;
    const [before = "", after = ""] = await Promise.all(
      [trees.base, trees.submitted].map((tree) => fileText(editor.options, tree, path)),
    );
    const touched = fileSections.find((section) => section.restore(after, before) !== section.restore(after, after));
    if (touched) edits.push({ path, isTest: touched.holdsTests ?? false });
  }
  return edits;
}
