import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { withLinkedStatuses } from "../../src/benchmarks/linked-statuses.ts";
import { withoutOverlap } from "../../src/benchmarks/overlap.ts";
import { leftOutNote } from "../../src/cli/print/screening.ts";
import { isLarge, sizeCheck } from "../../src/kinds/fix/hard.ts";
import { hasEnoughTasks, selectTasks } from "../../src/pipeline/build/select-tasks.ts";
import { parseDiff } from "../../src/repository/diffs/parse-diff.ts";
import { readFootprints } from "../../src/repository/history/footprints.ts";
import { readHistory } from "../../src/repository/history/read-history.ts";
import { findSeries } from "../../src/repository/history/series.ts";
import { isConventionalTest } from "../../src/repository/history/test-files.ts";
import { replayChange } from "../../src/repository/trees/replay-change.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { calculator, nodeTests } from "../support/calculator.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { gradePatches, library } from "../support/product.ts";
import { Repo } from "../support/repo.ts";

const text = (...lines) => lines.map((line) => `${line}\n`).join("");
const numbered = (length, line) => Array.from({ length }, (_, index) => line(index));

test("a change continues a series by its issue, its lines or its names, and not by its file or a reformatting", async () => {
  const repo = new Repo();
  const old = ["def greet(name):", "    return 'Hello, ' + name", "", "", "", "", "", ""];
  const cache = (size) => ["def load_cache(path):", `    entries = read(path, limit=${size})`, "    return entries"];
  repo.commit("Start", { "a.py": text(...old) });
  repo.commit("Cache", { "a.py": text(...old, ...cache(1)) });
  old[1] = '    return "Hello, " + name';
  repo.commit("Reformat", { "a.py": text(...old, ...cache(1)) });
  old[1] = '    return "Good day, " + name';
  repo.commit("Greeting, see #7", { "a.py": text(...old, ...cache(1)) });
  repo.commit("Cache size", { "a.py": text(...old, ...cache(2)) });
  repo.commit("Cache command", { "b.py": text("print(load_cache('x'))") });
  repo.commit("Farewell, closes #7", { "c.py": text("print('Goodbye, everyone')") });
  repo.commit("Like other/project#7", { "d.py": text("print('Something else')") });
  repo.time += 40 * 24 * 3_600_000;
  repo.commit("Cache, much later", { "a.py": text(...old, ...cache(3)) });

  const { changes } = await readHistory(repo.repository, repo.git("rev-parse", "HEAD"), "acme/app");
  const series = await findSeries(readFootprints(repo.repository.options, changes), isConventionalTest);
  expect(series.map((parts) => parts.map(({ change }) => change.messages[0]))).toEqual([
    ["Cache", "Cache size", "Cache command"],
    ["Reformat"],
    ["Greeting, see #7", "Farewell, closes #7"],
    ["Like other/project#7"],
    ["Cache, much later"],
  ]);
});

test("code at the end of a file continues a series only if the series created that file", async () => {
  const repo = new Repo();
  const constants = (...names) =>
    text(...names.flatMap((name) => [`${name} = "the very first"`, `${name} += "the second"`]));
  repo.commit("Start", { "old.py": constants("a") });
  repo.commit("Feature", { "old.py": constants("a", "b"), "new.py": constants("c") });
  repo.commit("Unrelated", { "old.py": constants("a", "b", "d") });
  repo.commit("More of the feature", { "new.py": constants("c", "e") });
  const { changes } = await readHistory(repo.repository, repo.git("rev-parse", "HEAD"), "acme/app");
  const series = await findSeries(readFootprints(repo.repository.options, changes), isConventionalTest);
  expect(series.map((parts) => parts.map(({ change }) => change.messages[0]))).toEqual([
    ["Feature", "More of the feature"],
    ["Unrelated"],
  ]);
});

describe("replaying a change without the commit before it", () => {
  async function replay(start, skipped, changed) {
    const repo = new Repo();
    const first = repo.commit("start", { file: start });
    const base = repo.commit("skipped", { file: skipped });
    const change = repo.commit("changed", { file: changed });
    await using editor = await TreeEditor.open(repo.repository);
    const { tree, conflicts } = await replayChange(editor, first, { base, change });
    return conflicts.length > 0 ? "conflict" : await (await editor.read(tree)).text("file");
  }

  test("an edit of the skipped lines, or inside them, is a conflict", async () => {
    expect(await replay("a\n", "a\nb\n", "a\nB\n")).toBe("conflict");
    expect(await replay("a\n", "a\nif b:\n  c\n", "a\nif b:\n  new\n  c\n")).toBe("conflict");
    expect(await replay("a\n", "b\n", "c\n")).toBe("conflict");
  });

  test("it makes all of its own edits and none of the others, however they interleave", async () => {
    const fate = fc.constantFrom("kept", "kept", "skipped", "added", "removed");
    const property = fc.asyncProperty(fc.array(fate, { minLength: 4, maxLength: 14 }), async (fates) => {
      const version = (...present) => fates.map((one, at) => (present.includes(one) ? `é ${at}\r\n` : "")).join("");
      const skipped = version("kept", "removed", "skipped");
      const replayed = await replay(version("kept", "removed"), skipped, version("kept", "skipped", "added"));
      expect(replayed).toBe(version("kept", "added"));
    });
    await fc.assert(property, { seed: 21, numRuns: 15 });
  });
});

