import { describe, expect, test } from "vitest";
import { TestFunctions } from "../../src/execution/runners/test-ids.ts";
import { TestRun } from "../../src/execution/runners/test-run.ts";
import { sortTests } from "../../src/execution/validation/evidence.ts";
import { failingWithFix } from "../../src/execution/validation/needs.ts";
import { plainIds } from "../../src/formats/swe-bench/plain-ids.ts";
import { verdictOf } from "../../src/kinds/fix/verdict.ts";
import { MANIFEST } from "../support/calculator.ts";
import { INSTALLS, suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { Repo } from "../support/repo.ts";

/** For each runner: a test file, and the id that its one generating function gives to a case. */
const RUNNERS = {
  pytest: ["t.py", "def test_unit(name): pass", (name) => `t.py::test_unit[${name}]`],
  unittest: [
    "t.py",
    "class T:\n  def test_unit(self): pass",
    (name) => `t.py::T::test_unit_${name.replace(/\W/g, "_")}`,
  ],
  "a template": ["t.js", "it(`knows $" + "{name} well`, f)", (name) => `t.js > knows ${name} well`],
  "a sum": ["t.js", "it('knows ' + nameOf(a, 'b'), f)", (name) => `t.js > knows ${name}`],
  each: ["t.ts", "test.each(UNITS)('knows %s', f)", (name) => `t.ts > knows ${name}`],
  "a suite": ["t.js", "describe(name, () => it('works', f))", (name) => `t.js > ${name} > works`],
  go: ["t_test.go", "func TestUnit(t *testing.T) {}", (name) => `t_test.go > TestUnit/${name}`],
  cargo: ["t.rs", "fn unit() {}", (name) => `t.rs > tests::unit::case_${name.replace(/\W/g, "_")}`],
  maven: ["T.java", "void unit(String name) {}", (name) => `T.java > unit(String)[${name}]`],
  gradle: ["T.java", "void unit(String name) {}", (name) => `T.java > [1] ${name}`],
  junit: ["", "", (name) => `doctests > src/lib.rs - ${name}`],
  "a further command": ["t.py", "def test_unit(name): pass", (name) => `[command 2] t.py::test_unit[${name}]`],
};

describe.each(Object.entries(RUNNERS))("cases that the source names, with %s", (_runner, [file, text, idOf]) => {
  /** A case that ends in "!" fails. Null is a file that does not load. */
  function run(cases) {
    const one = new TestRun([file], new TestFunctions(new Map([[file, text]])));
    if (cases === null)
      one.record({ event: "error", file, scope: /^\[command 2\] /.exec(idOf(""))?.[0], message: "no" });
    for (const name of cases?.split(" ").filter(Boolean) ?? [])
      one.record({
        event: "result",
        file,
        id: idOf(name.replace("!", "")),
        status: name.endsWith("!") ? "failed" : "passed",
      });
    return one;
  }
  function task(before, afters, fixWords = []) {
    const after = [afters].flat().map(run);
    const lists = sortTests({ after, before: [run(before)] }, () => true, fixWords);
    const key = { generated: {}, ...lists, leftOut: failingWithFix(after, lists.generated), toleratesErrors: false };
    expect(key.failToPass).not.toEqual([]);
    return (...submissions) => submissions.map((cases) => verdictOf(key, run(cases)).score);
  }

  test("lines may move, and no case may fail or go", () => {
    for (const real of ["line:3 line:9", "line:4 line:10"]) {
      const scores = task("line:3 line:9!", real);
      expect(scores("line:3 line:9", "line:9 line:15", "line:1 line:2 line:3")).toEqual([1, 1, 1]);
      expect(scores("line:3 line:9!", "line:4! line:10", "line:3", "", null, "line:3 line:9 line:12!")).toEqual([
        0, 0, 0, 0, 0, 0,
      ]);
    }
  });

  test("a case that fails with the real fix too may move, and excuses no other", () => {
    const scores = task("line:3! line:4!", "line:3! line:4");
    expect(scores("line:4! line:5", "line:4 line:5", "line:4! line:5!", "line:5!")).toEqual([1, 1, 0, 0]);
  });

  test("addresses differ in every run, and the failing case cannot be swapped", () => {
    const scores = task("up@0x7f1a trim@0x7f2b!", ["up@0x7e3c trim@0x7e4d", "up@0x7d5e trim@0x7d6f"]);
    expect(scores("up@0xaa trim@0xbb", "up@0xaa! trim@0xbb", "up@0xaa", "up@0xaa other@0xbb")).toEqual([1, 0, 0, 0]);
  });

  test("random names", () => {
    expect(task("qwe rty!", ["asd fgh", "zxc vbn"])("uio pjk", "uio pjk!", "uio")).toEqual([1, 0, 0]);
  });

  test("the cases that the real fix adds may have any name, order and number", () => {
    const scores = task("metre mile!", "metre mile foot yard");
    expect(scores("mile metre", "ft metre mile", "metre mile a b c")).toEqual([1, 1, 1]);
    expect(scores("metre mile ft!", "metre foot yard", "metre a b c", "mile ft yd")).toEqual([0, 0, 0, 0]);
  });

  test("a table that the real fix brings needs one case, and an older one needs all of its own", () => {
    expect(task(null, "foot yard", ["foot", "yard"])("ft", "a b c", "ft!", "", null)).toEqual([1, 1, 0, 0, 0]);
    expect(task(null, "foot yard")("foot yard", "foot", "foot other")).toEqual([1, 0, 0]);
  });

  test("cases that share one id are counted", () => {
    expect(task("same same!", "same same")("same same", "same")).toEqual([1, 0]);
  });

  test("a function without cases at the base commit needs none, and may have no failing one", () => {
    const lists = sortTests({ after: [run("foot")], before: [run("")] }, () => true);
    const score = (cases) => verdictOf({ ...lists, leftOut: [] }, run(cases)).score;
    expect([score(""), score("ft"), score("ft!")]).toEqual([1, 1, 0]);
  });

  test("a guard may be renamed, and not dropped", () => {
    expect(task("metre mile!", "metre mile")("meter mile", "meter! mile", "mile")).toEqual([1, 0, 0]);
  });

  test("a key that holds only ids lets lines move, and the real fix's own names be spelled otherwise", () => {
    const lists = { failToPass: [idOf("foot")], passToPass: [idOf("line:3")], unstable: [], leftOut: [] };
    const score = (cases, fixWords = []) => verdictOf({ ...lists, fixWords }, run(cases)).score;
    expect([score("foot line:4"), score("ft line:3", ["foot"])]).toEqual([1, 1]);
    const wrong = [score("foot yard"), score("ft line:3"), score("line:3", ["foot"]), score("foot line:4!")];
    expect(wrong).toEqual([0, 0, 0, 0]);
  });
});

test("tests that are written out keep their ids, and stand in for no other", () => {
  const text = `it("takes 2", f); it('takes 3', f); describe("a > b", () => it("it's", f)); it(\`takes \${n} more\`, f);`;
  const functions = new TestFunctions(
    new Map([
      ["t.js", text],
      ["s.js", "assert.ok(1)"],
      ["t.py", "def test_1(): pass"],
    ]),
  );
  for (const id of ["t.js > takes 2", "t.js > a > b > it's", "s.js > line 1", "s.js", "t.py::test_1"])
    expect(functions.nameOf(id)).toBe(id);
  const run = new TestRun(["t.js"], functions);
  for (const id of ["t.js > takes 3", "t.js > takes 2 more"])
    run.record({ event: "result", file: "t.js", id, status: "passed" });
  const key = { failToPass: ["t.js > takes 2"], passToPass: [], unstable: [], leftOut: [] };
  expect(verdictOf(key, run).reason).toBe("tests-fail");
});

test("a harness without our helper is given the ids that it can find, and never an empty list", () => {
  const generated = { "t.py::f[…]": {}, "t.py::g[…]": {} };
  const passToPass = ["t.py::g[…]", "[command 2] t.py::h", "t.py::h"];
  expect(plainIds({ failToPass: ["t.py::f[…]", "t.py::e"], passToPass, generated })).toEqual({
    failToPass: ["t.py::e"],
    passToPass: ["t.py::h"],
  });
  expect(plainIds({ failToPass: ["t.py::f[…]"], passToPass, generated }).failToPass).toEqual(["t.py::f[…]"]);
});

const NODE_RUNNERS = [
  { script: "node --test", needs: [], load: 'const { it } = require("node:test");' },
  { script: "vitest", needs: [INSTALLS], load: 'import { it } from "vitest";', devDependencies: { vitest: "^3" } },
];

for (const { script, needs, load, devDependencies } of NODE_RUNNERS) {
  suite(`a task whose ids come from the source and the clock, with ${script}`, needs, () => {
    test("passes other correct fixes, and no regression", async () => {
      const head = `${load}\nconst { ok } = require("node:assert");\n`;
      const units = (table) => `exports.UNITS = ${JSON.stringify(table)};\n`;
      const repo = new Repo();
      repo.commit("Start", {
        "package.json": JSON.stringify({ ...JSON.parse(MANIFEST), scripts: { test: script }, devDependencies }),
        "src/units.js": units({ metre: 1, mile: 0 }),
        "src/clock.js": "exports.works = true;\n",
        "test/clock.test.js": `${head}it("works at " + process.hrtime.bigint(), () => ok(require("../src/clock.js").works));\n`,
      });
      repo.commit("Give every unit a size, and list the systems", {
        "src/units.js": units({ metre: 1, mile: 1609, foot: 0.3, yard: 0.9 }),
        "src/systems.js": 'exports.SYSTEMS = [["metric"], ["imperial"], ["nautical"]];\n',
        "test/units.test.js": `${head}for (const [name, size] of Object.entries(require("../src/units.js").UNITS))
  it(\`sizes \${name}\`, () => ok(size > 0));\n`,
        "test/systems.test.js": `${head}require("../src/systems.js").SYSTEMS.forEach((row, n) => it("row " + n, () => ok(row[0])));\n`,
      });
      using trial = library({ environment: { node: process.versions.node } });
      const task = await onlyTask(trial, repo);
      expect(task.key).toMatchObject({
        failToPass: ["test/systems.test.js > row …", "test/units.test.js > sizes mile"],
        passToPass: [
          "test/clock.test.js > works at …",
          "test/units.test.js > sizes metre",
          "test/units.test.js > sizes …",
        ],
      });

      const right = {
        "src/units.js": units({ ft: 0.3, mile: 1609, metre: 1 }),
        "src/systems.js": 'exports.SYSTEMS = [["si"]];\n',
      };
      const graded = await gradePatches(trial, task, {
        right: repo.patch(task.base, right),
        wrong: repo.patch(task.base, {
          "src/units.js": units({ metre: 1, foot: 0.3, yard: 0.9, inch: 0 }),
          "src/systems.js": "exports.SYSTEMS = [];\n",
          "src/clock.js": "exports.works = false;\n",
        }),
      });
      expect(graded.right.reason).toBe("resolved");
      expect(graded.wrong.missed).toEqual([
        ...task.key.failToPass,
        "test/clock.test.js > works at …",
        "test/units.test.js > sizes …",
      ]);
    });
  });
}
