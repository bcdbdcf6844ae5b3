import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { Repotrial } from "../../src/index.ts";
import { Store } from "../../src/store/store.ts";
import { cli } from "../support/product.ts";
import { folder } from "../support/repo.ts";
import { passing, storeScores } from "../support/scores.ts";

async function open(benchmarks) {
  const cwd = folder();
  const store = new Store(join(cwd, ".repotrial"));
  for (const [name, runs] of Object.entries(benchmarks)) await storeScores(store, 30, runs, { name });
  store.close();
  return Object.assign(new Repotrial({ store: join(cwd, ".repotrial") }), { cwd });
}

const HOSTILE = '=1+1,"x"|<img src=x>[a](https;//x)\u001b[31m\u202e\n# @team #12 `code`';

test("hostile text stays text in the terminal, in Markdown and in CSV", async () => {
  using trial = await open({
    fix: [
      [HOSTILE, passing(20, 30)],
      ["b", passing(5, 30)],
    ],
  });
  const content = async (options) => (await trial.render("fix", options)).content;
  for (const options of [{ format: "text" }, { verbose: true }, { format: "markdown" }, { format: "csv" }])
    expect(await content(options)).not.toMatch(/[^\P{Cc}\r\n]|\u202e/u);

  const markdown = await content({ format: "markdown" });
  expect(markdown).not.toMatch(/<|(?<!\\)[[`]|@team|#12|^# /m);
  const rows = markdown
    .split("\n\n")
    .find((part) => part.includes("95% interval"))
    .split("\n");
  expect(rows.map((row) => row.split(/(?<!\\)\|/).length)).toEqual([9, 9, 9, 9]);

  for (const [what, column, count] of [
    ["runs", "agent", 2],
    ["attempts", "agent", 60],
    ["comparisons", "first", 1],
  ]) {
    const records = parse(await content({ format: "csv", rows: what }), { columns: true });
    expect(records).toHaveLength(count);
    expect(records[0][column]).toMatch(/^'=1\+1,"x"\|/);
  }
});

test("ranks say where the benchmarks disagree, and scores are never blended", async () => {
  using trial = await open({
    one: [
      ["a", passing(25, 30)],
      ["b", passing(5, 30)],
    ],
    two: [
      ["a", passing(10, 30)],
      ["b", passing(11, 30)],
      ["gold", passing(30, 30)],
    ],
  });
  expect((await trial.report()).ranks).toMatchObject({
    rows: [
      { agent: "a", benchmark0: "1 (83.3%)", benchmark1: "2? (33.3%)" },
      { agent: "b", benchmark0: "2 (16.7%)", benchmark1: "1 (36.7%)" },
    ],
    note: expect.stringContaining("The benchmarks disagree. First is: a on one; b on two (may be chance)."),
  });
  expect((await trial.report("one")).ranks).toBeNull();
});

test("a gate is missed under a floor or surely behind a baseline, and never passes for want of a score", async () => {
  const limits = { seconds: 2, memoryMb: 1, outputMb: 1 };
  using trial = await open({
    fix: [
      ["mine", passing(25, 30), { limits }],
      ["mine", passing(12, 30)],
      ["other", passing(14, 30)],
      ["none", passing(0, 30)],
    ],
    broken: [["mine", Array(30).fill(null)]],
    idle: [],
    alone: [["mine", passing(1, 30)]],
    partial: [
      ["mine", [1, 1, null]],
      ["other", passing(3, 30)],
    ],
  });
  const outcomes = async (options, name = "fix") =>
    (await trial.report(name, options)).gates.map(({ agent, outcome }) => `${agent} ${outcome}`);
  expect(await outcomes({ failUnder: 0.4 })).toEqual(["mine met", "other met"]);
  expect(await outcomes({ failUnder: 0.45 })).toEqual(["mine missed", "other met"]);
  expect(await outcomes({ baseline: "other" })).toEqual(["mine met"]);
  expect(await outcomes({ baseline: "previous" })).toEqual(["mine missed", "other unknown"]);
  expect(await outcomes({ failUnder: 0.1 }, "partial")).toEqual(["mine unknown", "other met"]);
  expect(await outcomes({ baseline: "other" }, "partial")).toEqual(["mine unknown"]);
  expect(await outcomes({ baseline: "other" }, ["fix", "alone"])).toEqual(["mine met", "mine unknown"]);
  expect(await outcomes({ failUnder: 0 }, "broken")).toEqual(["mine unknown"]);
  expect(await outcomes({ failUnder: 0 }, "idle")).toEqual([" unknown"]);
  const { next } = await outcomes({ baseline: "typo" }).catch((error) => error);
  expect(await outcomes({ baseline: /mine \((\w+)\)/.exec(next)[1] })).toEqual(["mine missed", "other missed"]);

  const missed = await cli(trial.cwd, ["report", "fix", "--fail-under", "45%", "--output", "out/report.md"]);
  expect(missed).toMatchObject({
    status: 3,
    stdout: expect.stringContaining("mine scores 40.0% resolved on fix, which is under 45.0%"),
  });
  expect(readFileSync(join(trial.cwd, "out/report.md"), "utf8")).toMatch(/^## fix .*\n\nCannot tell other from mine/);
  expect((await cli(trial.cwd, ["report", "broken", "--fail-under", "0.1"])).status).toBe(1);
  expect((await cli(trial.cwd, ["report", "--fail-under", "45"])).status).toBe(2);
});

test("nobody is ahead of an agent that cannot be compared, and ranks rest on shared tasks", async () => {
  const runs = [
    ["a", passing(24, 30)],
    ["b", passing(9, 10)],
  ];
  using trial = await open({
    one: runs,
    two: runs,
    apart: [
      ["a", passing(25, 30)],
      ["b", passing(2, 30)],
      ["c", passing(30, 30), { isolation: "unknown" }],
    ],
  });
  expect((await trial.report("apart")).benchmarks[0].verdict).toMatchObject({ outcome: "cannot-tell", leader: null });
  expect((await trial.report()).ranks.rows.map((row) => Object.values(row).sort())).toEqual([
    ["1 (100.0%)", "1 (100.0%)", "1 (83.3%)", "a"],
    ["2 (6.7%)", "2? (90.0%)", "2? (90.0%)", "b"],
    ["c", "not ranked", null, null],
  ]);
});

test("a page without transcripts holds nothing that the agent printed", async () => {
  using trial = await open({ fix: [["a", [1]]] });
  const store = new Store(join(trial.cwd, ".repotrial"));
  const [{ id }] = store.runs("fix");
  const [attempt] = store.attempts(id);
  const work = { ...attempt.work, ending: { how: "failed", detail: "PRINTED" } };
  store.saveAttempt(id, { ...attempt, work, marks: [{ name: "network-refused", evidence: "PRINTED" }] });
  store.close();
  const page = async (transcripts) => (await trial.render("fix", { format: "html", transcripts })).content;
  expect([(await page(true)).includes("PRINTED"), (await page(false)).includes("PRINTED")]).toEqual([true, false]);
});
