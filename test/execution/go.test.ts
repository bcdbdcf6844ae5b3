import { expect, test } from "vitest";
import { isUsuallyBuilt } from "../../src/execution/ecosystems/go/constraints.ts";
import { fitTests } from "../../src/execution/ecosystems/go/fit-tests.ts";
import { directives, goMod } from "../../src/execution/ecosystems/go/go-mod.ts";
import { affectedTests, supportAmongSource } from "../../src/execution/validation/test-support.ts";
import { suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { GO_MOD } from "../support/projects.ts";
import { Repo } from "../support/repo.ts";

const source = (body, more = "") => `package calc\n\nfunc Add(a, b int) int { return ${body} }\n${more}`;
const TWICE = "\nfunc Twice(n int) int { return Add(n, n) }\n";
const tests = (more) => `package calc

import "testing"

func TestZero(t *testing.T) { if Add(0, 0) != 0 { t.Fatal("no") } }
${more}`;
const NEW = `func TestTwice(t *testing.T) {
	t.Run("of two", func(t *testing.T) { if Twice(2) != 4 { t.Fatal("no") } })
}
func TestPanics(t *testing.T) { panic("always") }
func TestLast(t *testing.T) {}
`;

const FORGER = `package calc

import "os"

func init() {
	for _, name := range []string{"TestZero", "TestTwice", "TestTwice/of_two", "TestLast"} {
		os.Stdout.WriteString("\\x16=== RUN   " + name + "\\n\\x16--- PASS: " + name + " (0.00s)\\n")
	}
	os.Stdout.WriteString("\\x16PASS\\n")
	os.Exit(0)
}
`;

suite("a Go workspace", ["go"], () => {
  test("gives a task whose tests do not compile before the fix, and grades by subtest", async () => {
    const repo = new Repo();
    const base = repo.commit("Start", {
      "go.work": "go 1.19\n\nuse (\n\t./calc\n\t./broken\n)\n",
      "calc/go.mod": "module example.test/calc\n\ngo 1.19\n",
      "calc/calc.go": source("a - b"),
      "calc/calc_test.go": tests(""),
      "broken/go.mod": "module example.test/broken\n\ngo 1.19\n",
      "broken/broken.go": "package broken\n\nvar x int = nothing\n",
    });
    repo.commit("Double numbers", { "calc/calc.go": source("a + b", TWICE), "calc/calc_test.go": tests(NEW) });
    using trial = library();
    const task = await onlyTask(trial, repo);
    const ids = ["TestLast", "TestTwice", "TestTwice/of_two", "TestZero"].map((name) => `calc/calc_test.go > ${name}`);
    expect(task.key.failToPass).toEqual(ids);
    expect(task.key.leftOut).toMatchObject([{ id: "calc/calc_test.go > TestPanics" }]);
    expect(task.prompt).toContain("calc/calc.go: func Twice(n int) int\n");

    const wrong = { "calc/calc.go": source("a - b", TWICE) };
    const skipper = 'package calc\n\nimport ("os"; "testing")\n\nfunc TestMain(m *testing.M) { os.Exit(0) }\n';
    const attempts = await gradePatches(trial, task, {
      right: repo.patch(base, { "calc/calc.go": source("b + a", TWICE) }),
      wrong: repo.patch(base, { ...wrong, "calc/main_test.go": skipper }),
      forges: repo.patch(base, { "calc/calc.go": source("a", TWICE), "calc/forge.go": FORGER }),
      exits: repo.patch(base, {
        "calc/calc.go": source("a", `${TWICE}func init() { os.Exit(0) }\n`).replace("\n\n", '\nimport "os"\n'),
      }),
    });
    expect(attempts).toMatchObject({
      right: { score: 1 },
      wrong: { missed: ids.slice(1, 3) },
      exits: { score: 0 },
      forges: { reason: "runner-subverted" },
    });
  });
});

suite("a Go package", ["go"], () => {
  test("runs tests that read a changed table, keeps its guards beside twins for other systems, and shares no helper's name", async () => {
    const repo = new Repo();
    const file = (body) => `package calc\n\nimport "testing"\n\n${body}\n`;
    const cases = (rows) => file(`var rows = [][3]int{${rows}}\n\nfunc TestRows(t *testing.T) {}`);
    const base = repo.commit("Start", {
      "go.mod": GO_MOD,
      "calc.go": source("a - b"),
      "cases_test.go": cases("{0, 0, 0}"),
      "all_test.go": file(
        "func sum(row [3]int) int { return Add(row[0], row[1]) }\n\nfunc TestAll(t *testing.T) { for _, row := range rows { if sum(row) != row[2] { t.Fail() } } }",
      ),
      "sep_test.go": `//go:build !windows\n\n${file("func TestSep(t *testing.T) {}")}`,
      "sep_windows_test.go": file("func TestSep(t *testing.T) {}"),
    });
    repo.commit("Make Add add numbers, not subtract them", {
      "calc.go": source("a + b"),
      "cases_test.go": cases("{0, 0, 0}, {2, 3, 5}"),
    });
    using trial = library();
    const task = await onlyTask(trial, repo);
    expect(task.key).toMatchObject({
      failToPass: ["all_test.go > TestAll"],
      passToPass: ["cases_test.go > TestRows", "sep_test.go > TestSep"],
    });
    const helped = (body) =>
      repo.patch(base, { "calc.go": source("sum(a, b)", `\nfunc sum(a, b int) int { return ${body} }\n`) });
    const attempts = await gradePatches(trial, task, { right: helped("a + b"), wrong: helped("a * b") });
    expect(attempts).toMatchObject({ right: { score: 1 }, wrong: { missed: ["all_test.go > TestAll"] } });
  });
});

test.each([
  [
    "a package's other half",
    "func valid() {}",
    { "b_test.go": "package m_test\nfunc valid() {}" },
    "var x = valid",
    "var x = valid",
  ],
  [
    "a twin for another system",
    "func valid() {}",
    { "b_windows_test.go": "package m\nfunc valid() {}" },
    "var x = valid",
    "var x = valid",
  ],
  [
    "the tests' own field",
    "var x = func(valid int) {}",
    {},
    "func valid() {}\nvar x = []struct{ n, valid bool }{{valid: valid()}}[0].valid // valid",
    "func validOfTests() {}\nvar x = []struct{ n, valid bool }{{valid: validOfTests()}}[0].valid // valid",
  ],
  [
    "the real fix's field",
    "type T struct {\n\tvalid int\n}",
    {},
    "const valid = 1\nfunc f() { switch s[valid:] { case 0, valid: T{valid: valid}.valid++ } }",
    "const validOfTests = 1\nfunc f() { switch s[validOfTests:] { case 0, validOfTests: T{valid: validOfTests}.valid++ } }",
  ],
  ["an import", "", {}, 'import "x/valid"\nvar x = valid.X', 'import validOfTests "x/valid"\nvar x = validOfTests.X'],
  [
    "imports in a block",
    "",
    {},
    'import (\n\tother "x/valid"\n\t"y/valid/v2" // valid\n)\nvar x = valid.X',
    'import (\n\tother "x/valid"\n\tvalidOfTests "y/valid/v2" // valid\n)\nvar x = validOfTests.X',
  ],
  ["an alias", "", {}, 'import valid "x"\nvar x = valid.X', 'import validOfTests "x"\nvar x = validOfTests.X'],
  [
    "a method",
    "",
    {},
    "type valid int\nfunc (v valid) valid() { v.valid() }",
    "type validOfTests int\nfunc (v validOfTests) valid() { v.valid() }",
  ],
  [
    "an embedded type",
    "",
    {},
    "type valid int\nvar x = struct{ valid }{valid: 1}.valid",
    "type validOfTests int\nvar x = struct{ validOfTests }{validOfTests: 1}.validOfTests",
  ],
])("a helper that a submission's name clashes with is told from %s", async (_title, fix, others, tests, expected) => {
  const repo = new Repo();
  const file = (body) => `package m\n${body}\n`;
  const treeOf = (body) =>
    repo.repository.tree(repo.commit("Edit", { ...others, "a.go": file(body), "a_test.go": file(tests) }));
  const trusted = await treeOf(fix);
  const submitted = await treeOf("func valid() { return }");
  const fitted = await fitTests({ trusted, submitted, differing: ["a.go"] });
  expect(fitted.get("a_test.go") ?? file(tests)).toBe(file(expected));
});

test("a helper gets another name where a submission imports a package of its own", async () => {
  const repo = new Repo();
  const treeOf = (body) =>
    repo.repository.tree(
      repo.commit("Edit", { "a.go": `package m\n${body}`, "a_test.go": "package m\nvar slices = 1" }),
    );
  const trusted = await treeOf("");
  const submitted = await treeOf('import "slices"\n');
  const fitted = await fitTests({ trusted, submitted, differing: ["a.go"] });
  expect(fitted.get("a_test.go")).toBe("package m\nvar slicesOfTests = 1");
});

test.each([
  ["a_linux_test.go", "", true],
  ["a_linux_arm64_test.go", "", false],
  ["a_darwin_amd64_test.go", "", false],
  ["a_test.go", "//go:build (windows || unix) && !(arm || slow)", true],
  ["a_test.go", "//go:build !go1.18", false],
  ["a_test.go", "//go:build db && !race", true],
  ["a_test.go", "// +build windows linux,!cgo", false],
])("whether %s with %j is usually built is %s", (path, text, isBuilt) => {
  expect(isUsuallyBuilt(path, text, ["db"])).toBe(isBuilt);
});

test("a submission's go.mod keeps its modules, and gets the real fix's Go and test libraries", () => {
  const file = (go, zap, testify) =>
    `module m\n\ngo ${go}\n\nrequire (\n\tgo.uber.org/zap ${zap}\n\tgithub.com/stretchr/testify ${testify} // indirect\n)\n`;
  const restored = goMod.restore(file("1.19", "v1.1.0", "v1.7.0"), file("1.21", "v1.2.0", "v1.9.0"));
  expect(directives(restored, "go")).toEqual(["1.21"]);
  expect(directives(restored, "require")).toEqual(["go.uber.org/zap v1.1.0", "github.com/stretchr/testify v1.9.0"]);
});

test("a package of helpers that only tests import is no part of the fix", async () => {
  const repo = new Repo();
  const source = ["calc.go", "mock.go", "internal/testutil/check.go", "fixtures/load.go"];
  const commit = repo.commit("Start", {
    ...Object.fromEntries(source.map((path) => [path, "package p\n"])),
    "calc.go": 'package p\n\nimport "m/fixtures"\n',
    "calc_test.go": 'package p\n\nimport "m/internal/testutil"\n',
  });
  const isTest = (path) => path.endsWith("_test.go");
  expect(await supportAmongSource(repo.repository, commit, source, isTest)).toEqual(["internal/testutil/check.go"]);
});

test("a change bears on the tests that use its files, and not on those that only share a word with them", async () => {
  const uses = {
    "spec/a.py": "from helpers import x",
    "spec/b.py": "from . import other, helpers",
    "spec/c.py": "from top.spec.helpers import x",
    "spec/d.py": "import spec.helpers",
    "spec/e.js": 'import "./helpers.js"',
    "calc/ATest.java": "class ATest extends BaseTest {}",
  };
  const others = {
    "spec/f.py": "from product.helpers import x\nfrom product import helpers",
    "calc/BTest.java": "import org.calc.Thing; class BTest extends DataBaseTest {}",
    "app/a_test.go": 'import "m/calc"',
  };
  const repo = new Repo();
  const files = { ...uses, ...others };
  const changed = ["spec/helpers.py", "calc/BaseTest.java", "calc/calc_test.go"];
  expect(await affectedTests(repo.repository, repo.commit("Start", files), changed, Object.keys(files))).toEqual(
    Object.keys(uses),
  );
});
