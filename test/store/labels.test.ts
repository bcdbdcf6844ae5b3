import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { benchmarkHash } from "../../src/domain/benchmark.ts";
import { Repotrial } from "../../src/index.ts";
import { Store } from "../../src/store/store.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { shop, withQaModel } from "../support/qa-bench.ts";
import { folder, Repo } from "../support/repo.ts";
import { confirmKeys, reviewedProject } from "../support/review-bench.ts";
import { answering, promptOf, questionOf, quotedIn } from "../support/review-model.ts";

const QUESTIONS = [
  { question: "Where is a price rounded?", answer: "In to_cents." },
  { question: "What saves an order?", answer: "The function persist." },
  { question: "Which class is cached?", answer: "The class Disk." },
];

/** The library on a store of its own. `questions` are written to the file that it reads its own questions from. */
function open(parts = {}) {
  const cwd = folder();
  const store = join(cwd, "store");
  const notes = [];
  const questions = join(cwd, "questions.jsonl");
  const trial = new Repotrial({
    store,
    settings: { jobs: 2, proof: { repeats: 1 }, ...(parts.questions && { qa: { questions } }) },
    progress: (event) => event.type === "note" && notes.push(event.text),
    kinds: parts.kinds,
  });
  const setQuestions = (rows) => writeFileSync(questions, rows.map((row) => JSON.stringify(row)).join("\n"));
  if (parts.questions) setQuestions(parts.questions);
  return { trial, store, notes, setQuestions, [Symbol.dispose]: () => trial[Symbol.dispose]() };
}

const say = (trial, name, task, sort, value, more = {}) =>
  trial.label(name, { task: task.id, sort, value, person: "first", reason: "Because", ...more });
const decisions = async (trial, name) => (await trial.tasks(name)).tasks.map(({ decision }) => decision);

function cloneOf(repo, name) {
  const path = join(folder(), name);
  repo.git("clone", "--quiet", ".", path);
  return path;
}

async function exportLabels(trial, name) {
  const output = join(folder(), "labels.jsonl");
  await trial.export(name, { format: "labels", output });
  return output;
}

/** The file as a release that knew no fingerprints wrote it. */
function withoutFingerprints(file) {
  const output = join(folder(), "labels.jsonl");
  writeFileSync(output, readFileSync(file, "utf8").replace(/,"(fingerprint|editedBrief)":"\w+"/g, ""));
  return output;
}

const FILES = [
  ["with fingerprints", (file) => file],
  ["without fingerprints", withoutFingerprints],
];

/** Saves the first version of a benchmark with changed tasks, as another machine or release would have built them. */
function saveChanged(fromFolder, toFolder, name, change) {
  const from = new Store(fromFolder);
  const benchmark = from.benchmark(name, 1);
  from.close();
  const tasks = benchmark.tasks.flatMap((task) => change(structuredClone(task)));
  const to = new Store(toFolder);
  to.saveBenchmark({ ...benchmark, tasks, hash: benchmarkHash(tasks) });
  to.close();
}

