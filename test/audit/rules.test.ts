import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { balancedSample } from "../../src/common/sample.ts";
import { areasOf } from "../../src/domain/extent.ts";
import { flagsOfBrief } from "../../src/kinds/fix/audit/brief.ts";
import { changedFiles } from "../../src/kinds/fix/audit/read-fix.ts";
import { omittedRequirements, requirementsOf } from "../../src/kinds/fix/audit/unfair.ts";
import { wrongVersions } from "../../src/kinds/fix/audit/weak.ts";
import { isProductCode } from "../../src/repository/code/product-code.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { Repo } from "../support/repo.ts";

/** A task of the change from `before` by `fix` and `tests`, with the tools that the rules take. */
function changeOf(before, fix, tests = {}) {
  const repo = new Repo();
  const [base, fixed, change] = [before, fix, tests].map((files) => repo.commit("A step", files));
  const patches = { fix: repo.bytes("diff", base, fixed), tests: repo.bytes("diff", fixed, change) };
  const task = { id: "a__b-41", base, change, tags: [], key: { patch: "fix", testPatch: "tests", failToPass: [] } };
  return { task, fixed, tools: { repository: repo.repository, blobs: { get: async (name) => patches[name] } } };
}

async function mutantsOf(before, after) {
  const { task, fixed, tools } = changeOf(before, after);
  await using editor = await TreeEditor.open(tools.repository);
  return (await wrongVersions(await changedFiles(editor, task.base, fixed, isProductCode))).map(({ change }) => change);
}

