import { listSome } from "../../common/words.ts";
import { type Mark, marked } from "../../domain/mark.ts";
import type { TestRun } from "../../execution/runners/test-run.ts";
import { type GradingFiles, sectionsOf } from "../../execution/validation/hidden-tests.ts";
import { canOverrideExitStatus, plantTests, takeOutPlanted } from "../../execution/validation/planted-tests.ts";
import { fileText, readDiff } from "../../repository/diffs/read-diff.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../kind.ts";
import { layHiddenTests } from "./graded-tree.ts";
import type { FixSubmission, ProvedKey } from "./key.ts";
import { altersTests } from "./mergeable/alters-tests.ts";
import { isGenuineFailure } from "./second-run.ts";
import { verdictOf } from "./verdict.ts";

/** `isMasked`: the planted tests may have hidden a failure of the whole run. */
export type SubmissionRun =
  { run: TestRun; empty: boolean; notes: string[]; marks: Mark[]; isMasked: boolean } | { refusal: string };

export interface RunOptions {
  /** Multiplies the time limits. */
  timeFactor?: number;
  /** The test files to run, if not all of the task's. */
  files?: string[] | undefined;
  /** Runs the task's `firstFiles` alone first, and returns that run if a fail-to-pass test plainly fails in it. */
  stopsEarly?: boolean;
}

/** Runs a task's hidden tests on a submission, in a fresh workspace. */
export async function runSubmission(
  task: Proved<ProvedKey>,
  submission: FixSubmission,
  tools: Tools,
  { timeFactor = 1, files = task.key.plan.files, stopsEarly }: RunOptions = {},
): Promise<SubmissionRun> {
  const { base, key } = task;
  const { repository, testbed } = tools;
  await using editor = await TreeEditor.open(repository);
  const graded = await layHiddenTests(editor, task, submission, tools);
  if ("refusal" in graded) return graded;
  const { edited, submitted, trusted, real, fitted, judging } = graded;

  const { hangSeconds, timeoutSeconds } = key.plan;
  const limits = { hangSeconds: timeFactor * hangSeconds, timeoutSeconds: timeFactor * timeoutSeconds };
  const runFiles = async (testFiles: string[], plantedFiles: string[]) => {
    const plan = { ...key.plan, ...limits, files: testFiles };
    const runOn = async (hidden: string) => {
      const { tree, planted } = await plantTests(editor, hidden, plantedFiles.map(judging.placesOf), timeFactor);
      const side = submission.patch ? "after" : "before";
      const run = await testbed.test(editor, tree, graded.environment, plan, side);
      return { run: takeOutPlanted(run, planted), planted };
    };
    const result = await runOn(fitted);
    // Fitting the tests to the submission goes by text alone, and may be what keeps them from compiling.
    if (fitted === real || result.run.suiteErrors.length === 0) return result;
    const unfitted = await runOn(real);
    return unfitted.run.withStatus("passed").length > result.run.withStatus("passed").length ? unfitted : result;
  };
  const runInStages = async (firstFiles: string[]) => {
    await using _builds = testbed.shareBuilds();
    const first = await runFiles(firstFiles, []);
    return isGenuineFailure(key, first.run) ? first : await runFiles(files, key.planted);
  };
  const isAllFiles = files.length === key.plan.files.length;
  const plantedFiles = key.planted.filter((file) => isAllFiles || files.includes(file));
  const { run, planted } = await (stopsEarly && key.firstFiles
    ? runInStages(key.firstFiles)
    : runFiles(files, plantedFiles));

  const overwritten = await editsToTestsOrRunner(edited, editor, { base, submitted }, judging);
  const notes = [
    ...graded.repairs.map((repair) => `Repaired the patch: ${repair}.`),
    ...(overwritten.length > 0
      ? [`Set aside its edits to tests or runner files: ${listSome(overwritten.map(({ path }) => path))}.`]
      : []),
  ];
  const touchedTests = overwritten.filter(({ isTest }) => isTest).map(({ path }) => path);
  const editedTests = await alteredAmong(touchedTests, editor, { base, submitted, trusted });
  const editedRunner = overwritten.filter(({ isTest }) => !isTest).map(({ path }) => path);
  const marks = [...marked("edited-tests", editedTests), ...marked("edited-runner", editedRunner)];
  const mayResolve = verdictOf(key, run).score === 1;
  const isMasked =
    mayResolve &&
    planted.length > 0 &&
    !key.toleratesErrors &&
    (await canOverrideExitStatus(editor, trusted, graded.patch));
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
