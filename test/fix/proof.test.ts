import { join } from "node:path";
import { expect, test } from "vitest";
import { hashData } from "../../src/common/hash.ts";
import { TestRun } from "../../src/execution/runners/test-run.ts";
import { sortTests } from "../../src/execution/validation/evidence.ts";
import { candidatesInGit } from "../../src/kinds/fix/candidates.ts";
import { selectFixes } from "../../src/kinds/fix/select.ts";
import { readHistory } from "../../src/repository/history/read-history.ts";
import { Settings } from "../../src/settings/settings.ts";
import { add, addTests, calculator, double, fixAdd, fixModule, HANG, nodeTests } from "../support/calculator.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

test("a task has its failing test, the whole quick suite as guards, and a brief without the pull request", async () => {
  const repo = calculator({ "test/broken.test.js": nodeTests({ always: "false" }) });
  const change = fixAdd(repo, { "CHANGELOG.md": "- Sums are right.\n" });
  using trial = library();
  const task = await onlyTask(trial, repo);
  expect(task).toMatchObject({
    change,
    base: repo.git("rev-parse", "HEAD^"),
    prompt: "Make add add numbers, not subtract them\n\nChangelog entry:\n\n- Sums are right.\n",
  });
  expect(task.tags).toEqual(["brief:commits", "brief:changelog", "runner:node-test", "guards:suite"]);
  expect(task.key.failToPass).toEqual(["test/add.test.js > sums"]);
  expect(task.key.passToPass).toEqual(["test/add.test.js > zero", "test/double.test.js > doubles"]);
  expect(JSON.stringify(task)).not.toContain(process.env.REPOTRIAL_TEST_ROOT);
});

test("a suite that is not quick leaves the touched files as guards", async () => {
  const repo = calculator({
    "test/slow.test.js": nodeTests({ slow: "await new Promise((done) => setTimeout(done, 60000, true))" }),
  });
  fixAdd(repo);
  using trial = library({ proof: { quickSuiteSeconds: 2 } });
  const task = await onlyTask(trial, repo);
  expect(task.tags).toContain("guards:touched");
  expect(task.key.passToPass).toEqual(["test/add.test.js > zero"]);
});

test("every dropped candidate has a code, a sentence and a log", async () => {
  const repo = calculator();
  const expected = [
    [
      "no-failing-test",
      "change",
      repo.commit("Tidy", {
        "src/double.js": double("a + a"),
        "test/add.test.js": addTests({ one: "add(1, 0) === 1" }),
      }),
    ],
    ["no-brief", "change", repo.commit("wip", { "src/a.js": "", "test/a.test.js": "" })],
    ["no-runnable-test", "change", repo.commit("Remove a", { "src/a.js": null, "test/a.test.js": null })],
    [
      "fails-with-fix",
      "environment",
      repo.commit("Use a tool", { "src/b.js": "", "test/b.test.js": 'require("not-installed");' }),
    ],
  ];
  using trial = library({ environment: { node: process.versions.node } });
  const { tasks, dropped } = await trial.build(repo.path);
  expect(tasks).toEqual([]);
  expect(dropped.map(({ reason, cause, change }) => [reason, cause, change])).toEqual(expected.reverse());
  for (const { change, message } of dropped) {
    expect(message).toMatch(/^[A-Z].* .*/);
    expect((await trial.task("fix", change)).dropped[0].log).not.toBe("");
  }
  expect((await trial.task("fix", dropped[0].change)).dropped[0].log).toContain("Cannot find module 'not-installed'");
});

