import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { FIX } from "../support/bench.ts";
import { MANIFEST, nodeTests } from "../support/calculator.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { cli, json, library } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";
import { withModel } from "../support/review-bench.ts";
import { answering, promptOf, questionOf, quotedIn } from "../support/review-model.ts";
import { opinion } from "../support/screening-model.ts";

/** Tests read it, so that the world can change after a task was proved. */
const world = writeFiles(folder(), { steady: "", service: "" });
const exists = (name) => `require("fs").existsSync(${JSON.stringify(join(world, name))})`;
const CLAMP = "(n) => {\n  if (n < 0) return 0;\n  if (n > 9) return 9;\n  return n;\n}";

/** By name: the message, the code before and after, and the check. */
const CASES = {
  sound: [
    "Keep a digit between zero and nine",
    "(n) => {\n  return n;\n}",
    `/** A digit. */ ${CLAMP}`,
    "it(-1) === 0 && it(12) === 9 && it(4) === 4",
  ],
  weak: ["Keep a level between zero and nine", "(n) => {\n  return n;\n}", CLAMP, "it(-1) === 0 && it(4) === 4"],
  unfair: [
    "Say why a negative age is refused",
    '() => ""',
    '() => "ages start at zero"',
    'it() === "ages start at zero"',
  ],
  leaky: [
    "Percentages are too small. Use `Math.round(share * 100)` instead.",
    "(share) => share",
    "(share) => Math.round(share * 100)",
    "it(0.5) === 50",
  ],
  thin: ["Fix edge cases", "() => 1", "() => 2", "it() === 2"],
  flaky: [
    "Give three as the number of retries",
    "() => 1",
    "() => 3",
    `it() === 3 && (${exists("steady")} || Math.random() < 0.5)`,
  ],
  decayed: ["Give four as the number of workers", "() => 1", "() => 4", `it() === 4 && ${exists("service")}`],
};

const settings = {
  jobs: 2,
  proof: { repeats: 1, quickSuiteSeconds: 0 },
  environment: { mounts: [world], node: process.versions.node },
  audit: { repeats: 1 },
};
const repo = new Repo();
const from = join(folder(), "store");
const ids = {};
const open = (script = () => undefined, more = {}) => withModel(script, { from, settings: { ...settings, ...more } });
const flagsOf = ({ tasks }) =>
  Object.fromEntries(tasks.map(({ id, flags }) => [Object.keys(ids).find((name) => ids[name] === id), flags]));

beforeAll(async () => {
  const source = (code) => `module.exports = ${code};\n`;
  repo.commit("Start", {
    "package.json": MANIFEST,
    ...Object.fromEntries(Object.entries(CASES).map(([name, [, before]]) => [`src/${name}.js`, source(before)])),
  });
  for (const [name, [message, , after, check]] of Object.entries(CASES)) {
    const tests = nodeTests({ [name]: check }, `const it = require("../src/${name}.js");`);
    ids[name] =
      `project-${repo.commit(message, { [`src/${name}.js`]: source(after), [`test/${name}.test.js`]: tests }).slice(0, 10)}`;
  }
  using it = await withModel(() => undefined, { settings });
  await it.trial.build(repo.path);
  rmSync(join(world, "service"));
  await it.trial.audit("fix");
  it.trial.close();
  cpSync(it.store, from, { recursive: true });
});

test("each planted flaw is repaired or flagged with its evidence, and a sound task is not", async () => {
  using it = await open();
  const list = await it.trial.tasks("fix");
  expect(flagsOf(list)).toEqual({
    sound: [],
    weak: ["weak"],
    unfair: [],
    leaky: ["leaky"],
    thin: ["thin"],
    flaky: [],
    decayed: ["decayed"],
  });
  const evidence = (name) => list.tasks.find(({ id }) => id === ids[name]).evidence[0].evidence;
  expect(evidence("weak")).toBe("src/weak.js:3: the tests pass with `false` in place of `n > 9`.");
  expect(list.tasks.find(({ id }) => id === ids.unfair).prompt).toContain("ages start at zero");
  expect(evidence("leaky")).toContain("src/leaky.js:1");
  expect(evidence("decayed")).toMatch(/^The real fix failed in 1 of 1 runs. test\/decayed.test.js > decayed/);
});

test("a task whose real fix passes only now and then is flaky", async () => {
  using it = await open(undefined, { audit: { repeats: 16, mutants: 0 } });
  rmSync(join(world, "steady"));
  try {
    expect(flagsOf(await it.trial.audit("fix", { ids: [ids.flaky] }))).toEqual({ flaky: ["flaky"] });
  } finally {
    writeFileSync(join(world, "steady"), "");
  }
  using later = library({ ...settings, audit: { repeats: 1, mutants: 0 } }, { store: it.store });
  expect(flagsOf(await later.audit("fix", { ids: [ids.flaky] }))).toEqual({ flaky: ["flaky"] });
  expect(flagsOf(await later.audit("fix", { ids: [ids.flaky], fresh: true }))).toEqual({ flaky: [] });
});

