import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { sharedCommitOf } from "../../src/execution/validation/shared-suites.ts";
import { fix } from "../../src/kinds/fix/fix.ts";
import { GoldPasses } from "../../src/pipeline/jobs/gold-passes.ts";
import { add, addTests, calculator, double, fixAdd, nodeTests } from "../support/calculator.ts";
import { suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { folder } from "../support/repo.ts";
import { withTestCommands } from "../support/test-commands.ts";

/** With these, the calculator has four test files, of which a fix touches one. */
const MORE_TESTS = {
  "test/a.test.js": nodeTests({ one: "true", two: "true" }),
  "test/b.test.js": nodeTests({ one: "true", two: "true" }),
};
const USES_ADD = 'const { add } = require("../src/add.js");';
const CHECKS_OFF = { checks: { off: ["lint", "existing-tests", "own-tests", "scope", "leftovers"] } };

suite("a suite that was proved a moment ago", ["bubblewrap"], () => {
  const trial = library({ jobs: 1, fix: CHECKS_OFF });
  const repo = calculator(MORE_TESTS);
  let built = {};
  let task = {};
  const grade = async (name, files) => {
    const patches = { [name]: repo.patch(task.base, files) };
    const { result, commands } = await withTestCommands(() => gradePatches(trial, task, patches));
    return { ...result[name], commands };
  };

  beforeAll(async () => {
    fixAdd(repo);
    repo.commit("Make add take a missing number for zero", {
      "src/add.js": add("a + (b ?? 0)"),
      "test/add.test.js": addTests({ sums: "add(2, 3) === 5", alone: "add(2) === 2" }),
    });
    built = await withTestCommands(() => trial.build(repo.path));
    task = (await trial.task("fix", built.result.tasks[1].id)).tasks[0];
  });
  afterAll(() => trial.close());

  test("ran once for each task, and once for all at an earlier commit", () => {
    expect(built.result.tasks).toHaveLength(2);
    expect(built.commands.filter((files) => files > 1)).toEqual([4, 4, 4]);
    expect(task.key.passToPass).toHaveLength(6);
  });

  test("is not run for an attempt that fails a fail-to-pass test, whose other tests do not count as broken", async () => {
    expect(await grade("wrong", { "src/add.js": add("a * b") })).toMatchObject({
      reason: "tests-fail",
      cause: { name: "partly-fixed" },
      commands: [1],
    });
  });

  test("is run whole, and once, before an attempt is called resolved", async () => {
    expect(await grade("right", { "src/add.js": add("b + a") })).toMatchObject({
      reason: "resolved",
      commands: [1, 4],
    });
  });

  test("is run on gold too after a failure that a broken machine could explain", async () => {
    const attempt = await grade("breaks", { "src/add.js": add("b + a"), "src/double.js": double("a") });
    expect(attempt).toMatchObject({ reason: "guards-fail", missed: ["test/double.test.js > doubles"] });
    expect(attempt.commands).toEqual([1, 4, 1, 1, 4]);
  });

  test("vouches for gold for an hour, with no further test, and only where the tests see nothing of the user's", async () => {
    const cache = folder();
    const passes = (system = {}) => new GoldPasses(cache, [fix], { mounts: [], ...system });
    const conditions = { task: { ...task, kind: "fix", grader: "tests" }, isolation: "sandbox", limits: {} };
    const withKey = (edits) => ({ ...conditions, task: { ...conditions.task, key: { ...task.key, ...edits } } });
    await passes().note(conditions, true);
    expect(await passes().isRecent(withKey({ passToPass: [], unstable: task.key.passToPass }))).toBe(true);
    expect(await passes().isRecent(withKey({ failToPass: ["another"] }))).toBe(false);
    expect(await passes().isRecent(withKey({ testPatch: task.key.patch }))).toBe(false);
    expect(await passes().isRecent({ ...conditions, isolation: "process" })).toBe(false);
    expect(await passes({ mounts: ["/opt/tools"] }).isRecent(conditions)).toBe(false);
    expect(await passes({ imageId: "other" }).isRecent(conditions)).toBe(false);

    onTestFinished(() => vi.useRealTimers());
    vi.setSystemTime(Date.now() + 61 * 60_000);
    expect(await passes().isRecent(conditions)).toBe(false);
    await passes().note(conditions, true);
    await passes().note(conditions, false);
    expect(await passes().isRecent(conditions)).toBe(false);
  });
});

test("six changes to tests share an ancestor, whatever else is committed between them", async () => {
  const repo = calculator();
  const start = repo.git("rev-parse", "HEAD");
  const commits = Array.from({ length: 7 }, (_, at) => [
    repo.commit("Explain", { "README.md": `${at}` }),
    repo.commit("Test", { "test/a.test.js": `${at}` }),
  ]);
  const settings = { tests: { include: [], exclude: [] } };
  const sharedBy = (base, since = start) =>
    sharedCommitOf({ base, neighbour: { base: since }, settings }, repo.repository);
  const shared = await Promise.all([start, commits[5][0], commits[5][1], commits[6][1]].map((base) => sharedBy(base)));
  expect(shared).toEqual([start, start, commits[5][1], commits[5][1]]);
  // The neighbour of a series may be later than its first part.
  expect(await sharedBy(commits[0][0], commits[3][0])).toBe(commits[0][0]);
});

test("a test that the fix also mends, in a file that it does not touch, is fail-to-pass", async () => {
  const repo = calculator({ ...MORE_TESTS, "test/c.test.js": nodeTests({ also: "add(1, 1) === 2" }, USES_ADD) });
  fixAdd(repo);
  using trial = library();
  const { key } = await onlyTask(trial, repo);
  expect(key.failToPass).toEqual(["test/add.test.js > sums", "test/c.test.js > also"]);
});

test("an earlier commit that has the fix, since undone, does not stand for the code without it", async () => {
  const repo = calculator({
    ...MORE_TESTS,
    "src/add.js": add("a + b"),
    "test/c.test.js": nodeTests({ also: "add(1, 1) === 2" }, USES_ADD),
  });
  repo.commit("Make add subtract its numbers", {
    "src/add.js": add("a - b"),
    "test/add.test.js": addTests({ one: "true" }),
  });
  fixAdd(repo);
  using trial = library();
  const { key } = await onlyTask(trial, repo);
  expect(key.failToPass).toEqual(["test/add.test.js > sums", "test/c.test.js > also"]);
});

test("a case that only the real fix generates, in a file that it does not touch, is asked of no other fix", async () => {
  const cases = `for (const name of Object.keys(require("../src/add.js"))) test("exports " + name, () => {});`;
  const repo = calculator({ ...MORE_TESTS, "test/c.test.js": nodeTests({}, cases) });
  fixAdd(repo, { "src/add.js": `${add("a + b")}exports.helper = 1;\n` });
  using trial = library({ fix: CHECKS_OFF });
  const task = await onlyTask(trial, repo);
  const { other } = await gradePatches(trial, task, { other: repo.patch(task.base, { "src/add.js": add("b + a") }) });
  expect(other.reason).toBe("resolved");
});

test("a test that fails only in the proof's one whole run is flaky, and not broken by the fix", async () => {
  const marker = join(folder(), "has-run");
  writeFileSync(marker, "");
  const once = `fs.readFileSync(marker).length > 0 || fs.writeFileSync(marker, "yes")`;
  const preamble = `const fs = require("node:fs"), marker = ${JSON.stringify(marker)};`;
  const repo = calculator({ ...MORE_TESTS, "test/c.test.js": nodeTests({ once }, preamble) });
  fixAdd(repo);
  using trial = library({ sandbox: "process" });
  const { key } = await onlyTask(trial, repo);
  expect(readFileSync(marker, "utf8")).toBe("yes");
  expect(key).toMatchObject({ unstable: ["test/c.test.js > once"], leftOut: [] });
});