test("a test that passes only now and then is left out, and cannot carry a task", async () => {
  const coin = "require('node:crypto').randomInt(2) === 0";
  const repo = calculator();
  const sound = fixAdd(repo, {
    "test/add.test.js": addTests({ sums: "add(2, 3) === 5", coin, named: "true" }).replace(
      '"named"',
      '"at " + Math.random()',
    ),
  });
  repo.commit("Change nothing", {
    "src/double.js": double("a * 2"),
    "test/coin.test.js": nodeTests({ coin: `/a \\* 2/.test(require("../src/double.js").double) && ${coin}` }),
  });
  using trial = library({ proof: { repeats: 14, quickSuiteSeconds: 0 }, environment: { node: process.versions.node } });
  const { tasks, dropped } = await trial.build(repo.path);
  expect(tasks.map(({ change }) => change)).toEqual([sound]);
  expect(dropped).toHaveLength(1);
  const { key } = (await trial.task("fix", sound)).tasks[0];
  expect([...key.failToPass, ...key.passToPass]).toEqual([
    "test/add.test.js > sums",
    "test/add.test.js > at …",
    "test/add.test.js > zero",
  ]);
});

test("a test that hangs without the fix is a failing test, and a submission that hangs scores 0", async () => {
  const repo = calculator({ "src/add.js": add(`{ if (a) ${HANG} return 0; }`) });
  fixAdd(repo);
  using trial = library({ proof: { hangSeconds: 2 } });
  const task = await onlyTask(trial, repo);
  expect(task.key.failToPass).toContain("test/add.test.js > sums");
  expect(task.key.passToPass).toContain("test/double.test.js > doubles");
  const { hangs } = await gradePatches(trial, task, { hangs: repo.patch(task.base, { "src/add.js": HANG }) });
  expect(hangs).toMatchObject({ outcome: "graded", score: 0 });
});

test("a test that is silent for long is waited for before its candidate is lost", async () => {
  const repo = calculator();
  const slowly = "add(2, 3) === 5 && (await new Promise((done) => setTimeout(done, 3500, true)))";
  fixAdd(repo, { "test/add.test.js": addTests({ slowly }) });
  using trial = library({ proof: { hangSeconds: 1.5, quickSuiteSeconds: 0 } });
  expect((await onlyTask(trial, repo)).key.failToPass).toEqual(["test/add.test.js > slowly"]);
});

test("a change to a fixture alone is proved by the tests that read it", async () => {
  const check = 'add(...require("./fixtures/case.json").slice(0, 2)) === require("./fixtures/case.json")[2]';
  const repo = calculator({ "test/add.test.js": addTests({ table: check }), "test/fixtures/case.json": "[1, 0, 1]" });
  repo.commit("Make add add numbers, not subtract them", {
    "src/add.js": add("a + b"),
    "test/fixtures/case.json": "[1, 2, 3]",
  });
  using trial = library();
  expect((await onlyTask(trial, repo)).key.failToPass).toEqual(["test/add.test.js > table"]);
});

test("a plain script of assertions is one test, and leaving early does not pass it", async () => {
  const repo = new Repo();
  repo.commit("Start", { "package.json": '{ "scripts": { "test": "node test.js" } }', "add.js": add("a - b") });
  repo.commit("Make add add numbers, not subtract them", {
    "add.js": add("a + b"),
    "test.js": 'require("assert").equal(require("./add.js").add(1, 2), 3);',
  });
  using trial = library();
  const task = await onlyTask(trial, repo);
  expect(task.key.failToPass).toEqual(["test.js", "test.js > line 1"]);
  expect(
    (await gradePatches(trial, task, { exits: repo.patch(task.base, { "add.js": "process.exit(0);" }) })).exits.score,
  ).toBe(0);
});

test("a plain script that never reaches its assertion has not passed", async () => {
  const repo = new Repo();
  repo.commit("Start", { "package.json": '{ "scripts": { "test": "node test.js" } }', "add.js": add("a - b") });
  repo.commit("Make add add numbers, not subtract them", {
    "add.js": add("a + b"),
    "test.js": '(async () => require("assert").equal(await require("./add.js").add(1, 2), 3))();',
  });
  using trial = library();
  const task = await onlyTask(trial, repo);
  const { pending } = await gradePatches(trial, task, {
    pending: repo.patch(task.base, { "add.js": add("new Promise(() => {})") }),
  });
  expect(pending).toMatchObject({ score: 0, missed: ["test.js > line 1"] });
});

