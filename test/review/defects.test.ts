import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pairUp, sizeAuc } from "../../src/kinds/review/mining/pair-up.ts";
import { classifyChange } from "../../src/repository/history/bug-fix.ts";
import { add, addTests, calculator, double } from "../support/calculator.ts";
import { LEVEL } from "../support/needs.ts";
import { json, library } from "../support/product.ts";
import { folder, Repo } from "../support/repo.ts";
import { confirmKeys, moduleText, reviewedProject, tableOf, valuesOf, withModel } from "../support/review-bench.ts";
import { answering, promptOf, questionOf, quotedIn } from "../support/review-model.ts";

async function built(repo, options = {}, settings = {}) {
  using trial = library(settings);
  const list = await trial.build(repo.path, { kind: "review", ...options });
  const tasks = await Promise.all(list.tasks.map(async ({ id }) => (await trial.task("review", id)).tasks[0]));
  return {
    tasks,
    reasons: list.dropped.map(({ reason }) => reason).sort(),
    of: (change) => tasks.find((task) => task.change === change),
  };
}
const placesOf = ({ key }) =>
  key.findings.flatMap(({ places }) => places.map(({ path, startLine, endLine }) => `${path}:${startLine}-${endLine}`));

test("fixes lead to faulty changes, each followed by a clean one of its size, and the controls score 1 and 0", async () => {
  const cwd = folder();
  const { tasks } = await json(cwd, ["build", reviewedProject().path, "--kind", "review"]);
  expect(tasks.map(({ title, tags }) => [title, ...tags])).toEqual([
    ["Add first and last", "faulty", "source:escaped-defect", "traced"],
    ["Add the clean pair", "clean", "source:escaped-defect", "paired-with:traced"],
    ["Add half", "faulty", "source:escaped-defect", "traced"],
    ["Add the clean sum", "clean", "source:escaped-defect", "paired-with:traced"],
  ]);
  const [task] = (await json(cwd, ["tasks", "review", tasks[0].id])).tasks;
  expect(placesOf(task)).toEqual(["src/b.js:5-5", "src/b.js:30-30"]);
  expect(task.key.findings).toMatchObject([
    { type: null, summary: expect.stringContaining("first skipping") },
    { type: null },
  ]);
  expect(task.prompt).toContain("+exports.first = (list) => list[1];");
  expect(task.prompt).not.toMatch(new RegExp(`skipping|list\\[0\\]|${task.change.slice(0, 7)}`));

  await confirmKeys(join(cwd, ".repotrial"));
  const look =
    "cmd:git log --all --topo-order --format=%s; git diff --name-only base; grep -rc 'list.0' src/b.js; git cat-file --batch-all-objects --batch-check | grep -c commit";
  const [report] = (await json(cwd, ["run", "review", "--agent", "gold", "--agent", "none", "--agent", look, ...LEVEL]))
    .benchmarks;
  expect(report.runs.slice(0, 2).map(valuesOf)).toMatchObject([
    { precision: 1, recall: 1, f1: 1, accuracy: 1 },
    { precision: 0, recall: 0, f1: 0, accuracy: 0.5 },
  ]);
  expect(report.runs[0]).toMatchObject({
    judge: "location",
    metrics: { f1: { low: expect.toSatisfy((low) => low < 0.8), high: 1 } },
  });
  expect(tableOf(report, "flag-everything")).toMatchObject([
    { precision: 0.5, recall: 1 },
    { precision: 0.5, recall: 2 / 3 },
    { f1: 2 / 3, accuracy: 0.5 },
  ]);
  const { attempts } = (await json(cwd, ["tasks", "review", task.id])).tasks[0];
  expect(attempts.at(-1).submission).toBe("The proposed change\nInitial commit\nsrc/b.js\n0\n2\n");
});

test("a fix's test proves the change that broke it, even where blame points elsewhere", async () => {
  const sum = (body, extra = "") => `const { scale } = require("./scale.js");\n${extra}${add(body)}`;
  const scale = (factor, name = "") => `exports.scale = ${factor};\n\n\nexports.name = "${name}";\n`;
  const repo = calculator({
    "src/add.js": sum("(a + b) * scale"),
    "src/scale.js": scale(1),
    "src/other.js": moduleText(),
  });
  const clean = repo.commit("Add a value", {
    "src/other.js": moduleText({ 3: "exports.three = 3;", 9: "exports.nine = 9;" }),
  });
  const culprit = repo.commit("Name the scale", { "src/scale.js": scale(10, "tens") });
  for (const step of [1, 2, 3, 4]) repo.commit(`Note ${step}`, { "notes.md": String(step) });
  const blamed = repo.commit("Turn the product round", { "src/add.js": sum("scale * (a + b)") });
  repo.commit("Sums are no longer scaled", {
    "src/add.js": sum("a + b"),
    "test/add.test.js": addTests({ sums: "add(2, 3) === 5" }),
  });

  const { tasks, of } = await built(repo);
  expect(tasks.map(({ change }) => change)).toEqual([culprit, clean]);
  expect(of(blamed)).toBeUndefined();
  expect(of(culprit)).toMatchObject({ tags: expect.arrayContaining(["proved"]), flags: [], environment: null });
  expect(placesOf(of(culprit))).toEqual(["src/scale.js:1-1"]);
});