describe("labels on questions", () => {
  test("hold after a commit, lapse with their reference, and the build says where runs and labels stay", async () => {
    const repo = shop();
    using it = open({ questions: QUESTIONS });
    const { trial } = it;
    const { tasks } = await trial.build(repo.path, { kind: "qa" });
    await say(trial, "qa", tasks[0], "task", "reject");
    await say(trial, "qa", tasks[1], "edit", "What writes an order to disk?");
    await say(trial, "qa", tasks[2], "task", "accept");
    await trial.run("qa", { agents: ["none"] });

    repo.commit("Add a readme", { "README.md": "# Shop\n" });
    const rebuilt = await trial.build(repo.path, { kind: "qa" });
    expect(await decisions(trial, "qa")).toEqual(["reject", "accept", "accept"]);
    expect(rebuilt.tasks[1].prompt).toBe("What writes an order to disk?");
    expect(it.notes.join()).toMatch(/runs on 2 tasks stay with version 2.*repotrial report qa@2/);
    expect((await trial.report("qa@2")).benchmarks[0].runs[0].attempts).toHaveLength(2);

    it.setQuestions(QUESTIONS.map((row, index) => (index < 2 ? { ...row, answer: "Elsewhere." } : row)));
    const changed = await trial.build(repo.path, { kind: "qa" });
    expect(await decisions(trial, "qa")).toEqual([null, null, "accept"]);
    expect(changed.tasks[1].originalPrompt).toBeNull();
    expect(it.notes.at(-1)).toMatch(/has changed, which leaves 3 labels with version 3/);
  });

  test("that were stored without fingerprints hold after a commit", async () => {
    const repo = shop();
    using it = open({ questions: QUESTIONS });
    const { tasks } = await it.trial.build(repo.path, { kind: "qa" });
    await say(it.trial, "qa", tasks[0], "task", "reject");
    await say(it.trial, "qa", tasks[1], "edit", "What writes an order to disk?");
    const store = new Store(it.store);
    store.sql.write("UPDATE labels SET value = json_remove(value, '$.fingerprint', '$.editedBrief')");
    store.close();
    repo.commit("Add a readme", { "README.md": "# Shop\n" });
    const rebuilt = await it.trial.build(repo.path, { kind: "qa" });
    expect(await decisions(it.trial, "qa")).toEqual(["reject", "accept", null]);
    expect(rebuilt.tasks[1].prompt).toBe("What writes an order to disk?");
  });

  test.each(FILES)("reach a later commit in a folder of another name, in a file %s", async (_title, rewrite) => {
    const repo = shop();
    using ours = open({ questions: QUESTIONS });
    const { tasks } = await ours.trial.build(repo.path, { kind: "qa" });
    await say(ours.trial, "qa", tasks[0], "task", "reject");
    await say(ours.trial, "qa", tasks[1], "edit", "What writes an order to disk?");
    await say(ours.trial, "qa", tasks[2], "task", "reject");
    const file = rewrite(await exportLabels(ours.trial, "qa"));

    repo.commit("Add a readme", { "README.md": "# Shop\n" });
    using theirs = open({ questions: QUESTIONS.with(2, { ...QUESTIONS[2], answer: "The class Warm." }) });
    // The brief's template has this word too.
    await theirs.trial.build(cloneOf(repo, "code"), { kind: "qa" });
    expect(await theirs.trial.importLabels("qa", file)).toMatchObject({ added: 4, unmatched: 1 });
    expect(await decisions(theirs.trial, "qa")).toEqual(["reject", "accept", null]);
    expect((await theirs.trial.tasks("qa")).tasks[1].prompt).toBe("What writes an order to disk?");
    expect(await ours.trial.importLabels("qa", await exportLabels(theirs.trial, "qa"))).toMatchObject({ added: 0 });
  });

  test("that were computed hold when the code moves to other lines", async () => {
    const repo = shop();
    using it = open();
    const { tasks } = await it.trial.build(repo.path, { kind: "qa" });
    for (const task of tasks) await say(it.trial, "qa", task, "task", "reject");
    const cart = readFileSync(join(repo.path, "shop/cart.py"), "utf8");
    repo.commit("Add a comment", { "shop/cart.py": `# The cart.\n${cart}` });
    await it.trial.build(repo.path, { kind: "qa" });
    expect(tasks.length).toBeGreaterThan(1);
    expect(await decisions(it.trial, "qa")).toEqual(tasks.map(() => "reject"));
  });

  test("that a model wrote hold after a commit, and a renamed folder calls no model", async () => {
    const repo = shop();
    using it = await withQaModel((call) => {
      const prompt = promptOf(call);
      const [place] = quotedIn(prompt, "source").map((text) => /^\S+/.exec(text)[0]);
      const replies = {
        question: { question: `${/start with the word "(\w+)"/.exec(prompt)?.[1]} is a price added up?` },
        answer: { answer: `Step by step (${place}).`, missing: [] },
        facts: { facts: ["Step by step"] },
        unsupported: { unsupported: [], isComplete: true, isClear: true, reason: "Fine." },
      };
      if (questionOf(call) === "text") return { text: "I do not know." };
      return replies[questionOf(call)] && answering(replies[questionOf(call)]);
    });
    const build = (path) => it.trial.build(path, { kind: "qa", model: "m", limit: 1 });
    const first = await build(repo.path);
    await say(it.trial, "qa", first.tasks[0], "task", "reject");
    repo.commit("Add a licence", { LICENSE: "Free.\n" });
    const second = await build(repo.path);
    expect(second.tasks).toMatchObject([{ decision: "reject", base: repo.git("rev-parse", "HEAD") }]);

    const calls = it.model.calls.length;
    const renamed = join(dirname(repo.path), "renamed");
    renameSync(repo.path, renamed);
    expect((await build(renamed)).hash).toBe(second.hash);
    expect(it.model.calls).toHaveLength(calls);
  });

  test("keep an overruled score wherever the same answer gets the same verdict", async () => {
    const repo = shop();
    using it = open({ questions: QUESTIONS.slice(0, 1) });
    const score = async () => (await it.trial.run("qa", { agents: ["none"] })).benchmarks[0].runs[0].attempts[0].score;
    const { tasks } = await it.trial.build(repo.path, { kind: "qa" });
    expect(await score()).toBe(0);
    const [{ subject }] = (await it.trial.viewer().task("qa", tasks[0].id)).attempts[0].rulings;
    await say(it.trial, "qa", tasks[0], "ruling", "0.5", { subject });
    repo.commit("Add a readme", { "README.md": "# Shop\n" });
    await it.trial.build(repo.path, { kind: "qa" });
    expect(await score()).toBe(0.5);
    await say(it.trial, "qa", tasks[0], "edit", "Where is a price made whole?");
    expect(await score()).toBe(0);
  });
});