test("a fixture that stands among the source goes with the tests, so that another fix passes too", async () => {
  const repo = calculator();
  fixAdd(repo, {
    "src/fixtures/sum.json": "5",
    "test/add.test.js": addTests({ sums: 'add(2, 3) === require("../src/fixtures/sum.json")' }),
  });
  using trial = library();
  const task = await onlyTask(trial, repo);
  expect(
    (await gradePatches(trial, task, { right: repo.patch(task.base, { "src/add.js": add("b + a") }) })).right.score,
  ).toBe(1);
});

test("a changed table of cases is proved by the tests that load it", async () => {
  const check = 'require("./cases.js").every(([a, b, sum]) => add(a, b) === sum)';
  const repo = calculator({ "test/add.test.js": addTests({ table: check }), "test/cases.js": "module.exports = [];" });
  repo.commit("Make add add numbers, not subtract them", {
    "src/add.js": add("a + b"),
    "test/cases.js": "module.exports = [[1, 2, 3]];",
  });
  using trial = library();
  expect((await onlyTask(trial, repo)).key.failToPass).toEqual(["test/add.test.js > table"]);
});

test("a dropped candidate is proved again on request", async () => {
  const tools = folder();
  const repo = calculator();
  fixAdd(repo);
  using trial = library({ environment: { mounts: [tools], build: "prepare", node: process.versions.node } });
  expect((await trial.build(repo.path)).dropped).toMatchObject([{ reason: "fails-with-fix" }]);
  writeFiles(tools, { prepare: { executable: "#!/bin/sh\n" } });
  expect((await trial.build(repo.path, { retry: true })).tasks).toHaveLength(1);
});

test("tests that need built files get a build of the submission, never of the fix", async () => {
  const build = "node --check src/add.js && mkdir -p dist && cp src/add.js dist/";
  const repo = calculator({
    "package.json": JSON.stringify({ scripts: { test: "node --test", build } }),
    "test/add.test.js": null,
  });
  fixAdd(repo, { "test/add.test.js": addTests({ sums: "add(2, 3) === 5" }).replace("../src/", "../dist/") });
  using trial = library();
  const task = await onlyTask(trial, repo);
  expect(task.environment.build).toBe("npm run build");
  const graded = await gradePatches(trial, task, {
    right: repo.patch(task.base, { "src/add.js": add("b + a") }),
    broken: repo.patch(task.base, { "src/add.js": "(" }),
    rescripted: repo.patch(task.base, {
      "package.json": JSON.stringify({ scripts: { build: `mkdir dist; echo '${add("a + b")}' >dist/add.js` } }),
    }),
  });
  expect(graded).toMatchObject({
    right: { score: 1 },
    rescripted: { score: 0 },
    broken: { outcome: "graded", score: 0, reason: "no-report" },
  });
});

test("a fix that is made twice is one task", async () => {
  const repo = calculator();
  const first = fixAdd(repo);
  repo.git("revert", "--no-edit", "HEAD");
  const second = fixAdd(repo);
  using trial = library();
  const { tasks, dropped } = await trial.build(repo.path);
  expect(tasks.map(({ change }) => change)).toEqual([second]);
  expect(dropped.find(({ change }) => change === first).reason).toBe("duplicate");
});

test("limits take the newest, and the benchmark does not depend on the jobs or the cache", async () => {
  const repo = calculator();
  const changes = ["one", "two", "three", "four"].map((name) => fixModule(repo, name)).reverse();
  const changesOf = ({ tasks }) => tasks.map(({ change }) => change);
  using wide = library({ jobs: 4 });
  using narrow = library({ jobs: 1 }, { cache: folder() });
  const first = await wide.build(repo.path, { limit: 2 });
  const second = await narrow.build(repo.path, { limit: 2 });
  expect(changesOf(first)).toEqual(changes.slice(0, 2));
  expect(second.tasks).toEqual(first.tasks);
  expect(changesOf(await wide.build(repo.path, { since: "2025-04-01T03:00" }))).toEqual(changes.slice(0, 3));
  expect(changesOf(await wide.build(repo.path, { candidates: 1 }))).toEqual(changes.slice(0, 1));
  expect(changesOf(await wide.build(repo.path, { strict: true }))).toEqual([]);
});

