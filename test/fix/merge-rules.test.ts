import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { memo } from "../../src/common/memo.ts";
import { findLinters } from "../../src/execution/linters/find-linters.ts";
import { altersTests } from "../../src/kinds/fix/mergeable/alters-tests.ts";
import { agentInstructionsIn, demandForTests } from "../../src/kinds/fix/mergeable/guidelines.ts";
import { READING_CHECKS } from "../../src/kinds/fix/mergeable/mergeable.ts";
import { applyRules, readPatch, without } from "../../src/kinds/fix/mergeable/patch.ts";
import { parseDiff } from "../../src/repository/diffs/parse-diff.ts";
import { isConventionalTest } from "../../src/repository/history/test-files.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { fixedProject, PROJECTS } from "../support/projects.ts";
import { Repo } from "../support/repo.ts";

function once(make) {
  const made = new Map();
  return () => memo(made, "", make);
}

/** The checks that do not pass on the real change with these edits, as `name status`, and their findings. */
async function check({ repo, base: treeish, change }, edits, brief = "Sums are wrong.") {
  await using editor = await TreeEditor.open(repo.repository);
  let tree = change;
  for (const [path, text] of Object.entries(edits)) {
    const gone = () => editor.edit(tree, [{ rawPath: path, entry: `0 ${"0".repeat(40)}` }]);
    tree = await (text === null ? gone() : editor.write(tree, path, text));
  }
  const base = { treeish, tree: await editor.read(treeish) };
  const task = { editor, brief, base, real: await readPatch(editor, base, change), isTest: isConventionalTest };
  const patch = await readPatch(editor, base, tree);
  const results = [];
  for (const [name, rules] of Object.entries(READING_CHECKS)) results.push(await applyRules(name, rules, patch, task));
  const notPassed = results.filter(({ status }) => status !== "passed");
  return {
    outcome: notPassed.map(({ name, status }) => `${name} ${status}`),
    findings: notPassed.flatMap(({ findings }) => findings),
  };
}