test("a trace is dropped where the test fails the same way before the blamed change", async () => {
  const repo = calculator();
  repo.commit("Put brackets round the difference", { "src/add.js": add("(0 + a) - b") });
  repo.commit("Fix add", { "src/add.js": add("a + b"), "test/add.test.js": addTests({ sums: "add(2, 3) === 5" }) });
  expect(await built(repo)).toMatchObject({ tasks: [], reasons: ["older-than-trace"] });
});

test("a suspect after which the test still passes is cleared, and no change that may be the cause is clean", async () => {
  const repo = calculator({ "src/add.js": `const bias = 0;\n\n\n${add("a + b")}` });
  repo.commit("Add a bias", { "src/add.js": `const bias = 0;\n\n\n${add("a + b + bias")}` });
  repo.commit("Add a broken bias", { "src/add.js": `const bias = 1 +;\n\n\n${add("a + b + bias")}` });
  repo.commit("Add the missing part", { "src/add.js": `const bias = 1;\n\n\n${add("a + b + bias")}` });
  const tests = addTests({ sums: "add(2, 3) === 5" });
  repo.commit("Fix add", { "src/add.js": `const bias = 1;\n\n\n${add("a + b")}`, "test/add.test.js": tests });
  expect(await built(repo)).toMatchObject({ tasks: [], reasons: ["later-than-trace"] });
});

test("two fixes with the same words are two problems, and a change that a message blames is not clean", async () => {
  const repo = new Repo();
  repo.commit("Start", { "history.js": moduleText(), "b.js": moduleText() });
  const named = repo.commit("Add a pool", { "b.js": moduleText({ 1: "pool(0);", 9: "more();" }) });
  const culprit = repo.commit("Add two", { "history.js": moduleText({ 2: "one(0);", 12: "two(0);" }) });
  repo.commit("fix bug", { "history.js": moduleText({ 2: "one(1);", 12: "two(0);" }) });
  repo.commit("fix bug", { "history.js": moduleText({ 2: "one(1);", 12: "two(2);" }) });
  repo.commit(`Update the size\n\nFixes: ${named.slice(0, 12)} ("Add a pool")`, { "size.js": "size(4);\n" });
  const { of } = await built(repo);
  expect([placesOf(of(culprit)), of(named)]).toEqual([["history.js:2-2", "history.js:12-12"], undefined]);
});

test("a merged branch is one task, with its lines as they landed, and a feature blames nobody", async () => {
  const repo = new Repo();
  repo.commit("Start", { "src/a.js": moduleText(), "src/double.js": double("2 * a") });
  const wrong = { 20: "exports.twenty = 21;" };
  repo.on("topic", () => {
    repo.commit("Name twenty", { "src/a.js": moduleText(wrong) });
    repo.commit("Head it", { "src/a.js": `"use strict";\n\n${moduleText(wrong)}` });
  });
  repo.commit("Add a rounded double", { "src/double.js": double("Math.round(2 * a)") });
  const merge = repo.merge("topic", "Merge pull request #4 from someone/topic\n\nName a value");
  repo.commit("Add support for strings (closes #5)", { "src/double.js": double("Math.round(2 * Number(a))") });
  repo.commit("fix: twenty is 20", { "src/a.js": `"use strict";\n\n${moduleText({ 20: "exports.twenty = 20;" })}` });
  const { tasks, of } = await built(repo);
  expect(tasks.filter(({ tags }) => tags.includes("faulty"))).toHaveLength(1);
  expect(placesOf(of(merge))).toEqual(["src/a.js:22-22"]);
  expect(of(merge).prompt).not.toContain("#4");
});

test("no change is clean that is recent, reverted, blamed by any fix, or only cosmetic", async () => {
  const repo = new Repo();
  const files = Object.fromEntries(["a", "b", "c", "d"].map((name) => [`${name}.js`, moduleText()]));
  repo.commit("Start", files);
  repo.commit("Add a comment", { "c.js": moduleText({ 1: "exports.value1 = 1; // one" }) });
  const reverted = repo.commit("Add a risk", { "d.js": moduleText({ 1: "risk();" }) });
  repo.commit(`Take it back\n\nThis reverts commit ${reverted}.`, { "d.js": null });
  repo.commit("Add an older suspect", { "a.js": moduleText({ 1: "older();" }) });
  const culprit = repo.commit("Add the culprit", { "a.js": moduleText({ 1: "older();", 9: "newer();" }) });
  repo.time += 10 * 86_400_000;
  repo.commit("Add something recent", { "b.js": moduleText({ 1: "recent();" }) });
  repo.commit("Fix both", { "a.js": moduleText() });
  const { tasks } = await built(repo, {}, { review: { maxLines: 30 } });
  expect(tasks).toMatchObject([{ change: culprit, flags: ["unpaired"] }]);
  expect((await built(repo, {}, { review: { maxLines: 30, cleanAfterDays: 0 } })).tasks[1].title).toBe(
    "Add something recent",
  );
});

