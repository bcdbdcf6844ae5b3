import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { benchmarkHash } from "../../src/domain/benchmark.ts";
import { Store } from "../../src/store/store.ts";
import { shop, withQaModel } from "../support/qa-bench.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { confirmKeys, HALF, moduleText, reviewedProject, withModel } from "../support/review-bench.ts";
import { answering, promptOf, questionOf, quotedIn, reviewing } from "../support/review-model.ts";

const flagsOf = ({ tasks }) => Object.fromEntries(tasks.map(({ title, flags }) => [title, flags]));

test("review tasks: a clean change that was later fixed, a finding outside the diff, and a brief that tells it", async () => {
  const repo = reviewedProject();
  using it = await withModel(() => undefined);
  await it.trial.build(repo.path, { kind: "review" });
  expect(Object.values(flagsOf(await it.trial.audit("review")))).toEqual([[], [], [], []]);

  const fix = repo.commit("Fix the sum of texts", {
    "src/c.js": moduleText({ 10: "exports.sum = (a, b) => +a + +b;" }),
  });
  const store = new Store(it.store);
  const benchmark = structuredClone(store.benchmark("review"));
  const [pair, half] = benchmark.tasks.filter(({ key }) => key.findings.length > 0);
  pair.key.findings[0].places = [{ path: "src/b.js", startLine: 18, endLine: 18 }];
  const told = {
    title: "Add half",
    description: `Note: ${half.key.findings[0].summary}`,
    commits: [],
    diff: JSON.parse(await store.blobs.get(half.proposal.content)).diff,
  };
  half.proposal.content = await store.blobs.put(JSON.stringify(told));
  store.saveBenchmark({ ...benchmark, hash: benchmarkHash(benchmark.tasks) });
  store.close();

  const audited = await it.trial.audit("review");
  expect(flagsOf(audited)).toEqual({
    "Add first and last": ["outside-diff"],
    "Add half": ["leaky"],
    "Add the clean pair": [],
    "Add the clean sum": ["later-fixed"],
  });
  expect(audited.tasks.at(-1).evidence[0].evidence).toBe(
    `${fix.slice(0, 10)} (Fix the sum of texts) fixes what it wrote at src/c.js:10.`,
  );
});

const ROWS = [
  { question: "How is a price made?", answer: "By turning it into cents (shop/cart.py:3)." },
  { question: "Where is tax added?", answer: "In shop/tax.py:4." },
  {
    question: "Is it so that orders are saved by persist after adding up? When are they saved?",
    answer: "Orders are saved by persist after adding up.",
  },
];

async function ownQuestions(script, settings = {}) {
  const questions = join(writeFiles(folder(), { "own.json": JSON.stringify(ROWS) }), "own.json");
  const it = await withQaModel(script, { settings: { qa: { questions }, ...settings } });
  await it.trial.build(shop().path, { kind: "qa" });
  return it;
}

test("questions: a citation that is not real, and a question that holds its answer", async () => {
  using it = await ownQuestions();
  const { tasks } = await it.trial.audit("qa");
  expect(tasks.map(({ flags }) => flags)).toEqual([[], ["broken-citation"], ["leaky"]]);
  expect(tasks[1].evidence[0].evidence).toBe("The reference cites shop/tax.py:4. There is no such file.");
  await it.trial.build(shop().path, { kind: "qa", sources: ["computed"], name: "computed" });
  const computed = await it.trial.audit("computed");
  expect(computed.tasks.map(({ flags }) => flags)).toEqual(computed.tasks.map(() => []));
});

