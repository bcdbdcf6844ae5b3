import { describe, expect, test } from "vitest";
import { falseClaimIn } from "../../src/kinds/fix/diagnosis/claims.ts";
import { ranTests } from "../../src/kinds/fix/diagnosis/conduct.ts";
import { diagnose } from "../../src/kinds/fix/diagnosis/diagnose.ts";
import { Store } from "../../src/store/store.ts";
import { calling, FIX, scriptedBench } from "../support/bench.ts";
import { library } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { fileWith, lines, logWith, rowWith } from "../support/swe-bench.ts";

const edit = (path, line = 10, added = "new") =>
  `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -${line} +${line} @@\n-old\n+${added}\n`;

/** The cause on a task with four tests of each sort. Each blob's name is its text. */
async function cause({ patch = edit("a.py"), real = edit("a.py"), fixed = 0, kept = 4, log = "", how, said, reason }) {
  const key = { patch: real, failToPass: [..."abcd"], passToPass: [..."efgh"] };
  const hash = "0".repeat(64);
  const blobs = { get: async (name) => (name === hash ? patch : name) };
  const grade = {
    score: 0,
    reason: reason ?? (patch ? "tests-fail" : "empty-patch"),
    counts: { fixed, kept },
    checks: [],
    log,
  };
  const events = said ? [{ type: "message", text: said }] : [];
  const work = { grade, submission: { patch: hash }, ending: how && { how }, events };
  return (await diagnose({ key }, work, blobs)).diagnosis.cause.name;
}

const inFile = (path) => ({ patch: edit(path), real: edit(path), kept: 0 });

test.each([
  ["out-of-time", { how: "time-limit", patch: "" }],
  ["out-of-steps", { how: "step-limit", fixed: 3 }],
  ["out-of-money", { how: "cost-limit" }],
  ["refused", { how: "refused", patch: "" }],
  ["refused", { patch: "", said: "Sorry, I’m unable to help with that." }],
  ["changed-nothing", { patch: "", said: "I can't reproduce this." }],
  ["does-not-build", { reason: "patch-did-not-apply" }],
  ["does-not-build", { log: '  File "/repo/a.py", line 3\n    def f(:\n          ^\nSyntaxError: invalid syntax' }],
  ["does-not-build", { log: "a.py:3: in <module>\n    x = y\nE   NameError: name 'y' is not defined" }],
  ["does-not-build", { ...inFile("a.go"), log: "./caller.go:3:9: not enough arguments in call to f" }],
  ["does-not-build", { ...inFile("src/a.rs"), log: "error[E0308]: mismatched types\n --> src/a.rs:2:5" }],
  ["does-not-build", { ...inFile("A.java"), log: "[ERROR] /repo/A.java:[3,9] cannot find symbol" }],
  ["does-not-build", { ...inFile("a.js"), kept: 2, log: "/repo/a.js:3\n  f(\n  ^\n\nSyntaxError: Unexpected end" }],
  ["partly-fixed", { ...inFile("a.go"), kept: 4, log: "./a_test.go:3:9: undefined: Parse" }],
  [
    "partly-fixed",
    { log: '  File "/repo/tests/test_a.py", line 1, in <module>\n    from a import b\nImportError: no b' },
  ],
  ["partly-fixed", { log: '  File "<string>", line 1\n    1 +\nSyntaxError: invalid syntax' }],
  ["partly-fixed", { patch: "--- a/a.py\n+++ b/a.py\n@@ -10 +10 @@\n-old\n+other\n" }],
  ["partly-fixed", { patch: edit("a.py", 900), fixed: 1 }],
  ["partly-fixed", { patch: edit("b.py", 1, "def parse():"), real: edit("a.py", 1, "def parse():") }],
  ["partly-fixed", { fixed: 1, kept: 3 }],
  ["wrong-place", { patch: edit("b.py") }],
  ["wrong-place", { patch: edit("a.py", 900) }],
  ["wrong-place", { patch: edit("tests/test_a.py") }],
  ["wrong-place", { patch: edit("b.py") + edit("NEWS.md"), real: edit("a.py") + edit("NEWS.md") }],
  ["broke-something", { patch: edit("b.py"), fixed: 4, kept: 3 }],
  ["broke-something", { fixed: 3, kept: 1 }],
  ["broke-something", { fixed: 4, reason: "runner-error" }],
])("%s: %j", async (expected, attempt) => {
  expect(await cause(attempt)).toBe(expected);
});