describe("wrong versions of a fix", () => {
  test("none comes of comments, docs, types, imports, logging, names, wording or moved code", async () => {
    const before = {
      "a.py":
        'def f(x):\n    """Old."""\n    y = g(x)\n    if y:\n        raise E("not a good value")\n    return y\n\ndef h(a):\n    return max(a, 1) + len(a)\n',
      "b.ts": "export function f(x) {\n  return x.size;\n}\n",
      "README.md": "Old\n",
      "examples/c.py": "print(1)\n",
    };
    const after = {
      "a.py":
        'import typing as t\n\ndef f(x: int) -> str:\n    """New."""\n    # Why.\n    logger.debug(x)\n    value = t.cast(str, g(x))\n    if value:\n        raise E("the value is wrong")\n    return value\n\ndef h(a):\n    return k(a)\n',
      "b.ts": "interface X { size: number }\nexport function f<T>(x: X): number {\n  return (x as X).size!;\n}\n",
      "k.py": "def k(a):\n    return max(a, 1) + len(a)\n",
      "README.md": "New\n",
      "examples/c.py": "print(2)\n",
    };
    expect(await mutantsOf(before, after)).toEqual([]);
  });

  test("each part is taken out, and each new condition, statement and value is changed", async () => {
    const before = {
      "a.py": "def f(a, b):\n    if a:\n        return 1\n    return 2\n\n\ndef g(a):\n    return a < 1\n",
    };
    const after = {
      "a.py":
        "def f(a, b):\n    if a and b.ok:\n        b.close()\n        return 1\n    return 2\n\n\ndef g(a):\n    return a <= 1\n",
    };
    expect(await mutantsOf(before, after)).toEqual([
      "without the fix's edit to `if a and b.ok:`",
      "without the fix's edit to `return a <= 1`",
      "without the condition `b.ok`",
      "without `b.close()`",
      "with `None` in place of `a <= 1`",
    ]);
  });

  test.each([
    [
      "a variable that nothing reads",
      "a.py",
      'def f(a):\n    gone = "x" not in a\n    g(a)\n',
      "def f(a):\n    g(a)\n",
    ],
    ["a generic base", "a.py", "class A(B):\n    x = 1\n", "class A(B, t.Generic[T]):\n    x = 1\n"],
    ["a typed dictionary", "a.py", "X = 0\n", "X = 0\nclass A(t.TypedDict, total=False):\n    x: int\n"],
    ["a conversion", "a.py", "def f(a):\n    b = a\n    g(b)\n", "def f(a):\n    b = os.fspath(a)\n    g(b)\n"],
    ["elif for if", "a.py", "if a:\n    raise A\nelif b:\n    raise B\n", "if a:\n    raise A\nif b:\n    raise B\n"],
    ["a check for nothing that is gone", "a.py", "if a.b is None:\n    raise A\ng(a)\n", "g(a)\n"],
    [
      "an attribute that is no longer set",
      "a.py",
      "def f(self):\n    self.limit = 0.5\n    g()\n",
      "def f(self):\n    g()\n",
    ],
    ["a marking decorator", "a.py", "@staticmethod\ndef f():\n    g()\n", "def f():\n    g()\n"],
    [
      "a piece of a message",
      "a.py",
      'X = ("It takes one, got"\n  f" {n}.")\n',
      'X = ("It takes one, got"\n  f" {n}: {all}.")\n',
    ],
    ["an argument that gains a name", "a.js", "has(text, true);\n", "has(text, { loose: true });\n"],
  ])("%s is no part of a fix", async (_, path, old, now) => {
    const other = (value) => ({ "b.py": `LIMIT = ${value}\n` });
    expect(await mutantsOf({ [path]: old, ...other(1) }, { [path]: now, ...other(2) })).not.toContainEqual(
      expect.stringMatching(/^(?!.*LIMIT)/),
    );
  });

  test.each([
    ["a.py", "def f(a):\n@    return g(a)\n", "    if a is None:\n        return None\n", "return None"],
    ["a.js", "function f(a) {\n@  return g(a);\n}\n", "  if (a == null) return null;\n", "return null;"],
    [
      "a.go",
      "package a\n\nfunc f(a *T) int {\n@\treturn g(a)\n}\n",
      "\tif a == nil {\n\t\treturn 0\n\t}\n",
      "return 0",
    ],
  ])("in %s, a check for nothing counts only if no test reaches it", async (path, text, guard, body) => {
    const before = { [path]: text.replace("@", ""), "b.py": "X = 1\n" };
    const after = { [path]: text.replace("@", guard), "b.py": "X = 2\n" };
    expect(await mutantsOf(before, after)).toEqual([
      "without the fix's edit to `X = 2`",
      `with a crash in place of \`${body}\``,
    ]);
  });

  test("what an overriding method only repeats is not taken out", async () => {
    const classes = (line) =>
      `class A:\n    def f(self):\n        ${line}\n\nclass B(A):\n    def f(self):\n        ${line}\n        super().f()\n`;
    const before = { "a.py": classes("ctx.exit(a + 1)") };
    const after = { "a.py": classes("raise Help(ctx)") };
    expect(await mutantsOf(before, after)).toEqual(["without `raise Help(ctx)`"]);
  });

  test("a conversion is switched off, and never made always", async () => {
    const after = { "a.py": "def f(a):\n    if not isinstance(a, str):\n        a = str(a)\n    g(a)\n" };
    expect(await mutantsOf({ "a.py": "def f(a):\n    g(a)\n" }, after)).toEqual([
      "with `False` in place of `not isinstance(a, str)`",
    ]);
  });

  test("a new argument is a part", async () => {
    const before = { "a.py": "f(a)\n", "b.py": "X = 1\n" };
    const after = { "a.py": "f(a, hidden=hidden)\n", "b.py": "X = 2\n" };
    expect(await mutantsOf(before, after)).toContain("without the fix's edit to `f(a, hidden=hidden)`");
  });

  test("no dead definition is left in, and no short cut is switched off", async () => {
    const head = "function f(text) {\n";
    const tail = "  return g(text);\n}\n";
    const before = { "a.js": head + tail, "b.js": "function unused(a) {\n  return a.size * 2;\n}\n\nh();\n" };
    const after = { "a.js": `${head}  if (!text.includes("?")) return text;\n${tail}`, "b.js": "h();\n" };
    expect(await mutantsOf(before, after)).toEqual([
      'with `true` in place of `!text.includes("?")`',
      "with `undefined` in place of `text`",
    ]);
  });

  test.each([
    ["a.go", "package a\nfunc F(n int) int {\n", "\tif n > 9 {\n\t\treturn 9\n\t}\n", "\treturn n\n}\n"],
    ["a.rs", "fn f(n: i32) -> i32 {\n", "    if n > 9 {\n        return 9;\n    }\n", "    n\n}\n"],
    ["A.java", "class A {\n  int f(int n) {\n", "    if (n > 9) return 9;\n", "    return n;\n  }\n}\n"],
  ])("a new guard in %s is switched off and on", async (path, head, guard, tail) => {
    expect(await mutantsOf({ [path]: head + tail }, { [path]: head + guard + tail })).toEqual([
      "with `false` in place of `n > 9`",
      "with `true` in place of `n > 9`",
    ]);
  });
});

