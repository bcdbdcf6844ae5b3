import { globMatcher } from "../../common/globs.ts";
import { memo } from "../../common/memo.ts";

export interface TestFileOverrides {
  include: string[];
  exclude: string[];
}

const SCRIPT = "[cm]?[jt]sx?|coffee";

/** Whole folder names. A substring is never enough: `contest/` and `_pytest/` hold source. */
const TEST_FOLDERS = [
  /(^|\/)(tests?|test[-_]?data|test-d|testsuite|e2e|cypress)\//i,
  /(^|\/)__(tests?|specs?|mocks|snapshots|image_snapshots|fixtures)__\//i,
  /(^|\/)(unit|integration|functional|acceptance|regression|smoke|system|e2e|type)[-_]?tests?\//i,
  /(^|\/)([A-Z][\w.]*[a-z.]Tests|src\/([a-z][A-Za-z]*Test|testFixtures))\//,
  /(^|\/)features\/(step_definitions|steps|support)\//,
  // Deeper down, `testing/` is usually a package that the project ships to its users.
  /^(t|testing)\//,
  // A `spec/` folder may also hold a specification, or deeper down the code that implements one.
  /^((packages|apps|gems)\/[^/]+\/)?specs?\/(?!.*\.(md|rst|adoc)$|[^/]+\.(ya?ml|json|proto|txt|html)$)/,
];

const SCRIPT_TEST = new RegExp(`(\\.(test|spec|cy|e2e|test-d|spec-d|e2e-spec|tests)|[-_]test)\\.(${SCRIPT})$`);

const TEST_NAMES = [
  /(^|\/)(test_[^/]*|tests|conftest)\.py$/,
  /(^|\/)tests\.rs$/,
  /_(test|unittest)\.(py|go|rb|exs|c|cc|cpp|dart|rs|php)$|_spec\.(rb|lua|cr)$/,
  SCRIPT_TEST,
  // Only at the top of a package: further in, `test.py` and `test.js` are modules or commands.
  new RegExp(`^((packages|apps)/[^/]+/)?(tests?|test-[^/]+)\\.(${SCRIPT}|py)$`),
  /[a-z0-9](Tests?|IT)\.(java|kt|scala|groovy|cs|swift|php)$/,
  /\.(snap|snapshot|ambr|feature|bats)$/,
];

/** Whether a script is a test by its name, and so no helper or fixture. */
export function isNamedAsTest(path: string): boolean {
  return SCRIPT_TEST.test(path);
}

export function isConventionalTest(path: string): boolean {
  const isInMainSources = /(^|\/)src\/main\/(java|kotlin|scala|groovy|resources)\//.test(path);
  const isInTestProject = /(^|\/)tests?\/.*src\/main\//.test(path);
  if (isInMainSources && !isInTestProject) return false;
  return TEST_FOLDERS.some((pattern) => pattern.test(path)) || TEST_NAMES.some((pattern) => pattern.test(path));
}

/** Tells tests, with their fixtures and snapshots, from source. Whatever is not a test is source. */
export function testFileMatcher({ include, exclude }: TestFileOverrides): (path: string) => boolean {
  const included = globMatcher(include);
  const excluded = globMatcher(exclude);
  // A history names the same paths over and over.
  const known = new Map<string, boolean>();
  return (path) => memo(known, path, () => !excluded(path) && (included(path) || isConventionalTest(path)));
}