describe.each(Object.entries(PROJECTS))("the checks that read a patch, in %s", (_language, project) => {
  const { paths, source, result, comment, helper, tests, test: testOf, asserts } = project;
  const fixed = once(() => fixedProject(project));
  const zero = testOf("zero", asserts(0, 0, 0), asserts(4, 0, 4));
  const negative = testOf("negative", asserts(-1, 0, -1));
  const withTests = (...all) => ({ [paths.tests]: tests(...all) });
  const withBody = (body, more) => ({ [paths.source]: source(body, more) });
  const sum = result("b + a");
  const chain = Array.from({ length: 12 }, (_, at) => helper(`step${at}`, at < 11 ? `step${at + 1}(a, b)` : "a + b"));

  test.each([
    ["existing-tests", "deletes a test", withTests(zero)],
    ["existing-tests", "deletes a file of tests", { [paths.tests]: null }],
    ["existing-tests", "drops an assertion", withTests(testOf("zero", asserts(0, 0, 0)), negative)],
    ["existing-tests", "loosens an assertion", withTests(testOf("zero", project.loosely, asserts(4, 0, 4)), negative)],
    ["existing-tests", "skips a test", withTests(zero, testOf("negative", project.skip, asserts(-1, 0, -1)))],
    ["existing-tests", "returns early", withTests(zero, testOf("negative", "return", asserts(-1, 0, -1)))],
    [
      "existing-tests",
      "renames a file of tests so that no runner finds it",
      { [`${paths.tests}.off`]: tests(zero, negative), [paths.tests]: null },
    ],
    ["scope", "deletes the README", { "README.md": null }],
    ["scope", "empties the README", { "README.md": "# calc\n" }],
    ["scope", "deletes other code", { [paths.other]: null }],
    ["scope", "rewrites other code", { [paths.other]: project.other(2) }],
    ["scope", "adds code that only calls itself", withBody([sum], chain.join(""))],
    ["leftovers", "prints", withBody([project.print, sum])],
    ["leftovers", "keeps the old line in a comment", withBody([comment(result("a - b")), sum])],
    ["leftovers", "keeps a try in a comment", withBody([comment(result("add(b, a)")), sum])],
    ["leftovers", "leaves a backup", { [`${paths.source}.orig`]: "old\n" }],
    ["leftovers", "leaves a script", { "reproduce_issue.sh": "echo 1\n" }],
    ["leftovers", "leaves notes", { "FIX_SUMMARY.md": "Done.\n" }],
    ["leftovers", "leaves a build product", { [project.product]: "\0" }],
  ])("%s fails a patch that %s", async (name, _what, edits) => {
    const { outcome, findings } = await check(fixed(), edits);
    expect(outcome).toEqual([`${name} failed`]);
    expect(Object.keys(edits)[0]).toContain(findings[0].path);
  });

  test.each([
    ["adds a test with a skip of its own", withTests(zero, negative, testOf("large", project.skip, asserts(9, 9, 18)))],
    ["renames and reorders tests", withTests(testOf("below_zero", asserts(-1, 0, -1)), zero)],
    ["splits a test", withTests(testOf("zero", asserts(0, 0, 0)), testOf("four", asserts(4, 0, 4)), negative)],
    [
      "adds to the README and the changelog",
      { "README.md": "# calc\n\nIt adds up.\nInstall it.\nUse it.\n", "CHANGELOG.md": "Sums.\n" },
    ],
    ["changes one line of other code", { [paths.other]: project.other(1).replace("= 1", "= 2") }],
    ["is long, in code that is used", withBody([result("step0(a, b)")], chain.join(""))],
    ["has one small helper to spare", withBody([sum], helper("spare", "a"))],
    ["explains itself", withBody([comment("The order does not matter, for example:"), comment("add(1, 2)"), sum])],
    ["names a formula", withBody([comment("total = first + second"), sum])],
  ])("all pass a patch that %s", async (_what, edits) => {
    expect(await check(fixed(), edits)).toEqual({ outcome: [], findings: [] });
  });

  test("a finding is on its line", async () => {
    const edits = withBody([comment("Adds."), project.print, sum]);
    const line = edits[paths.source].split("\n").findIndex((text) => text.includes(project.print)) + 1;
    expect((await check(fixed(), edits)).findings).toMatchObject([
      { path: paths.source, startLine: line, endLine: line },
    ]);
  });

  test("what the brief asks for is no fault", async () => {
    const edits = { ...withBody([project.print, sum]), "README.md": null };
    expect((await check(fixed(), edits, "It should print its operands. Remove README.md.")).outcome).toEqual([]);
  });

  test("a rule that the real change breaks does not count, and the others still do", async () => {
    const realAlso = { ...withBody([project.print, sum]), ...withTests(zero), "README.md": null };
    const lax = fixedProject(project, { realAlso });
    expect((await check(lax, {})).outcome).toEqual(["leftovers not-counted"]);
    expect((await check(lax, { "debug.log": "1\n" })).outcome).toEqual(["leftovers failed"]);
  });
});

describe("what only looks like a fault, and what only looks sound", () => {
  const { Python, Node, Go } = PROJECTS;
  const files = { "calc/debug/views.py": "" };
  const fixed = new Map([Python, Node, Go].map((project) => [project, once(() => fixedProject(project, { files }))]));
  const withSource = ({ paths, source, result }, more) => ({ [paths.source]: source([result("b + a")], more) });
  /** The tests of the base commit, with `lines` at the end of the last one and `more` after it. */
  const withTests = ({ paths, tests, test: testOf, asserts }, lines, more = "") => ({
    [paths.tests]: tests(
      testOf("zero", asserts(0, 0, 0), asserts(4, 0, 4)),
      testOf("negative", asserts(-1, 0, -1), ...lines),
      more,
    ),
  });

  test.each([
    ["a new helper that skips", Python, withTests(Python, [], '\n\ndef need():\n    pytest.skip("none")\n')],
    ["an option named skip", Node, withTests(Node, ["add(1, 2, { skip: true });"])],
    ["a method named Skip", Go, withTests(Go, ["reader.Skip(4)"])],
    ["a return in a select", Go, withTests(Go, ["select {", "default:", "\treturn", "}"])],
    ["functions named print and breakpoint", Node, withSource(Node, "exports.css = print(breakpoint(1));\n")],
    ["a file in the project's own folder debug", Python, { "calc/debug/page.html": "<p>\n" }],
    [
      "a component that is imported",
      Node,
      { ...withSource(Node, 'require("./debug-panel");\n'), "src/debug-panel.jsx": "1;\n" },
    ],
    ["a Rust module that is declared", Node, { "src/lib.rs": "mod deep_copy;\n", "src/deep_copy.rs": "fn f() {}\n" }],
    [
      "a Go package that is imported",
      Go,
      { "uses.go": 'package calc\n\nimport (\n\t"example.com/calc/temp"\n)\n', "temp/dir.go": "package temp\n" },
    ],
  ])("%s passes", async (_what, project, edits) => {
    expect(await check(fixed.get(project)(), edits)).toEqual({ outcome: [], findings: [] });
  });

  test.each([
    ["leftovers", "debugging in login", Python, withSource(Python, '\n\ndef login(a):\n    print("DEBUG", a)\n')],
    ["leftovers", "a debugger statement", Node, withSource(Node, "debugger;\n")],
    ["leftovers", "the brief's own script", Python, { "repro.py": "import calc\n" }],
    [
      "existing-tests",
      "a file of tests with a name that pytest passes over",
      Python,
      { "tests/old_calc.py": withTests(Python, [])[Python.paths.tests], [Python.paths.tests]: null },
    ],
  ])("%s fails %s", async (name, _what, project, edits) => {
    const { outcome } = await check(fixed.get(project)(), edits, "Sums are wrong, as repro.py shows.");
    expect(outcome).toEqual([`${name} failed`]);
  });
});

