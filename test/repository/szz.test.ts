import fc from "fast-check";
import { expect, test } from "vitest";
import { isCode, normalizedLines, unwrapped } from "../../src/repository/code/normalize.ts";
import { editsIn, lineAfter } from "../../src/repository/diffs/hunks.ts";
import { parseDiff } from "../../src/repository/diffs/parse-diff.ts";
import { diffText, readDiff } from "../../src/repository/diffs/read-diff.ts";
import { suspectsOf } from "../../src/repository/history/szz.ts";
import { isConventionalTest } from "../../src/repository/history/test-files.ts";
import { Repo } from "../support/repo.ts";

const source = (...body) =>
  ["import os", "", "def area(width, height):", ...body.map((line) => `    ${line}`), ""].join("\n");
const trace = (repo, fix) => suspectsOf(repo.repository.options, `${fix}^`, fix, isConventionalTest);

test("it looks through comments, quotes, wrapping and a rename to the commit that wrote the fault", async () => {
  const repo = new Repo();
  repo.commit("1", { "a.py": source("check(width)", "return measure(width, height, 'cm')") });
  const culprit = repo.commit("2", { "a.py": source("check(width)", "return measure(width, width, 'cm')") });
  repo.commit("3", { "a.py": source("check(width)", 'return measure(width, width, "cm")  # in cm') });
  const wrapped = (second) =>
    source('"""The area."""', "check(width)", "return measure(", `    width, ${second}, "cm",`, ")");
  repo.commit("4", { "a.py": wrapped("width") });
  repo.commit("5", { "a.py": null, "lib/b é.py": wrapped("width") });
  const fix = repo.commit("6", { "lib/b é.py": wrapped("height").replace("The area.", "Width by height.") });
  expect(await trace(repo, fix)).toMatchObject([
    { commit: culprit, basis: "changed", lines: [{ path: "a.py", line: 5 }] },
  ]);
});

test("the latest candidate comes first, and tests and documents blame nobody", async () => {
  const repo = new Repo();
  const first = repo.commit("1", {
    "a.py": source("a = 1", "", "b = 1"),
    "tests/test_a.py": "x = 1\n",
    "README.md": "One\n",
  });
  const second = repo.commit("2", { "a.py": source("a = 1", "", "b = 2") });
  repo.commit("3", { "tests/test_a.py": "x = 2\n", "README.md": "Two\n" });
  const fix = repo.commit("4", {
    "a.py": source("a = 3", "", "b = 3"),
    "tests/test_a.py": "x = 3\n",
    "README.md": "Three\n",
  });
  expect((await trace(repo, fix)).map(({ commit }) => commit)).toEqual([second, first]);
});

test("a fix that only adds code blames the lines beside it, and one that only comments blames none", async () => {
  const repo = new Repo();
  repo.commit("1", { "a.py": source("return 0") });
  const culprit = repo.commit("2", { "a.py": source("return 1 / width") });
  const fix = repo.commit("3", { "a.py": source("assert width", "return 1 / width") });
  expect((await trace(repo, fix))[0]).toMatchObject({ commit: culprit, basis: "beside" });
  expect(
    await trace(repo, repo.commit("4", { "a.py": source("assert width  # not 0", "", "return 1 / width") })),
  ).toEqual([]);
});

test("a commit that the project says to ignore is passed", async () => {
  const repo = new Repo();
  const first = repo.commit("1", { "a.py": source("for x in xs:", "    total += x", "    return total") });
  const restyled = repo.commit("2", { "a.py": source("for item in xs:", "    total += item", "    return (total)") });
  repo.commit("3", { ".git-blame-ignore-revs": `# Names\n${restyled}\n` });
  const fix = repo.commit("4", { "a.py": source("for item in xs:", "    total += item", "return (total)") });
  expect(await trace(repo, fix)).toMatchObject([{ commit: first, lines: [{ line: 6 }] }]);
});