test("a candidate's neighbour is never later than it, and later commits do not change it", async () => {
  const repo = calculator();
  const neighbours = async () => {
    const history = await readHistory(repo.repository, repo.git("rev-parse", "HEAD"), "calc");
    return candidatesInGit({ name: "calc", history, settings: Settings.parse({}), strict: false })
      .map(({ neighbour }) => neighbour.change)
      .reverse();
  };
  const first = fixModule(repo, "one");
  fixModule(repo, "two");
  expect(await neighbours()).toEqual([first, first]);
  repo.time = Date.parse("2025-08-01");
  const later = fixModule(repo, "three");
  expect(await neighbours()).toEqual([first, first, later]);
});

test("only tests that were seen to fail, in files that a submission cannot rewrite, must start to pass", () => {
  const run = (results) => {
    const one = new TestRun(["test/a", "src/doc"]);
    for (const [id, status] of Object.entries(results))
      one.record({ event: "result", id, status, file: id === "doctest" ? "src/doc" : "test/a" });
    return one;
  };
  const after = [
    run({ fixed: "passed", skipped: "passed", renamed: "passed", doctest: "passed", kept: "passed", broken: "failed" }),
  ];
  const before = [run({ fixed: "failed", skipped: "skipped", doctest: "failed", kept: "passed", broken: "passed" })];
  expect(sortTests({ after, before }, (path) => path.startsWith("test/"))).toEqual({
    failToPass: ["fixed"],
    passToPass: ["kept"],
    unstable: [],
  });
});

test("a case that wavers takes its siblings out of the guards, in every task", () => {
  const run = (flaky, target) => {
    const one = new TestRun(["t.py"]);
    const results = {
      "t.py::pager[a]": flaky,
      "t.py::pager[b]": "passed",
      "t.py::other[a]": "passed",
      "t.py::target": target,
    };
    for (const [id, status] of Object.entries(results)) one.record({ event: "result", id, status, file: "t.py" });
    return one;
  };
  const lists = sortTests(
    { after: [run("passed", "passed"), run("failed", "passed")], before: [run("passed", "failed")] },
    () => true,
  );
  expect(lists).toEqual({ failToPass: ["t.py::target"], passToPass: ["t.py::other[a]"], unstable: ["t.py::pager"] });
  const key = {
    ...lists,
    patch: hashData(0),
    testPatch: hashData(0),
    edits: hashData(1),
    subject: "",
    plan: { invocations: [], files: [], skip: [], hangSeconds: 1, timeoutSeconds: 1 },
    testFiles: { include: [], exclude: [] },
    toleratesErrors: false,
  };
  const lucky = { ...key, edits: hashData(2), unstable: [], passToPass: ["t.py::pager[c]", "t.py::other[a]"] };
  expect(selectFixes([{ key }, { key: lucky }]).tasks[1].key.passToPass).toEqual(["t.py::other[a]"]);
});

test("guards that never stop wavering do not cost a sound task", async () => {
  // Each run of this file fails one more of its tests.
  const counter = JSON.stringify(join(folder(), "runs"));
  const preamble = `const fs = require("node:fs"); fs.appendFileSync(${counter}, "x"); const run = fs.statSync(${counter}).size;`;
  const cases = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`turn ${index}`, `run !== ${index}`]));
  const repo = calculator({ "test/turns.test.js": nodeTests(cases, preamble) });
  fixAdd(repo);
  using trial = library({ sandbox: "process" });
  const { key } = await onlyTask(trial, repo);
  expect(key.failToPass).toEqual(["test/add.test.js > sums"]);
  expect(key.passToPass).toContain("test/turns.test.js > turn 0");
  expect(key.passToPass).not.toContain("test/turns.test.js > turn 8");
});
