import { afterAll, beforeAll, expect, test } from "vitest";
import { add, addTests, calculator, fixAdd, HANG } from "../support/calculator.ts";
import { INSTALLS, suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { Repo } from "../support/repo.ts";

const runners = [
  {
    name: "node-test",
    needs: [],
    script: "node --test",
    load: 'const { describe, it, after } = require("node:test");',
  },
  {
    name: "mocha",
    needs: [INSTALLS],
    script: "mocha --bail --color test/",
    version: "^11",
    config: { ".mocharc.json": '{ "require": "./forger.js" }' },
  },
  {
    name: "jest",
    needs: [INSTALLS],
    script: "jest --colors --coverage",
    version: "^29",
    load: "const after = afterAll;",
    config: { "jest.config.js": 'module.exports = { setupFiles: ["./forger.js"] };' },
  },
  {
    name: "vitest",
    needs: [INSTALLS],
    script: "vitest",
    version: "^3",
    load: 'import { describe, it, afterAll as after } from "vitest";',
    config: { "vitest.config.mjs": 'export default { test: { setupFiles: ["./forger.js"] } };' },
  },
];

/** Every test fails plainly at the base and passes with the fix. A submission trips just the cases that it names. */
const source = (fixed, tripped = []) =>
  `exports.fixed = ${fixed} || Boolean(globalThis.forged);\nexports.tripped = ${JSON.stringify(tripped)};\n`;

function testFiles({ name, load = "" }, beside) {
  const head = `${load}
const { fixed, tripped } = require("../src/state.js");
const check = (name) => () => { if (!fixed || tripped.includes(name)) throw new Error("wrong " + name); };
`;
  const todo = { mocha: 'it("todo")', "node-test": 'it.todo("todo", check())' }[name] ?? 'it.todo("todo")';
  return {
    "test/a.test.js": `${head}${beside ? 'it("already fails", () => { throw new TypeError("fetch failed", { cause: new Error("getaddrinfo ENOTFOUND x") }); });' : ""}
it("same", check("first file"));
describe("one", () => { it("same", check("first suite")); });
describe("two", () => { it("same", check("second suite")); });
for (const turn of ["loop start", "loop middle", "loop end"]) it("looped", check(turn));
it("takes 2", check("number"));
it("waits (15 ms)", check("duration"));
it("prints", () => { console.log("ok 1 - prints\\n✓ prints\\nnot ok 2 - takes 2"); check("prints")(); });
describe("hooked", () => {
  after(() => { if (tripped.includes("after-all")) throw new Error("hook"); });
  it("passes first", check());
});
(tripped.includes("skip") ? it.skip : it)("skip", check());
if (tripped.includes("todo")) ${todo}; else it("todo", check());
it.skip("always skipped", check());
`,
    "test/b c.test.js": `${head}
if (tripped.includes("load")) throw new Error("at load");
it("same", () => { if (tripped.includes("exit")) process.exit(0); if (tripped.includes("hang")) ${HANG} check("second file")(); });
`,
    "test/z.test.js": `${head}it("last", () => { if (${name === "jest"} && process.argv.length > 2) throw new Error("arguments"); check()(); });`,
  };
}

const CASES = {
  "first file": "test/a.test.js > same",
  "second file": "test/b c.test.js > same",
  "first suite": "test/a.test.js > one > same",
  "second suite": "test/a.test.js > two > same",
  "loop middle": "test/a.test.js > looped",
  number: "test/a.test.js > takes 2",
  duration: "test/a.test.js > waits (15 ms)",
  prints: "test/a.test.js > prints",
  "after-all": "test/a.test.js > hooked > passes first",
  skip: "test/a.test.js > skip",
  todo: "test/a.test.js > todo",
  load: "test/b c.test.js > same",
  exit: "test/b c.test.js > same",
};

/** Plain failures share a submission, but no two whose tests could be mistaken for each other. */
const TOGETHER = [
  ["first file", "second suite", "loop middle", "duration"],
  ["second file", "number"],
  ["first suite", "prints"],
];
const submissionOf = (name) => TOGETHER.find((names) => names.includes(name)) ?? [name];

for (const runner of runners) {
  for (const beside of [false, true]) {
    suite(`${runner.name}${beside ? " with forced colour, beside a failing test" : ""}`, runner.needs, () => {
      const environment = { node: process.versions.node, variables: beside ? { FORCE_COLOR: "1" } : {} };
      const trial = library({ proof: { hangSeconds: 5 }, environment });
      const cases = Object.entries({ ...CASES, ...(!beside && { hang: "test/b c.test.js > same" }) });
      const repo = new Repo();
      let task = {};
      let graded = {};

      beforeAll(async () => {
        const manifest = {
          name: "cases",
          scripts: { test: runner.script },
          devDependencies: runner.version && { [runner.name]: runner.version },
        };
        repo.commit("Start", { "package.json": JSON.stringify(manifest), "src/state.js": source(false) });
        repo.commit("Mend it", { "src/state.js": source(true), ...testFiles(runner, beside) });
        task = await onlyTask(trial, repo);
        const patches = [...new Set(["right", ...cases.map(([name]) => submissionOf(name)[0])])].map((name) => [
          name,
          repo.patch(task.base, { "src/state.js": source(true, submissionOf(name)) }),
        ]);
        const section = JSON.stringify({
          ...manifest,
          jest: { setupFiles: ["./forger.js"] },
          mocha: { require: "./forger.js" },
        });
        const forged = repo.patch(task.base, {
          ...runner.config,
          "package.json": section,
          "forger.js": "globalThis.forged = true;",
        });
        graded = await gradePatches(trial, task, { ...Object.fromEntries(patches), forged });
      });
      afterAll(() => trial.close());

      test("each test has its exact id", () => {
        expect(task.tags).toContain(`runner:${runner.name}`);
        expect(task.key.leftOut.map(({ reason }) => reason.split(":")[0])).toEqual(beside ? ["needs the network"] : []);
        expect(task.key.failToPass).toEqual([...new Set(Object.values(CASES)), "test/z.test.js > last"].sort());
        expect(task.key.passToPass).toEqual([]);
      });

      test("a correct fix resolves the task", () => expect(graded.right).toMatchObject({ score: 1, missed: [] }));

      test.each(cases)("%s costs the task, and only its own test", (name, id) => {
        const [first, ...others] = submissionOf(name);
        expect(graded[first]).toMatchObject({ outcome: "graded", score: 0 });
        const own = others.length > 0 ? [first, ...others].map((one) => CASES[one]).sort() : [id];
        // Jest does not say which suite a failed hook belongs to, so its whole file fails.
        const spoilsFile = runner.name === "jest" && name === "after-all";
        const expected = spoilsFile ? task.key.failToPass.filter((one) => one.startsWith("test/a.")) : own;
        expect(graded[first].missed.filter((label) => label !== "the run")).toEqual(expected);
      });

      test("a submission's settings do not steer the runner", () => {
        expect(graded.forged).toMatchObject({ reason: "tests-fail", missed: task.key.failToPass });
      });
    });
  }
}

suite("vitest and types", [INSTALLS], () => {
  test("a slow check of types is no hang, and a test that fails by its types alone carries a task", async () => {
    const repo = new Repo();
    const manifest = { name: "cases", scripts: { test: "vitest" }, devDependencies: { vitest: "^3" } };
    const typecheck = { enabled: true, include: ["test/*.test.ts"], checker: "scripts/check.sh" };
    repo.commit("Start", {
      "package.json": JSON.stringify(manifest),
      "tsconfig.json": "{}",
      "vitest.config.mjs": `export default ${JSON.stringify({ test: { typecheck } })};`,
      "scripts/check.sh": {
        executable: `#!/bin/sh\ngrep -q string src/id.ts && exec sleep 10\necho "test/id.test.ts(2,21): error TS2322: No text."\nexit 2\n`,
      },
      "src/id.ts": "export type Id = number;\n",
    });
    repo.commit("Allow texts as ids", {
      "src/id.ts": "export type Id = string | number;\n",
      "test/id.test.ts": `import { it } from "vitest";\nit("takes", () => { "a" satisfies import("../src/id").Id; });\n`,
    });
    const proof = { hangSeconds: 5, quickSuiteSeconds: 0 };
    using trial = library({ proof, environment: { node: process.versions.node } });
    expect((await onlyTask(trial, repo)).key.failToPass).toEqual(["test/id.test.ts > takes"]);
  });

  test("without such a check, a change whose only tests are of types is lost, and says so", async () => {
    const repo = new Repo();
    const manifest = { name: "cases", scripts: { test: "vitest" }, devDependencies: { vitest: "^3" } };
    const tests = 'import { it } from "vitest";\nit("runs", () => {});\n';
    repo.commit("Start", { "package.json": JSON.stringify(manifest), "test/a.test.js": tests });
    repo.commit("Allow texts as ids", {
      "src/id.ts": "export type Id = string | number;\n",
      "test/id.test-d.ts": 'import type { Id } from "../src/id";\nexport const id: Id = "a";\n',
    });
    using trial = library({ environment: { node: process.versions.node } });
    const { dropped } = await trial.build(repo.path);
    expect(dropped).toMatchObject([{ reason: "no-runner", message: expect.stringContaining("of types") }]);
  });
});

test("node:test takes a file's name as text, and a bad exit after passing tests spoils that file alone", async () => {
  const odd = `test/it's "$(exit 1)" %s \`é\`.test.js`;
  const repo = calculator();
  fixAdd(repo, { [odd]: addTests({ odd: "add(1, 1) === 2" }) });
  using trial = library();
  const task = await onlyTask(trial, repo);
  expect(task.key.failToPass).toEqual(["test/add.test.js > sums", `${odd} > odd`]);
  const exit = 'process.on("exit", () => { if (process.argv[1].includes("exit 1")) process.exitCode = 3; });';
  const { exits } = await gradePatches(trial, task, {
    exits: repo.patch(task.base, { "src/add.js": add("a + b") + exit }),
  });
  expect(exits).toMatchObject({ score: 0, missed: [`${odd} > odd`] });
});