test("a change is large only if it writes much product code in several files, with long tests", () => {
  const diff = (path, lines) =>
    `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n${text(...lines)}`;
  const file = (path, length, mark = "+") =>
    parseDiff(
      diff(
        path,
        numbered(length, (at) => `${mark}line ${at}`),
      ),
    );
  const tests = file("test_a.py", 100);
  const two = [...file("a.py", 100), ...file("b.py", 100)];
  expect(isLarge(two, tests)).toBe(true);
  expect(isLarge(two, file("test_a.py", 99))).toBe(false);
  expect(isLarge(file("a.py", 500), tests)).toBe(false);
  expect(isLarge([...file("a.py", 100), ...file("b.py", 5), ...file("docs/c.py", 500)], tests)).toBe(false);
  expect(isLarge([...two, ...file("moved.py", 100, "-")], tests)).toBe(false);
});

describe("a large fix is not hard if it is a sweep", () => {
  const plain = (at) => `def step${at}(a, b):\n    return a.size + helper(b, ${at}, 'x')`;
  test.each([
    [
      "types",
      (at) => `def step${at}(\n    a: Box, b: int\n) -> int:\n    return cast(int, a.size + helper(b, ${at}, 'x'))`,
      [],
    ],
    ["style", (at) => `def step${at}( a,b ):\n    return a.size + helper(\n        b, ${at}, "x"\n    )`, []],
    ["names", (at) => `def stage${at}(box, n):\n    return box.length + assist(n, ${at}, 'y')`, []],
    [
      "logic",
      (at) => `def step${at}(a, b):\n    if b > ${at}:\n        raise Full(a)\n    return a.size * b`,
      ["hard"],
    ],
  ])("%s", async (_name, changed, tags) => {
    const files = (step) => ({ "a.py": text(...numbered(60, step)), "b.py": text(...numbered(60, step)) });
    const repo = new Repo();
    const base = repo.commit("Start", files(plain));
    const patches = {
      patch: repo.patch(base, files(changed)),
      testPatch: repo.patch(base, { "test_a.py": text(...numbered(100, (at) => `assert step${at}`)) }),
    };
    expect(isLarge(parseDiff(patches.patch), parseDiff(patches.testPatch))).toBe(true);
    const key = { patch: "patch", testPatch: "testPatch", failToPass: ["a", "b", "c"] };
    const tools = { repository: repo.repository, blobs: { get: async (name) => Buffer.from(patches[name]) } };
    expect((await sizeCheck.run({ base, key }, tools)).tags).toEqual(tags);
  });
});

test("a joined task and its parts take one place under a limit", () => {
  const tasks = [
    { change: "b", parts: ["a", "b"] },
    { change: "b" },
    { change: "a" },
    { change: "c" },
    { change: "d" },
  ];
  const proofs = tasks.map((task) => ({ task }));
  const kind = { select: (proved) => ({ tasks: proved, dropped: [] }) };
  const plan = { limit: 2, found: tasks, candidates: tasks };
  expect(hasEnoughTasks(kind, plan, proofs.slice(0, 3))).toBe(false);
  expect(selectTasks(kind, plan, proofs).tasks).toEqual(tasks.slice(0, 4));
});

test.each([
  ["reject", null, ["rejected"]],
  ["reject", "accept", []],
  ["disputed", null, []],
])("with the decision %s on a part and %s on the joined task, that is left out as %j", (onPart, onJoined, leftOut) => {
  const status = (decision) => ({ decision, verified: true, flaws: [], leftOut: [], evidence: [] });
  const joined = { change: "b", parts: ["a", "b"] };
  const other = { change: "d", parts: ["c", "d"] };
  const linked = withLinkedStatuses(
    new Map([
      [{ id: "first", change: "a" }, status(onPart)],
      [joined, status(onJoined)],
      [other, status(null)],
    ]),
  );
  expect(linked.get(joined)).toMatchObject({ leftOut, flaws: leftOut, verified: leftOut.length === 0 });
  expect(linked.get(other).leftOut).toEqual([]);
});

