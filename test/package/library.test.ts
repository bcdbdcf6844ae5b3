import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as words } from "shell-quote";
import { expect, test } from "vitest";
import { parse } from "yaml";
import * as exported from "../../src/index.ts";
import { fixing, PRICES } from "../support/bench.ts";
import { calculator, fixAdd } from "../support/calculator.ts";
import { modelServer } from "../support/model-server.ts";
import { LEVEL } from "../support/needs.ts";
import { cli, ROOT } from "../support/product.ts";
import { writeFiles } from "../support/repo.ts";

test("the library exports these values and no others", () => {
  expect(Object.keys(exported).sort()).toEqual([
    "Fault",
    "Repotrial",
    "UserError",
    "readEvaluation",
    "readSettings",
    "saveFallbacks",
    "share",
  ]);
});

test("a part from outside cannot take the name of another", () => {
  expect(() => new exported.Repotrial({ kinds: [{ name: "fix" }] })).toThrow('two kinds named "fix"');
  expect(() => new exported.Repotrial({ scaffolds: [{ name: "loop" }] })).toThrow('two agents named "loop"');
  expect(() => new exported.Repotrial({ scaffolds: [{ name: "gold" }] })).toThrow('two agents named "gold"');
});

test("the commands of the weekly workflow lead to a Markdown report", async () => {
  const { steps } = parse(readFileSync(join(ROOT, "examples/weekly-benchmark.yml"), "utf8")).jobs.benchmark;
  const repo = calculator();
  fixAdd(repo);
  const prices = { "openai/gpt-6.1-sol": PRICES["openai/m"], "openai/gpt-6-luna": PRICES["openai/m"] };
  writeFiles(repo.path, { "repotrial.yaml": JSON.stringify({ prices, proof: { repeats: 1 } }) });
  using model = await modelServer(fixing);
  for (const { run } of steps.filter((step) => step.run?.startsWith("repotrial "))) {
    const args = words(run).slice(1);
    const { status, stderr } = await cli(repo.path, [...args, ...(args[0] === "run" ? LEVEL : [])], model.env);
    expect(status, stderr).toBe(0);
  }
  expect(readFileSync(join(repo.path, "report.md"), "utf8")).toMatch(
    /^\| loop:openai\/gpt.{1,2}6.{1,2}1.{1,2}sol \| 100/m,
  );
});