test("a change that is too large or too old is dropped with its reason, and a lock file does not count", async () => {
  const repo = reviewedProject();
  expect((await built(repo, {}, { review: { maxLines: 2 } })).reasons).toEqual(["too-large"]);
  expect((await built(repo, { since: "2025-04-01T04:30" }, { review: { cleanAfterDays: 9 } })).reasons).toEqual([
    "before-range",
  ]);
  const culprit = repo.commit("Add more", {
    "src/a.js": moduleText({ 2: "wrong();" }),
    "yarn.lock": "entry\n".repeat(5000),
  });
  repo.commit("Fix more", { "src/a.js": moduleText({ 2: "right();" }) });
  const { prompt } = (await built(repo, {}, { review: { cleanAfterDays: 0 } })).of(culprit);
  expect([prompt.includes("yarn.lock"), prompt.includes("+entry")]).toEqual([true, false]);
});

test("a limit takes the newest pair, and a model gives the types and confirms the key", async () => {
  using it = await withModel((call) => {
    const problems = quotedIn(promptOf(call), "problem").map((_, index) => ({ problem: index + 1 }));
    return questionOf(call) === "types"
      ? answering({ types: problems.map((problem) => ({ ...problem, type: "F.2" })) })
      : answering({ problems: problems.map((problem) => ({ ...problem, reason: "", holds: true })) });
  });
  const { tasks, spending } = await it.trial.build(reviewedProject().path, {
    kind: "review",
    limit: 2,
    model: "m",
    jobs: 1,
  });
  expect(tasks.map(({ title }) => title)).toEqual(["Add first and last", "Add the clean pair"]);
  expect((await it.trial.task("review", tasks[0].id)).tasks[0].key.findings.map(({ type }) => type)).toEqual([
    "F.2",
    "F.2",
  ]);
  expect([it.model.calls.length, spending.spent]).toEqual([2, expect.closeTo(0.002, 5)]);
});

test.each([
  ["Fix a crash on empty input", "", "fix"],
  ["fix(parser): keep the last token", "", "fix"],
  ["Fix help formatting", "", "fix"],
  ["echo doesn't fail with no streams", "", "fix"],
  ["Fix crash in merge", "", "fix"],
  ["Fix broken link parsing", "", "fix"],
  ["Use a lock to fix a race", "", "fix"],
  ["Keep the last token", "- Fix the last token being lost.", "fix"],
  ["Keep the last token (fixes #12)", "", "unclear"],
  ["Add missing null check", "", "unclear"],
  ['Revert "Fix a crash"', "", "unclear"],
  ["Fix typo in a message", "", "unclear"],
  ["Fix the failing tests", "", "unclear"],
  ["Fix type hints of main", "", "unclear"],
  ["fix: lint errors", "", "unclear"],
  ["fix: formatting", "", "unclear"],
  ["Fix unused import", "", "unclear"],
  ["Use fixed-width integers", "", "unclear"],
  ["Add a flag, fixes #12", "", "other"],
  ["Add --fix option", "", "other"],
  ["Add logistic regression", "", "other"],
  ["feat: fixed output", "", "other"],
  ["fix(docs): a link", "", "other"],
  ["Release 2.0", "- Fix a crash", "other"],
])("%s with the entry '%s' is sorted as %s", (title, entry, sort) => {
  expect(classifyChange(title, entry)).toBe(sort);
});

test("whatever the sizes, no clean change serves twice, and among many pairs size tells little", () => {
  const sized = (least, most) =>
    fc.record({ lines: fc.integer({ min: least, max: most }), files: fc.constant(1), date: fc.constant("2025-01-01") });
  const lists = [
    fc.array(sized(1, 1000), { minLength: 60, maxLength: 80 }),
    fc.array(sized(1, 300), { minLength: 200, maxLength: 250 }),
  ];
  fc.assert(
    fc.property(...lists, (faulty, clean) => {
      const pairs = pairUp(faulty, clean);
      expect(new Set(pairs.values()).size).toBe(pairs.size);
      expect(Math.abs(sizeAuc([...pairs.keys()], [...pairs.values()]) - 0.5)).toBeLessThan(0.1);
    }),
    { numRuns: 30 },
  );
});

test("--path takes faulty and clean changes only from that part", async () => {
  const repo = reviewedProject();
  const cwd = folder();
  const flags = ["--kind", "review", "--path", "src/a.js"];
  const { tasks, dropped } = await json(cwd, ["build", repo.path, ...flags]);
  expect(tasks.map(({ change }) => repo.git("log", "-1", "--format=%s", change))).toEqual([
    "Add half",
    "Fix half doubling",
  ]);
  expect(dropped).toEqual([]);
});
