import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { requirementsForTests } from "../../src/execution/ecosystems/python/dependencies.ts";
import { pythonLines } from "../../src/execution/ecosystems/python/interpreters.ts";
import { readProject } from "../../src/execution/ecosystems/python/project.ts";
import { isMet, poetrySpecifier } from "../../src/execution/ecosystems/python/requirement.ts";
import { INSTALLS, suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { filesWithToken, pythonIndex, TOKEN } from "../support/registry.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

describe("what the tests need is found in", () => {
  const wanted = async (files) => {
    const repo = new Repo();
    return requirementsForTests(await readProject(await repo.repository.tree(repo.commit("Start", files))), false);
  };

  test.each([
    [
      "dependency groups",
      {
        "pyproject.toml":
          '[dependency-groups]\ntests = ["a", { include-group = "more" }]\nmore = ["b>1"]\ndocs = ["no"]\ndev = ["no"]',
      },
      ["a", "b>1"],
    ],
    [
      "requirements files",
      {
        "requirements/tests.txt": "-r base.in # more\r\na==1 \\\n  --hash=sha256:00\n-e .\n",
        "requirements/base.in": "b",
        "requirements/docs.txt": "no",
      },
      ["b", "a==1"],
    ],
    [
      "a development list, if there is no other",
      { "requirements-dev.txt": "\ufeffa\n", "requirements.txt": "b" },
      ["a", "b"],
    ],
    [
      "tox.ini",
      {
        "tox.ini":
          "[base]\ndeps = c\n[testenv]\ndeps =\n  -r{toxinidir}/x.txt\n  min: no==1\n  {[base]deps}\n[testenv:docs]\ndeps = no",
        "x.txt": "a",
      },
      ["a", "c"],
    ],
    ["setup.py", { "setup.py": "setup(tests_require=[\"a[x]\", 'b'])" }, ["a[x]", "b"]],
    [
      "Poetry's tables",
      {
        "pyproject.toml":
          '[tool.poetry.dependencies]\npython = "^3.8"\nb = "~1.2"\nno = { version = "*", optional = true }\n[tool.poetry.group.test.dependencies]\na = "^0.3.1"',
      },
      ["a>=0.3.1,<0.4", "b>=1.2,<1.3"],
    ],
  ])("%s", async (_title, files, requirements) =>
    expect((await wanted(files)).requirements).toEqual([...requirements, "pytest"]),
  );

  test("pytest's own options", async () => {
    expect((await wanted({ "setup.cfg": "[tool:pytest]\naddopts = --cov=x -n 2" })).requirements).toEqual([
      "pytest",
      "pytest-cov",
      "pytest-xdist",
    ]);
  });

  test("a lock file, as constraints", async () => {
    const entry = (name, version, more = "") => `[[package]]\nname = "${name}"\nversion = "${version}"\n${more}\n`;
    const forks = ["<", ">="].map((is, index) =>
      entry("b", index + 1, `resolution-markers = ["python_version ${is} '3.11'"]`),
    );
    expect(
      (
        await wanted({
          "uv.lock": [entry("A_a", "1"), entry("own", "1", 'source = { editable = "." }'), ...forks].join(""),
        })
      ).constraints,
    ).toEqual(["a-a==1", "b==1 ; (python_version < '3.11')", "b==2 ; (python_version >= '3.11')"]);
    expect((await wanted({ "poetry.lock": entry("a", "2") })).constraints).toEqual(["a==2"]);
  });
});

test.each([
  [undefined, "2020-06-01", ["3.8", "3.12"]],
  [">=3.9", "2020-06-01", ["3.12", "3.9"]],
  [">=3.8", "2025-01-01", ["3.12", "3.13", "3.8"]],
  ["<3.8", "2025-01-01", ["3.7"]],
])("with Python 3.8 and 3.12 installed, %j on %s gives %j", (requires, date, lines) => {
  expect(pythonLines(requires, date, ["3.12", "3.8"])).toEqual(lines);
});

test("versions are compared by Python's rules", () => {
  expect(["A>=1.9", "a[x] (<1.10)", "b", "b; os_name == 'nt'", "a"].map((line) => isMet(line, ["a==1.10"]))).toEqual([
    true,
    false,
    false,
    true,
    true,
  ]);
  expect(["^1.2", "^0.0.3", "*", "1.2", ">= 1, < 2"].map(poetrySpecifier)).toEqual([
    ">=1.2,<2",
    ">=0.0.3,<0.0.4",
    "",
    "==1.2",
    ">=1,<2",
  ]);
});

suite("Python environments", ["python", INSTALLS], () => {
  const code = (operator) => `def add(a, b):\n    return a ${operator} b\n\ndef main():\n    print(add(2, 3))\n`;
  const SUMS = "from teamcalc import add\n\ndef test_sums():\n    assert add(2, 3) == 5\n";
  const releases = [
    ...[
      ["1.0", "2024-01-01"],
      ["1.1", "2025-01-01"],
      ["1.2", "2025-09-01"],
    ].map(([version, date]) => ({
      name: "teamdep",
      version,
      date,
      code: `VERSION = "${version}"\n${version === "1.0" ? "OLD = 1\n" : ""}`,
    })),
    { name: "teamcalc", version: "9.0", date: "2024-01-01", code: code("+") },
    { name: "teamtool", version: "1.0", date: "2024-01-01", code: "", requires: ["teamcalc"] },
    { name: "teamserver", version: "1.0", date: "2024-01-01", code: "", requires: ["teamnative"] },
    { name: "teamnative", version: "1.0", date: "2024-01-01", buildError: "sh: 1: pg_config: not found" },
  ];
  afterEach(() => vi.unstubAllEnvs());

  async function setUp(files, path = "src/teamcalc/__init__.py", tests = SUMS) {
    const index = await pythonIndex(releases);
    const config = writeFiles(folder(), {
      "pip.conf": `[global]\nextra-index-url = http://user:${TOKEN}@${index.host}/simple/\n`,
    });
    vi.stubEnv("PIP_CONFIG_FILE", join(config, "pip.conf"));
    const repo = new Repo();
    repo.commit("Start", { ...files, [path]: code("-") });
    repo.commit("Make add add numbers, not subtract them", { [path]: code("+"), "tests/test_calc.py": tests });
    return Object.assign(index, { repo });
  }

  test("a setup script: dated versions from a private index, scripts, metadata, and no release of the project", async () => {
    const setupPy = `from setuptools import setup
setup(name="teamcalc", version="1.0", packages=["teamcalc"], package_dir={"": "code"}, install_requires=["team" + "dep"],
      extras_require={"testing": ["teamtool"]}, entry_points={"console_scripts": ["calc=teamcalc:main"]})`;
    const tests = `${SUMS}
def test_script():
    import subprocess
    assert subprocess.check_output(["calc"], cwd="/").strip() == b"5"

def test_installed():
    import importlib.metadata, teamdep, teamtool
    assert (importlib.metadata.version("teamcalc"), teamdep.VERSION) == ("1.0", "1.1")
`;
    await using world = await setUp({ "setup.py": setupPy }, "code/teamcalc/__init__.py", tests);
    const store = join(folder(), "store");
    const cache = folder();
    using trial = library({}, { store, cache });
    const { key, environment } = await onlyTask(trial, world.repo);
    expect(key.failToPass).toEqual(["tests/test_calc.py::test_script", "tests/test_calc.py::test_sums"]);
    expect(key.passToPass).toEqual(["tests/test_calc.py::test_installed"]);
    expect(environment.recipe.packages.filter((pin) => pin.startsWith("team"))).toEqual([
      "teamdep==1.1",
      "teamtool==1.0",
    ]);
    expect(filesWithToken(cache, store)).toBe("");

    rmSync(join(cache, "environments"), { recursive: true });
    const { runs } = (await trial.run("fix", { agents: ["gold", "none"] })).benchmarks[0];
    expect(runs.map(({ metrics }) => metrics.resolved.value)).toEqual([1, 0]);
  });

  test("a package that only the CI installs is added, and one that broke is taken from a year before", async () => {
    const tests = `from teamdep import OLD\n${SUMS}`;
    await using world = await setUp({ Makefile: "test:\n\tpip install teamdep\n" }, "teamcalc.py", tests);
    using trial = library();
    expect((await onlyTask(trial, world.repo)).environment.recipe.packages).toContain("teamdep==1.0");
  });

  test("a package that does not build is left out, and costs only the candidates whose tests load it", async () => {
    await using world = await setUp({ "requirements.txt": "teamdep\nteamserver\n" }, "teamcalc.py");
    world.repo.commit("Keep the sums in a database", {
      "teamcalc.py": `${code("+")}STORE = "database"\n`,
      "tests/test_store.py": "import teamnative\n\ndef test_store():\n    pass\n",
    });
    const python = /\d+\.\d+/.exec(execFileSync("python3", ["--version"]))[0];
    using trial = library({ environment: { python } });
    const { recipe } = (await onlyTask(trial, world.repo)).environment;
    expect(recipe).toMatchObject({ omitted: ["teamnative"], packages: expect.arrayContaining(["teamserver==1.0"]) });
    const [{ reason, message, cure }] = (await trial.tasks("fix")).dropped;
    expect({ reason, message, cure }).toEqual({
      reason: "install-failed",
      message: expect.stringMatching(
        /^teamnative does not build, since the system lacks pg_config\. Without teamnative/,
      ),
      cure: expect.stringMatching(/libpq-dev.*environment\.image/),
    });
  });

  const pyproject = (backend, module) =>
    `[build-system]\nrequires = ["${backend}"]\nbuild-backend = "${module}"\n[project]\nname = "teamcalc"\nversion = "1.0"\ndependencies = ["teamdep"]\n`;
  const lock = '[[package]]\nname = "teamdep"\nversion = "1.0"\n';

  test.each([
    ["hatchling with uv.lock", { "pyproject.toml": pyproject("hatchling", "hatchling.build"), "uv.lock": lock }, {}],
    [
      "Poetry with its lock, as a plain process",
      { "pyproject.toml": pyproject("poetry-core", "poetry.core.masonry.api"), "poetry.lock": lock },
      { sandbox: "process" },
    ],
    ["no package at all, with pip", { "requirements.txt": "teamdep<1.1" }, { environment: { installer: "pip" } }],
    ["an install step from the settings", {}, { environment: { install: "pip install pytest teamdep==1.0" } }],
  ])("%s", async (_title, files, settings) => {
    await using world = await setUp(files);
    using trial = library(settings);
    const task = await onlyTask(trial, world.repo);
    expect(task.environment.recipe.packages).toContain("teamdep==1.0");
    const right = world.repo.patch(task.base, { "src/teamcalc/__init__.py": code("- -") });
    expect((await gradePatches(trial, task, { right })).right.score).toBe(1);
  });

  suite("on the oldest Python", ["Python 3.6 or micromamba"], () => {
    test("packages are installed, and the tests run", async () => {
      await using world = await setUp({ "setup.py": "import setuptools\nsetuptools.setup(name='teamcalc')\n" });
      using trial = library({ environment: { python: "3.6" }, proof: { quickSuiteSeconds: 0 } });
      expect(await onlyTask(trial, world.repo)).toMatchObject({
        environment: { recipe: { toolchain: "3.6" } },
        key: { failToPass: ["tests/test_calc.py::test_sums"] },
      });
    });
  });

  test("a test that hangs even with the fix is skipped from then on", async () => {
    await using world = await setUp(
      {},
      "teamcalc.py",
      `def test_forever():\n    __import__("threading").Event().wait()\n\n${SUMS}`,
    );
    using trial = library({ proof: { hangSeconds: 5 } });
    const { key } = await onlyTask(trial, world.repo);
    expect(key).toMatchObject({
      failToPass: ["tests/test_calc.py::test_sums"],
      plan: { skip: ["tests/test_calc.py::test_forever"] },
    });
  });
});

suite("a workspace whose root is no package", ["python", INSTALLS], () => {
  test("has its members installed by their own backend, with what that asks for", async () => {
    const repo = new Repo();
    const source = "core/src/space/sums/add.py";
    const tests = "tests/test_add.py";
    repo.commit("Start", {
      "pyproject.toml": '[project]\nname = "top"\nversion = "0"\ndependencies = ["core"]\n',
      "core/pyproject.toml": `[project]\nname = "core"\nversion = "1"\n[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n[tool.hatch.build.targets.wheel]\npackages = ["src/space"]\n`,
      [source]: "def add(a, b):\n    return a - b\n",
    });
    repo.commit("Make add add numbers, not subtract them", {
      [source]: "def add(a, b):\n    return a + b\n",
      [tests]: "from space.sums.add import add\ndef test_sums():\n    assert add(2, 3) == 5\n",
    });
    using trial = library({ proof: { quickSuiteSeconds: 0 } });
    expect((await onlyTask(trial, repo)).key.failToPass).toEqual([`${tests}::test_sums`]);
  });
});