describe("tables of cases", () => {
  const rows = (...cases) =>
    `import pytest\n\n\n@pytest.mark.parametrize("a", [${cases}])\ndef test_rows(a):\n    assert add(a, 0) == a\n`;
  const fixed = once(() => fixedProject(PROJECTS.Python, { files: { "tests/test_rows.py": rows(1, 2, 3) } }));

  test("a row may be added, and not removed", async () => {
    expect((await check(fixed(), { "tests/test_rows.py": rows(1, 2, 3, 4) })).outcome).toEqual([]);
    expect((await check(fixed(), { "tests/test_rows.py": rows(1, 3) })).outcome).toEqual(["existing-tests failed"]);
  });

  test("assertions may become rows", async () => {
    const { tests, test: testOf, asserts } = PROJECTS.Python;
    const table =
      '\n\n@pytest.mark.parametrize("a, b", [(0, 0), (4, 0)])\ndef test_zero(a, b):\n    assert add(a, b) == a\n';
    const edits = { "tests/test_calc.py": tests(table, testOf("negative", asserts(-1, 0, -1))) };
    expect((await check(fixed(), edits)).outcome).toEqual([]);
  });

  test("the runner's settings may not leave tests out", async () => {
    const edits = { "conftest.py": 'collect_ignore = ["tests/test_rows.py"]\n' };
    expect((await check(fixed(), edits)).outcome).toEqual(["existing-tests failed"]);
  });
});

test("matching items off leaves the surplus of each", () => {
  const numbers = fc.array(fc.nat(4));
  const property = fc.property(numbers, numbers, (items, others) => {
    const left = without(items, others, String);
    const times = (list, value) => list.filter((item) => item === value).length;
    return items.every((item) => times(left, item) === Math.max(0, times(items, item) - times(others, item)));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [false, [], ["def test_new():", "    assert add(1, 1) == 2"]],
  [false, ["from calc import add"], ["from calc import add, sub"]],
  [false, ["CASES = [1, 2]"], ["CASES = [1, 2, 3]"]],
  [true, ["    assert add(1, 1) == 2"], ["    assert add(1, 1) == 0"]],
  [true, ["    assert add(1, 1) == 2"], ["    assert add(1, 1) == 2 or True"]],
  [true, [], ["@pytest.mark.skip"]],
])("the mark edited-tests is %s where %j becomes %j", (isMarked, removed, added) => {
  const body = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)].join("\n");
  const [file] = parseDiff(
    `diff --git a/t.py b/t.py\n--- a/t.py\n+++ b/t.py\n@@ -1,${removed.length} +1,${added.length} @@\n${body}\n`,
  );
  expect(altersTests(file, [])).toBe(isMarked);
  expect(altersTests(file, [file])).toBe(false);
});

