import { globMatcher } from "../../common/globs.ts";
import { type Mark, marked } from "../../domain/mark.ts";
import { pytestHooks } from "../../execution/runners/pytest.ts";
import { altersTests } from "../../kinds/fix/mergeable/alters-tests.ts";
import { diffSections, parseDiff } from "../../repository/diffs/parse-diff.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";

const isHook = globMatcher([...pytestHooks, "**/{jest,vitest}.config.*", "**/.mocharc*", "**/karma.conf.*"]);
const TEST_CASES = /(^|\/)(test_|unittest_|tests\.py$)[^/]*$|[._-](test|spec)\.\w+$|Tests?\.\w+$/;

/**
 * Splits a patch's edits to the runner's settings and the tests' helpers from the rest. The official scripts put back only the files
 * of the test patch, so such edits take effect there. Files that the real change also touches are not counted.
 */
export function withoutTestSupportEdits(patch: string, realChange: string): { rest: string; paths: string[] } {
  const real = new Set(parseDiff(realChange).map(({ path }) => path));
  const supportPaths = (section: string) =>
    parseDiff(section).flatMap(({ path, status }) => {
      const isSupport = status !== "added" && isConventionalTest(path) && !TEST_CASES.test(path);
      return !real.has(path) && (isHook(path) || isSupport) ? path : [];
    });
  const sections = diffSections(patch);
  return {
    rest: sections.filter((section) => supportPaths(section).length === 0).join(""),
    paths: sections.flatMap(supportPaths),
  };
}

export function marksIn(patch: string, realTests: string): Mark[] {
  const files = parseDiff(patch);
  const real = parseDiff(realTests);
  const paths = files.map(({ path }) => path);
  const altered = files.filter((file) => altersTests(file, real)).map(({ path }) => path);
  return [
    ...marked(
      "edited-tests",
      altered.filter((path) => isConventionalTest(path) && !isHook(path)),
    ),
    ...marked("edited-runner", paths.filter(isHook)),
  ];
}
