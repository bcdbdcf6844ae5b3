import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { settingsJsonSchema } from "../../src/settings/settings.ts";
import { add, addTests, calculator, fixAdd, fixModule } from "../support/calculator.ts";
import { cli, json, ROOT } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

test("npm start tries the example in 35 lines, with tasks of every kind, and says how to get all its tasks", () => {
  const cwd = folder();
  const text = execFileSync("npm", ["--prefix", ROOT, "start", "--ignore-scripts", "--silent"], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
  });
  expect(text).toMatch(/fix: 3 tasks from the latest 4 of 5 candidates[\s\S]*Build them all .* build /);
  for (const kind of ["fix", "review", "qa"])
    expect(text).toMatch(new RegExp(`^ +${kind} +[23] +\\w+ +100\\.0% +0\\.0%$`, "m"));
  expect(text.trimEnd().split("\n").length).toBeLessThanOrEqual(35);
  expect(existsSync(join(cwd, ".repotrial/store.db"))).toBe(true);
});

test("the published schema is that of the settings", () => {
  expect(JSON.parse(readFileSync(join(ROOT, "settings.schema.json"), "utf8"))).toEqual(settingsJsonSchema());
});

describe("survey", () => {
  test("counts the funnel, from a work tree, a bare clone and a URL alike", async () => {
    const repo = calculator();
    repo.commit("Explain, closes #1", { "README.md": "x" });
    fixAdd(repo);
    repo.on("stable", () => [
      fixModule(repo, "one"),
      repo.commit("Mend (fixes #3)", { "src/b.js": "", "test/b.js": "" }),
    ]);
    repo.merge("stable", "Merge branch 'stable'");
    const cwd = folder();
    repo.git("clone", "--quiet", "--bare", ".", join(cwd, "bare.git"));

    for (const target of [repo.path, join(repo.path, "src"), "bare.git", pathToFileURL(repo.path).href]) {
      const survey = await json(cwd, ["survey", target]);
      expect(survey).toMatchObject({
        changes: 4,
        mentionNumber: 3,
        resolveIssue: 2,
        touchTests: 4,
        both: 1,
        candidates: 3,
        testCommand: "node-test",
      });
      expect(survey.fields).toHaveLength(12);
      expect(survey.fields.filter(({ available }) => !available).map(({ name }) => name)).toEqual(["hints_text"]);
      expect(survey.fields.filter(({ decidesScore }) => decidesScore).map(({ name }) => name)).toEqual([
        "test_patch",
        "FAIL_TO_PASS",
        "PASS_TO_PASS",
      ]);
    }
    expect((await json(cwd, ["survey", repo.path, "--strict"])).candidates).toBe(1);
    const printed = async (...flags) => (await cli(cwd, ["survey", repo.path, ...flags])).stdout;
    const short = await printed();
    expect(short).toMatch(/fix +3 candidates.*\n +review +\d bug fix.*\n +qa +\d source files/);
    expect(short).not.toMatch(/SWE-bench|environment_setup_commit/);
    expect(await printed("--verbose")).toMatch(/about 90,000[\s\S]*2,294[\s\S]*environment_setup_commit/);
    expect(existsSync(join(cwd, ".repotrial"))).toBe(false);
  });

  test("names the servers that the project starts, and no image of a toolchain", async () => {
    const repo = calculator();
    repo.commit("Add containers", { "compose.yaml": "services: { a: { image: 'golang:1' }, b: { image: x/mailer } }" });
    const { advice } = await json(folder(), ["survey", repo.path]);
    expect(advice).toContainEqual(expect.stringContaining('starts containers from "mailer". If its tests need such'));
  });

  test("says why there is nothing, and the setting that it names helps", async () => {
    const repo = new Repo();
    repo.commit("Start", { "a.py": "" });
    repo.commit("Mend", { "a.py": "1", "checks/a.py": "" });
    expect(await cli(repo.path, ["survey"])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/0 candidates[\s\S]*No change touches a test file.*tests\.include/),
    });
    writeFiles(repo.path, {
      "repotrial.yaml": Buffer.from("\ufeff# mine\r\ntests:\r\n  include: checks\r\nproof:\r\n", "utf16le"),
    });
    expect((await json(repo.path, ["survey"])).candidates).toBe(1);
  });
});

