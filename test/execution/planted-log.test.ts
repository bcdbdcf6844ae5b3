import { expect, test } from "vitest";
import { TestRun } from "../../src/execution/runners/test-run.ts";
import { takeOutPlanted } from "../../src/execution/validation/planted-tests.ts";

const PLANTED = "case_12_00";
const goLine = (fields) => JSON.stringify(fields);

/** Each runner's report of one failure, and its totals. */
const RUNNERS = {
  pytest: [
    (name, error) => `_____ test_${name} _____\nTraceback (most recent call last):\n  File "t.py"\n${error}\n`,
    `==== short test summary info ====\nFAILED t.py::test_${PLANTED} - Not so\n==== 2 failed in 0.02s ====`,
  ],
  jest: [
    (name, error) => `FAIL ./a.test.js\n  ● ${name}\n\n    ${error}\n\n      at Object.x (a.test.js:3:30)\n\n`,
    "Test Suites: 2 failed, 2 total\nTests:       2 failed, 2 total",
  ],
  vitest: [
    (name, error) => ` FAIL  a.test.js > ${name}\n${error}\n ❯ a.test.js:3:30\n⎯⎯⎯[1/2]⎯\n\n`,
    "  Tests  2 failed (2)",
  ],
  mocha: [(name, error) => `${name}\nError: ${error}\n    at Context.x (a.js:3:1)\n`, "0 passed, 2 failed, 0 skipped"],
  go: [
    (name, error) => `${goLine({ Action: "output", Package: "a", Test: `Test_${name}`, Output: error })}\n`,
    goLine({ Action: "output", Package: "a", Output: "FAIL\ta\t0.01s\n" }),
  ],
};

test.each(Object.entries(RUNNERS))(
  "a log of %s keeps the real failure that follows a planted one",
  (_, [failure, totals]) => {
    const run = new TestRun([]);
    for (const id of [PLANTED, "real"]) run.record({ event: "result", id, file: "a", status: "failed", message: "no" });
    run.log = failure(PLANTED, "Not so") + failure("real", "It subtracts") + totals;
    const { log } = takeOutPlanted(run, [{ file: "a", name: PLANTED }]);
    expect(log).toContain("It subtracts");
    expect(log).not.toMatch(/case_12|Not so|2 failed|FAIL\\t/);
    expect(log).toMatch(/\nreal: no\n0 passed, 1 failed, 0 skipped\n$/);
  },
);
