import { join } from "node:path";
import { evalScript } from "../../src/formats/swe-bench/script.ts";
import { add, addTests, calculator } from "./calculator.ts";
import { folder, writeFiles } from "./repo.ts";

export const lines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
export const fileWith = (name, text) => join(writeFiles(folder(), { [name]: text }), name);

/** A row with the classic columns, of a repository that nobody needs to have. */
export function rowWith(more = {}) {
  const diff = (path) => `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-old\n+new\n`;
  return {
    instance_id: "acme__calc-1",
    repo: "acme/calc",
    base_commit: "a".repeat(40),
    version: "3.10",
    patch: diff("calc.py"),
    test_patch: diff("tests/test_calc.py"),
    problem_statement: "It subtracts.\r\n",
    created_at: "2023-01-23 04:10:47",
    FAIL_TO_PASS: '["t.py::sums"]',
    PASS_TO_PASS: ["t.py::zero"],
    ...more,
  };
}

export const logWith = (text, end = "") =>
  `+ : '>>>>> Start Test Output'\n${text}\n+ : '>>>>> End Test Output'\n${end}`;

/** A project whose tests take only Node, and a row for it with the columns of version 5. Its tests load a helper. */
export function calculatorSet() {
  const padding = Array.from({ length: 8 }, (_, at) => `// ${at}\n`).join("");
  const source = (body) => `${padding}${add(body)}${padding}`;
  const tests = (cases) => `require("./helper.js");\n${addTests(cases)}`;
  const repo = calculator({ "src/add.js": source("a - b"), "test/helper.js": "", "test/add.test.js": tests({}) });
  const base = repo.git("rev-parse", "HEAD");
  const testPatch = repo.patch(base, { "test/add.test.js": tests({ sums: "add(2, 3) === 5" }) });
  const setup = ["source /opt/miniconda3/bin/activate", "cd /testbed", "npm install"];
  const row = (number, more = {}) =>
    rowWith({
      instance_id: `acme__calc-${number}`,
      base_commit: base,
      FAIL_TO_PASS: ["- sums"],
      PASS_TO_PASS: ["- zero"],
      patch: repo.patch(base, { "src/add.js": source("a + b") }),
      test_patch: testPatch,
      log_parser: "parse_log_tap",
      eval_script: evalScript({ setup, base, testPatch, command: "node --test-reporter=tap test/add.test.js" }),
      ...more,
    });
  return { repo, base, row, source, patch: (files) => repo.patch(base, files) };
}
