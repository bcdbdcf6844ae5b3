import { Repo } from "./repo.ts";

const lines = (...texts) => `${texts.join("\n")}\n`;

/** Repositories with the same `go.mod` share an environment, so the standard library is compiled once for them. */
export const GO_MOD = lines("module example.com/calc", "", "go 1.18");

/**
 * One small project in each language, whose `add` subtracts. `source` and `tests` make its two files from their varying
 * parts, and `test` makes one test that `add(a, b)` is `sum`.
 */
export const PROJECTS = {
  Python: {
    paths: { source: "calc.py", tests: "tests/test_calc.py", other: "tables.py" },
    files: { "conftest.py": "", "pyproject.toml": lines("[project]", 'name = "calc"', 'version = "1"') },
    source: (body, more = "") =>
      `def add(a: int, b: int) -> int:\n${body.map((line) => `    ${line}\n`).join("")}${more}`,
    result: (value) => `return ${value}`,
    comment: (text) => `# ${text}`,
    helper: (name, value) => `\n\ndef ${name}(a: int, b: int) -> int:\n    return ${value}\n`,
    other: (value) => Array.from({ length: 30 }, (_, row) => `ROW_${row} = ${value}\n`).join(""),
    tests: (...tests) => `from calc import add\n${tests.join("")}`,
    test: (name, ...body) => `\n\ndef test_${name}():\n${body.map((line) => `    ${line}\n`).join("")}`,
    asserts: (a, b, sum) => `assert add(${a}, ${b}) == ${sum}`,
    loosely: "assert add(0, 0) is not None",
    skip: 'pytest.skip("later")',
    print: "print(a, b)",
    product: "__pycache__/calc.cpython-312.pyc",
  },
  Node: {
    paths: { source: "src/calc.js", tests: "test/calc.test.js", other: "src/tables.js" },
    files: { "package.json": JSON.stringify({ name: "calc", version: "1.0.0", scripts: { test: "node --test" } }) },
    source: (body, more = "") =>
      `exports.add = function (a, b) {\n${body.map((line) => `  ${line}\n`).join("")}};\n${more}`,
    result: (value) => `return ${value};`,
    comment: (text) => `// ${text}`,
    helper: (name, value) => `function ${name}(a, b) {\n  return ${value};\n}\n`,
    other: (value) => Array.from({ length: 30 }, (_, row) => `exports.row${row} = ${value};\n`).join(""),
    tests: (...tests) =>
      lines(
        'const { test } = require("node:test");',
        'const assert = require("node:assert");',
        'const { add } = require("../src/calc.js");',
      ) + tests.join(""),
    test: (name, ...body) => `test("${name}", (t) => {\n${body.map((line) => `  ${line}\n`).join("")}});\n`,
    asserts: (a, b, sum) => `assert.equal(add(${a}, ${b}), ${sum});`,
    loosely: "assert.ok(add(0, 0) !== undefined);",
    skip: "t.skip();",
    print: "console.log(a, b);",
    product: "coverage/lcov.info",
  },
  Go: {
    paths: { source: "calc.go", tests: "calc_test.go", other: "tables/tables.go" },
    files: { "go.mod": GO_MOD },
    source: (body, more = "") =>
      `package calc\n\nfunc add(a, b int) int {\n${body.map((line) => `\t${line}\n`).join("")}}\n${more}`,
    result: (value) => `return ${value}`,
    comment: (text) => `// ${text}`,
    helper: (name, value) => `\nfunc ${name}(a, b int) int {\n\treturn ${value}\n}\n`,
    other: (value) =>
      `package tables\n${Array.from({ length: 30 }, (_, row) => `\nconst Row${row} = ${value}\n`).join("")}`,
    tests: (...tests) => `package calc\n\nimport "testing"\n${tests.join("")}`,
    test: (name, ...body) => `\nfunc Test_${name}(t *testing.T) {\n${body.map((line) => `\t${line}\n`).join("")}}\n`,
    asserts: (a, b, sum) => `if add(${a}, ${b}) != ${sum} {\n\t\tt.Fatal("wrong sum")\n\t}`,
    loosely: 'if add(0, 0) != 0 {\n\t\tt.Log("wrong sum")\n\t}',
    skip: "t.Skip()",
    print: "println(a, b)",
    product: "calc.test",
  },
};

/** Commits the project and then its fix. `patch` makes a patch of the fix with further edits. */
export function fixedProject(project, { files = {}, realAlso = {} } = {}) {
  const { paths, source, result, tests, test, asserts } = project;
  const old = [test("zero", asserts(0, 0, 0), asserts(4, 0, 4)), test("negative", asserts(-1, 0, -1))];
  const repo = new Repo();
  const base = repo.commit("Start", {
    ...project.files,
    "README.md": lines("# calc", "", "It adds.", "Install it.", "Use it."),
    [paths.source]: source([result("a - b")]),
    [paths.tests]: tests(...old),
    [paths.other]: project.other(1),
    ...files,
  });
  const change = repo.commit("Sums are wrong (#12)\n\nThe function add gives -1 for 2 and 3, where the sum is 5.", {
    [paths.source]: source([result("a + b")]),
    [paths.tests]: tests(...old, test("sums", asserts(2, 3, 5))),
    ...realAlso,
  });
  const patch = (edits = {}) => repo.patch(base, { [paths.source]: source([result("b + a")]), ...edits });
  return { repo, base, change, old, patch };
}