test("an edit of the brief leaves the flags on the tests, and another's rejection", async () => {
  using it = await open();
  const say = (person, sort, value) => it.trial.label("fix", { task: ids.weak, person, sort, value, reason: "So" });
  await say("first", "task", "reject");
  await say("second", "edit", "A share of one half is shown as 0.5 percent.");
  expect((await it.trial.tasks("fix", { ids: [ids.weak] })).tasks).toMatchObject([
    { flags: ["weak"], decision: "disputed", pending: ["brief", "size", "unfair"], leftOut: ["weak"] },
  ]);
});

test("subsets hold on run, report and export, and people have the last word", async () => {
  using it = await open();
  writeFiles(it.cwd, { "repotrial.yaml": JSON.stringify(settings) });
  const exported = async (...flags) =>
    (await json(it.cwd, ["export", "fix", "--format", "swe-bench", ...flags])).map((row) => row.instance_id);
  const chosen = async (choice) => Object.keys(flagsOf(await it.trial.tasks("fix", choice)));
  expect(await chosen({ only: "sound" })).toEqual(["flaky", "unfair", "sound"]);
  expect(await chosen({ tags: ["weak,thin"], withoutTags: ["thin"] })).toEqual(["weak"]);
  expect(await chosen({ paths: ["src/{leaky,sound}.js"], since: "2025-04-01T03:00", until: "2025-04" })).toEqual([
    "leaky",
  ]);
  await expect(chosen({ tags: ["waek"] })).rejects.toMatchObject({
    code: "no-tasks",
    next: expect.stringContaining("weak"),
  });

  const accepted = await cli(it.cwd, [
    "label",
    "fix",
    ids.weak,
    "--accept",
    "--by",
    "first",
    "--reason",
    "Good enough",
  ]);
  expect(accepted.stdout).toBe(`${ids.weak} is accepted.\n`);
  await it.trial.label("fix", {
    task: ids.flaky,
    sort: "task",
    value: "reject",
    person: "first",
    reason: "It rolls dice",
  });
  expect(await exported("--only", "verified")).toEqual([ids.weak]);
  expect(await exported()).toEqual([ids.unfair, ids.weak, ids.sound]);
  const { benchmarks } = await it.trial.run("fix", { agents: ["gold"], only: "sound" });
  expect(benchmarks[0]).toMatchObject({
    tasks: 3,
    subset: { of: 7, choice: "--only sound" },
    runs: [{ gradedTasks: 3 }],
  });
  expect((await it.trial.report("fix", { tags: ["weak"] })).benchmarks[0].runs[0].attempts).toMatchObject([
    { task: ids.weak },
  ]);
  expect((await it.trial.report("fix")).benchmarks[0].leftOutTasks.reasons).toContainEqual({
    reason: "rejected",
    tasks: 1,
  });
});

test("a model labels the tasks and rewrites briefs, which makes a version that outlives a build", async () => {
  const GOOD = "A share of one half is shown as 0.5, and should be shown as 50 per cent.";
  using it = await open((call) => {
    const prompt = promptOf(call);
    const [brief] = quotedIn(prompt, "brief");
    if (questionOf(call) === "clear")
      return answering(opinion(brief.includes("edge") ? { clear: "Which cases?" } : {}));
    // Its first report of the leaky task leaks again, and each of the thin one stays thin.
    if (brief.includes("edge")) return answering({ report: "It is broken." });
    return answering({
      report: prompt.includes("was refused") ? GOOD : "It should give Math.round(share * 100) for a share.",
    });
  });
  const both = [ids.thin, ids.leaky];
  await it.trial.run("fix", { agents: [`cmd:${FIX}`], ids: both, unsandboxed: !HAS_SANDBOX });
  expect((await it.trial.audit("fix", { ids: both, model: "m", dryRun: true })).plan.calls).toBeGreaterThanOrEqual(8);
  expect(it.model.calls).toEqual([]);

  const audited = await it.trial.audit("fix", { ids: both, model: "m" });
  expect(audited).toMatchObject({ version: 2, rewritten: [ids.leaky], spending: { stopped: null } });
  expect(audited.tasks).toMatchObject([
    {
      flags: ["thin", "model:unclear"],
      evidence: [{ model: null }, { model: "openai/m", evidence: "Which cases?" }],
      originalPrompt: null,
    },
    { flags: [], verified: true, prompt: `${GOOD}\n`, originalPrompt: `${CASES.leaky[0]}\n` },
  ]);
  expect(audited.tasks[1].tags).toEqual(
    expect.arrayContaining(["brief:model-rewritten", "model-difficulty:under-1-hour"]),
  );

  using hasty = library({ ...settings, limits: { seconds: 100 } }, { store: it.store });
  await hasty.run("fix", { agents: [`cmd:${FIX}`], ids: [ids.thin], unsandboxed: !HAS_SANDBOX });
  const attempted = async (name) =>
    (await it.trial.report(name, { only: "all" })).benchmarks[0].runs[0].attempts.map(({ task }) => task);
  expect([await attempted("fix@1"), await attempted("fix")]).toEqual([both, [ids.thin]]);
  expect(await it.trial.build(repo.path)).toMatchObject({ version: 2, hash: audited.hash });
  await expect(it.trial.report("fix@3")).rejects.toMatchObject({ next: "Its versions are 1 to 2." });
});
