import { expect, test } from "vitest";
import { directives, goMod } from "../../src/execution/ecosystems/go/go-mod.ts";
import { supportAmongSource } from "../../src/execution/proof/test-support.ts";
import { suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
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
