import { posix } from "node:path";
import { globMatcher, type TestFileOverrides, testFileMatcher } from "../../repository/history/test-files.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Ecosystem } from "../ecosystems/ecosystem.ts";
import type { Invocation, Runner } from "../runners/runner.ts";

/** The files that judge a submission, and that it therefore cannot change: tests, and what steers their runner. */
export function judgingFiles(overrides: TestFileOverrides, { hooks }: Invocation): (path: string) => boolean {
  const [isTest, isHook] = [testFileMatcher(overrides), globMatcher(hooks)];
  return (path) => isTest(path) || isHook(path);
}

interface Judge {
  ecosystem: Ecosystem;
  runner: Runner;
  invocation: Invocation;
  testFiles: TestFileOverrides;
}

/**
 * The `submitted` tree with all that judges it as in the `trusted` one: files that the submission edited are
 * overwritten, those that it added are removed, and the runner's part of shared configuration is put back.
 */
export async function withHiddenTests(
  editor: TreeEditor,
  trees: { submitted: string; trusted: string },
  { ecosystem, runner, invocation, testFiles }: Judge,
): Promise<string> {
  const [isJudging, isHook] = [judgingFiles(testFiles, invocation), globMatcher(invocation.hooks)];
  const trusted = await editor.read(trees.trusted);
  // A new file that only has the name of a test, outside any folder of tests, may be source that the fix needs.
  const mustGo = (path: string) =>
    trusted.has(path) ||
    isHook(path) ||
    isJudging(posix.join(posix.dirname(path), "_")) ||
    !ecosystem.extensions.test(path);
  let tree = await ecosystem.installTests(
    editor,
    trees.submitted,
    trees.trusted,
    (path) => isJudging(path) && mustGo(path),
  );
  const sections = [...runner.sections, ...ecosystem.sections];
  const shared = (await editor.differences(tree, trees.trusted)).flatMap(({ path }) =>
    sections.filter(({ file }) => file === posix.basename(path)).map((section) => ({ path, section })),
  );
  if (shared.length === 0) return tree;
  const submitted = await editor.read(tree);
  for (const { path, section } of shared) {
    const text = await submitted.text(path);
    const restored = section.restore(text, await trusted.text(path));
    // A link could lead to a file that says something else by the time the runner reads it.
    if (restored !== text || submitted.isLink(path)) tree = await editor.write(tree, path, restored);
  }
  return tree;
}