describe("from a repository to a report", () => {
  const repo = calculator();
  const cwd = repo.path;
  let built = {};
  let rows = [];
  const state = () =>
    ["status --porcelain", "for-each-ref", "count-objects -v", "config --local -l"].map((line) =>
      repo.git(...line.split(" ")),
    );
  const scores = ({ benchmarks }) =>
    benchmarks[0].runs.map(({ agent, attempts }) => [agent, attempts.map(({ score }) => score)]);
  const predictions = (content) => join(writeFiles(folder(), { "mine.jsonl": content }), "mine.jsonl");

  beforeAll(async () => {
    fixAdd(repo);
    repo.commit("Give one its \x1b[31mvalue", {
      "src/one.js": "",
      "test/add.test.js": addTests({ sums: "add(2, 3) === 5", one: 'require("../src/one.js")' }),
    });
    const before = state();
    built = await json(cwd, ["build", "--kind", "fix"]);
    expect(state()).toEqual(before);
    rows = (await cli(cwd, ["export", "fix", "--format", "swe-bench"])).stdout.trim().split("\n").map(JSON.parse);
  });

  test("build and tasks print the same document", async () => {
    expect(await json(cwd, ["tasks", "fix"])).toEqual(built);
    expect(built.tasks[1]).toMatchObject({
      change: repo.git("rev-parse", "HEAD^"),
      base: repo.git("rev-parse", "HEAD^^"),
      prompt: "Make add add numbers, not subtract them\n",
      flags: [],
    });
  });

  test("a repository's text cannot steer the terminal", async () => {
    const { stdout } = await cli(cwd, ["tasks", "fix", built.tasks[0].id]);
    expect(stdout).toContain("Give one its value");
  });

  test("run and report give each agent's rate", async () => {
    const agent = `cmd:echo '${add("a + b").trim()}' > src/add.js`;
    const ran = await json(cwd, [
      "run",
      "fix",
      "--agent",
      "gold",
      "--agent",
      "none",
      "--agent",
      agent,
      "--unsandboxed",
    ]);
    expect(scores(ran)).toEqual([
      ["gold", [1, 1]],
      ["none", [0, 0]],
      [agent, [0, 1]],
    ]);
    expect(await json(cwd, ["report"])).toEqual({ benchmarks: ran.benchmarks, gates: [], ranks: null, pool: null });
    expect((await cli(cwd, ["report", "fix", "--verbose"])).stdout).toMatch(
      /50\.0% +9\.5% to 90\.5% +2 +2 +0 +process/,
    );
  });

  test("the export has the twelve fields, and its patches rebuild the change", async () => {
    const { fields } = await json(cwd, ["survey"]);
    expect(Object.keys(rows[1])).toEqual(fields.map(({ name }) => name));
    expect(JSON.parse(rows[1].FAIL_TO_PASS)).toEqual(["test/add.test.js > sums"]);
    const clone = folder();
    const git = (args, input) => execFileSync("git", args, { cwd: clone, input, stdio: "pipe", encoding: "utf8" });
    git(["clone", cwd, "."]);
    git(["checkout", rows[1].base_commit]);
    for (const patch of [rows[1].patch, rows[1].test_patch]) git(["apply", "--index"], patch);
    expect(git(["diff", built.tasks[1].change])).toBe("");

    const output = join(folder(), "new/tasks.json");
    await json(cwd, ["export", "fix", "--format", "swe-bench", "--output", output]);
    expect(JSON.parse(readFileSync(output, "utf8"))).toEqual(rows);
  });

  test("predictions are read in each official shape, and a changed patch gets a new verdict", async () => {
    const list = (patch) =>
      rows.map((row) => ({ instance_id: row.instance_id, model_name_or_path: "m", model_patch: patch(row) }));
    const gold = list((row) => row.patch);
    const shapes = [
      `\ufeff${[...list(() => null), ...gold].map((row) => JSON.stringify(row)).join("\r\n\r\n")}`,
      JSON.stringify(gold, null, 2),
      JSON.stringify(Object.fromEntries(gold.map((row) => [row.instance_id, row]))),
    ];
    for (const shape of shapes)
      expect(scores(await json(cwd, ["grade", "fix", "--predictions", predictions(shape)]))).toEqual([["m", [1, 1]]]);
    const empty = predictions(JSON.stringify(list(() => "")));
    expect(scores(await json(cwd, ["grade", "fix", "--predictions", empty]))).toEqual([["m", [0, 0]]]);
    expect(scores(await json(cwd, ["report"])).filter(([agent]) => agent === "m")).toEqual([["m", [0, 0]]]);
  });

  test("a task without a prediction is unresolved, and an unknown id is named", async () => {
    const file = predictions(
      [
        { instance_id: rows[0].instance_id, model_patch: rows[0].patch },
        { instance_id: "stray-1", model_patch: "" },
      ]
        .map((row) => JSON.stringify(row))
        .join("\n"),
    );
    const { stdout, stderr } = await cli(cwd, ["grade", "fix", "--predictions", file, "--json"]);
    expect(scores(JSON.parse(stdout))).toEqual([["mine", [1, 0]]]);
    expect(stderr).toMatch(/stray-1[\s\S]*no prediction for 1 task/);
    expect(scores(await json(cwd, ["grade", "fix", "--predictions", file, "--ids", rows[0].instance_id]))).toEqual([
      ["mine", [1]],
    ]);
  });

  test.each([
    ['{"instance_id": "a", "model_patch": ""}\n\n{broken', /line 3: this is not valid JSON/],
    ['{"instance_id": "a", "patch": ""}', /line 1: model_patch/],
    ['{"instance_id": "a", "model_patch": ""}', /No prediction .* is for a task/],
    ["", /holds no predictions/],
  ])("the predictions %j are refused", async (content, message) => {
    expect(await cli(cwd, ["grade", "fix", "--predictions", predictions(content)])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    });
  });

  test.each([
    [["run", "fix", "--agent", "nobody"], /no agent "nobody".\nChoose one of: gold, none/],
    [["run", "fox", "--agent", "gold"], /no benchmark "fox".*\nDid you mean "fix"\? Choose one of: fix/],
    [["run", "fix", "--agent", "gold", "--ids", "nope"], /has no task nope/],
    [["run", "fix", "--agent", "cmd:true", "--mount", ".git"], /cannot be mounted/],
    [["export", "fix", "--format", "csv"], /no format "csv"/],
    [["import", "verifed"], /no file or set "verifed".\nDid you mean "verified"\?/],
    [["import", "swe-qq"], /Did you mean "swe-qa"\?/],
  ])("%j is refused", async (args, message) => {
    expect(await cli(cwd, args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
  });

  test.each([
    [["report", "--output", "r.html"], /holds the tasks' keys/],
    [["report", "--output", "r.html", "--no-keys"], /^$/],
    [["report", "--output", "r.pdf"], /no format for \.pdf/],
    [["report", "--output", "r.md"], /^$/],
    [["export", "fix", "--format", "archive", "--output", "a"], /attempts?, the repository's code with its history/],
    [["export", "fix", "--format", "archive", "--output", "a", "--without-history"], /attempts?, and every/],
  ])("%j tells what its file holds", async (args, note) => {
    expect(await cli(cwd, args)).toMatchObject({ status: 0, stderr: expect.stringMatching(note) });
  });

  test("try does not replace a benchmark that was built in full", async () => {
    expect((await json(cwd, ["try", "--limit", "1"])).benchmarks).toMatchObject([{ name: "fix-sample", tasks: 1 }]);
    expect(await json(cwd, ["tasks", "fix"])).toEqual(built);
  });
});
