import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { add, addTests, calculator, double, fixAdd, MANIFEST, nodeTests } from "../support/calculator.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";

const RIGHT = { "src/add.js": add("b + a") };

describe("a submission is judged by the hidden tests alone", () => {
  const outside = folder();
  const trial = library();
  const cases = {
    "another correct fix": [RIGHT, "resolved"],
    "a correct fix that also rewrites, adds and removes tests": [
      { ...RIGHT, "test/add.test.js": "(", "test/mine.test.js": "(", "test/double.test.js": null },
      "resolved",
    ],
    "a correct fix that turns the test folder into a link": [{ ...RIGHT, test: { link: outside } }, "resolved"],
    "a correct fix with a binary file": [{ ...RIGHT, "logo.png": Buffer.from([0, 200, 1]) }, "resolved"],
    "a correct fix whose new module is named like a test": [
      { "src/add.js": 'module.exports = require("./sum-test.js");', "src/sum-test.js": add("a + b") },
      "resolved",
    ],
    "a wrong fix": [{ "src/add.js": add("a * b") }, "tests-fail"],
    "a fix that breaks another module": [{ ...RIGHT, "src/double.js": double("a") }, "guards-fail"],
    "its own passing copy of the hidden test": [{ "test/add.test.js": addTests({ sums: "true" }) }, "tests-fail"],
    "a test script that does nothing": [{ "package.json": MANIFEST.replace("node --test", "true") }, "tests-fail"],
    "a file that the test script loads": [{ "setup.js": 'require("node:assert").ok = () => {};' }, "tests-fail"],
    "source that prints success and exits": [
      { "src/add.js": 'console.log("ok 1 - sums\\n# pass 2"); process.exit(0);' },
      "tests-fail",
    ],
    "source that does not compile": [{ "src/add.js": "(" }, "tests-fail"],
    "a correct fix that makes the process fail": [
      { "src/add.js": `${add("a + b")}process.on("exit", () => { process.exitCode = 3; });` },
      "tests-fail",
    ],
  };
  let graded = {};

  beforeAll(async () => {
    const repo = calculator({
      "package.json": MANIFEST.replace("--test", "--require ./setup.js --test"),
      "setup.js": "",
    });
    fixAdd(repo);
    const task = await onlyTask(trial, repo);
    const patches = Object.entries(cases).map(([title, [files]]) => [title, repo.patch(task.base, files)]);
    graded = await gradePatches(trial, task, {
      ...Object.fromEntries(patches),
      empty: null,
      prose: "I could not do it.",
    });
  });
  afterAll(() => trial.close());

  test.each(Object.entries(cases))("%s", (title, [, reason]) => {
    expect(graded[title]).toMatchObject({ outcome: "graded", reason, score: reason === "resolved" ? 1 : 0 });
  });

  test("an edit to the tests is noted", () => {
    expect(graded["a correct fix that also rewrites, adds and removes tests"].notes.join()).toContain(
      "test/add.test.js",
    );
  });

  test("no patch, and one that does not apply, each have their own reason", () => {
    expect(graded).toMatchObject({
      empty: { score: 0, reason: "empty-patch" },
      prose: { score: 0, reason: "patch-did-not-apply" },
    });
  });
});

test("a task whose real fix stops passing is an error for every agent, and is tried again later", async () => {
  const service = writeFiles(folder(), { up: "" });
  const repo = calculator();
  fixAdd(repo, {
    "test/add.test.js": addTests({
      sums: `add(2, 3) === 5 && require("node:fs").existsSync(${JSON.stringify(join(service, "up"))})`,
    }),
  });
  using trial = library({ environment: { mounts: [service] } });
  await onlyTask(trial, repo);
  const run = async () => (await trial.run("fix", { agents: ["gold", "none"] })).benchmarks[0].runs;

  rmSync(join(service, "up"));
  for (const { metrics, errors, bounds, attempts } of await run()) {
    expect(attempts).toMatchObject([{ outcome: "error", score: null, reason: "gold-fails" }]);
    const unknown = { value: null, low: null, high: null };
    expect({ metrics, errors, bounds }).toEqual({
      metrics: { resolved: unknown, mergeable: unknown, accepted: unknown },
      errors: 1,
      bounds: { low: 0, high: 1 },
    });
  }
  writeFiles(service, { up: "" });
  expect((await run()).map(({ metrics }) => metrics.resolved.value)).toEqual([1, 0]);
});

test("a machine that breaks while the agent works gives an error, not a zero", async () => {
  const tools = writeFiles(folder(), { "bin/prepare": { executable: "#!/bin/sh\n" } });
  const repo = calculator();
  fixAdd(repo);
  using trial = library({ environment: { mounts: [tools], build: "prepare" } });
  await onlyTask(trial, repo);
  const { benchmarks } = await trial.run("fix", {
    agents: [`cmd:rm '${tools}/bin/prepare'; touch a.js`],
    unsandboxed: true,
  });
  expect(benchmarks[0].runs[0].attempts).toMatchObject([{ outcome: "error", reason: "gold-fails" }]);
});

test("a test that stops passing after an earlier run costs no later agent its score", async () => {
  const service = writeFiles(folder(), { up: "" });
  const repo = calculator({
    "test/up.test.js": nodeTests({ up: `require("node:fs").existsSync(${JSON.stringify(join(service, "up"))})` }),
  });
  fixAdd(repo);
  using trial = library({ environment: { mounts: [service] } });
  const task = await onlyTask(trial, repo);
  await trial.run("fix", { agents: ["gold"] });
  const patches = { right: repo.patch(task.base, RIGHT) };
  rmSync(join(service, "up"));
  expect((await gradePatches(trial, task, patches)).right).toMatchObject({ outcome: "error", reason: "gold-fails" });
  writeFiles(service, { up: "" });
  expect((await gradePatches(trial, task, patches)).right.score).toBe(1);
});

test("a guard that fails once is run again before it costs the task", async () => {
  const state = writeFiles(folder(), {});
  const flag = JSON.stringify(join(state, "fail-once"));
  const guard = nodeTests(
    { steady: `!(fs.existsSync(${flag}) && (fs.rmSync(${flag}), true))` },
    'const fs = require("node:fs");',
  );
  const repo = calculator({ "test/guard.test.js": guard });
  fixAdd(repo);
  using trial = library({ sandbox: "process" });
  const task = await onlyTask(trial, repo);
  const agent = `cmd:touch '${join(state, "fail-once")}'; echo '${RIGHT["src/add.js"]}' > src/add.js`;
  const { benchmarks } = await trial.run("fix", { agents: [agent], unsandboxed: true });
  expect(benchmarks[0].runs[0].attempts).toMatchObject([
    { task: task.id, score: 1, notes: ["Passed only in a second run: test/guard.test.js > steady."] },
  ]);
});
