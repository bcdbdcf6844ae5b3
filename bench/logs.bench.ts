import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS, agentProgram, sharedData, sharedFile, suite } from "../test/support/needs.ts";
import { folder } from "../test/support/repo.ts";
import { medians, printRatio, succeed } from "./measure.ts";

const OFFICIAL = `
import os, sys
import pyarrow.parquet
from swebench.harness.grading import get_eval_report
from swebench.harness.utils import make_test_spec
dataset, logs = sys.argv[1:]
resolved = 0
for row in pyarrow.parquet.read_table(dataset).to_pylist():
    name = row["instance_id"]
    log = os.path.join(logs, name, "test_output.txt")
    if os.path.exists(log):
        prediction = {"instance_id": name, "model_patch": "-", "model_name_or_path": "m"}
        resolved += get_eval_report(make_test_spec(row), prediction, log, True)[name]["resolved"]
print(resolved)
`;

suite("grade --logs", ["../shared/data", agentProgram("harness-python")], () => {
  test("on the shared logs", async () => {
    const dataset = sharedFile("swe-bench/parquet/SWE-bench_Verified.test.parquet");
    const logs = sharedFile("swe-bench/logs");
    const imported = folder();
    await succeed(imported, ["import", dataset]);
    const copies = Array.from({ length: 5 }, folder);
    for (const cwd of copies) cpSync(join(imported, ".repotrial"), join(cwd, ".repotrial"), { recursive: true });
    const ours = (repeat) => succeed(copies[repeat], ["grade", "verified", "--logs", logs]);
    const { length } = sharedData("swe-bench/logs/run-report.json").resolved_ids;
    const theirs = () =>
      expect(+execFileSync(`${AGENTS}/harness-python`, ["-c", OFFICIAL, dataset, logs])).toBe(length);
    printRatio("grade --logs, and the official grader", ...(await medians([ours, theirs])));
  });
});