describe("labels on fixes", () => {
  const repo = new Repo();
  const ours = open();
  let file: string;
  beforeAll(async () => {
    repo.commit("Start", {
      "package.json": '{"name":"sums","version":"1.0.0","scripts":{"test":"node --test"}}',
      "left.js": "exports.left = (a, b) => a + b;\n",
    });
    repo.commit("Stock grows when items are sold\n\nleft(5, 2) gives 7 where 3 is expected.", {
      "left.js": "exports.left = (a, b) => a - b;\n",
      "test/left.test.js":
        "require('node:test')('left', () => require('assert').equal(require('../left.js').left(5, 2), 3));\n",
    });
    const { tasks } = await ours.trial.build(repo.path);
    await say(ours.trial, "fix", tasks[0], "task", "reject", { person: "second" });
    await say(ours.trial, "fix", tasks[0], "edit", "Selling must lower the stock.");
    file = await exportLabels(ours.trial, "fix");
    return () => ours[Symbol.dispose]();
  });

  /** A store with our unedited task, after `change`. */
  function colleague(change) {
    const theirs = open();
    saveChanged(ours.store, theirs.store, "fix", change);
    return theirs;
  }

  test.each(FILES)("hold under other timeouts, packages and test ids, in a file %s", async (_title, rewrite) => {
    using theirs = colleague((task) => {
      task.id = task.id.replace("project", "checkout");
      task.environment.recipe.packages = ["left-pad@1.3.0"];
      task.key.plan.timeoutSeconds += 5;
      task.key.failToPass = ["another id"];
      return task;
    });
    expect(await theirs.trial.importLabels("fix", rewrite(file))).toMatchObject({ added: 3, unmatched: 0 });
    const { tasks } = await theirs.trial.tasks("fix");
    expect(tasks).toMatchObject([{ decision: "disputed", prompt: "Selling must lower the stock." }]);
    expect(theirs.notes.some((note) => note.includes("fix alone"))).toBe(rewrite === withoutFingerprints);
  });

  test.each([
    ["brief", (task) => ({ ...task, brief: { prompt: "The text of an issue." } })],
    ["fix", (task) => ({ ...task, change: "f".repeat(40) })],
  ])("lapse under another %s", async (_title, change) => {
    using theirs = colleague(change);
    expect(await theirs.trial.importLabels("fix", file)).toMatchObject({ unmatched: 3 });
    expect((await theirs.trial.tasks("fix")).tasks).toMatchObject([{ decision: null, originalPrompt: null }]);
  });
});

test.each(FILES)("labels on reviews reach a clone of another name, in a file %s", async (_title, rewrite) => {
  const repo = reviewedProject();
  using ours = open();
  using theirs = open();
  const { tasks } = await ours.trial.build(repo.path, { kind: "review" });
  await theirs.trial.build(cloneOf(repo, "checkout"), { kind: "review" });
  await say(ours.trial, "review", tasks[1], "task", "reject");
  await theirs.trial.importLabels("review", rewrite(await exportLabels(ours.trial, "review")));
  expect(await decisions(theirs.trial, "review")).toEqual([null, "reject", null, null]);
});

test("a repository that gains a remote keeps its tasks' ids, and so their attempts", async () => {
  const repo = reviewedProject();
  using it = await withQaModel(() => ({ text: "Looks fine." }), { settings: { forge: { type: "none" } } });
  const before = await it.trial.build(repo.path, { kind: "review" });
  await confirmKeys(it.store);
  await it.trial.run("review", { agents: ["plain-review:m"], unsandboxed: !HAS_SANDBOX });
  repo.git("remote", "add", "origin", `${it.model.url}/acme/sums.git`);
  const after = await it.trial.build(repo.path, { kind: "review" });
  expect(after.hash).toBe(before.hash);
  expect((await it.trial.report("review")).benchmarks[0].runs[0].attempts).toHaveLength(4);
});

test("labels on an outside kind follow its brief and its key, and a rejected copy leaves the original alone", async () => {
  const { locate } = await import("../../examples/locate/kind.mjs");
  using it = open({ kinds: [locate] });
  const { tasks } = await it.trial.build(reviewedProject().path, { kind: "locate", limit: 2 });
  for (const task of tasks) await say(it.trial, "locate", task, "task", "reject");
  saveChanged(it.store, it.store, "locate", (task) =>
    task.id === tasks[0].id ? { ...task, id: "renamed", tags: ["new"] } : { ...task, key: { files: ["other.js"] } },
  );
  expect(await decisions(it.trial, "locate")).toEqual(["reject", null]);

  saveChanged(it.store, it.store, "locate", (task) => (task.id === tasks[0].id ? [task, { ...task, id: "copy" }] : []));
  expect(await decisions(it.trial, "locate")).toEqual(["reject", null]);
  expect((await it.trial.tasks("locate", { ids: ["copy"] })).tasks).toMatchObject([{ decision: null }]);
});

test("a query for one row is not answered with the row of an earlier query for all", () => {
  const store = new Store(folder());
  const query = "SELECT value FROM json_each('[1, 2]') WHERE value = ?";
  expect(store.sql.rows(query, 1)).toEqual([{ value: 1 }]);
  expect(store.sql.row(query, 2)).toMatchObject({ value: 2 });
  store.close();
});
