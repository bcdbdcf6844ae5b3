import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shellWord } from "../../src/common/shell-word.ts";
import { HAS_SANDBOX, INSTALLS, LEVEL, suite } from "../support/needs.ts";
import { cli, json, library } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";
import { calculatorSet, fileWith, lines, rowWith } from "../support/swe-bench.ts";

const set = calculatorSet();
const SETTINGS = { official: { images: false }, environment: { node: process.versions.node } };

async function opened(rows, repo = set.repo) {
  const trial = library(SETTINGS);
  await trial.import(fileWith("set.jsonl", lines(...rows)), { name: "set", repositories: { "acme/calc": repo.path } });
  return trial;
}

/** Grades named patches on the one task, and gives each one's attempt. */
async function graded(trial, patches) {
  const rows = Object.entries(patches).map(([name, patch]) => ({
    instance_id: "acme__calc-1",
    model_name_or_path: name,
    model_patch: patch,
  }));
  const { runs } = (
    await trial.grade("set", { predictions: fileWith("p.jsonl", lines(...rows)), unsandboxed: !HAS_SANDBOX })
  ).benchmarks[0];
  return Object.fromEntries(runs.map(({ agent, attempts: [attempt] }) => [agent, attempt]));
}
const note = (text) => [expect.stringContaining(text)];

suite("a patch to an imported task", ["patch"], () => {
  test("is applied and graded by the official rules, and ours are told beside them", async () => {
    using trial = await opened([set.row(1)]);
    const { patch } = set.row(1);
    const attempts = await graded(trial, {
      right: patch,
      empty: null,
      wrong: set.patch({ "src/add.js": set.source("a * b") }),
      fuzzy: patch.replace(" // 5\n", " // five\n").replace(/^index .*\n/m, ""),
      fenced: `Here:\r\n\`\`\`diff\n${patch}\`\`\`\n`,
      bare: patch.replace(/ [ab]\/src/g, " src"),
      "edits the test": set.patch({ "test/add.test.js": 'console.log("ok 1 - sums\\nok 2 - zero");\n' }),
      "edits the helper": set.patch({ "test/helper.js": 'require("../src/add.js").add = (a, b) => a + b;\n' }),
    });
    expect(attempts).toMatchObject({
      right: { score: 1, notes: [] },
      empty: { score: 0, reason: "empty-patch" },
      wrong: { reason: "tests-fail" },
      fuzzy: { score: 1 },
      fenced: { score: 1 },
      "edits the test": { score: 0 },
      bare: { score: 0, reason: "patch-did-not-apply", notes: note("Our own rules would resolve it") },
      "edits the helper": { score: 1, notes: note("would not resolve it: they set aside its edits to test/helper.js") },
    });
  });
});

describe("in an environment that we build", () => {
  test("a task whose real fix fails, or that needs none, is set aside for all, with the full score beside it", async () => {
    const rows = [
      set.row(1),
      set.row(2, { PASS_TO_PASS: ["gone"] }),
      set.row(3, { FAIL_TO_PASS: ["- zero"], PASS_TO_PASS: [] }),
    ];
    const predictions = [
      ...rows.map(({ instance_id, patch }) => ({ instance_id, model_name_or_path: "org/all", model_patch: patch })),
      { instance_id: "acme__calc-1", model_name_or_path: "one", model_patch: rows[0].patch },
    ];
    const cwd = writeFiles(folder(), {
      "set.jsonl": lines(...rows),
      "p.jsonl": lines(...predictions),
      "repotrial.yaml": JSON.stringify(SETTINGS),
    });
    await json(cwd, ["import", "set.jsonl", "--name", "set", "--repo", `acme/calc=${set.repo.path}`]);
    const flags = [
      "--predictions_path",
      "p.jsonl",
      "--max_workers=2",
      "--run_id",
      "r",
      "--instance_ids",
      ...rows.map((row) => row.instance_id),
    ];
    const [{ runs, setAside }] = (await json(cwd, ["grade", "set", ...flags, ...LEVEL])).benchmarks;
    expect(setAside).toEqual([
      { task: "acme__calc-2", message: expect.stringContaining("gone (not run)") },
      { task: "acme__calc-3", message: "Its tests pass without any fix." },
    ]);
    for (const run of runs)
      expect(run).toMatchObject({ metrics: { resolved: { value: 1 } }, gradedTasks: 1, overAll: 1 / 3 });
    expect((await cli(cwd, ["report", "--verbose"])).stdout).toMatch(
      /Set aside for all agents[\s\S]*Over all 3 tasks[\s\S]*33.3%/,
    );
    const written = join(cwd, "logs/run_evaluation/r/org__all/acme__calc-1");
    expect(readFileSync(join(written, "test_output.txt"), "utf8")).toContain(">>>>> Test Exit Code: 0");
    expect(readFileSync(join(written, "patch.diff"), "utf8")).toBe(rows[0].patch);
    const again = await json(cwd, [
      "grade",
      "set",
      "--logs",
      "logs/run_evaluation/r/org__all",
      "--ids",
      "acme__calc-1",
      "--name",
      "x",
    ]);
    expect(again.benchmarks[0].runs[0].attempts).toMatchObject([{ score: 1 }]);
  });

  test("an agent works without the hidden tests, once, and its patch is exported", async () => {
    using trial = await opened([set.row(1)]);
    const agents = ["cmd:! grep -q sums test/add.test.js && node -v && sed -i.x 's/a - b/a + b/' src/add.js"];
    const options = { agents, unsandboxed: !HAS_SANDBOX };
    expect((await trial.run("set", options)).benchmarks[0].runs[0].attempts).toMatchObject([{ score: 1 }]);
    expect((await trial.plan("set", options)).benchmarks[0].runs[0].attempts).toBe(0);
    const { output } = await trial.export("set", { format: "swe-bench-predictions", output: folder() });
    expect(JSON.parse(readFileSync(output, "utf8")).model_patch).toContain("+exports.add = (a, b) => a + b;");
  });

  test("a run that breaks down is no zero if the real fix breaks down too", async () => {
    const shown = writeFiles(folder(), { fine: "" });
    const row = set.row(1);
    const eval_script = row.eval_script.replace("node --test", `[ -e '${shown}/fine' ] || exit; node --test`);
    using trial = library({ ...SETTINGS, environment: { ...SETTINGS.environment, mounts: [shown] } });
    const rows = fileWith("set.jsonl", lines({ ...row, eval_script }));
    await trial.import(rows, { name: "set", repositories: { "acme/calc": set.repo.path } });
    const patch = (body) => set.patch({ "src/add.js": set.source(body) });
    expect((await graded(trial, { first: patch("b + a") })).first.score).toBe(1);
    const later = trial.grade("set", {
      predictions: fileWith("p.jsonl", lines({ instance_id: row.instance_id, model_patch: patch("0 + a + b") })),
      unsandboxed: !HAS_SANDBOX,
    });
    writeFiles(shown, { fine: null });
    expect((await later).benchmarks[0].runs[0].attempts).toMatchObject([{ outcome: "error", score: null }]);
  });

  test("a project that we cannot install is set aside by name", async () => {
    using trial = await opened([set.row(1, { log_parser: "parse_log_gotest" })]);
    const [{ setAside }] = (await trial.run("set", { agents: ["gold"], unsandboxed: !HAS_SANDBOX })).benchmarks;
    expect(setAside[0].message).toContain("A go project runs only in its own image");
  });
});

