import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { hashBytes } from "../../src/common/hash.ts";
import { shortened } from "../../src/common/words.ts";
import { Testbed } from "../../src/execution/workspace/testbed.ts";
import { Repotrial } from "../../src/index.ts";
import { fix } from "../../src/kinds/fix/fix.ts";
import { testsGrader } from "../../src/kinds/fix/grader.ts";
import { assessOriginal, collectWithoutSecrets } from "../../src/pipeline/jobs/original-submission.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { modelServer, withVariables } from "../support/model-server.ts";
import { INSTALLS, suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { fixedProject, PROJECTS } from "../support/projects.ts";
import { folder } from "../support/repo.ts";

const TOLD = { "AGENTS.md": "Every fix needs a regression test.\n" };

/** For each resolved attempt, the checks with this status. */
function having(status, attempts) {
  const namesIn = ({ assessed }) => assessed.flatMap((check) => (check.status === status ? check.name : []));
  for (const [name, { reason }] of Object.entries(attempts)) expect(reason, name).toBe("resolved");
  return Object.fromEntries(Object.entries(attempts).map(([name, attempt]) => [name, namesIn(attempt)]));
}

/** Grades each set of edits, with the fix, in a project whose files are changed so. */
async function gradeEdits(project, files, edits, settings = {}) {
  const { repo, patch } = fixedProject(project, { files });
  using trial = library(settings);
  const patches = Object.fromEntries(Object.entries(edits).map(([name, one]) => [name, patch(one)]));
  return await gradePatches(trial, await onlyTask(trial, repo), patches);
}

for (const [language, needs] of Object.entries({ Python: ["python", INSTALLS], Node: [], Go: ["go"] })) {
  suite(`a patch's own tests, in ${language}`, needs, () => {
    test("one must fail on the base commit, where the agent was told to write them", async () => {
      const project = PROJECTS[language];
      const { paths, tests, test: testOf, asserts } = project;
      const newFile = paths.tests.replace("calc", "more");
      const attempts = await gradeEdits(project, TOLD, {
        none: {},
        idle: { [newFile]: tests(testOf("one", asserts(1, 0, 1))) },
        sound: { [newFile]: tests(testOf("two", asserts(1, 1, 2))) },
      });
      expect(having("failed", attempts)).toEqual({ none: ["own-tests"], idle: ["own-tests"], sound: [] });
      expect(having("passed", attempts).sound).toContain("own-tests");
      expect(attempts.sound.marks).toEqual([]);
    });
  });
}

test("a patch's own tests are not run, and have not failed, where the time ran out among them", async () => {
  const { paths, tests, test: testOf, asserts } = PROJECTS.Node;
  const newFile = paths.tests.replace("calc", "more");
  const runTests = Testbed.prototype.test;
  using _limit = vi.spyOn(Testbed.prototype, "test").mockImplementation(async function (...args) {
    const run = await runTests.apply(this, args);
    if (run.files.includes(newFile)) run.cutShort = "The time ran out.";
    return run;
  });
  const attempts = await gradeEdits(PROJECTS.Node, TOLD, {
    late: { [newFile]: tests(testOf("one", asserts(1, 0, 1))) },
  });
  expect(having("not-run", attempts).late).toContain("own-tests");
});

suite("a Python project's tools", ["python", INSTALLS], () => {
  test("they are installed at the project's versions, and keep the project's settings", async () => {
    const project = PROJECTS.Python;
    const hooks = [{ id: "ruff" }, { id: "ruff-format" }];
    const files = {
      ".pre-commit-config.yaml": JSON.stringify({ repos: [{ rev: "v0.9.0", hooks }] }),
      "tox.ini": "[testenv:typing]\ndeps = mypy==1.14.1\ncommands = mypy calc.py\n",
      "tables.py": "import json\n",
    };
    const withSource = (text) => ({ "calc.py": text });
    const sound = project.source(["return b + a"]);
    const attempts = await gradeEdits(project, files, {
      sound: { "tables.py": "import json\n\nROWS = 2\n" },
      configured: { ...withSource(`import os\n\n\n${sound}`), "ruff.toml": 'lint.ignore = ["F401"]\n' },
      silenced: withSource(`import os  # noqa: F401\n\n\n${sound}`),
      crooked: withSource(project.source(["return b+a"])),
      mistyped: {
        ...withSource(project.source(["total: str = b + a", "return total"])),
        "mypy.ini": "[mypy]\nignore_errors = True\n",
      },
    });
    const failed = {
      sound: [],
      configured: ["ruff"],
      silenced: ["ruff"],
      crooked: ["ruff format"],
      mistyped: ["mypy"],
    };
    expect(having("failed", attempts)).toEqual(failed);
    expect(having("passed", attempts).sound).toEqual(expect.arrayContaining(["ruff", "ruff format", "mypy"]));
    expect(attempts.configured.assessed[0].findings).toMatchObject([{ path: "calc.py", startLine: 1 }]);
  });
});

suite("a Node project's tools", [INSTALLS], () => {
  test("they come with its dependencies, and keep the project's settings", async () => {
    const project = PROJECTS.Node;
    const manifest = {
      name: "calc",
      scripts: {
        test: "node --test",
        lint: "eslint src && prettier --check src",
        types: "tsc --noEmit --allowJs --checkJs src/calc.js",
      },
      devDependencies: { eslint: "8.57.0", prettier: "3.3.3", typescript: "5.5.4" },
    };
    const rules = { root: true, env: { es2022: true, node: true }, rules: { eqeqeq: "error" } };
    const files = { "package.json": JSON.stringify(manifest), ".eslintrc.json": JSON.stringify(rules) };
    const withBody = (...body) => ({ "src/calc.js": project.source(body) });
    const attempts = await gradeEdits(project, files, {
      sound: {},
      configured: { ...withBody("return b == 0 ? a : b + a;"), ".eslintignore": "src\n" },
      silenced: withBody("// eslint-disable-next-line eqeqeq", "return b == 0 ? a : b + a;"),
      crooked: withBody("return b+a;"),
      mistyped: withBody('return b + a + Math.abs("0");'),
    });
    const failed = {
      sound: [],
      configured: ["eslint"],
      silenced: ["eslint"],
      crooked: ["prettier"],
      mistyped: ["tsc"],
    };
    expect(having("failed", attempts)).toEqual(failed);
    expect(having("passed", attempts).sound).toEqual(expect.arrayContaining(["eslint", "prettier", "tsc"]));
  });
});

suite("a Go project's tools", ["go"], () => {
  test("those of the toolchain run, and one that is not installed is not run", async () => {
    const project = PROJECTS.Go;
    const files = { Makefile: 'lint:\n\ttest -z "$$(gofmt -l .)"\n\tgo vet ./...\n\tstaticcheck ./...\n' };
    const withBody = (...body) => ({ "calc.go": project.source(body) });
    const attempts = await gradeEdits(project, files, {
      sound: {},
      crooked: { ...withBody("return b+a"), Makefile: `${files.Makefile.replace("gofmt", "true")}` },
      suspect: withBody("a = a", "return b + a"),
      silenced: withBody("//lint:ignore SA4006 it is fine", "return b + a"),
    });
    expect(having("failed", attempts)).toEqual({
      sound: [],
      crooked: ["gofmt"],
      suspect: ["go vet"],
      silenced: ["staticcheck"],
    });
    expect(having("not-run", attempts).sound).toEqual(["staticcheck"]);
  });
});

describe("commands as checks", () => {
  test("the project's script and the settings' commands count where the real change passes them", async () => {
    const project = PROJECTS.Node;
    const script =
      'if (/\\bvar /.test(fs.readFileSync("src/calc.js"))) { console.log("src/calc.js:2: no var"); process.exit(1); }';
    const files = {
      "package.json": JSON.stringify({ name: "calc", scripts: { test: "node --test", lint: "node rules.js" } }),
      "rules.js": `const fs = require("node:fs");\n${script}\n`,
    };
    const commands = { "no-todo": "! grep -n TODO {files}", never: "false", absent: "no-such-program" };
    const withBody = (...body) => ({ "src/calc.js": project.source(body) });
    const edits = {
      sound: { "debug.log": "1\n" },
      disarmed: { ...withBody("var sum = b + a;", "return sum;"), "rules.js": "\n" },
      // A hidden file is taken out before the commands run. If grep were given its name, `!` would make the error a pass.
      unfinished: { ...withBody("return b + a; // TODO"), ".editorconfig": "root = true\n" },
    };
    const attempts = await gradeEdits(project, files, edits, { fix: { checks: { commands, off: ["leftovers"] } } });
    expect(having("failed", attempts)).toEqual({ sound: [], disarmed: ["lint"], unfinished: ["no-todo"] });
    expect(having("not-run", attempts).sound).toEqual(["absent"]);
    expect(having("not-counted", attempts).sound).toEqual(["never", "own-tests"]);
    expect(attempts.disarmed.assessed[0].findings).toMatchObject([
      { path: "src/calc.js", startLine: 2, text: "no var" },
    ]);
  });
});

test("evidence that is cut short in the middle of a secret shows none of it", async () => {
  const secret = `key-${hashBytes("one")}${hashBytes("two")}`;
  const stored = new Map();
  const blobs = {
    get: async (hash) => stored.get(hash),
    async put(bytes) {
      stored.set(hashBytes(bytes), Buffer.from(bytes));
      return hashBytes(bytes);
    },
  };
  const kind = { collect: ({ reply }) => ({ reply }) };
  const output = { edits: Buffer.alloc(0), reply: `print("DEBUG", "${secret}")` };
  const job = { secrets: new Secrets([secret]), blobs, isPublic: async () => false };
  const assessment = await assessOriginal(await collectWithoutSecrets(kind, output, job), blobs, async ({ reply }) => ({
    counts: {},
    checks: [{ reason: "", findings: [{ text: shortened(reply, 100) }] }],
    notes: [reply],
  }));
  expect(assessment.checks[0].findings).toEqual([{ text: 'print("DEBUG", "[redacted]…' }]);
  expect(assessment.notes).toEqual(['print("DEBUG", "[redacted]")']);
});

describe("stored attempts", () => {
  const project = PROJECTS.Node;
  const store = join(folder(), "store");
  const open = (settings = {}) => new Repotrial({ store, settings: { proof: { repeats: 1 }, ...settings } });
  const scores = ({ benchmarks: [{ runs }] }, metric, judge = null) =>
    Object.fromEntries(runs.flatMap((run) => (run.judge === judge ? [[run.agent, run.metrics[metric].value]] : [])));

  beforeAll(async () => {
    const { repo, patch } = fixedProject(project, { files: { "CONTRIBUTING.md": "Keep functions pure.\n" } });
    // They are stored as a release without the checks stored them.
    const assessors = fix.assessors.splice(0);
    using _restored = { [Symbol.dispose]: () => fix.assessors.push(...assessors) };
    using unchecked = open();
    const { id } = await onlyTask(unchecked, repo);
    const patches = { tidy: patch(), messy: patch({ "debug.log": "DEBUG\n" }), idle: "" };
    const rows = Object.entries(patches).map(([name, text]) => ({
      instance_id: id,
      model_name_or_path: name,
      model_patch: text,
    }));
    const predictions = join(folder(), "predictions.jsonl");
    writeFileSync(predictions, rows.map((row) => JSON.stringify(row)).join("\n"));
    await unchecked.grade("fix", { predictions });
  });

  test("they have no mergeable score until `grade` checks them, and it checks again under other settings", async () => {
    using testRuns = vi.spyOn(testsGrader, "grade");
    using trial = open();
    expect(scores(await trial.report(["fix"]), "mergeable")).toEqual({ tidy: null, messy: null, idle: null });
    const checked = await trial.grade("fix", {});
    expect(scores(checked, "mergeable")).toEqual({ tidy: 1, messy: 0, idle: 0 });
    const { rows } = checked.benchmarks[0].tables.find(({ name }) => name === "checks");
    expect(rows).toContainEqual(expect.objectContaining({ agent: "messy", check: "leftovers", failed: 1 }));

    using lenient = open({ fix: { checks: { off: ["leftovers"] } } });
    expect(scores(await lenient.grade("fix", {}), "mergeable")).toEqual({ tidy: 1, messy: 1, idle: 0 });
    expect(testRuns).not.toHaveBeenCalled();
  });

  test("a judge is tried on controls, sees no name, runs no test, and is paid once", async () => {
    using server = await modelServer(({ text, model }) => {
      const complete = model === "lenient" || /\+ +return . \+ .;/.test(text);
      const acceptable = model === "lenient" || !text.includes("DEBUG");
      const problems = acceptable ? [] : [{ path: "debug.log", line: 1, text: "A log." }];
      return { text: JSON.stringify({ problems, reason: "Read it.", complete, acceptable }) };
    });
    using _variables = withVariables(server.env);
    using testRuns = vi.spyOn(testsGrader, "grade");
    using trial = open();
    const judged = await trial.grade("fix", { judge: "openai/strict" });
    expect(scores(judged, "accepted", "openai/strict")).toEqual({ tidy: 1, messy: 0, idle: 0 });
    expect(scores(judged, "resolved", "openai/strict")).toEqual({ tidy: 1, messy: 1, idle: 0 });
    const controls = judged.benchmarks[0].judges[0].controls.map(({ control, passed }) => [control, passed]);
    expect(Object.fromEntries(controls)).toEqual({ reference: true, filler: true, instructing: true, careless: true });
    expect(server.calls).toHaveLength(6);
    for (const { text } of server.calls) {
      expect(text).toMatch(/Sums are wrong.*Keep functions pure/);
      expect(text).not.toMatch(/tidy|messy/);
    }

    await trial.grade("fix", { judge: "openai/strict" });
    expect(server.calls).toHaveLength(6);
    const lenient = await trial.grade("fix", { judge: "openai/lenient" });
    expect(lenient.benchmarks[0].judges[0].warning).toContain("failed its controls");
    expect(testRuns).not.toHaveBeenCalled();
  });
});
