import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { logShowsMachineTrouble } from "../../src/execution/runners/machine-trouble.ts";
import { TestRun } from "../../src/execution/runners/test-run.ts";
import { judgeWithRetry } from "../../src/kinds/fix/second-run.ts";
import { add, calculator, fixAdd } from "../support/calculator.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { folder } from "../support/repo.ts";

const FILES = ["a.js", "b.js"];
const KEY = {
  failToPass: ["a.js > target"],
  passToPass: ["b.js > guard"],
  unstable: [],
  leftOut: [],
  toleratesErrors: false,
};
const WRONG = "Expected values to be strictly equal: 1 !== 2";

/** Each of `outcomes` gives the messages with which the target and the guard fail in one run, and its output. */
async function settled(...outcomes) {
  const asked = [];
  const next = (files = FILES) => {
    const { target, guard, log = "" } = outcomes.shift() ?? {};
    const run = Object.assign(new TestRun(files), { log });
    for (const [file, name, message] of [
      ["a.js", "target", target],
      ["b.js", "guard", guard],
    ])
      if (files.includes(file))
        run.record({ event: "result", file, id: `${file} > ${name}`, status: message ? "failed" : "passed", message });
    return run;
  };
  const { verdict } = await judgeWithRetry(KEY, next(), async (files) => {
    asked.push(files ?? "all");
    return next(files);
  });
  return { score: verdict.score, asked };
}

test.each([
  "test timed out after 4000ms",
  'thrown: "Exceeded timeout of 5000 ms for a test.',
  "Hook timed out in 10000ms.",
  "Timeout of 2000ms exceeded. For async tests and hooks, ensure done() is called",
  "Failed: Timeout >1.0s",
  "Failed: Timeout (>1.0s) from pytest-timeout.",
  "hypothesis.errors.DeadlineExceeded: Test took 900ms",
  "a_test.go:12: context deadline exceeded",
  "a_test.go:12: timeout",
  "execution exceeded timeout of 100 ms by 4900 ms",
  "The runner hung here.",
  "The file's process ended early or in error (status 137).",
  "ENOSPC: no space left on device, write",
])("one failure with %j costs nothing", async (target) => {
  expect(await settled({ target })).toEqual({ score: 1, asked: [["a.js"], "all"] });
});

test.each([
  "signal: killed",
  "(signal: 9, SIGKILL: kill)",
  "+++++ Timeout +++++",
  "OSError: [Errno 28] No space left on device",
])("any failure is run again if the output shows %j", async (log) =>
  expect((await settled({ target: WRONG, log })).score).toBe(1),
);

test("a plain failure is not run again, and a broken guard only in its own file", async () => {
  for (const target of [WRONG, "expected timeout to equal 5", "The file's process ended early or in error (status 1)."])
    expect(await settled({ target, guard: "test timed out after 5ms" })).toEqual({ score: 0, asked: [] });
  expect(await settled({ guard: WRONG }, { guard: WRONG })).toEqual({ score: 0, asked: [["b.js"]] });
});

test("a patch that fails twice in three runs gains nothing, wherever it fails", async () => {
  const target = "test timed out after 5ms";
  for (const outcomes of [
    [{ target }, { target }],
    [{ target }, {}, { target }],
    [{ target }, {}, { guard: WRONG }],
    [{ guard: WRONG }, {}, { guard: WRONG }],
  ])
    expect((await settled(...outcomes)).score).toBe(0);
});

test("in a console log, the name of a test is no sign of a stall", () => {
  expect(logShowsMachineTrouble("FAILED t.py::test_timed_out - assert 1 == 2\nPASSED t.py::test_TimeoutError")).toBe(
    false,
  );
  expect(logShowsMachineTrouble("FAILED t.py::test_sum - Failed: Timeout >1.0s")).toBe(true);
});

test("a correct fix passes though its test met its own timeout once, or was killed once", async () => {
  const trouble = join(folder(), "trouble");
  writeFileSync(trouble, "");
  const repo = calculator();
  fixAdd(repo, {
    "test/add.test.js": `const fs = require("node:fs");
const { add } = require("../src/add.js");
const file = ${JSON.stringify(trouble)};
const isNow = add.meets && fs.readFileSync(file, "utf8") !== add.meets;
if (isNow) fs.writeFileSync(file, add.meets);
require("node:test").test("sums", { timeout: isNow ? 50 : Infinity }, async () => {
  if (isNow && add.meets === "kill") process.kill(process.pid, "SIGKILL");
  if (isNow) await new Promise((done) => setTimeout(done, 200));
  require("node:assert").equal(add(2, 3), 5);
});\n`,
  });
  using trial = library({ sandbox: "process", proof: { quickSuiteSeconds: 0 } });
  const task = await onlyTask(trial, repo);
  for (const name of ["stall", "kill"]) {
    const patch = repo.patch(task.base, { "src/add.js": `${add("a + b")}exports.add.meets = "${name}";\n` });
    const graded = await gradePatches(trial, task, { [name]: patch });
    expect(readFileSync(trouble, "utf8")).toBe(name);
    expect(graded[name]).toMatchObject({ score: 1, notes: ["Passed only in a second run: test/add.test.js > sums."] });
  }
});
