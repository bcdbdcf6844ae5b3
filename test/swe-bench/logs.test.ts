import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { failureHintIn } from "../../src/formats/swe-bench/logs/failure-hints.ts";
import { PARSER_NAMES } from "../../src/formats/swe-bench/logs/parsers.ts";
import { verdictOn } from "../../src/formats/swe-bench/verdict.ts";
import { AGENTS, agentProgram, sharedData, sharedFile, suite } from "../support/needs.ts";
import { cli, json } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { lines, logWith, rowWith } from "../support/swe-bench.ts";

const RULES = { parser: "parse_log_pytest", rule: "pass_and_fail", failToPass: ["new"], passToPass: ["old"] };
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

test.each([
  ["an expected failure passes, and a guard may skip", "XFAIL new\r\nSKIPPED old", {}, true],
  ["a test that must start to pass may not skip", "SKIPPED new\nPASSED old", {}, false],
  ["an absent guard fails", "PASSED new", {}, false],
  ["SWE-bench-Live forgives an absent guard", "PASSED new", { rule: "live" }, true],
  ["SWE-bench-Live takes an expected failure for a failure", "PASSED new\nXFAIL old", { rule: "live" }, false],
  ["fail_only counts only a failure", "ERROR new", { rule: "fail_only" }, true],
  ["a cut id stands for those that agree", "PASSED t[a-b]\nPASSED t[a-c]\nPASSED old", { failToPass: ["t[a"] }, true],
  [
    "a cut id stands for none if they differ",
    "PASSED t[a-b]\nFAILED t[a-c]\nPASSED old",
    { failToPass: ["t[a"] },
    false,
  ],
])("%s", (_title, text, rules, isResolved) => {
  expect(verdictOn(logWith(text), "a-1", { ...RULES, ...rules }).isResolved).toBe(isResolved);
});

describe("grade --logs", () => {
  const PASSES = "PASSED t.py::sums\nPASSED t.py::zero";
  const CONFTEST =
    "diff --git a/conftest.py b/conftest.py\nnew file mode 100644\n--- /dev/null\n+++ b/conftest.py\n@@ -0,0 +1 @@\n+x\n";

  test("grades what is there, says why a log is invalid, and tells where our rules differ", async () => {
    const logs = {
      "1/test_output.txt": Buffer.from(`\ufeff${logWith(PASSES)}`, "utf16le"),
      "2/test_output.txt": logWith(PASSES, ">>>>> Test Exit Code: 1"),
      "3/test_output.txt": ">>>>> Start Test Output\n\nTimeout error: 5 seconds exceeded.",
      "4/run_instance.log": ">>>>> Patch Apply Failed:",
      "5/test_output.txt": logWith("PASSED t.py::sums\nSKIPPED t.py::zero"),
      "6/test_output.txt": logWith(PASSES),
      "6/patch.diff": CONFTEST,
      "7/test_output.txt": logWith(PASSES),
      "99/test_output.txt": "",
    };
    const rows = [1, 2, 3, 4, 5, 6, 7, 8].map((at) =>
      rowWith({ instance_id: `a-${at}`, log_parser: at === 7 ? "parse_log_jq" : null }),
    );
    const files = Object.entries(logs).map(([path, text]) => [`saved/deep/acme__m/a-${path}`, text]);
    const cwd = writeFiles(folder(), { "set.jsonl": lines(...rows), ...Object.fromEntries(files) });
    const args = [
      "grade",
      "--dataset_name",
      "set.jsonl",
      "--logs",
      "saved",
      "--run_id",
      "r",
      "--cache_level",
      "env",
      "--json",
    ];
    const { stdout, stderr } = await cli(cwd, args);
    const [{ runs, tables }] = JSON.parse(stdout).benchmarks;
    expect(runs[0].attempts.map(({ score, reason }) => `${score} ${reason}`)).toEqual([
      "1 resolved",
      "0 runner-error",
      "0 timed-out",
      "0 patch-did-not-apply",
      "1 resolved",
      "1 resolved",
      "null unsupported-parser",
    ]);
    expect([runs[0].metrics.resolved.value, runs[0].overAll]).toEqual([0.5, 3 / 8]);
    expect(stderr).toContain("no such task: a-99");
    expect(tables.at(-1).rows).toMatchObject([
      { task: "a-5", ours: "unresolved", why: expect.stringContaining("t.py::zero (SKIPPED)") },
      { task: "a-6", ours: "in doubt", why: expect.stringContaining("conftest.py") },
    ]);
    expect(readJson(cwd, "acme__m.r.json")).toMatchObject({
      total_instances: 8,
      resolved_instances: 3,
      unresolved_ids: ["a-2"],
      incomplete_ids: ["a-8"],
      error_ids: ["a-3", "a-4", "a-7"],
      failure_reasons: { "a-3": "tests_timed_out" },
      schema_version: 2,
    });
  });
});

