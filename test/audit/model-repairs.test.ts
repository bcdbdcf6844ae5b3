import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { MANIFEST, nodeTests } from "../support/calculator.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { folder, Repo } from "../support/repo.ts";
import { withModel } from "../support/review-bench.ts";
import { answering, promptOf, questionOf, quotedIn } from "../support/review-model.ts";
import { opinion } from "../support/screening-model.ts";

const MESSAGE = "Clamp the level with two early returns";
const REPORT = "A level leaves its range\n\nA level below zero must become zero, and one above nine must become nine.";
const level = (body) => `exports.level = (n) => {\n${body}  return n;\n};\n`;
const LOWER = "  if (n < 0) return 0;\n";
const levelTests = (cases) =>
  nodeTests({ middle: "level(4) === 4", ...cases }, 'const { level } = require("../src/level.js");');

const repo = new Repo();
const from = join(folder(), "store");
const settings = { proof: { repeats: 1, quickSuiteSeconds: 0 }, environment: { node: process.versions.node } };

beforeAll(async () => {
  repo.commit("Start", { "package.json": MANIFEST, "src/level.js": level(""), "test/level.test.js": levelTests({}) });
  // No test has a level above nine.
  repo.commit(MESSAGE, {
    "src/level.js": level(`${LOWER}  if (n > 9) return 9;\n`),
    "test/level.test.js": levelTests({ low: "level(-1) === 0" }),
  });
  using it = await withModel(() => undefined, { settings });
  await it.trial.build(repo.path);
  it.trial.close();
  cpSync(it.store, from, { recursive: true });
});

/** Builds with a model that answers each question by a function of its prompt. */
async function build(answers, mutants = 0) {
  const script = { report: () => ({ report: REPORT }), clear: () => opinion(), ...answers };
  const it = await withModel((call) => answering(script[questionOf(call)](promptOf(call))), {
    from,
    settings: { ...settings, audit: { mutants } },
  });
  const again = () => it.trial.build(repo.path, { unsandboxed: !HAS_SANDBOX, model: "m", sources: ["tested"] });
  await again();
  const [task] = (await it.trial.tasks("fix", { only: "all" })).tasks;
  return { ...it, task, again, asked: () => it.model.calls.map(questionOf) };
}

const problemsIn = (prompt) => quotedIn(prompt, "problems")[0];

describe("a brief that was written after the fix", () => {
  test("is rewritten and screened in two calls, which a later build does not repeat", async () => {
    using it = await build({});
    expect(it.task).toMatchObject({ prompt: `${REPORT}\n`, flags: [], verified: true });
    expect(it.task.tags).toContain("brief:model-rewritten");
    await it.again();
    expect(it.asked()).toEqual(["report", "clear"]);
    const screen = promptOf(it.model.calls[1]);
    expect(quotedIn(screen, "brief")).toEqual([REPORT]);
    expect(screen).not.toContain(MESSAGE);
  });

  test("keeps its words until the screen can read the report, which is paid for once", async () => {
    let isAnswering = false;
    using it = await build({ clear: () => (isAnswering ? opinion() : {}) });
    expect(it.task).toMatchObject({ prompt: `${MESSAGE}\n`, verified: false });
    isAnswering = true;
    expect((await it.again()).tasks).toMatchObject([{ prompt: `${REPORT}\n`, verified: true }]);
    expect(it.asked().filter((question) => question === "report")).toHaveLength(1);
  });

  test("is asked for again if the report holds the fix's code", async () => {
    const report = (prompt) => ({
      report: problemsIn(prompt).includes("src/level.js:2") ? REPORT : `A negative level is wrong. Add${LOWER}`,
    });
    using it = await build({ report });
    expect(it.task.prompt).toBe(`${REPORT}\n`);
    expect(it.asked()).toEqual(["report", "report", "clear"]);
  });

  test("is revised with the screen's objection, and the last screen is paid for once", async () => {
    const vague = "A negative level should become some value within the range.";
    using it = await build({
      report: (prompt) => ({ report: problemsIn(prompt).includes("Zero is not stated.") ? REPORT : vague }),
      clear: (prompt) => opinion(prompt.includes(vague) ? { fair: "Zero is not stated." } : {}),
    });
    expect(it.task).toMatchObject({ prompt: `${REPORT}\n`, flags: [] });
    expect(it.asked()).toEqual(["report", "clear", "report", "clear"]);
  });

  test("stays flagged if every report tells how, and no tests are written for it", async () => {
    using it = await build({ clear: () => opinion({ unspoiled: "It names the cause." }) }, 8);
    expect(it.task).toMatchObject({ flags: ["model:leaky"], verified: false });
    expect(it.asked()).not.toContain("rulings");
  });
});