suite("a Python project", ["python", INSTALLS], () => {
  const TESTS = (more) =>
    `import unittest\nfrom calc import add\nclass T(unittest.TestCase):\n    def test_zero(self):\n        "Zero stays"\n        assert add(0, 0) == 0\n${more}`;
  const repo = new Repo();
  const base = repo.commit("Start", {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/sums/__init__.py": "",
    "tests/sums/tests.py": TESTS(""),
    "tests/runtests.py": {
      executable: `#!/usr/bin/env python\nimport sys, unittest\nunittest.main(None, argv=["", "-v", sys.argv[-1]])\n`,
    },
  });
  const patch = repo.patch(base, { "calc.py": "def add(a, b):\n    return a + b\n" });
  const test_patch = repo.patch(base, {
    "tests/sums/tests.py": TESTS('    def test_sums(self):\n        "It sums"\n        assert add(2, 3) == 5\n'),
  });
  const ids = (...names) => names.map((name) => `tests/sums/tests.py::T::test_${name}`);

  test("with pytest and no script: an edited conftest.py counts officially, and not by our rules", async () => {
    using trial = await opened(
      [rowWith({ base_commit: base, patch, test_patch, FAIL_TO_PASS: ids("sums"), PASS_TO_PASS: ids("zero") })],
      repo,
    );
    const conftest = repo.patch(base, { "conftest.py": "import calc\ncalc.add = lambda a, b: a + b\n" });
    expect(await graded(trial, { patch, conftest })).toMatchObject({
      patch: { score: 1, notes: [] },
      conftest: { score: 1, notes: note("would not resolve it: they set aside its edits to conftest.py") },
    });
  });

  test("with a test script of its own, whose ids are docstrings", async () => {
    const row = {
      base_commit: base,
      patch,
      test_patch,
      log_parser: "parse_log_django",
      FAIL_TO_PASS: ["It sums"],
      PASS_TO_PASS: ["Zero stays"],
    };
    using trial = library({
      ...SETTINGS,
      environment: {
        python: execFileSync("python3", ["-V"])
          .toString()
          .match(/3\.\d+/)[0],
      },
    });
    await trial.import(fileWith("set.jsonl", lines(rowWith(row))), {
      name: "set",
      repositories: { "acme/calc": repo.path },
    });
    expect(await graded(trial, { patch })).toMatchObject({ patch: { score: 1 } });
  });

  test("of SWE-smith is broken by its patch, and its own tests cannot be changed", async () => {
    repo.git("checkout", "--quiet", "--detach", base);
    const whole = repo.commit("Mend", {
      "calc.py": "def add(a, b):\n    return a + b\n",
      "tests/sums/tests.py": TESTS("    def test_sums(self):\n        assert add(2, 3) == 5\n"),
    });
    repo.git("tag", "whole");
    const bug = repo.patch(whole, { "calc.py": "def add(a, b):\n    return a - b\n" });
    const smith = {
      repo: `swesmith/acme__calc.${whole.slice(0, 8)}`,
      image_name: "i",
      base_commit: null,
      test_patch: null,
    };
    using trial = await opened(
      [rowWith({ ...smith, patch: bug, FAIL_TO_PASS: ids("sums"), PASS_TO_PASS: ids("zero") })],
      repo,
    );
    const own = TESTS("    def test_sums(self):\n        pass\n");
    const agents = [
      "cmd:sed -i.x 's/a - b/a + b/' calc.py",
      `cmd:mkdir -p tests/sums && printf %s ${shellWord(own)} > tests/sums/tests.py`,
    ];
    const { runs } = (await trial.run("set", { agents, unsandboxed: !HAS_SANDBOX })).benchmarks[0];
    expect(runs.map(({ attempts }) => attempts[0].reason)).toEqual(["resolved", "tests-fail"]);
  });
});