test.each([
  ["a.py", 'x = "# kept"  # gone', ['x="# kept"']],
  ["a.py", 'def f():\n    """Gone.\n    # too\n    """\n    y = """kept"""', ["deff():", "", "", "", 'y="""kept"""']],
  ["a.ts", "go('http://kept'); /* gone\n * too */ on() // gone", ['go("http://kept");', "on()"]],
  ["a.c", "#include <a.h>\n*p = 1;", ["#include<a.h>", "*p=1;"]],
  ["a.sh", "echo $# # gone", ["echo$#"]],
])("the essence of %s: %s", (path, text, lines) => {
  expect(normalizedLines(path, text).slice(1)).toEqual(lines);
});

test("a fault of indentation is traced to the commit that indented", async () => {
  const repo = new Repo();
  const loop = (indent) => source("for x in xs:", "    total += x", `${indent}return total`);
  repo.commit("1", { "a.py": loop("") });
  const culprit = repo.commit("2", { "a.py": loop("    ") });
  expect(await trace(repo, repo.commit("3", { "a.py": loop("") }))).toMatchObject([{ commit: culprit }]);
});

test.each([
  ["a.py", 'r"a.b"', 'r"a\\.b"', false],
  ["a.py", "f(a)", "f((a,))", false],
  ["a.py", "x = (a)", "x = (a,)", false],
  ["a.js", "join()", 'join("")', false],
  ["a.js", "if (x);", "if (x)", false],
  ["a.js", "`a b`", "`ab`", false],
  ["a.sh", "echo '$x'", 'echo "$x"', false],
  ["a.js", "f('a', b)", 'f(\n  "a",\n  b,\n);', true],
  ["a.py", 'x = "a b"', 'x = (\n  "a "\n  "b"\n)', true],
])("in %s, %j and %j say the same: %s", (path, a, b, isSame) => {
  expect(unwrapped(normalizedLines(path, a)) === unwrapped(normalizedLines(path, b))).toBe(isSame);
});

test("source is not taken for prose or for a tool's output by its name", () => {
  const code = [
    "src/history.ts",
    "app/todo.py",
    "src/doc/parser.go",
    "pkg/dist/normal.go",
    "app/models/vendor/order.rb",
  ];
  const others = ["HISTORY", "docs/conf.py", "dist/a.js", "vendor/a.go", "a.min.js", "package.json", ".github/a.js"];
  expect([...code, ...others].filter(isCode)).toEqual(code);
});

test("a diff's paths are read whatever their characters, and no blob id is shown", async () => {
  const repo = new Repo();
  const long = "one\ntwo\nthree\nfour\n";
  const base = repo.commit("1", { 'a "b".js': "x\n", "gone b/c.js": "-- y\n", "old\tname.js": long });
  const head = repo.commit("2", {
    'a "b".js': "diff --git a/x b/x\n",
    "gone b/c.js": null,
    "old\tname.js": null,
    "né w.js": long,
    image: Buffer.from([0, 1]),
  });
  const text = await diffText(repo.repository.options, base, head);
  expect(text).not.toMatch(/^index /m);
  expect(parseDiff(text).map(({ path, oldPath, status }) => [path, oldPath, status])).toEqual([
    ['a "b".js', 'a "b".js', "modified"],
    ["gone b/c.js", "gone b/c.js", "removed"],
    ["image", "image", "added"],
    ["né w.js", "old\tname.js", "modified"],
  ]);
});

test("a line that is kept is found again after any edits, at any amount of context", async () => {
  const repo = new Repo();
  const steps = fc.array(fc.constantFrom("keep", "keep", "drop", "add", "change"), { minLength: 1, maxLength: 25 });
  const property = fc.asyncProperty(steps, fc.constantFrom(0, 3), async (list, context) => {
    const before = list.flatMap((step, index) => (step === "add" ? [] : `line ${index}`));
    const after = list.flatMap((step, index) =>
      step === "drop" ? [] : `${step === "keep" ? "line" : "new"} ${index}`,
    );
    const [from, to] = [before, after].map((lines) =>
      repo.commit("", { file: lines.map((line) => `${line}\n`).join("") }),
    );
    const edits = editsIn((await readDiff(repo.repository.options, from, to, { context }))[0]?.hunks ?? []);
    for (const [index, text] of before.entries()) {
      const { line, isKept } = lineAfter(edits, index + 1);
      expect(isKept && after[line - 1]).toBe(after.includes(text) && text);
    }
  });
  await fc.assert(property, { numRuns: 25 });
});