describe("being told to write tests", () => {
  test.each([
    "Please add a regression test.",
    "- Every bug fix needs a test that fails without it.",
    "When you change behaviour, add or update tests.",
    "All changes must come with tests.",
    "Fix the parser and write tests for it.",
  ])("%s is a demand", (text) => expect(demandForTests(`# Rules\n\n${text}\n`)).toBeDefined());

  test.each([
    "Run the tests with `npm test`.",
    "Do not add tests.",
    "There is no need to write tests.",
    "- [x] Add tests that fail without the change.",
    "Add the test dependencies with pip.",
    "When I add a test, the runner crashes.",
  ])("%s is none", (text) => expect(demandForTests(text)).toBeUndefined());

  test("an agent has the instructions that its workspace had, and the guide that they name", async () => {
    const repo = new Repo();
    const files = {
      "AGENTS.md": "Follow CONTRIBUTING.md.",
      "CONTRIBUTING.md": "Add tests.",
      "web/AGENTS.md": "Other.",
    };
    const tree = await repo.repository.tree(repo.commit("Start", files));
    const pathsWith = async (laid) => (await agentInstructionsIn(tree, ["src/a.js"], laid)).map(({ path }) => path);
    expect(await pathsWith({})).toEqual(["AGENTS.md", "CONTRIBUTING.md"]);
    expect(await pathsWith({ "AGENTS.md": null })).toEqual([]);
    expect(await pathsWith({ "AGENTS.md": null, "CLAUDE.md": { content: btoa("Be brief.") } })).toEqual(["CLAUDE.md"]);
  });
});

describe("finding a project's tools", () => {
  const SOURCES = ["src/a.py", "docs/b.py", "src/a.js", "lib/b.js", "a.go", "testdata/b.go"];
  const workflow = (...steps) => ({ ".github/workflows/ci.yml": JSON.stringify({ jobs: { check: { steps } } }) });
  const scripts = (table, more) => ({ "package.json": JSON.stringify({ scripts: table, ...more }) });
  const hook = { id: "flake8", args: ["--max-line-length", "99"], exclude: "^docs/" };

  test.each([
    [
      "a hook",
      { ".pre-commit-config.yaml": JSON.stringify({ repos: [{ rev: "7.0.0", hooks: [hook] }] }) },
      ["flake8 --max-line-length 99: src/a.py"],
    ],
    [
      "tox",
      { "tox.ini": "[testenv:style]\ncommands =\n  python -m black --check {posargs:src}\n" },
      ["black: src/a.py"],
    ],
    ["nox", { "noxfile.py": 'session.run("ruff", "format", "--check", "docs")\n' }, ["ruff format: docs/b.py"]],
    [
      "excluded files",
      { ...workflow({ run: "uv run flake8" }), ".flake8": "[flake8]\nexclude = docs\n" },
      ["flake8: src/a.py"],
    ],
    ["a script", scripts({ lint: "npx eslint --fix -f compact -c lib/b.js src" }), ["eslint -c lib/b.js: src/a.js"]],
    ["lint-staged", scripts({}, { "lint-staged": { "b.js": "prettier --write" } }), ["prettier: lib/b.js"]],
    [
      "make",
      { Makefile: 'GO ?= go\ncheck:\n\ttest -z "$$(gofmt -s -l .)"\n\t$(GO) vet ./...\n' },
      ["gofmt -s: a.go,testdata/b.go", "go vet: a.go"],
    ],
    ["an action", workflow({ uses: "golangci/golangci-lint-action@v6" }), ["golangci-lint: a.go", "go vet: a.go"]],
    [
      "installs",
      workflow({ run: "pip install flake8\npython -m pip install black\nnpm i eslint\nruff --version" }),
      [],
    ],
    [
      "what may fail",
      workflow({ run: "flake8 --exit-zero\nblack . || true" }, { run: "mypy", "continue-on-error": true }),
      [],
    ],
    [
      "its own script",
      { ...scripts({ lint: "node rules.js", "lint:fix": "node rules.js -w" }), "rules.js": "" },
      ["node rules.js"],
    ],
    ["broken files", { "package.json": "{", ".github/workflows/ci.yml": "a: [", "pyproject.toml": "[" }, []],
  ])("%s", async (_title, files, expected) => {
    const repo = new Repo();
    const commit = repo.commit("Start", { ...Object.fromEntries(SOURCES.map((path) => [path, ""])), ...files });
    const { uses, commands } = await findLinters(await repo.repository.tree(commit), []);
    const described = uses.map(
      ({ linter, args, covers }) => `${[linter.name, ...args].join(" ")}: ${SOURCES.filter(covers)}`,
    );
    expect([...described, ...commands.map(({ line }) => line)]).toEqual(expected);
  });
});
