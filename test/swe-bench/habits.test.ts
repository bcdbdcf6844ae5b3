import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inOurSpelling } from "../../src/cli/official-spelling.ts";
import { sweBenchPredictions } from "../../src/formats/swe-bench/predictions.ts";
import { cli, json, library } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { fileWith, lines, logWith, rowWith } from "../support/swe-bench.ts";

const LOG = logWith("PASSED t.py::sums\nPASSED t.py::zero");
const two = [rowWith(), rowWith({ instance_id: "acme__calc-2" })];

test("logs that the official harness wrote, or that are being graded, are never overwritten", async () => {
  const theirs = "logs/run_evaluation/theirs/m/acme__calc-1/test_output.txt";
  const cwd = writeFiles(folder(), {
    "set.jsonl": lines(rowWith()),
    [theirs]: LOG,
    "saved/acme__calc-1/test_output.txt": LOG,
  });
  await json(cwd, ["import", "set.jsonl", "--name", "set"]);
  const grade = (logs, id) => cli(cwd, ["grade", "set", "--logs", logs, "--run-id", id]);
  expect((await grade("saved", "theirs")).stderr).toContain("logs that another program wrote");
  expect([(await grade("saved", "ours")).status, (await grade("saved", "ours")).status]).toEqual([0, 0]);
  expect((await grade("logs", "ours")).stderr).toContain("the logs that are being graded");
  expect(readFileSync(join(cwd, theirs), "utf8")).toBe(LOG);
});

test("another copy of the same set keeps the runs, and one with another test command is another variant", async () => {
  using trial = library();
  const imported = (name, row) => trial.import(fileWith("set.jsonl", lines(row)), { name });
  await imported("set", rowWith());
  await trial.grade("set", { logs: writeFiles(folder(), { "m/acme__calc-1/test_output.txt": LOG }) });
  await imported("set", rowWith({ FAIL_TO_PASS: ["t.py::sums"], hints_text: "A hint." }));
  expect((await trial.report("set")).benchmarks[0].runs).toMatchObject([{ metrics: { resolved: { value: 1 } } }]);
  const live = async (command) => (await imported("live", rowWith({ test_cmds: [command] }))).variant.hash;
  expect(await live("pytest -rA")).not.toBe(await live("pytest -rA -k none"));
});

test("grade --dataset-name leaves a benchmark of that name as it is", async () => {
  const cwd = writeFiles(folder(), { "set.jsonl": lines(...two), "saved/acme__calc-1/test_output.txt": LOG });
  const { name } = await json(cwd, ["import", "set.jsonl", "--ids", "acme__calc-2"]);
  expect((await json(cwd, ["grade", "-d", "set.jsonl", "--logs", "saved"])).benchmarks[0].tasks).toBe(2);
  expect((await json(cwd, ["tasks", name])).tasks).toHaveLength(1);
});

test("an export goes on without a task that could not be graded there", async () => {
  const notes = [];
  using trial = library({}, { progress: (event) => notes.push(event.text) });
  await trial.import(
    fileWith("set.jsonl", lines(two[0], { ...two[1], log_parser: "parse_log_redis", eval_script: "x" })),
    { name: "set" },
  );
  expect(await trial.export("set", { format: "harbor", output: folder() })).toMatchObject({ tasks: 2, records: 1 });
  expect(notes.at(-1)).toMatch(/Left out: acme__calc-2.*unsupported log parser/);
});

test.each([
  [lines({ instance_id: "a", model_patch: "x" }, { instance_id: "b", model_name_or_path: "m", model_patch: null })],
  [JSON.stringify({ a: "x", b: null })],
  [JSON.stringify({ a: { model_patch: "x" }, b: null }, null, 2)],
])("%s is one run", async (text) => {
  expect(await sweBenchPredictions.read(fileWith("m.json", text), [])).toEqual([
    { model: "m", answers: new Map(Object.entries({ a: "x", b: "" })) },
  ]);
});

test("the harness's other flags are taken only where they change no verdict", () => {
  const notes = [];
  const spelled = (line) => inOurSpelling(line.split(" "), (text) => notes.push(text)).join(" ");
  expect(spelled("grade --namespace swebench --modal=False -j 2 --clean True")).toBe("grade --jobs 2");
  expect(notes).toEqual([expect.stringContaining("--namespace, --modal, --clean")]);
  expect(() => spelled("grade --namespace mine")).toThrow("not supported");
});
