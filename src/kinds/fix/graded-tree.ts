import { literalGlob } from "../../common/globs.ts";
import { type Environment, installsOf } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import {
  type GradingFiles,
  gradingFilesOf,
  withFittedTests,
  withRealTests,
} from "../../execution/validation/hidden-tests.ts";
import { samplesAmongEdits } from "../../execution/validation/samples/samples.ts";
import { applySubmission } from "../../repository/patches/apply-submission.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../kind.ts";
import type { FixSubmission, ProvedKey } from "./key.ts";

/** A submission that is ready to be run. */
export interface GradedTree {
  patch: Buffer;
  repairs: string[];
  /** The paths that the submission changes. */
  edited: string[];
  /** The base commit with the submission, and with the real change. */
  submitted: string;
  trusted: string;
  /** The submission with the hidden tests as they are, and with those tests fitted to it. */
  real: string;
  fitted: string;
  judging: GradingFiles;
  environment: Environment;
}

/** Applies a submission, and lays the task's hidden tests over it. */
export async function layHiddenTests(
  editor: TreeEditor,
  { base, key, environment }: Proved<ProvedKey>,
  submission: FixSubmission,
  { blobs, testbed }: Tools,
): Promise<GradedTree | { refusal: string }> {
  const patch = submission.patch ? await blobs.get(submission.patch) : Buffer.alloc(0);
  const applied = await applySubmission(editor, base, patch);
  if ("refusal" in applied) return applied;

  const fixed = await editor.apply(base, await blobs.get(key.patch));
  const changed = "tree" in fixed ? await editor.apply(fixed.tree, await blobs.get(key.testPatch)) : fixed;
  if ("refusal" in changed || !environment)
    throw new Fault("broken-task", "The task's own patches or environment are unusable.");
  const submitted = applied.tree;
  const trusted = changed.tree;
  const pathsChangedIn = async (tree: string) => (await editor.differences(base, tree)).map(({ path }) => path);
  const edited = await pathsChangedIn(submitted);
  const samples = await samplesAmongEdits(
    { tree: submitted, edited, fixed: await pathsChangedIn(trusted) },
    key.testFiles,
    { editor, tree: trusted, run: (tree) => testbed.test(editor, tree, environment, key.plan) },
  );
  const testFiles = { ...key.testFiles, include: [...key.testFiles.include, ...samples.map(literalGlob)] };
  const ecosystems = installsOf(environment).map(({ recipe }) => recipe.ecosystem);
  const judging = gradingFilesOf(testbed, testFiles, key.plan.invocations, ecosystems);
  const real = await withRealTests(editor, { submitted, trusted }, judging);
  const fitted = await withFittedTests(editor, { submitted: real, trusted }, judging);
  return { patch, repairs: applied.repairs, edited, submitted, trusted, real, fitted, judging, environment };
}
