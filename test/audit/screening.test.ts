import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { costing } from "../support/bench.ts";
import { MANIFEST, nodeTests } from "../support/calculator.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { cli } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";
import { withModel } from "../support/review-bench.ts";
import { answering, promptOf, quotedIn } from "../support/review-model.ts";
import { opinion, passingScreens } from "../support/screening-model.ts";

const PAD = "exports.padDigits = (n) => String(n).padStart(2, '0');\n";

/** By name, oldest first: the message, the code before and after, and the check after and perhaps before. */
const CASES = {
  sound: [
    "Keep the level of a volume below ten",
    "exports.level = (n) => n;",
    "exports.level = (n) => Math.min(n, 9);",
    "it.level(12) === 9",
  ],
  feature: [
    "Add a way to halve a quantity",
    "exports.one = 1;",
    "exports.one = 1;\nexports.halve = (n) => n / 2;",
    "it.halve(4) === 2",
  ],
  declared: [
    "Release the open handles when a session is closed",
    "exports.handles = [];",
    "exports.handles = [];\nexports.close = () => exports.handles.splice(0);",
    "(it.close(), true)",
  ],
  renamed: [
    "Filter the list by the current remote",
    "exports.repo = () => 1;",
    "exports.remote = () => Math.max(1, Number(process.env.REMOTE ?? 0));",
    "it.remote() === 1",
    "it.repo() === 1",
  ],
  helper: [
    "Show the clock in the local time zone",
    "exports.clock = (date) => date.getUTCHours();",
    `exports.clock = (date) => [date.getHours(), date.getMinutes()].map(exports.padDigits).join(":");\n${PAD}`,
    "it.padDigits(1) === '01'",
  ],
};

const settings = { proof: { repeats: 1, quickSuiteSeconds: 0 }, environment: { node: process.versions.node } };
const repo = new Repo();
const from = join(folder(), "store");
const ids = {};
const built = {};
const open = (script = () => undefined) => withModel(script, { from, settings });
const nameOf = (id) => Object.keys(ids).find((name) => ids[name] === id);
const byName = ({ tasks }, field) => Object.fromEntries(tasks.map((task) => [nameOf(task.id), task[field]]));

beforeAll(async () => {
  const filesOf = (name, code, check) => ({
    [`src/${name}.js`]: `${code}\n`,
    ...(check && {
      [`test/${name}.test.js`]: nodeTests({ [name]: check }, `const it = require("../src/${name}.js");`),
    }),
  });
  const atFirst = Object.entries(CASES).map(([name, [, before, , , check]]) => filesOf(name, before, check));
  repo.commit("Start", Object.assign({ "package.json": MANIFEST }, ...atFirst));
  for (const [name, [message, , after, check]] of Object.entries(CASES))
    ids[name] = `project-${repo.commit(message, filesOf(name, after, check)).slice(0, 10)}`;
  using it = await withModel(() => undefined, { settings });
  Object.assign(built, await it.trial.build(repo.path));
  it.trial.close();
  cpSync(it.store, from, { recursive: true });
});

test("a build leaves out a task that a patch resolves without doing what the brief says", () => {
  expect(byName(built, "leftOut")).toEqual({
    sound: [],
    feature: [],
    declared: ["trivial"],
    renamed: ["trivial"],
    helper: ["helper-only"],
  });
  expect(byName(built, "evidence")).toMatchObject({
    declared: [{ evidence: "A patch that only declares `close` resolves it." }],
    renamed: [{ evidence: expect.stringContaining("renaming of `repo` to `remote`") }],
    helper: [{ evidence: expect.stringMatching(/only `padDigits`.*src\/helper.js/) }],
  });
  expect(built.tasks.filter(({ verified }) => verified)).toEqual([]);
});

test("build, run and report say what is left out, and a person or --only all brings it back", async () => {
  using it = await open();
  const reasons = "3 tasks (2 trivial, 1 helper-only)";
  writeFiles(it.cwd, { "repotrial.yaml": JSON.stringify(settings) });
  const rebuilt = await cli(it.cwd, ["build", repo.path]);
  expect(rebuilt.stdout).toContain(`2 tasks count. Left out of runs and scores: ${reasons}.`);
  expect(await it.trial.tasks("fix")).toMatchObject({ version: 1, hash: built.hash });

  expect(await it.run("none", {}, "fix")).toMatchObject({ tasks: 2, runs: [{ gradedTasks: 2 }] });
  expect(it.notes).toContain(`Left out of "fix": ${reasons}. --only all includes them.`);
  expect((await cli(it.cwd, ["report"])).stdout).toContain(`Left out of every score: ${reasons}.`);

  const reported = async (choice) => (await it.trial.report("fix", choice)).benchmarks[0];
  expect(await reported({ only: "all" })).toMatchObject({ tasks: 5, leftOutTasks: { tasks: 0 } });
  await it.trial.label("fix", { task: ids.helper, sort: "task", value: "accept", person: "first", reason: "Fine" });
  expect(await reported({})).toMatchObject({ tasks: 3, leftOutTasks: { tasks: 2 } });
});

