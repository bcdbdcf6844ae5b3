import { posix } from "node:path";
import { globMatcher } from "../../common/globs.ts";
import { type TestFileOverrides, testFileMatcher } from "../../repository/history/test-files.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Ecosystem } from "../ecosystems/ecosystem.ts";
import type { ConfigSection } from "../project-files/config-sections.ts";
import type { Invocation, Runner } from "../runners/runner.ts";

/** The files and settings that grade a submission, and that it therefore cannot change. */
export interface GradingFiles {
  /** True for whole files: tests, and the files that configure their runners. */
  isJudging(path: string): boolean;
  isHook(path: string): boolean;
  isCode(path: string): boolean;
  /** Where a submission may have put a file of the real fix. */
  placesOf(path: string): string[];
  /** The parts of other files that configure the tests. */
  sections: ConfigSection[];
  fitters: NonNullable<Ecosystem["fitTests"]>[];
}

export function gradingFilesOf(
  parts: { ecosystems: Ecosystem[]; runners: Runner[] },
  overrides: TestFileOverrides,
  invocations: Invocation[],
  ecosystemNames: string[],
): GradingFiles {
  const ecosystems = parts.ecosystems.filter(({ name }) => ecosystemNames.includes(name));
  const runners = parts.runners.filter(({ name }) => invocations.some(({ runner }) => runner === name));
  const isTest = testFileMatcher(overrides);
  const isHook = globMatcher(invocations.flatMap(({ hooks }) => hooks));
  return {
    isJudging: (path) => isTest(path) || isHook(path),
    isHook,
    isCode: (path) => ecosystems.some(({ extensions }) => extensions.test(path)),
    placesOf: (path) => [
      path,
      ...ecosystems.flatMap(({ extensions, otherPlaceOf }) => (extensions.test(path) && otherPlaceOf?.(path)) || []),
    ],
    sections: [...runners, ...ecosystems].flatMap(({ sections }) => sections),
    fitters: ecosystems.flatMap(({ fitTests }) => fitTests ?? []),
  };
}

interface TreePair {
  submitted: string;
  trusted: string;
}

/** The `submitted` tree with the tests of the `trusted` one, adapted so that they compile against it. */
export async function withHiddenTests(editor: TreeEditor, trees: TreePair, judging: GradingFiles): Promise<string> {
  return withFittedTests(editor, { ...trees, submitted: await withRealTests(editor, trees, judging) }, judging);
}

/**
 * The `submitted` tree with the tests and test settings of the `trusted` one. Test files that the submission edited are
 * overwritten, those that it added are removed, and the test settings in other files are restored.
 */
export async function withRealTests(
  editor: TreeEditor,
  trees: TreePair,
  { isJudging, isHook, isCode, sections }: GradingFiles,
): Promise<string> {
  const trusted = await editor.read(trees.trusted);
  // A new file that only has the name of a test, outside any folder of tests, may be source that the fix needs.
  const mustReplace = (path: string) =>
    trusted.has(path) ||
    isHook(path) ||
    isJudging(posix.join(posix.dirname(path), "_")) ||
    !isCode(path) ||
    path.endsWith("_test.go");
  const tree = await editor.graft(trees.submitted, trees.trusted, (path) => isJudging(path) && mustReplace(path));
  return withSections(editor, { submitted: tree, trusted: trees.trusted }, sections);
}

/** Adapts the hidden tests to a `submitted` tree that has them already. */
export async function withFittedTests(editor: TreeEditor, trees: TreePair, { fitters }: GradingFiles): Promise<string> {
  let hidden = trees.submitted;
  for (const fitter of fitters) {
    const submitted = await editor.read(hidden);
    const trusted = await editor.read(trees.trusted);
    const differing = [...new Set([...submitted.paths, ...trusted.paths])].filter(
      (path) => submitted.id(path) !== trusted.id(path),
    );
    for (const [path, text] of await fitter({ submitted, trusted, differing }))
      if (text !== (await submitted.exactText(path))) hidden = await editor.write(hidden, path, text);
  }
  return hidden;
}

export function sectionsOf(path: string, sections: ConfigSection[]): ConfigSection[] {
  const name = posix.basename(path);
  return sections.filter(({ file }) => (typeof file === "string" ? file === name : file.test(name)));
}

export async function withSections(editor: TreeEditor, trees: TreePair, sections: ConfigSection[]): Promise<string> {
  let tree = trees.submitted;
  const shared = (await editor.differences(tree, trees.trusted)).flatMap(({ path }) => {
    const fileSections = sectionsOf(path, sections);
    return fileSections.length > 0 ? { path, fileSections } : [];
  });
  if (shared.length === 0) return tree;
  const submitted = await editor.read(tree);
  const trusted = await editor.read(trees.trusted);
  for (const { path, fileSections } of shared) {
    const text = await submitted.exactText(path);
    const trustedText = await trusted.exactText(path);
    let restored = text;
    for (const section of fileSections) restored = section.restore(restored, trustedText);
    // A link could lead to a file that says something else by the time the runner reads it.
    if (restored !== text || submitted.isLink(path))
      tree = await editor.write(tree, path, restored, submitted.isExecutable(path));
  }
  return tree;
}
