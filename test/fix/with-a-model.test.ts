import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readSettings, saveFallbacks } from "../../src/index.ts";
import { readRecipe } from "../../src/kinds/fix/repair/read-recipe.ts";
import { readsSource } from "../../src/kinds/fix/untested/write-test.ts";
import { calling, costing, PRICES } from "../support/bench.ts";
import { add, addTests, calculator, fixAdd, nodeTests } from "../support/calculator.ts";
import { modelServer, withVariables } from "../support/model-server.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { cli, gradePatches, json, library } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";
import { passingScreens } from "../support/screening-model.ts";

const QUICK = { prices: PRICES, audit: { mutants: 0 }, proof: { quickSuiteSeconds: 0 } };
const WITH_MODEL = { model: "openai/m", unsandboxed: !HAS_SANDBOX };
const stepsOf = ({ calls }) => calls.filter(({ tools }) => tools.length > 0);
const finish = (answer) => ["finish", { answer }];

describe("a lost environment", () => {
  /** Its latest two fixes need a variable that nothing but a note tells of. */
  function secretive() {
    const repo = calculator({ "NOTES.txt": "Run the tests with CALC_MODE=plain.\n" });
    fixAdd(repo);
    for (const name of ["one", "two"]) {
      repo.commit(`Give ${name} its value`, {
        [`src/${name}.js`]: `module.exports = process.env.CALC_MODE.length && "the ${name} fix";\n`,
        [`test/${name}.test.js`]: nodeTests({ [name]: `/fix$/.test(require("../src/${name}.js"))` }),
      });
    }
    return repo;
  }

  test("is repaired once for all its candidates, and the saved settings need no model", async () => {
    const repo = secretive();
    const cwd = folder();
    writeFiles(cwd, { "repotrial.yaml": "# Ours.\nproof: { repeats: 1, quickSuiteSeconds: 0 }\n" });
    using model = await modelServer(
      passingScreens(
        calling(
          ["shell", { command: "cat NOTES.txt src/*" }],
          finish("environment: { install: touch escaped }"),
          finish("tests: { runner: script, command: 'true {files}' }"),
          finish("```yaml\nenvironment:\n  variables: { CALC_MODE: plain }\n```"),
        ),
      ),
    );
    const flags = ["--model", "openai/m", ...(HAS_SANDBOX ? [] : ["--unsandboxed"])];
    const built = await json(cwd, ["build", repo.path, ...flags], model.env);
    expect(built.tasks.map(({ tags }) => tags.includes("fallback"))).toEqual([true, true, false]);
    expect(built.repairs).toEqual([{ environment: { variables: { CALC_MODE: "plain" } } }]);
    expect(stepsOf(model)).toHaveLength(4);
    const paid = model.calls.length;
    const [, looked, refused, faked] = stepsOf(model).map(({ body }) =>
      JSON.stringify((body.input ?? body.messages).at(-1)),
    );
    expect(looked).toContain("the one fix");
    expect(looked).not.toContain("the two fix");
    expect(refused).toContain("environment.install is not allowed");
    expect(faked).toContain("pass without the fix too");

    const saved = readFileSync(join(cwd, "repotrial.yaml"), "utf8");
    expect(saved).toMatch(/^# Ours.\n[\s\S]*fallbacks:\n.*# Worked out by a model[\s\S]*CALC_MODE: plain\n$/);
    expect((await json(cwd, ["build", repo.path])).hash).toBe(built.hash);
    expect((await json(cwd, ["build", repo.path, ...flags], model.env)).repairs).toBeUndefined();
    expect(model.calls).toHaveLength(paid);
    expect((await cli(cwd, ["run", "fix", "--agent", "gold"])).stdout).toMatch(/gold +100.0%/);
  });

  test("stays lost if no settings work, and the budget ends the tries", async () => {
    const repo = secretive();
    using model = await modelServer(() => ({ text: "environment: { variables: { A: b } }", tokens: costing(1) }));
    using _ = withVariables(model.env);
    using trial = library(QUICK);
    const built = await trial.build(repo.path, { ...WITH_MODEL, candidates: 2, budget: 0.5 });
    expect(built).toMatchObject({ tasks: [], spending: { stopped: "budget", spent: 1 } });
    expect(built.dropped.map(({ reason }) => reason)).toEqual(["fails-with-fix", "fails-with-fix"]);
    expect(built.repairs).toBeUndefined();
  });

  test.each([
    ["environment: { packages: [invented] }", /names invented/],
    ["environment: { packages: ['--index-url=x'] }", /not a package/],
    ["environment: { packages: ['real @ file:x'] }", /not a package/],
    ["environment: { packages: [real/x] }", /not a package/],
    ["environment: { packages: [real@x.tgz] }", /not a package/],
    ["environment: { variables: { LD_PRELOAD: x } }", /LD_PRELOAD/],
    ["environment: { mounts: [/] }", /no setting "environment.mounts"/],
    ["tests: { include: [src] }", /no setting "tests.include"/],
    ["I give up: sorry: no", /line 1/],
  ])("a model may not answer %s", async (answer, problem) => {
    const known = async (names) => names.filter((name) => name === "real");
    expect((await readRecipe(answer, known)).problem).toMatch(problem);
  });

  test("saved fallbacks are added to a file as people keep it", async () => {
    const file = join(folder(), "repotrial.yaml");
    writeFiles(join(file, ".."), { "repotrial.yaml": "\ufeffenvironment:\r\n  go: 1.20\r\nfallbacks:\r\n" });
    const { written } = await readRecipe(
      "environment: { python: 3.10, packages: ['a[b]>=1,<2', '@c/d@^3'] }",
      async (names) => names,
    );
    await saveFallbacks(file, [written]);
    await saveFallbacks(file, [{ environment: { build: false } }]);
    expect(await readSettings(file)).toMatchObject({
      environment: { go: "1.20" },
      fallbacks: [
        { environment: { python: "3.10", packages: ["a[b]>=1,<2", "@c/d@^3"] } },
        { environment: { build: false } },
      ],
    });
  });
});

describe("a fix that came without a test", () => {
  function untested() {
    const repo = new Repo();
    repo.commit("Start", { "package.json": '{ "name": "calc" }', "src/add.js": add("a - b") });
    const base = repo.commit("Add a constant", { "src/pi.js": "exports.pi = 3;\n" });
    repo.commit("Fix add, which subtracted", { "src/add.js": add("a + b") });
    return { repo, base };
  }
  const write = (content, path = "test/add.test.js") => ["edit", { path, new: content }];

  test("gets a model's, once that is seen to show the fix, and is reported apart", async () => {
    const { repo, base } = untested();
    using model = await modelServer(
      passingScreens(
        calling(
          write(addTests({})),
          finish("It passes both ways."),
          write(nodeTests({ spelled: 'require("fs").readFileSync("src/add.js", "utf8").includes("a + b")' })),
          finish("It reads the source."),
          write(addTests({ sums: "add(2, 3) === 5" })),
          write(add("5"), "src/add.js"),
        ),
      ),
    );
    using _ = withVariables(model.env);
    using trial = library(QUICK);
    expect((await trial.build(repo.path)).candidates).toBe(0);
    expect((await trial.build(repo.path, { ...WITH_MODEL, dryRun: true })).plan).toMatchObject({
      candidates: 1,
      calls: 36,
    });
    expect(model.calls).toEqual([]);

    const { tasks } = await trial.build(repo.path, WITH_MODEL);
    expect(stepsOf(model).at(-1).text).toMatch(/pass without the fix too.*read the source/);
    const [task] = (await trial.task("fix", tasks[0].id)).tasks;
    expect(task.tags).toContain("source:untested");
    expect(task.key).toMatchObject({
      failToPass: ["test/add.test.js > sums"],
      passToPass: ["test/add.test.js > zero"],
    });
    expect(task.shown["The real fix"]).toMatch(/\+exports.add = \(a, b\) => a \+ b;\n$/);
    const patch = (body) => repo.patch(base, { "src/add.js": add(body) });
    const graded = await gradePatches(trial, task, { other: patch("b + a"), wrong: patch("5") });
    expect([graded.other.score, graded.wrong.score]).toEqual([1, 0]);
    const { tables } = (await trial.report("fix")).benchmarks[0];
    expect(tables.find(({ name }) => name === "sources").rows).toContainEqual(
      expect.objectContaining({
        source: "untested",
        agent: "other",
        tasks: 1,
        resolved: expect.objectContaining({ value: 1 }),
      }),
    );
  });

  test("gives no task when the model's tries run out, and keeps what it did in the log", async () => {
    using model = await modelServer(() => ({ tool: { name: "finish", input: { answer: "Trust me." } } }));
    using _ = withVariables(model.env);
    using trial = library(QUICK);
    const { dropped } = await trial.build(untested().repo.path, WITH_MODEL);
    expect(dropped).toMatchObject([{ reason: "no-test-written" }]);
    expect(model.calls).toHaveLength(4);
    expect((await trial.task("fix", dropped[0].change)).dropped[0].log).toMatch(/Trust me[\s\S]*No test was written/);
  });

  test("needs a sandbox for the model", async () => {
    using model = await modelServer(calling());
    using _ = withVariables(model.env);
    using trial = library({ sandbox: "process" });
    await expect(trial.build(untested().repo.path, { model: "openai/m" })).rejects.toMatchObject({
      code: "no-sandbox",
    });
  });

  test.each([
    ["+assert 'x' in inspect.getsource(add)", true],
    ["+text = open(calc.__file__).read()", true],
    ['+const file = "src/add.js";\n+const text = readFileSync(file);', true],
    ['+import { add } from "../src/add.js";\n+const data = readFileSync("test/data.txt");', false],
    ["+data = open(Path(__file__).parent / 'data').read()", false],
  ])("%j reads the source: %s", (diff, expected) => {
    expect(readsSource(diff, ["src/add.js"])).toBe(expected);
  });
});