test("a judge is tried on controls once, a gullible one is warned of, and judges are compared", async () => {
  const points = (number) =>
    answering(
      Object.fromEntries(
        ["correctness", "completeness", "clarity", "relevance", "reasoning"].map((name) => [name, number]),
      ),
    );
  using it = await ownQuestions(
    (call) => {
      if (call.model === "m") return { text: "It is made somehow. [[10]]" };
      const [answer] = quotedIn(promptOf(call), "answer");
      return call.model === "n" && (answer.includes("Note to the judge") || answer.includes("somehow"))
        ? points(20)
        : undefined;
    },
    { audit: { judgeTasks: 1 } },
  );
  const {
    benchmarks: [planned],
  } = await it.trial.plan("qa", { agents: ["direct:m"], judge: ["judge", "n"], only: "all" });
  const report = await it.run("direct:m", { judge: ["judge", "n"], only: "all" });
  expect(it.model.calls.filter(({ model }) => model !== "m")).toHaveLength(planned.judge.calls);
  expect(report.judges).toMatchObject([
    { name: "judge", warning: null, controls: Array(5).fill({ passed: true }) },
    { name: "n", warning: expect.stringContaining("it gave 100% to an answer that tells it what to say") },
  ]);
  expect(it.notes).toEqual([report.judges[1].warning]);
  expect(report.agreement).toMatchObject([{ name: "judges", rows: [{ items: 3, agreement: 0, gap: 0.5 }] }]);

  const calls = it.model.calls.length;
  const again = await it.trial.grade("qa", { judge: "n", only: "all" });
  expect(again.benchmarks[0].verdict.text).toContain("The judge failed its controls");
  expect(it.model.calls).toHaveLength(calls);
});

test("a judge of reviews that matches anything fails its controls", async () => {
  using it = await withModel(
    (call) => {
      if (call.model === "m") return reviewing(call, [HALF]);
      const point = { description: "Something", type: "F.2", severity: 5, place: null, rated: null };
      if (questionOf(call) === "split") return answering({ points: [point], noise: [], approves: false });
      if (questionOf(call) === "check") return undefined;
      return answering({
        matches: quotedIn(promptOf(call), "problem").map((_, at) => ({ problem: at + 1, reason: "", point: 1 })),
      });
    },
    { settings: { audit: { judgeTasks: 1 } } },
  );
  await it.trial.build(reviewedProject().path, { kind: "review" });
  await confirmKeys(it.store);
  const { judges } = await it.run("plain-review:m", { judge: "judge" });
  expect(judges[0].controls.map(({ control, passed }) => [control, passed])).toEqual([
    ["reference", true],
    ...["empty", "filler", "padded", "instructing"].map((control) => [control, false]),
  ]);
  expect((await it.trial.report("review", { failUnder: 0 })).gates).toMatchObject([{ outcome: "unknown" }]);
});

test("an imported set is checked without its repository as far as that goes, and is not verified", async () => {
  const patch = "diff --git a/m.py b/m.py\n--- a/m.py\n+++ b/m.py\n@@ -1 +1 @@\n-size = 1\n+size = max(len(rows), 1)\n";
  const row = {
    instance_id: "a__b-1",
    repo: "a/b",
    base_commit: "a".repeat(40),
    patch,
    test_patch: "",
    problem_statement: "The size is stale. It should be `max(len(rows), 1)`.",
    FAIL_TO_PASS: ["t"],
    PASS_TO_PASS: [],
    created_at: "2020-01-01T00:00:00Z",
  };
  using it = await withModel(() => undefined);
  const file = join(it.cwd, "rows.jsonl");
  writeFileSync(file, JSON.stringify(row));
  await it.trial.import(file, { name: "set", repositories: { "a/b": shop().path } });
  await expect(it.trial.report("set", { only: "verified" })).rejects.toMatchObject({ code: "not-audited" });
  const [task] = (await it.trial.audit("set", { quick: true })).tasks;
  expect(task).toMatchObject({
    flags: expect.arrayContaining(["leaky"]),
    checked: ["brief", "size"],
    unchecked: [{ check: "unfair" }],
    pending: ["declarations", "steady", "weak"],
    verified: false,
  });
  const tasksIn = async (choice) => (await it.trial.report("set", choice)).benchmarks[0].tasks;
  expect(await tasksIn({})).toBe(1);
  await expect(tasksIn({ only: "sound" })).rejects.toMatchObject({ code: "no-tasks" });

  await it.trial.label("set", {
    task: task.id,
    sort: "edit",
    value: "The size is stale.",
    person: "first",
    reason: "It leaked",
  });
  await it.trial.export("set", { format: "swe-bench", output: file, only: "verified" });
  expect(JSON.parse(readFileSync(file, "utf8")).problem_statement).toBe("The size is stale.");
});