test("a benchmark in which no task counts cannot be run, and its report says why", async () => {
  using it = await open();
  await it.trial.build(repo.path, { name: "flawed", candidates: 2 });
  await expect(it.run("none", {}, "flawed")).rejects.toMatchObject({ message: "Every task is left out." });
  expect((await it.trial.report("flawed")).benchmarks).toMatchObject([{ tasks: 0, leftOutTasks: { tasks: 2 } }]);
});

test("a limit is met with tasks that count", async () => {
  using it = await open();
  const { tasks } = await it.trial.build(repo.path, { name: "few", limit: 1 });
  expect(tasks.map(({ id }) => nameOf(id))).toEqual(["helper", "renamed", "declared", "feature"]);
});

describe("a build with a model", () => {
  const options = { model: "m", sources: ["tested"], jobs: 1, unsandboxed: !HAS_SANDBOX };
  const passing = passingScreens(() => undefined);
  const openWith = (script) => withModel(script, { from, settings: { ...settings, audit: { mutants: 0 } } });

  test("waits for all tasks' calls side by side, stays within its quote, and pays once", async () => {
    let release = () => {};
    const allAreWaiting = new Promise((resolve) => {
      release = resolve;
    });
    let waiting = 0;
    using it = await openWith(async (call) => {
      if (++waiting === Object.keys(CASES).length) release();
      await allAreWaiting;
      return passing(call);
    });
    const { plan } = await it.trial.build(repo.path, { ...options, dryRun: true });
    expect(it.model.calls).toEqual([]);
    const { version, tasks } = await it.trial.build(repo.path, options);
    expect(tasks.filter(({ verified }) => verified).map(({ id }) => nameOf(id))).toEqual(["feature", "sound"]);
    expect(plan.calls).toBeGreaterThanOrEqual(waiting);

    const paid = waiting;
    expect(await it.trial.build(repo.path, options)).toMatchObject({ version });
    expect(await it.trial.build(repo.path)).toMatchObject({ version });
    expect(waiting).toBe(paid);
  });

  test("stops at its budget, and still makes the checks that cost nothing", async () => {
    using it = await openWith((call) => ({ ...passing(call), tokens: costing(1) }));
    const limited = await it.trial.build(repo.path, { ...options, budget: 1 });
    expect(limited.spending).toMatchObject({ spent: 1, stopped: "budget" });
    expect(byName(limited, "leftOut")).toEqual(byName(built, "leftOut"));
  });
});

describe("attempts that all fail alike", () => {
  const writing = (most) => `cmd:echo 'exports.level = (n) => Math.min(n, ${most}); // By Claude' > src/sound.js`;
  const statusIn = async ({ trial }) => (await trial.tasks("fix", { ids: [ids.sound] })).tasks[0];

  test("make a task suspect, and it counts until a model finds it at fault", async () => {
    const shown = [];
    using it = await open((call) => {
      const [attempt] = quotedIn(promptOf(call), "attempt");
      if (!attempt) return answering(opinion());
      shown.push(promptOf(call));
      return answering({ reason: "Any level below ten is right.", fault: call.model === "m" ? "task" : "attempt" });
    });
    await it.run(writing(8), { ids: [ids.sound] }, "fix");
    expect(await statusIn(it)).toMatchObject({ flags: [] });
    await it.run(writing(7), { ids: [ids.sound] }, "fix");
    expect(await statusIn(it)).toMatchObject({ flags: ["suspect"], leftOut: [] });

    const audit = (model) =>
      it.trial.audit("fix", { tags: ["suspect"], quick: true, model, unsandboxed: !HAS_SANDBOX });
    await audit("n");
    expect(await statusIn(it)).toMatchObject({ verified: true, leftOut: [] });
    await audit("m");
    expect(await statusIn(it)).toMatchObject({ verified: false, leftOut: ["model:task-at-fault"] });
    expect(shown).toHaveLength(4);
    expect(shown.join()).toContain("Math.min(n, 7)");
    expect(shown.join()).not.toMatch(/Claude|cmd:/);
    const { runs } = (await it.trial.report("fix")).benchmarks[0];
    expect(runs.flatMap(({ attempts }) => attempts)).toEqual([]);

    await it.run(writing(9), { ids: [ids.sound] }, "fix");
    expect((await statusIn(it)).flags).not.toContain("suspect");
  });
});
