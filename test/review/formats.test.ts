import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashBytes } from "../../src/common/hash.ts";
import { download } from "../../src/formats/download.ts";
import { rounded } from "../../src/formats/swr-bench/analysis.ts";
import { listen } from "../support/model-server.ts";
import { LEVEL } from "../support/needs.ts";
import { cli, json } from "../support/product.ts";
import { folder, Repo } from "../support/repo.ts";
import { HALF, moduleText, reviewBench, valuesOf, withModel } from "../support/review-bench.ts";
import { reviewing } from "../support/review-model.ts";

const open = reviewBench();

function instance(id, fields = {}) {
  const patch = "@@ -9,3 +9,3 @@\n before\n-old\n+total = price * 2\n after";
  const change = {
    change_type: "F.2 Logic",
    change_introducing: { code_snippet: "```\n+total = price*2  # doubled\n```" },
    change_discussion: { discussion_summary: "Doubles" },
  };
  return {
    repo: "team/calc",
    instance_id: id,
    pr_title: "Prix é",
    pr_statement: null,
    change_introduced: true,
    changes: [change],
    base_commit: "a".repeat(40),
    created_at: "2020-01-01T00:00:00+00:00",
    pr_commits: [{ sha: "b".repeat(40), diff: [{ file: "a b.py", patch }] }],
    ...fields,
  };
}
const lines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

