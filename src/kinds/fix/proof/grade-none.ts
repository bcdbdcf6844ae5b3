import type { TestRun } from "../../../execution/runners/test-run.ts";
import { repeatedPart } from "../../../execution/validation/shared-suites.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../../kind.ts";
import type { ProvedKey } from "../key.ts";
import { runSubmission } from "../run-submission.ts";
import { isGenuineFailure } from "../second-run.ts";

/** A commit from before the change, whose run of the suite many candidates share. */
export interface EarlierCommit {
  editor: TreeEditor;
  commit: string;
}

/**
 * Grades `none` without running the whole suite. The suite runs without the fix to find the tests that exist or pass only
 * with it. A file has none of those if an earlier commit gives the same results in it as `gold`, the run with the fix.
 * Returns the run of the other files, and the results that stand in for the rest. Undefined if nothing can be spared.
 */
export async function gradeNoneInPart(
  task: Proved<ProvedKey>,
  gold: TestRun,
  earlier: EarlierCommit,
  tools: Tools,
): Promise<[run: TestRun, spared: TestRun] | undefined> {
  const { key, environment } = task;
  const { firstFiles, plan } = key;
  // Without the fix, a test might fail alone and pass amid the suite. Only a grade that runs it alone is safe from that.
  if (!firstFiles || !environment || (await hasPartOfChange(earlier, task))) return undefined;
  const results = await tools.testbed.sharedSuites.resultsAt({ ...earlier, environment, plan }, tools.testbed);
  const untouched = plan.files.filter((file) => !firstFiles.includes(file));
  const spared = repeatedPart(gold, results, untouched);
  if (!spared?.files.length) return undefined;
  const files = plan.files.filter((file) => !spared.files.includes(file));
  const none = await runSubmission(task, { patch: null }, tools, { files });
  // After any other failure a grade goes on to the whole suite.
  return "run" in none && isGenuineFailure(key, none.run) ? [none.run, spared] : undefined;
}

/** Whether a file is as the change leaves it, as when the change undoes a later commit. */
async function hasPartOfChange(
  { editor, commit }: EarlierCommit,
  { base, change }: Proved<ProvedKey>,
): Promise<boolean> {
  const differing = new Set((await editor.differences(commit, change)).map(({ path }) => path));
  return (await editor.differences(base, change)).some(({ path }) => !differing.has(path));
}
