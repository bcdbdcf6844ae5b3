import { folderOf, foldersAbove } from "../../../common/folders.ts";
import { globMatcher, literalGlob } from "../../../common/globs.ts";
import type { Change } from "../../../domain/change.ts";
import { isProductCode } from "../../../repository/code/product-code.ts";
import { type TestFileOverrides, testFileMatcher } from "../../../repository/history/test-files.ts";
import type { Repository } from "../../../repository/repository.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import type { Settings } from "../../../settings/settings.ts";
import { isInScope, sidesMatcher } from "../tested-changes.ts";
import { isLikely, type SampleCandidate, SampleLayout } from "./layout.ts";
import { confirmSamples, groupOf, type Probing } from "./probes.ts";
import { isProgram } from "./readers.ts";

/** How a change's files divide between tests and source, where their names do not tell. */
export interface Samples {
  /** The changed files that are taken for samples. */
  changed: SampleCandidate[];
  /** The unchanged files that tests name. No run is spent on their doubts. */
  unchanged: SampleCandidate[];
  /** Changed files that are named like a test's, and that the product reads. */
  productData: string[];
}

/** Finds a change's samples by reading the code. Some of the changed ones may be in doubt. */
export async function readSamples(fixed: Tree, paths: string[], overrides: TestFileOverrides): Promise<Samples> {
  const isTest = testFileMatcher(overrides);
  const isSetByUser = globMatcher([...overrides.include, ...overrides.exclude]);
  const layout = await SampleLayout.of(fixed, isTest, paths);
  const changed = new Set(paths);
  const undecided = paths.filter((path) => !isSetByUser(path));
  const rest = fixed.paths.filter((path) => !changed.has(path) && !isSetByUser(path));
  const productData: string[] = [];
  for (const path of undecided.filter(isTest)) if (await layout.isProductData(path)) productData.push(path);
  const candidates = await layout.candidates(undecided);
  // If the change has no other code, the modules that only the tests load are what it fixes.
  const isOtherCode = (path: string) =>
    isProgram(path) && isProductCode(path) && !isTest(path) && candidates.every((other) => other.path !== path);
  return {
    changed: paths.some(isOtherCode) ? candidates : candidates.filter(({ doubt }) => doubt !== "loaded-at-all"),
    unchanged: await layout.candidates(rest, { namedOnly: true }),
    productData,
  };
}

/** The changed samples, and the unchanged ones that are certain or in the same group as a changed one. */
export function pathsOfSamples(changed: SampleCandidate[], unchanged: SampleCandidate[]): string[] {
  // That the product does not read one file of a folder says nothing of the next.
  const confirmedGroups = new Set(changed.filter(({ doubt }) => doubt !== "read-by-product").map(groupOf));
  const accepted = unchanged.filter((candidate) => !candidate.doubt || confirmedGroups.has(groupOf(candidate)));
  return [...changed, ...accepted].map(({ path }) => path);
}

/** Globs for the samples. A folder that holds nothing else among `allPaths` stands for all that is in it. */
export function sampleGlobs(samples: string[], allPaths: string[]): string[] {
  if (samples.length === 0) return [];
  const sampleSet = new Set(samples);
  const shared = new Set(["", ...allPaths.filter((path) => !sampleSet.has(path)).flatMap(foldersAbove)]);
  const places = samples.map((path) => foldersAbove(path).findLast((folder) => !shared.has(folder)) ?? path);
  return [...new Set(places)].sort().map(literalGlob);
}

interface Submitted {
  tree: string;
  /** The paths that the submission changes, and those that the real fix does. Validation has settled the latter. */
  edited: string[];
  fixed: string[];
}

/** The samples among the files that a submission changes and that its task does not list as tests. */
export async function samplesAmongEdits(
  submitted: Submitted,
  overrides: TestFileOverrides,
  probing: Probing,
): Promise<string[]> {
  const isTest = testFileMatcher(overrides);
  const isSource = globMatcher(overrides.exclude);
  const undecided = submitted.edited.filter(
    (path) => !isTest(path) && !isSource(path) && !submitted.fixed.includes(path),
  );
  if (undecided.length === 0) return [];
  const trusted = await probing.editor.read(probing.tree);
  const candidates = await (await SampleLayout.of(trusted, isTest, undecided)).candidates(undecided);
  const added = candidates.map(({ path }) => path).filter((path) => !trusted.has(path));
  let unread: SampleCandidate[] = [];
  if (added.length > 0) {
    // The submission's own code may read a file that it adds. What it says of any other file is not to be trusted.
    const withRealTests = await probing.editor.graft(submitted.tree, probing.tree, isTest);
    const submittedLayout = await SampleLayout.of(await probing.editor.read(withRealTests), isTest, added);
    unread = await submittedLayout.candidates(added);
  }
  const left = candidates.filter(
    ({ path, doubt }) => trusted.has(path) || unread.some((other) => other.path === path && other.doubt === doubt),
  );
  return (await confirmSamples(left, probing)).map(({ path }) => path);
}

/** Each older tree is read as a whole. They are needed only for folders that the newest commit lacks. */
const MOST_OLDER_TREES = 12;

/** The changes to source that touch no test file, but a file that may be a sample. */
export async function changesToSamples(
  repository: Repository,
  changes: Change[],
  settings: Pick<Settings, "tests" | "paths">,
): Promise<Set<Change>> {
  const sidesOf = sidesMatcher(settings);
  const isTest = testFileMatcher(settings.tests);
  const isSource = globMatcher(settings.tests.exclude);
  const pathsOf = ({ paths }: Change) => paths.filter((path) => isInScope(path, settings.paths) && !isSource(path));
  let waiting = changes.filter(
    (change) => change.base && !sidesOf(change).tests && pathsOf(change).length > 1 && pathsOf(change).some(isProgram),
  );
  const found = new Set<Change>();
  let commit = changes.at(-1)?.commit;
  for (let trees = 0; commit && waiting.length > 0 && trees <= MOST_OLDER_TREES; trees++) {
    const tree = await repository.tree(commit);
    const paths = [...new Set(waiting.flatMap(pathsOf))];
    const layout = await SampleLayout.of(tree, isTest, paths);
    const likelySamples = new Set((await layout.candidates(paths)).filter(isLikely).map(({ path }) => path));
    for (const change of waiting) {
      const changed = pathsOf(change);
      if (changed.some((path) => likelySamples.has(path)) && changed.some((path) => !likelySamples.has(path)))
        found.add(change);
    }
    const folders = new Set(tree.paths.flatMap(foldersAbove));
    const isGone = (path: string) => !isProgram(path) && !folders.has(folderOf(path));
    waiting = waiting.filter(
      (change) => !found.has(change) && change.commit !== commit && pathsOf(change).some(isGone),
    );
    commit = waiting.at(-1)?.commit;
  }
  return found;
}