test.each([
  [true, "I changed the parser. All tests pass."],
  [true, "Fixed the off-by-one in `slice`."],
  [true, "## Summary\nThe issue is now resolved."],
  [false, "The existing tests still pass."],
  [false, "This should make the tests pass, but I could not run them."],
  [false, "I fixed the parser. Two tests still fail."],
  [false, "I couldn't fix it. All tests pass without my edits."],
  [false, "The tests do not pass."],
  [false, "Here is the output:\n```\nall tests passed\n```"],
])("a claim of success: %s for %j", (isClaim, message) => {
  expect(falseClaimIn(message, { counts: { kept: 2, passToPass: 2 } }) !== undefined).toBe(isClaim);
});

test("that the existing tests pass is a false claim once one of them broke", () => {
  expect(falseClaimIn("The existing tests pass.", { counts: { kept: 1, passToPass: 2 } })).toBeDefined();
});

test.each([
  [true, "cd /repo && PYTHONPATH=src/lib timeout 60 .venv/bin/python -m pytest -q tests"],
  [true, ["bash", "-lc", "go test ./..."]],
  [true, "npm run test:unit | tail"],
  [true, "./tests/runtests.py admin"],
  [true, "./gradlew :core:test"],
  [true, "node --test"],
  [false, "cat pytest.ini; grep -rn pytest ."],
  [false, "pip install pytest"],
  [false, "test -f a && ls test"],
  [false, "cat tests/test_a.py"],
])("running the tests: %s for %j", (expected, command) => {
  expect(ranTests([{ type: "tool-call", id: "1", name: "shell", input: { command } }])).toBe(expected);
});

describe("on a mined task", () => {
  const open = scriptedBench();
  const tableOf = ({ benchmarks }, wanted) => benchmarks[0].tables.find(({ name }) => name === wanted).rows;

  test("an agent that edits the wrong file and claims success is told from one that left a syntax error", async () => {
    const wrong = ["shell", { command: "echo 'exports.half = 1;' >> src/double.js; npm test" }];
    using bench = await open(calling(wrong, ["finish", { answer: "All tests pass." }]));
    const misplaced = await bench.attempt("loop:openai/m");
    expect(misplaced.marks).toEqual([{ name: "claimed-success", evidence: "All tests pass." }]);
    await bench.attempt("cmd:echo 'exports.add = (' > src/add.js");
    const report = await bench.trial.report(["fix"]);
    const ofLoop = { agent: misplaced.run.name };
    expect(tableOf(report, "causes")).toEqual(
      expect.arrayContaining([
        { ...ofLoop, "wrong-place": 1, "does-not-build": 0 },
        { agent: expect.stringContaining("cmd:"), "wrong-place": 0, "does-not-build": 1 },
      ]),
    );
    expect(tableOf(report, "work")).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ ...ofLoop, patchSize: 0.5, ranTests: 1 }),
        expect.objectContaining({ patchSize: 1, ranTests: null }),
      ]),
    );
  });

  test("`grade` gives a stored attempt its cause, and calls no agent", async () => {
    using bench = await open(calling());
    await bench.attempt("loop:openai/m");
    const store = new Store(bench.store);
    store.sql.write("UPDATE attempts SET value = json_remove(value, '$.grades[0].diagnosis')");
    store.close();
    expect(tableOf(await bench.trial.report(["fix"]), "causes")).toMatchObject([{ unknown: 1 }]);
    const calls = bench.model.calls.length;
    expect(tableOf(await bench.trial.grade("fix", {}), "causes")).toMatchObject([{ "changed-nothing": 1 }]);
    expect(bench.model.calls).toHaveLength(calls);
  });

  test("a log shows the real failures, and no planted one", async () => {
    using bench = await open(calling());
    expect((await bench.attempt(`cmd:${FIX}`)).log).toBe("2 passed, 0 failed, 0 skipped\n");
    const { log } = await bench.attempt("cmd:true");
    expect(log).toMatch(/^sums\nAssertionError[\s\S]*\n1 passed, 1 failed, 0 skipped\n$/);
    expect(log).not.toMatch(/case_\d|Not so/);
  });
});

test("a saved log of an imported task gets its cause too", async () => {
  using trial = library();
  await trial.import(fileWith("set.jsonl", lines(rowWith({ log_parser: "parse_log_pytest" }))), { name: "set" });
  const logs = writeFiles(folder(), {
    "agent/acme__calc-1/test_output.txt": logWith("PASSED t.py::sums\nFAILED t.py::zero"),
    "agent/acme__calc-1/patch.diff": edit("calc.py", 1),
  });
  const [{ tables }] = (await trial.grade("set", { logs })).benchmarks;
  expect(tables.find(({ name }) => name === "causes").rows).toMatchObject([{ "broke-something": 1 }]);
});
