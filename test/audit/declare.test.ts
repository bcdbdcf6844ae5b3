import { describe, expect, test } from "vitest";
import { declare } from "../../src/kinds/fix/audit/controls/declare.ts";
import { onlyFollowRenames, renamesIn } from "../../src/kinds/fix/audit/controls/renames.ts";
import { speaksOf } from "../../src/kinds/fix/audit/controls/speaks-of.ts";

async function declared(files, wanted, form = "stub") {
  const versions = Object.entries(files).map(([path, [before, after]]) => ({ path, before, after }));
  return Object.fromEntries((await declare(versions, new Set(wanted), form)).texts);
}

describe("declaring what the tests use changes no code that was there, and adds no logic", () => {
  test("in Python", async () => {
    const before = "import os\n\nclass Box:\n    def size(self, unit):\n        return 1\n";
    const after = `import os\nimport re\nfrom abc import ABC\n\nLIMIT = 9\nUNUSED = 1\n\nclass Full(ABC):\n    def why(self):\n        return re.I\n\nclass Box:\n    def size(self, unit, exact=False):\n        return 2\n\n    @property\n    def area(self):\n        return 4\n`;
    const files = { "box/core.py": [before, after], "box/__init__.py": ["", "from .core import Full\n"] };
    expect(await declared(files, ["LIMIT", "Full", "area", "exact"])).toEqual({
      "box/core.py":
        "import os\nfrom abc import ABC\nLIMIT = None\nclass Full(ABC):\n    def why(self):\n        pass\n\nclass Box:\n    def size(self, unit, exact=False):\n        return 1\n    @property\n    def area(self):\n        pass\n",
      "box/__init__.py": "from .core import Full\n",
    });
  });

  test("in JavaScript and TypeScript", async () => {
    const files = {
      "a.js": [
        "function one() { return 1; }\nmodule.exports = { one };\n",
        "function one() { return two() - 1; }\nfunction two() { return 2; }\nmodule.exports = { one, two };\n",
      ],
      "b.ts": ["", "export const half = (n: number): number => n / 2;\nexport const MAX = 3;\n"],
      "index.ts": ['export * from "./a";\n', 'export * from "./a";\nexport * from "./b";\n'],
    };
    expect(await declared(files, ["two", "half", "MAX"])).toEqual({
      "a.js":
        "function one() { return 1; }\nfunction two() {}\nmodule.exports = { one,\n                        two };\n",
      "b.ts": "export const half = (n: number): number => {};\nexport const MAX = undefined as any;\n",
      "index.ts": 'export * from "./a";\nexport * from "./b";\n',
    });
  });

  test("in Go, with only the imports that the declarations use", async () => {
    const before = "package box\n\ntype Box struct {\n\tSize int\n}\n";
    const after = `package box\n\nimport (\n\t"fmt"\n\t"time"\n)\n\ntype Box struct {\n\tSize int\n\tAge time.Duration\n}\n\nfunc (b *Box) Name() (string, error) { return fmt.Sprint(b), nil }\n`;
    const files = { "box.go": [before, after], "new.go": ["", "package box\n\nfunc Most() int { return 9 }\n"] };
    expect(await declared(files, ["Age", "Name", "Most"])).toEqual({
      "box.go": `package box\nimport "time"\n\ntype Box struct {\n\tSize int\n\tAge time.Duration\n}\nfunc (b *Box) Name() (string, error) { return *new(string), *new(error) }\n`,
      "new.go": "package box\nfunc Most() int { return *new(int) }\n",
    });
  });

  test("in Rust", async () => {
    const before = "pub enum Shape {\n    Dot,\n}\nimpl Shape {\n    pub fn id(&self) -> u8 { 0 }\n}\n";
    const after =
      "pub enum Shape {\n    Dot,\n    Line,\n}\nimpl Shape {\n    pub fn id(&self) -> u8 { 1 }\n    #[inline]\n    pub fn is_flat(&self) -> bool { true }\n}\n";
    expect(await declared({ "src/lib.rs": [before, after] }, ["Line", "is_flat"])).toEqual({
      "src/lib.rs":
        "pub enum Shape {\n    Dot,\n    Line,\n}\nimpl Shape {\n    pub fn id(&self) -> u8 { 0 }\n    #[inline]\n    pub fn is_flat(&self) -> bool { Default::default() }\n}\n",
    });
  });

  test("in Java, where an overload is a method of its own", async () => {
    const before = "package a;\nclass Box {\n  int size() { return 1; }\n}\n";
    const after =
      "package a;\nimport java.util.List;\nclass Box {\n  int size() { return 2; }\n  int size(List<Box> all) { return 3; }\n}\n";
    expect(await declared({ "Box.java": [before, after] }, ["size"])).toEqual({
      "Box.java":
        "package a;\nimport java.util.List;\nclass Box {\n  int size() { return 1; }\n  int size(List<Box> all) { return 0; }\n}\n",
    });
  });
});

test("a helper comes with the new code that it calls, and is called by nothing", async () => {
  const before = "def show(n):\n    return n\n";
  const after = "def show(n):\n    return pad(n)\ndef pad(n):\n    return fill() + n\ndef fill():\n    return '0'\n";
  expect(await declared({ "a.py": [before, after] }, ["pad"], "text")).toEqual({
    "a.py": after.replace("return pad(n)", "return n"),
  });
});

describe("tests only follow a rename", () => {
  const struct = (fields) => `package a\ntype Context struct {\n${fields}\n}\n`;
  const follows = async (fields, removed, added) => {
    const edits = [{ removed, added }];
    const source = [{ path: "a.go", before: struct("Repo Repository"), after: struct(fields) }];
    return onlyFollowRenames(edits, await renamesIn(source, edits));
  };

  test("if a field has another name, even as a pointer", async () => {
    expect(await follows("Remote *Repository", ["Repo: repo,"], ["Remote: &repo,"])).toBe(true);
  });

  test("but not if they expect something else too, or if the old name stays", async () => {
    expect(await follows("Remote Repository", ["Repo: repo,", "want: 1"], ["Remote: repo,", "want: 2"])).toBe(false);
    expect(await follows("Repo Repository\nRemote Repository", ["Repo: repo,"], ["Remote: repo,"])).toBe(false);
  });
});

test.each([
  ["Support parsing of ISO durations", "parseIsoDuration", true],
  ["Add `is_on`", "is_on", true],
  ["Refine the layout of forms", "getSupportedEntityTypes", false],
])("whether %j speaks of %s", (text, name, expected) => {
  expect(speaksOf(text, name)).toBe(expected);
});