test("tests are unfair by a name, a file or a message that only the fix has", async () => {
  const { task, tools } = changeOf(
    { "m.py": 'def f(x):\n    raise E("an old message here")\n' },
    {
      "m.py":
        'def f(x, strict_mode=False):\n    if x: raise E(f"cannot parse {x} as a size")\n    raise E("an old message here")\n\ndef unused_helper(): pass\n',
      "sizes.py": "def to_bytes(x): pass\n",
    },
    {
      "tests/test_m.py":
        'from sizes import to_bytes\n\ndef test_f():\n    """It cannot parse."""\n    local_name = to_bytes(1)\n    with raises(match="^3 as a size$"): f(3, strict_mode=True)\n    with raises(match="an old message here"): f(0)\n',
    },
  );
  const demands = await requirementsOf(task, tools);
  expect(demands.map(({ type, text }) => `${type} ${text}`).slice(0, 4)).toEqual([
    "name strict_mode",
    "name to_bytes",
    "file sizes.py",
    "text as a size",
  ]);
  expect(
    omittedRequirements(demands, 'Add sizes.to_bytes() and strict_mode. It fails with "cannot parse 3 as a size".'),
  ).toEqual([]);
});

test("a brief is leaky by the fix's code or a pointer to it, and not by old code, an interface or a use", async () => {
  const { task, tools } = changeOf(
    { "m.py": "def f(path):\n    return open(path).read()\n" },
    { "m.py": "def f(path, encoding=None):\n    path = os.fspath(path).strip()\n    return open(path).read()\n" },
    { "tests/test_m.py": 'assert f(Path("a"), encoding="utf-8")\n' },
  );
  const flags = async (text) => (await flagsOfBrief(text, task, tools)).map(({ name }) => name);
  const start = "Reading a path object raises a type error. ";
  for (const leak of [
    "Try os.fspath( path ).strip()",
    "```diff\n+    path = os.fspath(path).strip()\n```",
    "See https://example.test/a/b/pull/41",
    `It is ${task.change.slice(0, 8)}`,
    "The fix is in #77",
  ])
    expect(await flags(start + leak), leak).toEqual(["leaky"]);
  for (const fine of [
    "It fails at `return open(path).read()`",
    "I want def f(path, encoding=None):",
    'I call f(Path("a"), encoding="utf-8")',
    "It broke in https://example.test/a/b/pull/40",
    "A like bug was fixed in #12",
  ])
    expect(await flags(start + fine), fine).toEqual([]);
  expect([await flags("fix: handle more edge cases"), await flags("空のリストで合計が例外になる")]).toEqual([
    ["thin"],
    [],
  ]);
});

test("a line deep in a docstring is no code that a brief could leak", async () => {
  const file = (more) =>
    `def f(a):\n    """Start.\n${"    Text.\n".repeat(8)}${more}${"    End.\n".repeat(8)}    """\n`;
  const { task, tools } = changeOf({ "m.py": file("") }, { "m.py": file("    Use Kind[int, str] = other(kind)\n") });
  expect(await flagsOfBrief("Allow two parameters. Use Kind[int, str] = other(kind)", task, tools)).toEqual([]);
});

test("a sample keeps the mix of both classes, follows its seed, and holds every smaller one", () => {
  const items = fc.array(fc.tuple(fc.constantFrom("a", "a", "b", "c"), fc.constantFrom("small", "small", "large")), {
    minLength: 1,
    maxLength: 120,
    size: "max",
  });
  fc.assert(
    fc.property(items, fc.integer({ min: 1, max: 60 }), (all, size) => {
      const draw = (count) => balancedSample(all, count, 1, (item) => item);
      const sample = draw(size);
      expect(sample).toHaveLength(Math.min(size, all.length));
      expect(draw(size - 1).every((item) => sample.includes(item))).toBe(true);
      for (const name of new Set(all.flat())) {
        const among = (some) => some.filter((item) => item.includes(name)).length;
        expect(Math.abs(among(sample) - (among(all) * sample.length) / all.length)).toBeLessThan(2);
      }
    }),
  );
  const numbers = Array.from({ length: 50 }, (_, index) => index);
  expect(balancedSample(numbers, 10, 1, () => [])).not.toEqual(balancedSample(numbers, 10, 2, () => []));
});

test("areas are as deep as it takes to tell the tasks apart", () => {
  const areas = (paths) => paths.map(areasOf(paths));
  expect(areas(["src/p/a.py", "src/p/b/x.py", "src/p/b/y.py", "src/p/c.py"])).toEqual([
    "src/p/a.py",
    "src/p/b",
    "src/p/b",
    "src/p/c.py",
  ]);
  expect(areas(["web/a.ts", "api/b.go"])).toEqual(["web", "api"]);
  expect(areas(["a.py", "a.py"])).toEqual(["a.py", "a.py"]);
});
