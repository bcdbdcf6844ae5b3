import { posix } from "node:path";
import type { Ecosystem } from "../../execution/ecosystems/ecosystem.ts";
import type { Invocation, Runner } from "../../execution/runners/runner.ts";
import { globMatcher, type TestFileOverrides, testFileMatcher } from "../../repository/history/test-files.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";

/** The files that judge a submission, and that it therefore cannot change: tests, and what steers their runner. */
export function judgingFiles(overrides: TestFileOverrides, { hooks }: Invocation): (path: string) => boolean {
  const [isTest, isHook] = [testFileMatcher(overrides), globMatcher(hooks)];
  return (path) => isTest(path) || isHook(path);
}

/**
 * The `submitted` tree with all that judges it as in the `trusted` one: files that the submission edited are
 * overwritten, those that it added are removed, and the runner's part of shared configuration is put back.
 */
export async function withHiddenTests(
  editor: TreeEditor,
  trees: { submitted: string; trusted: string },
  judge: { ecosystem: Ecosystem; runner: Runner; isJudging: (path: string) => boolean },
): Promise<string> {
  let tree = await judge.ecosystem.installTests(editor, trees.submitted, trees.trusted, judge.isJudging);
  const shared = (await editor.differences(tree, trees.trusted)).flatMap(({ path }) =>
    judge.runner.sections.filter(({ file }) => file === posix.basename(path)).map((section) => ({ path, section })),
  );
  if (shared.length === 0) return tree;
  const [submitted, trusted] = [await editor.read(tree), await editor.read(trees.trusted)];
  for (const { path, section } of shared) {
    const text = await submitted.text(path);
    const restored = section.restore(text, await trusted.text(path));
    // A link could lead to a file that says something else by the time the runner reads it.
    if (restored !== text || submitted.isLink(path)) tree = await editor.write(tree, path, restored);
  }
  return tree;
}
