import { expect, test } from "vitest";
import { ecosystems, RUNNERS } from "../../src/execution/built-in.ts";
import { detectTests } from "../../src/execution/runners/detect-tests.ts";
import { filesByRunner } from "../../src/execution/runners/select-files.ts";
import { isConventionalTest } from "../../src/repository/history/test-files.ts";
import { Settings } from "../../src/settings/settings.ts";
import { nodeTests } from "../support/calculator.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { folder, Repo } from "../support/repo.ts";

const parts = { ecosystems: ecosystems(folder()), runners: RUNNERS };

/** Each run that is made, as a line: its folder, variables, runner and flags, and the letters of its files. */
async function runsOf(files) {
  const repo = new Repo();
  const tree = await repo.repository.tree(repo.commit("Start", files));
  const tests = tree.paths.filter(isConventionalTest);
  const [project] = await detectTests(parts, tree, { tests, source: [], allTests: tests }, Settings.parse({}));
  const runs = filesByRunner(project.invocations, project.suite).sort(
    ([a], [b]) => (a.command ?? 1) - (b.command ?? 1),
  );
  return runs.map(([{ folder, variables, runner, program, args }, own]) => {
    const flags = runner === "pytest" ? [...program.slice(1), ...args] : args;
    const settings = Object.entries(variables).map((pair) => pair.join("="));
    const letters = own.map((file) => /(\w)\.\w+/.exec(file)[1]).join("");
    return [folder && `${folder}/`, ...settings, runner, ...flags, `(${letters})`].filter(Boolean).join(" ");
  });
}

const ZONES = ["TZ=A node-test (ab)", "TZ=B node-test (ab)"];
const SCRIPTS = { "zone:a": "TZ=A node --test", "zone:b": "cross-env TZ=B npm run unit", unit: "node --test" };

test.each([
  ["TZ=A node --test; TZ=B node --test", ZONES],
  ["npm run zone:a && yarn zone:b && pnpm run zone:a", ZONES],
  ["run-s lint zone:*", ZONES],
  ["npm-run-all -p zone:b zone:a", ZONES.toReversed()],
  ['concurrently "npm:zone:*"', ZONES],
  ['pnpm run "/^zone:/"', ZONES],
  ["export TZ=A && node --test && sh -c 'TZ=B node --test'", ZONES],
  ["for zone in A B; do TZ=$zone npm run unit || exit 1; done", ZONES],
  ["node --test test/unit && node --test test/dates", ["node-test (ab)"]],
  ["node --test test/unit && node --test", ["node-test (ab)"]],
  ["node --test && c8 node --test --test-reporter=dot && CI=1 node --test", ["node-test (ab)"]],
  ["jest --shard=1/2 && jest --shard 2/2 --coverage", ["jest (ab)"]],
  ["node test/setup.js && jest", ["jest (ab)"]],
  ["mocha test/unit && mocha -r esm test/dates", ["mocha (b)", "mocha -r esm (a)"]],
  ["jest && jest -c dom.json", ["jest (ab)", "jest -c dom.json (ab)"]],
  ["vitest run && TZ=B vitest run test/dates", ["vitest (ab)", "TZ=B vitest (a)"]],
  ["jest unit && TZ=B jest --testPathPattern=dates", ["jest (b)", "TZ=B jest (a)"]],
  ["mocha test/unit && node --test test/dates", ["mocha (b)", "node-test (a)"]],
  [
    "(cd test/unit && node --test) && cd test/dates && node --test",
    ["test/unit/ node-test (b)", "test/dates/ node-test (a)"],
  ],
])("the script %j", async (script, runs) => {
  const scripts = { test: script, ...(/zone|run unit/.test(script) && SCRIPTS) };
  const files = { "package.json": JSON.stringify({ scripts }), "test/dates/a.test.js": "", "test/unit/b.test.js": "" };
  expect(await runsOf(files)).toEqual(runs);
});

