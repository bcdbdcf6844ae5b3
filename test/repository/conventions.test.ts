import { describe, expect, test } from "vitest";
import { closedIssues } from "../../src/repository/history/closed-issues.ts";
import { isConventionalTest, testFileMatcher } from "../../src/repository/history/test-files.ts";
import { sharedData, suite } from "../support/needs.ts";

suite("the shared history cases", ["../shared/data"], () => {
  test("paths", () => {
    const { paths } = sharedData("history-cases.json");
    const roles = Object.keys(paths).map((path) => [path, isConventionalTest(path) ? "test" : "source"]);
    expect(Object.fromEntries(roles)).toEqual(paths);
  });

  test("closing keywords", () => {
    const { repository, cases } = sharedData("history-cases.json").closingKeywords;
    expect(cases.map(({ message }) => ({ message, closes: closedIssues(message, repository) }))).toEqual(cases);
  });
});

describe("test files", () => {
  test.each([
    "testing/code/helpers.py",
    "pkg/sub/tests/data/input.csv",
    "pkg/parser_test.py",
    "test.js",
    "packages/core/test.ts",
    "lib/parse.test.mjs",
    "integration-tests/run.js",
    "spec/fixtures/a.json",
    "Shop.Tests/CartTests.cs",
    "app/src/integrationTest/java/A.java",
    "tests/__snapshots__/test_a.ambr",
  ])("%s is a test", (path) => expect(isConventionalTest(path)).toBe(true));

  test.each([
    "src/pkg/testing.py",
    "src/pkg/testing/fixtures.py",
    "src/pkg/test.py",
    "src/commands/test.ts",
    "src/attestation.js",
    "src/protests/list.js",
    "src/Latest.java",
    "src/main/java/org/x/test/AbTest.java",
    "spec/protocol.md",
    "src/spec/parser.js",
    "spec/openapi.yaml",
    "src/features/cart/index.ts",
    "src/t/translate.js",
    "docs/testing.rst",
    "vitest.config.ts",
  ])("%s is source", (path) => expect(isConventionalTest(path)).toBe(false));

  test("the settings override both ways, by folder or by glob", () => {
    const isTest = testFileMatcher({ include: ["./checks/", "**/*.check.js"], exclude: ["pkg/test"] });
    expect(["checks/a/b.py", "src/a.check.js", "pkg/test/client.py", "tests/a.py", "src/a.js"].filter(isTest)).toEqual([
      "checks/a/b.py",
      "src/a.check.js",
      "tests/a.py",
    ]);
  });
});

test.each([
  ["Tidy up (#45)", []],
  ["RESOLVED #7", [7]],
  ["fixes #1, #2", [1]],
  ["Closes Team/App#3", [3]],
  ["Closes https://git.example/team/app/-/issues/8", [8]],
  ["Fixes https://git.example/team/app/pull/8", []],
  ["It doesn't fully fix #4", []],
  ["Partially fixes #4", []],
  ["Write `fixes #4` to close one", []],
  ["> fixes #4\n\nQuoted from a comment", []],
  ["Merge branch hot-fix #4", []],
  ["Fixes #4abc", []],
  ['Revert "Guard null (fixes #4)"', []],
  ["~~~\nfixes #1\n~~~\ncloses #2", [2]],
])("%j closes %j", (message, issues) => expect(closedIssues(message, "team/app")).toEqual(issues));
