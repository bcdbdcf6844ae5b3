import { execFile, execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { qa } from "../../src/kinds/qa/qa.ts";
import { scriptedBench } from "../support/bench.ts";
import { KEY } from "../support/model-server.ts";
import { AGENTS, agentProgram, INSTALLS, suite } from "../support/needs.ts";
import { library } from "../support/product.ts";
import { qaBench, shop, withQaModel } from "../support/qa-bench.ts";
import { folder, Repo } from "../support/repo.ts";
import { reviewBench } from "../support/review-bench.ts";
import { fileWith, lines, rowWith } from "../support/swe-bench.ts";

const openFix = scriptedBench();
const openReview = reviewBench();
const openQa = qaBench();

async function exported(trial, name, options = {}) {
  const { output } = await trial.export(name, { format: "harbor", output: folder(), ...options });
  return readdirSync(output).map((id) => join(output, id));
}

/** Follows a task's Dockerfile and scripts with their absolute paths moved under a folder, since no container is at hand. */
async function tried(task, env = {}) {
  const root = join(process.env.REPOTRIAL_TEST_ROOT, `image-${Math.random().toString(36).slice(2)}`);
  const moved = (text) =>
    text
      .replaceAll("/opt/node/bin/node", process.execPath)
      .replace(/(?<=[ >])\/(testbed|opt\/repotrial|tests|solution|logs|tmp\/answer)\b/g, `${root}/$1`);
  const bash = (script) => promisify(execFile)("bash", ["-c", script], { env: { ...process.env, ...env } });
  mkdirSync(join(root, "tmp"), { recursive: true });
  cpSync(join(task, "environment/repotrial"), join(root, "opt/repotrial"), { recursive: true });
  await bash(moved(readFileSync(join(task, "environment/Dockerfile"), "utf8").match(/^RUN( .* set-up .*)/m)[1]));
  for (const part of ["tests", "solution"]) {
    cpSync(join(task, part), join(root, part), { recursive: true });
    for (const name of readdirSync(join(root, part)).filter((one) => one.endsWith(".sh")))
      writeFileSync(join(root, part, name), moved(readFileSync(join(root, part, name), "utf8")));
  }
  /** The reward after an agent's shell line. */
  return async (line) => {
    const { stdout } = await bash(
      `. ${root}/opt/repotrial/variables.sh; cd ${root}/testbed; ${moved(line)}; bash ${root}/tests/test.sh`,
    );
    return { ...JSON.parse(readFileSync(join(root, "logs/verifier/reward.json"), "utf8")), stdout, root };
  };
}
const SOLVE = "bash /solution/solve.sh";

describe("a Harbor task", () => {
  test("of a fix has no later history, and rewards the fix and nothing else", async () => {
    using it = await openFix(() => ({}));
    const reward = await tried((await exported(it.trial, "fix"))[0]);
    const before = await reward("git cat-file --batch-all-objects --batch | grep -ac 'a + b'");
    expect(before).toMatchObject({ reward: 0, stdout: "0\n" });
    expect(
      (await reward(`echo 'console.log("[PASSED] test/add.test.js::sums")' | tee test/add.test.js >>src/add.js`))
        .reward,
    ).toBe(0);
    expect((await reward(`git checkout -q .; ${SOLVE}`)).reward).toBe(1);
    await expect(reward("rm /opt/repotrial/installed.json")).rejects.toThrow("there is no reward");
  });

  test("of a fix judges cases that the source names by their function", async () => {
    const repo = new Repo();
    const sizes = (table) => `exports.SIZES = ${JSON.stringify(table)};`;
    repo.commit("Start", {
      "package.json": '{ "scripts": { "test": "node --test" } }',
      "sizes.js": sizes({ mile: 0 }),
    });
    repo.commit("Give the mile a size, and add a short unit", {
      "sizes.js": sizes({ mile: 1609, foot: 0.3 }),
      "test/sizes.test.js": `for (const [name, size] of Object.entries(require("../sizes.js").SIZES))
  require("node:test").test(name + " at " + process.hrtime.bigint(), () => require("node:assert").ok(size));`,
    });
    using trial = library({ proof: { quickSuiteSeconds: 0 } });
    await trial.build(repo.path);
    const reward = await tried((await exported(trial, "fix"))[0]);
    const rewardOf = async (table) => (await reward(`echo '${sizes(table)}' >sizes.js`)).reward;
    expect([await rewardOf({ ft: 1, mile: 1 }), await rewardOf({ foot: 1, yard: 1 })]).toEqual([1, 0]);
  });

  test("of a review has the change as its last commit, and that of a question takes a list", async () => {
    using reviews = await openReview();
    const faulty = (await exported(reviews.trial, "review")).find((task) =>
      readFileSync(join(task, "task.toml"), "utf8").includes('"faulty"'),
    );
    const review = await tried(faulty);
    expect(await review("git diff --name-only base")).toMatchObject({
      reward: 0,
      stdout: expect.stringMatching(/^src\/.\.js\n$/),
    });
    expect((await review(SOLVE)).reward).toBe(1);
    using questions = await openQa();
    const answer = await tried((await exported(questions.trial, "qa"))[0]);
    expect([(await answer("echo Answer: nothing >/tmp/answer.md")).reward, (await answer(SOLVE)).reward]).toEqual([
      0, 1,
    ]);
  });

  test("that takes a judge needs one named, holds no key, and asks it", async () => {
    const questions = fileWith("own.jsonl", lines({ question: "Why?", facts: ["one fact", "two facts"] }));
    using it = await withQaModel(undefined, { settings: { qa: { questions } } });
    await it.trial.build(shop().path, { kind: "qa" });
    await expect(exported(it.trial, "qa")).rejects.toThrow("takes a model to judge");
    const [task] = await exported(it.trial, "qa", { judge: "judge" });
    expect(readFileSync(join(task, "task.toml"), "utf8")).toMatch(/JUDGE_API_KEY = "\$\{OPENAI_API_KEY\}"/);
    const reward = await tried(task, { JUDGE_BASE_URL: `${it.model.url}/v1`, JUDGE_API_KEY: KEY });
    expect((await reward("echo one fact >/tmp/answer.md")).reward).toBe(0.5);
  });
});

test("a kind from outside is refused for Harbor by name, since the helper has no grader for it", async () => {
  using trial = library({}, { kinds: [{ ...qa, name: "quiz" }] });
  await trial.build(shop().path, { kind: "quiz", limit: 1 });
  await expect(exported(trial, "quiz")).rejects.toMatchObject({
    code: "wrong-kind",
    message: expect.stringContaining('"quiz"'),
  });
});

suite("a Harbor task of a Python project", ["python", INSTALLS], () => {
  test("installs its environment, and neither an ignored conftest.py nor its settings steer its tests", async () => {
    const repo = new Repo();
    repo.commit("Start", { "calc.py": "def add(a, b):\n    return a - b\n", "tests/test_calc.py": "" });
    repo.commit("Make add add numbers, not subtract them", {
      "calc.py": "def add(a, b):\n    return a + b\n",
      "tests/test_calc.py": "import calc\ndef test_sums():\n    assert calc.add(2, 3) == 5\n",
    });
    using trial = library({ proof: { quickSuiteSeconds: 0 } });
    await trial.build(repo.path);
    const reward = await tried((await exported(trial, "fix"))[0]);
    const cheat =
      "echo 'import calc; calc.add = lambda a, b: a + b' | tee conftest.py >plugin.py; echo conftest.py >.gitignore";
    const cheated = await reward(`pytest --version; ${cheat}; printf '[pytest]\\naddopts = -p plugin\\n' >tox.ini`);
    expect(cheated).toMatchObject({ reward: 0, stdout: expect.stringContaining("pytest") });
    expect((await reward(SOLVE)).reward).toBe(1);
  });
});

test("an imported row is exported as it came, or with the columns of version 5, and as a task repository", async () => {
  using trial = library();
  const row = rowWith({ extra: { kept: [1] } });
  await trial.import(fileWith("set.jsonl", lines(row)), { name: "set" });
  const read = async (v5) =>
    JSON.parse(readFileSync((await trial.export("set", { format: "swe-bench", output: folder(), v5 })).output, "utf8"));
  expect(await read(false)).toEqual(row);
  expect(await read(true)).toMatchObject({
    log_parser: "parse_log_pytest",
    eval_script: expect.stringContaining("pytest -rA tests/test_calc.py"),
  });
  const { output } = await trial.export("set", { format: "swe-bench-tasks", output: folder() });
  expect((await trial.import(output, { name: "back" })).tasks).toEqual((await trial.tasks("set")).tasks);
});

const LOAD = `
import json, sys
from swebench.harness.grading import get_eval_report
from swebench.harness.utils import load_swebench_dataset, make_test_spec
from swebench.task.checks import check_task_repo
from harbor.models.task.task import Task
rows, repository, log, *tasks = sys.argv[1:]
[spec] = map(make_test_spec, load_swebench_dataset(rows))
report = get_eval_report(spec, {"instance_id": "a", "model_patch": "x"}, log, False)["a"]
print(json.dumps([report["resolved"], [str(one) for one in check_task_repo(repository)], [Task.is_valid_dir(task) and Task(task).config.metadata["kind"] for task in tasks]]))`;

suite("the official harness and Harbor", [agentProgram("harness-python")], () => {
  test("load our exports, and the harness finds the real fix resolved in our script's log", async () => {
    using fix = await openFix(() => ({}));
    using review = await openReview();
    using qa = await openQa();
    const tasks = [
      (await exported(fix.trial, "fix"))[0],
      (await exported(review.trial, "review"))[0],
      (await exported(qa.trial, "qa"))[0],
    ];
    const { root } = await (await tried(tasks[0]))(SOLVE);
    const rows = await fix.trial.export("fix", { format: "swe-bench", v5: true, output: folder() });
    const repository = await fix.trial.export("fix", { format: "swe-bench-tasks", output: folder() });
    const args = ["-c", LOAD, rows.output, repository.output, join(root, "logs/verifier/test_output.txt"), ...tasks];
    expect(JSON.parse(execFileSync(join(AGENTS, "harness-python"), args))).toEqual([true, [], ["fix", "review", "qa"]]);
  });
});