suite("the 98 real logs", ["../shared/data"], () => {
  test("give the official report and status map, and the run's summary", async () => {
    const cwd = folder();
    const logs = sharedFile("swe-bench/logs");
    await json(cwd, ["import", sharedFile("swe-bench/parquet/SWE-bench_Verified.test.parquet")]);
    await json(cwd, ["grade", "verified", "--logs", logs, "--name", "m", "--run-id", "r"]);
    const ids = readdirSync(logs).filter((name) => name.includes("__"));
    expect(ids).toHaveLength(98);
    for (const id of ids) {
      const own = join(cwd, "logs/run_evaluation/r/m", id);
      const ours = { report: readJson(own, "report.json")[id], status_map: readJson(own, "status_map.json") };
      expect(ours, id).toEqual(readJson(logs, id, "expected.json"));
    }
    expect(readJson(cwd, "m.r.json").resolved_ids).toEqual(sharedData("swe-bench/logs/run-report.json").resolved_ids);

    writeFiles(cwd, { "logs/run_evaluation/r/run.json": '{"dataset": "SWE-bench/SWE-bench_Lite"}' });
    expect((await cli(cwd, ["grade", "verified", "--logs", "logs"])).stderr).toContain(
      "are of SWE-bench/SWE-bench_Lite",
    );
  });
});

/** Pieces of every runner's output, and of what has misled a parser. */
const PIECES = [
  "\n--- PASS: a (1s)\n",
  "\n  --- SKIP: a b (x) (1s)",
  "\ntest a ... ok\n",
  "\ntest b ... FAILED",
  "\na > b\n",
  "\nPASSED\n",
  "PASSED",
  "FAILED",
  "SKIPPED",
  "ERROR",
  "XFAIL",
  "XPASS",
  " ",
  " ",
  " ",
  "  ",
  "\t",
  "\u00a0",
  "\x1c",
  " - ",
  "a",
  "b",
  "é",
  "t[/x/y]",
  "t[//x]",
  "t[a",
  "]",
  "[3]",
  "[100%]",
  "\x1b[32m",
  "MouseButton.LEFT",
  "test_a",
  " ok",
  " F",
  " E",
  "f.py:a",
  "__",
  " ... ok",
  " ... FAIL",
  " ... ERROR",
  " ... skipped",
  " ... ",
  "FAIL: a",
  "ERROR: b",
  "ok",
  " ... Internal Server Error: /a/\nok",
  " ... Testing against Django installed in x\n(0 silenced).\nok",
  "--- PASS: ",
  "--- FAIL: ",
  " (1s)",
  " (2 ms)",
  " 3ms",
  "test a",
  "-Dtest=a",
  "BUILD SUCCESS",
  "BUILD FAILURE",
  "[junit] [PASS] ",
  "[junit] [ERR] ",
  " > ",
  ">",
  "✓ ",
  "✕ ",
  "○ ",
  "× ",
  "↓ ",
  "✔ ",
  "✖ ",
  "[PASSED] ",
  "ok 1 ",
  "not ok 2 ",
  "Starting browser\n",
  "SUMMARY:",
  "3 passing",
  "Killed",
  "no tests ran",
  "\r",
  "\n",
  "\n",
  "\n",
  "\n  ",
];

const ASK_THE_HARNESS = `
import contextlib, io, json, sys, tempfile, types
from swebench.harness.grading import get_eval_report, get_logs_eval
answers = []
for case in json.load(sys.stdin):
    spec = types.SimpleNamespace(instance_id="a-2006", log_parser=case["parser"], eval_type=case["rule"],
        FAIL_TO_PASS=case["failToPass"], PASS_TO_PASS=case["passToPass"])
    with tempfile.NamedTemporaryFile() as log, contextlib.redirect_stdout(io.StringIO()):
        log.write(case["log"].encode()); log.flush()
        try:
            report = get_eval_report(spec, {"instance_id": "a", "model_patch": "x"}, log.name, True)["a"]
            answers.append([get_logs_eval(spec, log.name)[0], report["resolved"], report["patch_successfully_applied"], report.get("infra_failure_reason")])
        except IndexError:
            answers.append(None)
json.dump(answers, sys.stdout)`;

suite("the official grader", [agentProgram("harness-python")], () => {
  test("agrees with ours on made-up logs, for every parser", () => {
    const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 120, size: "max" });
    const ids = fc.subarray(["a", "b", "test_a", "t[a"], { maxLength: 1 });
    const cases = fc.sample(
      fc.record({
        parser: fc.constantFrom(...PARSER_NAMES),
        rule: fc.constantFrom("pass_and_fail", "fail_only"),
        failToPass: ids,
        passToPass: ids,
        log: fc
          .tuple(text, fc.constantFrom("", "", ">>>>> Test Exit Code: 1"))
          .map(([body, end]) => logWith(body, end)),
      }),
      Number(process.env.REPOTRIAL_TEST_LOGS ?? 4000),
    );
    const options = { input: JSON.stringify(cases), maxBuffer: 2 ** 30, env: { ...process.env, PYTHONUTF8: "1" } };
    const answers = JSON.parse(execFileSync(join(AGENTS, "harness-python"), ["-c", ASK_THE_HARNESS], options));
    const found = new Set();
    // Where its parser crashes, there is nothing to agree with.
    for (const [at, one] of [...cases.entries()].filter(([at]) => answers[at])) {
      const { statuses, isResolved, invalid } = verdictOn(one.log, "a-2006", one);
      const ours = [
        Object.fromEntries(statuses),
        isResolved,
        !invalid,
        (invalid && failureHintIn(one.log)?.reason) ?? null,
      ];
      expect(ours, JSON.stringify(one)).toEqual(answers[at]);
      if (statuses.size > 0) found.add(one.parser);
    }
    expect(PARSER_NAMES.filter((name) => !found.has(name))).toEqual([]);
  });
});