describe("a wrong version of the fix that passes the tests", () => {
  /** The likeliest mutants are the fix without each of its two conditions. */
  const MUTANTS = 2;
  const adding = (check, path = "test/level.test.js") => ({
    rulings: [{ version: 1, reason: "Twelve stays twelve.", isWrong: true }],
    insertions: [{ path, afterLine: 5, code: `test("high", () => assert.ok(${check}));` }],
  });
  const scoreOf = async (it, agent) => {
    const { benchmarks } = await it.trial.run("fix", { agents: [agent], only: "all", unsandboxed: !HAS_SANDBOX });
    return benchmarks[0].runs[0].attempts[0].score;
  };
  const HALF_FIX = "cmd:echo 'exports.level = (n) => Math.max(0, n);' > src/level.js";

  test("is killed by an added test, after one that fails on the real fix was refused", async () => {
    const rulings = (prompt) =>
      adding(problemsIn(prompt).includes("these fail:\ntest/level.test.js > high") ? "level(12) === 9" : "false");
    using it = await build({ rulings }, MUTANTS);
    expect(it.asked()).toEqual(["report", "clear", "rulings", "rulings", "clear"]);
    expect(it.task.flags).toEqual([]);
    expect(it.task.tags).toContain("tests:model-added");
    expect([await scoreOf(it, "gold"), await scoreOf(it, HALF_FIX)]).toEqual([1, 0]);
  });

  test.each([
    ["kills nothing", adding("level(5) === 5"), "Every wrong version passes"],
    ["is put into the source", adding("true", "src/level.js"), "not one of the files"],
    ["reads the source", adding('require("fs").readFileSync("src/level.js").includes("9")'), "read the source"],
    ["does not follow from the brief", adding("level(77) === 9"), "Nothing says so."],
  ])("flags the task if the added test %s", async (_, answer, problem) => {
    const clear = (prompt) => opinion(prompt.includes("level(77)") ? { fair: "Nothing says so." } : {});
    using it = await build({ rulings: () => answer, clear }, MUTANTS);
    expect(it.task.flags).toEqual(["model:weak"]);
    expect(it.task.tags).not.toContain("tests:model-added");
    const last = it.model.calls.findLast((call) => questionOf(call) === "rulings");
    expect(problemsIn(promptOf(last))).toContain(problem);
  });

  test("is no flaw, in a later audit too, if it meets the brief", async () => {
    const rulings = () => ({ rulings: [{ version: 1, reason: "It is left open.", isWrong: false }], insertions: [] });
    using it = await build({ rulings }, MUTANTS);
    expect(it.asked()).toEqual(["report", "clear", "rulings"]);
    expect((await it.trial.audit("fix")).tasks).toMatchObject([{ flags: [], verified: true }]);
    expect(await scoreOf(it, HALF_FIX)).toBe(1);
  });
});

describe("tests that are too long for one call", () => {
  const LAST = "level(-7) === 0";

  async function buildWith(lines, screen) {
    const long = new Repo();
    long.commit("Start", { "package.json": MANIFEST, "src/level.js": level(""), "test/level.test.js": levelTests({}) });
    const filler = `// ${"A long remark. ".repeat(66)}\n`.repeat(lines);
    long.commit(MESSAGE, { "src/level.js": level(LOWER), "test/level.test.js": filler + levelTests({ low: LAST }) });
    const script = { report: () => ({ report: REPORT }), clear: screen };
    using it = await withModel((call) => answering(script[questionOf(call)](promptOf(call))), {
      settings: { ...settings, audit: { mutants: 0 } },
    });
    await it.trial.build(long.path, { unsandboxed: !HAS_SANDBOX, model: "m", sources: ["tested"] });
    return (await it.trial.tasks("fix", { only: "all" })).tasks[0];
  }

  test("are screened to their last assertion", async () => {
    const unfair = opinion({ fair: "Minus seven is a surprise." });
    const task = await buildWith(150, (prompt) => (prompt.includes(LAST) ? unfair : opinion()));
    expect(task).toMatchObject({ leftOut: ["model:unfair"], verified: false });
  });

  test("leave their task unverified where they cannot all be read", async () => {
    expect(await buildWith(700, () => opinion())).toMatchObject({ leftOut: ["model:unread"], verified: false });
  });
});