test("no choice of tasks holds a joined task beside one of its parts, and the default loses no single task", () => {
  const singles = [..."abcde"].map((change) => ({ change }));
  const all = [...singles, { change: "b", parts: ["a", "b"] }, { change: "f", parts: ["c", "d", "f"] }];
  const tags = fc.constantFrom([], ["hard"], ["lite,hard"], ["lite"]);
  const property = fc.property(fc.subarray(all), tags, (chosen, tags) => {
    const kept = withoutOverlap(chosen, { tags });
    const changes = kept.flatMap(({ change, parts }) => parts ?? change);
    expect(new Set(changes).size).toBe(changes.length);
    const isPreferred = ({ parts }) => `${tags}`.includes("hard") === Boolean(parts);
    expect(kept.filter(isPreferred)).toEqual(chosen.filter(isPreferred));
  });
  fc.assert(property, { seed: 21 });
});

describe("a feature that was built in two changes, with another between them", () => {
  const repo = calculator({ "src/all.js": text('"use strict";') });
  const base = repo.git("rev-parse", "HEAD");
  const table = (name, factor) => text(...numbered(110, (at) => `exports.${name}${at} = () => ${factor * at};`));
  const index = (...names) =>
    text('"use strict";', ...names.map((name) => `exports.${name} = require("./${name}.js");`));
  const checks = (name, factor) =>
    numbered(55, (at) => [`${name} ${at}`, `all.${name}.${name}${at}() === ${factor * at}`]);
  const tests = (...cases) => nodeTests(Object.fromEntries(cases.flat()), 'const all = require("../src/all.js");');
  const unrelated = [["unrelated", "all.double.double(1) === 2"]];
  const first = repo.commit("Add a table of even numbers\n\nEach gives twice its number. Refs #4", {
    "src/even.js": table("even", 2),
    "src/all.js": index("even"),
    "test/all.test.js": tests(checks("even", 2)),
  });
  const between = repo.commit("Export the doubling function from the index of all modules", {
    "src/all.js": index("even", "double"),
    "test/all.test.js": tests(checks("even", 2), unrelated),
  });
  const last = repo.commit("Add a table of tens\n\nEach gives ten times its number. Closes #4", {
    "src/tens.js": table("tens", 10),
    "src/all.js": index("even", "double", "tens"),
    "test/all.test.js": tests(checks("even", 2), unrelated, checks("tens", 10)),
  });
  const trial = library({ proof: { quickSuiteSeconds: 0 } });
  const id = `project-${first.slice(0, 10)}-joined`;
  let task = null;
  beforeAll(async () => {
    await trial.build(repo.path);
    [task] = (await trial.task("fix", id)).tasks;
    return () => trial[Symbol.dispose]();
  });

  test("is one hard task, which neither asks for nor shows the other change", () => {
    expect(task).toMatchObject({ base, change: last, tags: expect.arrayContaining(["source:joined", "hard"]) });
    expect(task.key.failToPass.filter((name) => name.includes(" > "))).toHaveLength(110);
    expect(task.prompt).toMatch(/Change 1: Add a table of even[\s\S]*Change 2: Add a table of tens/);
    expect(JSON.stringify([task.prompt, task.key, task.reference])).not.toMatch(/doubling|unrelated|double\.js/);
  });

  test("a run takes its parts, unless it asks for hard tasks", async () => {
    const idsIn = async (choice) => {
      const options = { agents: ["none"], unsandboxed: !HAS_SANDBOX, only: "all", ...choice };
      return (await trial.run("fix", options)).benchmarks[0].runs[0].attempts.map((attempt) => attempt.task);
    };
    expect(await idsIn({})).toEqual([last, between, first].map((commit) => `project-${commit.slice(0, 10)}`));
    expect(await idsIn({ tags: ["hard"] })).toEqual([id]);
  });

  test("is not among the tasks that are said to count, since its parts are", async () => {
    const list = await trial.tasks("fix");
    expect(list.tasks.filter(({ yieldsToParts }) => yieldsToParts).map((one) => one.id)).toEqual([id]);
    const parts = list.tasks.filter((one) => one.id !== id && one.leftOut.length === 0);
    expect(leftOutNote("fix", list.tasks)).toMatch(new RegExp(`^${parts.length} tasks count.*1 joined task`));
  });

  test("half of the work passes half of its tests", async () => {
    const half = repo.patch(base, { "src/even.js": table("even", 2), "src/all.js": index("even") });
    await gradePatches(trial, task, { half });
    const [{ tables }] = (await trial.report(["fix"], { ids: [id] })).benchmarks;
    expect(tables.find(({ name }) => name === "work").rows).toMatchObject([
      { resolved: 0, testsPassed: expect.closeTo(0.5, 1) },
    ]);
  });

  test("the source `large` takes it alone, and a build with a limit leaves it out", async () => {
    const built = async (options) =>
      (await trial.build(repo.path, { name: "other", ...options })).tasks.map((one) => one.id);
    expect(await built({ sources: ["large"] })).toEqual([id]);
    expect(await built({ limit: 4 })).not.toContain(id);
  });
});