test("the official flags write a generation file and an evaluation file, and both read back to the same scores", async () => {
  using it = await open((call) =>
    call.model === "m" ? reviewing(call, call.text.includes("exports.half") ? [HALF] : []) : undefined,
  );
  const ids = (await it.trial.tasks("review")).tasks.map(({ id }) => id);
  const generation = "mine/generation.jsonl";
  const evaluation = "mine/evaluation__judge.json";
  const chosen = ["--instance-ids", ...ids, "--ignore-ids", ids[3], "unknown", "--num-threads", "1"];
  await json(it.cwd, ["run", "review", "--agent", "base_review:openai/m", "--output-file", generation, ...chosen]);
  const rows = readFileSync(join(it.cwd, generation), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(rows.map(({ instance_id }) => instance_id)).toEqual(ids.slice(0, 3));

  const grade = async (...flags) =>
    (await json(it.cwd, ["grade", "review", ...flags, ...chosen])).benchmarks[0].runs[0];
  const judged = await grade("--pred-file", generation, "--model", "openai/judge", "--output-file", evaluation);
  expect(judged).toMatchObject({ agent: "mine", metrics: { f1: { value: 0.5 } } });
  expect(JSON.parse(readFileSync(join(it.cwd, evaluation), "utf8")).analysis_results).toMatchObject({
    submit: 3,
    overall: { f1_point: 0.5, tn: 1 },
  });
  expect(await grade("--evaluation", evaluation)).toMatchObject({
    judge: "openai/judge (from a file)",
    metrics: judged.metrics,
  });

  expect((await json(it.cwd, ["report"])).benchmarks[0].runs.filter(({ agent }) => agent === "mine")).toHaveLength(2);
  await json(it.cwd, [
    "run",
    "review",
    "--agent",
    "base_review:openai/m",
    "--output-file",
    generation,
    "--ids",
    ids[0],
  ]);
  expect(readFileSync(join(it.cwd, generation), "utf8").trim().split("\n")).toHaveLength(3);

  const before = it.model.calls.length;
  await grade("--pred-file", generation, "--judge", "openai/judge", "--overwrite");
  expect(it.model.calls).toHaveLength(before + 4);
  expect(await cli(it.cwd, ["export", "review", "--format", "swr-generation"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--agent"),
  });
  expect((await cli(it.cwd, ["grade", "review", "--pred-file", generation, "--output-file", generation])).status).toBe(
    2,
  );
});

test("mined tasks export in the official fields, and import again as the same tasks", async () => {
  using it = await open();
  const output = join(it.cwd, "set.jsonl");
  await it.trial.export("review", { format: "swr-bench", output });
  expect(JSON.parse(readFileSync(output, "utf8").split("\n")[2])).toMatchObject({
    pr_title: "Add half",
    change_introduced: true,
    changes: [
      { change_type: "F. Unclassified", change_resolve_info: { code_snippet: expect.stringContaining("a / 2") } },
    ],
    pr_commits: [
      {
        type: "commit",
        date: "2025-04-01T04:00:00+00:00",
        diff: [{ file: "src/a.js", patch: expect.stringMatching(/^@@/) }],
      },
    ],
  });
  const contentOf = ({ tasks }) =>
    tasks.map(({ id, base, change, date, title, prompt, tags, flags }) => [
      id,
      base,
      change,
      date,
      title,
      prompt,
      tags,
      flags,
    ]);
  expect(contentOf(await it.trial.import(output, { name: "again" }))).toEqual(
    contentOf(await it.trial.tasks("review")),
  );
  expect(valuesOf((await it.run("gold", {}, "again")).runs[0]).f1).toBe(1);
});

test("an imported change is checked out from where it forked, over a URL, and a commit that is gone spoils only its task", async () => {
  const repo = new Repo();
  repo.commit("Start", { "a.js": moduleText() });
  const commits = repo.on("topic", () => [
    repo.commit("One", { "a.js": moduleText({ 1: "one();" }) }),
    repo.commit("Two", { "b.js": "two();\n" }),
  ]);
  const later = repo.commit("Later", { "later.js": "later();\n" });
  const merged = repo.on("topic", () => [
    repo.merge("main", "Merge main"),
    repo.commit("Three", { "c.js": "three();\n" }),
  ]);
  const reviewed = (id, shas) =>
    instance(id, {
      change_introduced: false,
      changes: [],
      base_commit: later,
      pr_commits: shas.map((sha) => ({ sha, diff: [] })),
    });
  const cwd = folder();
  writeFileSync(
    join(cwd, "set.jsonl"),
    lines(reviewed("plain", commits), reviewed("merged", [...commits, ...merged]), reviewed("gone", ["e".repeat(40)])),
  );
  const env = { REPOTRIAL_CACHE: folder() };
  await json(cwd, ["import", "set.jsonl", "--name", "set", "--repo", `team/calc=file://${encodeURI(repo.path)}`], env);
  expect(readdirSync(env.REPOTRIAL_CACHE)).toEqual(["in-use.lock"]);
  const [{ runs }] = (await json(cwd, ["run", "set", "--agent", "cmd:git diff --name-only base", ...LEVEL], env))
    .benchmarks;
  expect(runs[0].attempts.at(-1)).toMatchObject({ outcome: "error", reason: "commit-gone" });
  const changed = async (id) => (await json(cwd, ["tasks", "set", id], env)).tasks[0].attempts[0].submission;
  expect([await changed("plain"), await changed("merged")]).toEqual(["a.js\nb.js\n", "a.js\nb.js\nc.js\n"]);
});

const ROWS = [instance("one"), instance("two")];
const LARGE = [instance("one", { padding: "x".repeat(2 ** 20) }), instance("two")];

test.each([
  ["a byte order mark, CRLF and blank lines", `\uFEFF${lines(...ROWS).replaceAll("\n", "\r\n\r\n")}`],
  ["the same in a file that is streamed", `\uFEFF${lines(...LARGE).replaceAll("\n", "\r\n\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${lines(...ROWS)}`, "utf16le")],
  ["an indented array", JSON.stringify(ROWS, null, 2)],
  ["a repeated row", lines(...ROWS, ROWS[0])],
])("a dataset with %s imports, and its snippet is found in the patch", async (_name, content) => {
  using it = await withModel(() => undefined);
  writeFileSync(join(it.cwd, "set"), content);
  expect((await it.trial.import(join(it.cwd, "set"))).tasks).toMatchObject([
    { id: "one", title: "Prix é" },
    { id: "two" },
  ]);
  expect((await it.trial.task("swr-bench", "two")).tasks[0].key.findings[0].places).toEqual([
    { path: "a b.py", startLine: 10, endLine: 10 },
  ]);
});

test.each([
  ["", /no instance/],
  [`${lines(...LARGE)}{"repo":`, /line 3: this is not valid JSON/],
  [lines(ROWS[0], instance("two", { base_commit: "main" })), /line 2: base_commit/],
  [lines(instance("one", { changes: [] })), /line 1: change_introduced/],
  [lines(ROWS[0], instance("one", { pr_title: "Other" })), /line 2: one is there twice/],
  [lines({ instance_id: "one", patch: "" }), /no instance of a known set/],
])("a wrong dataset is refused with its line, and no benchmark is made: %#", async (content, message) => {
  using it = await withModel(() => undefined);
  writeFileSync(join(it.cwd, "set"), content);
  await expect(it.trial.import(join(it.cwd, "set"))).rejects.toThrow(message);
  await expect(it.trial.tasks("swr-bench")).rejects.toMatchObject({ code: "unknown-benchmark" });
});

test("a key whose place is unknown is unscored by location for every agent, and graded by a model", async () => {
  using it = await withModel(() => undefined);
  writeFileSync(
    join(it.cwd, "set"),
    lines(
      instance("one", {
        changes: [{ change_type: "F.6", change_discussion: { discussion_summary: "[[all of it]]" } }],
      }),
    ),
  );
  await it.trial.import(join(it.cwd, "set"));
  expect((await it.run(["gold", "none"], {}, "swr-bench")).runs).toMatchObject([{ unscored: 1 }, { unscored: 1 }]);
  expect(valuesOf((await it.run("gold", { judge: "judge" }, "swr-bench")).runs[0]).f1).toBe(1);
});

test("a download is kept only if it is the pinned copy, and is then made once", async () => {
  const replies = ["wrong", "far too long", "right"];
  using server = await listen(createServer((_request, response) => response.end(replies.shift())));
  const pinned = { url: `${server.url}/set.jsonl`, bytes: 5, sha256: hashBytes("right") };
  const cache = folder();
  await expect(download(pinned, cache)).rejects.toThrow(/differs/);
  await expect(download(pinned, cache)).rejects.toThrow(/larger/);
  for (const _time of [1, 2]) expect(readFileSync(await download(pinned, cache), "utf8")).toBe("right");
});

test("figures are rounded as Python rounds them", () => {
  expect([1 / 32, 3 / 32, 5 / 32, 2 / 3, 0.00005, 1].map(rounded)).toEqual([0.0312, 0.0938, 0.1562, 0.6667, 0.0001, 1]);
});