test.each([
  [
    "sh scripts/test.sh",
    { "scripts/test.sh": "set -e\n# Don't skip one.\nTZ=A node --test\nTZ=B node --test\n" },
    ZONES,
  ],
  [
    "./scripts/test B",
    {
      "scripts/test":
        '#!/bin/bash\ncd "$(dirname "$0")/.."\nFLAG=--test\nTZ=A node $FLAG\nTZ=$1 bash -e one.sh --test\n',
      "one.sh": 'node "$@" || exit $?\n',
    },
    ZONES,
  ],
  ["bash all.sh", { "all.sh": "for zone in A B\ndo\n  TZ=$zone node --test\ndone\nsh all.sh\n" }, ZONES],
  ["make test", { Makefile: "lint:\n\tjest\ntest:\n\t@TZ=A node --test\n\t-TZ=B node \\\n\t  --test\n" }, ZONES],
  [
    "make ZONE=B",
    {
      Makefile:
        ".PHONY: all\nRUN := node\nRUN += --test\nall: a\n\t$(MAKE) b\na:\n\texport TZ=A; $(RUN)\nb:\n\tTZ=$$ZONE $(RUN)\n",
    },
    ["ZONE=B TZ=A node-test (ab)", "ZONE=B TZ=B node-test (ab)"],
  ],
  ["make test", { Makefile: "test:\n\tfor zone in A B; do TZ=$$zone node --test; done\n" }, ZONES],
  [
    "sh unknown.sh && node --test",
    { "unknown.sh": "TZ=A node --test\nnode --test -r $(cat hook)\n" },
    ["node-test (ab)"],
  ],
])("the script %j with the files %j", async (script, files, runs) => {
  const manifest = JSON.stringify({ scripts: { test: script } });
  expect(await runsOf({ "package.json": manifest, "a.test.js": "", "b.test.js": "", ...files })).toEqual(runs);
});

test("posttest is part of the test script, and a script that it does not call is not", async () => {
  const scripts = { test: "TZ=A node --test", posttest: "TZ=B node --test", "test:other": "TZ=C node --test" };
  const files = { "package.json": JSON.stringify({ scripts }), "a.test.js": "", "b.test.js": "" };
  expect(await runsOf(files)).toEqual(ZONES);
});

const tox = (...lines) => ({ "tox.ini": `[testenv]\ncommands =\n  ${lines.join("\n  ")}\n` });
const PLAIN = "pytest (ab)";

test.each([
  [tox("pytest -W error {posargs}"), [PLAIN]],
  [tox("pytest -v -m 'not slow' --cov app", "pytest -m slow --basetemp={envtmpdir} tests"), [PLAIN]],
  [tox("pytest {posargs:tests}", "env TZ=B pytest tests/test_a.py"), [PLAIN, "TZ=B pytest (a)"]],
  [
    tox("coverage run -m pytest", "python -O -m pytest --backend other tests"),
    [PLAIN, "pytest -O --backend other (ab)"],
  ],
  [{ Makefile: "PYTHON ?= python\ntest:\n\t$(PYTHON) -m pytest\n\tTZ=B pytest\n" }, [PLAIN, "TZ=B pytest (ab)"]],
  [{ ...tox("sh run.sh"), "run.sh": "pytest\nTZ=B pytest\n" }, [PLAIN, "TZ=B pytest (ab)"]],
  [tox("env TZ=A pytest", "env TZ=B pytest"), ["TZ=A pytest (ab)", "TZ=B pytest (ab)"]],
  [{ "tox.toml": '[env_run_base]\ncommands = [["pytest"], ["pytest", "--slow"]]\n' }, [PLAIN, "pytest --slow (ab)"]],
  [
    { "pyproject.toml": '[tool.hatch.envs.default.scripts]\ntest = ["pytest {args}", "TZ=B pytest"]\n' },
    [PLAIN, "TZ=B pytest (ab)"],
  ],
  [
    {
      "pyproject.toml":
        '[tool.pdm.scripts]\na = "pytest"\nb = { cmd = "pytest", env = { TZ = "B" } }\ntest = { composite = ["a", "b"] }\n',
    },
    [PLAIN, "TZ=B pytest (ab)"],
  ],
])("the Python project %j", async (files, runs) => {
  expect(await runsOf({ "setup.py": "", "tests/test_a.py": "", "tests/test_b.py": "", ...files })).toEqual(runs);
});

test("each command's tests are judged on their own, and one that cannot start is left out", async () => {
  const day = (body) => ({ "src/day.js": `exports.day = (text) => ${body};\n` });
  const script = "TZ=UTC node --test && TZ=America/Denver node --test && mocha";
  const repo = new Repo();
  repo.commit("Start", {
    "package.json": JSON.stringify({ scripts: { test: script } }),
    ...day("new Date(text).getDate()"),
  });
  repo.commit("Give the same day in every zone", {
    ...day("new Date(text).getUTCDate()"),
    "test/day.test.js": nodeTests({ plain: 'require("../src/day.js").day("2024-03-05") === 5' }),
  });
  using trial = library({ environment: { node: process.versions.node } });
  const task = await onlyTask(trial, repo);
  expect(task.key).toMatchObject({
    failToPass: ["[command 2] test/day.test.js > plain"],
    passToPass: ["test/day.test.js > plain"],
    plan: { invocations: [{ variables: { TZ: "UTC" } }, { variables: { TZ: "America/Denver" } }] },
  });
  const graded = await gradePatches(trial, task, {
    right: repo.patch(task.base, day("Number(text.slice(8, 10))")),
    shifted: repo.patch(task.base, day("new Date(text).getDate() + 1")),
  });
  expect(graded).toMatchObject({ right: { score: 1 }, shifted: { reason: "guards-fail" } });
});
