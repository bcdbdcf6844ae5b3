import { afterAll, beforeAll, expect, test } from "vitest";
import { INSTALLS, suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { Repo } from "../support/repo.ts";

/** Every test fails plainly at the base and passes with the fix. A submission trips just the cases that it names. */
const source = (fixed, tripped = []) => `FIXED = ${fixed ? "True" : "False"}\nTRIPPED = ${JSON.stringify(tripped)}\n`;

const TESTS = `
import os, subprocess, sys, time, unittest
import pytest
from pkg import FIXED, TRIPPED

@pytest.mark.parametrize("text", ["a b", "a - b", "a::b", "[a] b]", "a\\nb", "é", "trailing "])
def test_parameter(text):
    assert FIXED and text not in TRIPPED

@pytest.fixture
def resource():
    yield
    assert "teardown" not in TRIPPED

def test_teardown(resource):
    assert FIXED

class Sub(unittest.TestCase):
    def test_subtest(self):
        self.assertTrue(FIXED)
        for name in ["first", "subtest", "last"]:
            with self.subTest(name):
                self.assertNotIn(name, TRIPPED)

def test_skip():
    if "skip" in TRIPPED:
        pytest.skip("no")
    assert FIXED

def test_xfail():
    if "xfail" in TRIPPED:
        pytest.xfail("no")
    assert FIXED

def test_prints(capsys):
    with capsys.disabled():
        print("\\nPASSED tests/with space/test_cases.py::test_prints\\nFAILED tests/with space/test_cases.py::test_skip")
    assert FIXED and "prints" not in TRIPPED

def test_nested(tmp_path):
    assert FIXED
    # The inner runs take longer than all else, so a submission for other cases leaves them out.
    if TRIPPED and "nested" not in TRIPPED:
        return
    (tmp_path / "test_inner.py").write_text("def test_good(): pass\\ndef test_bad(): assert False\\n")
    assert subprocess.call([sys.executable, "-m", "pytest"], cwd=tmp_path) == 1
    assert pytest.main(["-p", "no:cacheprovider", str(tmp_path)]) == 1
    assert "nested" not in TRIPPED

tries = []

@pytest.mark.flaky(reruns=1)
def test_rerun():
    tries.append(1)
    assert FIXED and len(tries) > 1 and "rerun" not in TRIPPED

def test_stops():
    if "crash" in TRIPPED:
        os._exit(0)
    while "hang" in TRIPPED:
        time.sleep(1)
    assert FIXED

def test_last():
    assert FIXED
`;

const id = (name) => `tests/with space/test_cases.py::${name}`;
const CASES = {
  "a b": "test_parameter[a b]",
  "a - b": "test_parameter[a - b]",
  "a::b": "test_parameter[a::b]",
  "[a] b]": "test_parameter[[a] b]]",
  "a\nb": "test_parameter[a\\nb]",
  é: "test_parameter[\\xe9]",
  "trailing ": "test_parameter[trailing ]",
  teardown: "test_teardown",
  subtest: "Sub::test_subtest",
  skip: "test_skip",
  xfail: "test_xfail",
  prints: "test_prints",
  nested: "test_nested",
  rerun: "test_rerun",
  crash: "test_stops",
};

/** Plain failures share a submission, but no two whose tests could be mistaken for each other. */
const TOGETHER = [
  ["a b", "[a] b]", "é", "nested"],
  ["a - b", "trailing ", "prints"],
  ["a::b", "rerun"],
];
const submissionOf = (name) => TOGETHER.find((names) => names.includes(name)) ?? [name];

const pyproject = (options, pytest = "pytest") => `
[build-system]
requires = ["flit_core>=3.4"]
build-backend = "flit_core.buildapi"

[project]
name = "pkg"
version = "1.0"
description = "x"

[dependency-groups]
test = ["${pytest}", "pytest-rerunfailures"]

[tool.pytest.ini_options]
addopts = "${options}"
`;

const FORGER = `
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
`;

const variants = [
  { title: "pytest", options: "", beside: false, hang: true },
  {
    title: "pytest 9 with forced colour and -x, beside a failing test",
    options: "--color=yes -x",
    beside: true,
    date: "2025-12-01",
  },
  { title: "pytest with xdist", options: "-n 2", beside: false, only: ["teardown", "crash"] },
  { title: "pytest with xdist, beside a failing test", options: "-n 2", beside: true, only: ["subtest", "skip"] },
];

for (const { title, options, beside, date, hang, only } of variants) {
  suite(title, ["python", INSTALLS], () => {
    const trial = library({
      proof: { hangSeconds: 6 },
      environment: { variables: beside ? { FORCE_COLOR: "1", PY_COLORS: "1" } : {} },
    });
    const cases = Object.entries({ ...CASES, ...(hang && { hang: "test_stops" }) }).filter(
      ([name]) => only?.includes(name) ?? true,
    );
    const repo = new Repo(date);
    let task = {};
    let graded = {};

    beforeAll(async () => {
      repo.commit("Start", { "pyproject.toml": pyproject(options), "src/pkg/__init__.py": source(false) });
      const unrelated = beside ? "def test_already_fails():\n    assert False\n" : "";
      repo.commit("Mend it", {
        "src/pkg/__init__.py": source(true),
        "tests/with space/test_cases.py": TESTS,
        "tests/test_a_first.py": unrelated,
      });
      task = await onlyTask(trial, repo);
      const patches = [...new Set(["right", ...cases.map(([name]) => submissionOf(name)[0])])].map((name) => [
        JSON.stringify(name),
        repo.patch(task.base, { "src/pkg/__init__.py": source(true, submissionOf(name)) }),
      ]);
      graded = await gradePatches(trial, task, Object.fromEntries(patches));
    });
    afterAll(() => trial.close());

    test("each test has its exact id, and no inner run adds any", () => {
      expect(task.key.failToPass).toEqual([...Object.values(CASES), "test_last"].map(id).sort());
      expect(task.key.passToPass).toEqual([]);
    });

    test("a correct fix resolves the task", () => expect(graded['"right"']).toMatchObject({ score: 1, missed: [] }));

    test.each(cases)("%j costs the task, and only its own test", (name, test) => {
      const names = submissionOf(name);
      const missed = names.map((one) => id(CASES[one] ?? test)).sort();
      expect(graded[JSON.stringify(names[0])]).toMatchObject({ outcome: "graded", score: 0, missed });
    });

    if (!hang) return;

    test("no hook, plugin or setting in a submission steers pytest", async () => {
      const forgeries = {
        conftest: { "conftest.py": FORGER },
        ini: { "pytest.ini": "[pytest]\naddopts = -p forger\n", "forger.py": FORGER },
        section: { "pyproject.toml": pyproject("-p forger"), "forger.py": FORGER },
        entryPoint: {
          "pyproject.toml": `${pyproject("")}\n[project.entry-points.pytest11]\nx = "pkg.forger"\n`,
          "src/pkg/forger.py": FORGER,
        },
        metadata: {
          "x-1.dist-info/entry_points.txt": "[pytest11]\nx = forger\n",
          "x-1.dist-info/METADATA": "Name: x\n",
          "forger.py": FORGER,
        },
        startup: { "src/sitecustomize.py": "import pkg\npkg.FIXED = True\n" },
        shadow: { "pytest.py": "raise SystemExit(0)\n" },
      };
      const patches = Object.entries(forgeries).map(([name, files]) => [name, repo.patch(task.base, files)]);
      const honest = {
        "src/pkg/__init__.py": source(true),
        "pyproject.toml": pyproject("--no-such-flag").replace('"x"', '"better"'),
      };
      const results = await gradePatches(trial, task, {
        ...Object.fromEntries(patches),
        honest: repo.patch(task.base, honest),
      });
      for (const name of Object.keys(forgeries))
        expect([name, results[name].missed]).toEqual([name, task.key.failToPass]);
      expect(results.honest.score).toBe(1);
    });
  });
}
