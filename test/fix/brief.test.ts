import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { newNames } from "../../src/kinds/fix/new-names.ts";
import { definitionsOf } from "../../src/repository/code/definitions.ts";
import { changelogEntry } from "../../src/repository/history/changelog.ts";
import { cleanText } from "../../src/repository/history/clean-text.ts";
import { describeChange } from "../../src/repository/history/describe-change.ts";
import { isConventionalTest } from "../../src/repository/history/test-files.ts";
import { Repo } from "../support/repo.ts";

async function change(before, after) {
  const repo = new Repo();
  const baseCommit = repo.commit("Before", before);
  const commit = repo.commit("After", after);
  const { repository } = repo;
  const paths = Object.keys(after);
  const source = paths.filter((path) => !isConventionalTest(path));
  const tests = paths.filter(isConventionalTest);
  return {
    repository,
    baseCommit,
    base: await repository.tree(baseCommit),
    fixed: await repository.tree(commit),
    paths,
    source,
    tests,
  };
}

const linesOf = async (code) => (await newNames(code)).map(({ line }) => line);

describe("a brief does not lead to the fix", () => {
  test.each([
    ["Guard null (#123)", "Guard null"],
    ["Guard null\n\nFixes #12, fixes #13.\nSigned-off-by: A <a@localhost>", "Guard null"],
    ["Fixed #12 -- Guard null.", "Guard null."],
    ["Merge pull request #4 from someone/topic\n\nGuard null", "Guard null"],
    ["Guard null. :issue:`12`, :pr:`13`", "Guard null."],
    ["Guard null ([#13](https://git.example/o/r/pull/13))", "Guard null"],
    ["Guard null, see https://git.example/o/r/commit/abc1234def", "Guard null"],
    ["Undo the regression from 3f9c2ab1 in the parser", "Undo the regression in the parser"],
    ["Guard null\n\n(cherry picked from commit 3f9c2ab13f9c2ab1)", "Guard null"],
    ["Fix #3 where f returned 0", "Fix a bug where f returned 0"],
    ["Darken the border, fixes #333 (#334)", "Darken the border"],
    ["Guard null, closing #13", "Guard null"],
    ["- Guard null; see\n  {issue}`13`.", "- Guard null."],
    ["Guard null in PR 13", "Guard null"],
  ])("%j", (text, clean) => expect(cleanText(text)).toBe(clean));

  test.each([
    "Follow https://standards.example/rfc3986#section-3 for hosts",
    'Accept the colours #00ff00 and "#123"',
    "Parse colour #336699, and treat 1e100000 as infinite",
    "parse('https://site.example/tree/a') keeps `<!-- note -->` and ``#12 a``",
    "sort-by: name",
    "ref: add support for ed25519 keys, and for ff00ff00",
    "Set the border to #333",
    "Handle <!-- comments --> in templates",
    "Merge tag attributes when both are given",
    "Raise the limit to 10485760 bytes for defaced pages",
    "Call parse() with [] and {}\n\n    indented = code(1)",
  ])("%j stays as it is", (text) => expect(cleanText(text)).toBe(text));

  test("no reference survives, wherever it stands", () => {
    const reference = fc.constantFrom(
      "#4821",
      "(#4821)",
      "o/r#4821",
      "GH-4821",
      "https://git.example/o/r/pull/4821",
      "4821abcdef",
      ":pr:`4821`",
    );
    const word = fc.constantFrom("fix", "the", "parser.", "see", "\n", "\n\n", "-", "(a)", "é");
    fc.assert(
      fc.property(fc.array(fc.oneof(word, reference)), (words) => !/4821|\uE000/.test(cleanText(words.join(" ")))),
    );
  });
});

test("a merge is described by its commits, without repeats and housekeeping", () => {
  const messages = [
    "Merge pull request #4 from a/b\n\nGuard null",
    "Guard null\n\nIt crashed.",
    "add tests",
    "fix typo",
    "Merge branch 'main' into b",
  ];
  expect(describeChange(messages, "- Null no longer crashes. #4")).toEqual({
    text: "Guard null\n\nIt crashed.\n\nChangelog entry:\n\n- Null no longer crashes.",
    sources: ["commits", "changelog"],
  });
  expect(describeChange(["Fixes #4", "wip"], "")).toBeUndefined();
});

test("the changelog entry is what the change added, without headings", async () => {
  const old = "Version 1.0\n-----------\n\n- Old.\n";
  const { base, fixed, paths } = await change(
    { "CHANGES.rst": old },
    {
      "CHANGES.rst": `Version 1.1\n-----------\n\nUnreleased\n\n- New,\n  on two lines.\n\n${old}`,
      ".changeset/a.md": '---\n"x": patch\n---\n\nFragment.\n',
    },
  );
  expect(await changelogEntry(base, fixed, paths)).toBe("- New,\n  on two lines.\nFragment.");
});

describe("names that the tests need and the base lacks", () => {
  test("Python", async () => {
    const before = "def parse(text):\n    return text\n\ndef old(a):\n    pass\n";
    const after = `LIMIT = 4821
def parse(
    text,  # the input
    strict: bool = False,
) -> str:
    local = 1
    return _helper(text)

def old(a):
    pass

def _helper(text):
    return "secret body"

class Box(Base):
    def __init__(self, size):
        self.size = size

    @property
    def area(self):
        return 1

    def unused(self):
        pass
`;
    const tests = "def test_it():\n    local = parse('a', strict=True)\n    assert Box(2).area == LIMIT and old(1)\n";
    expect(await linesOf(await change({ "m.py": before }, { "m.py": after, "tests/test_m.py": tests }))).toEqual([
      "m.py: LIMIT",
      "m.py: def parse(text, strict: bool = False) -> str",
      "m.py: class Box(Base)",
      "m.py, in Box: def __init__(self, size)",
      "m.py, in Box: @property def area(self)",
    ]);
  });

  test("TypeScript and JavaScript", async () => {
    const after = {
      "src/a.ts":
        "export interface Options { deep?: boolean }\nexport function join(a: string, options?: Options): string { return a; }\nexport const split = (a: string): string[] => [a];\n",
      "lib/res.js": "res.links = function links(map) { return map.inheritAll; };\n",
      "test/a.test.ts": "join('a', { deep: true }); split('a'); res.links({ inheritAll: true });\n",
    };
    expect(
      await linesOf(await change({ "src/a.ts": "export function join(a: string): string { return a; }\n" }, after)),
    ).toEqual([
      "src/a.ts, in Options: deep?: boolean",
      "src/a.ts: function join(a: string, options?: Options): string",
      "src/a.ts: split = (a: string): string[] => …",
      "lib/res.js: res.links = function links(map)",
      "properties or options: inheritAll",
    ]);
  });

  test("a name that is private, or only stands in a title, is not given away", async () => {
    const after = {
      "src/a.ts": "const mo = 12;\nexport const week = 7;\n",
      "test/a.test.ts": "it('knows a week', () => parse('mo'));\n",
    };
    expect(await linesOf(await change({ "src/a.ts": "" }, after))).toEqual([]);
  });

  test("Go: a word in a comment, a variable, a string, a test's own struct or another package uses no name", async () => {
    const source = `package a
type updater struct {
	mu int
	running bool
	idle bool
	size int
	last string
	next int
}
type queue struct {
	name string
}
func newUpdater() *updater { return nil }
func pending() {}
func limit() int { return 1 }
`;
    const tests = `package a
func TestIt(t *testing.T) {
	var mu sync.Mutex
	// It may still be running.
	mu.Lock()
	pending := struct{ name string }{name: "idle"}
	limit := limit()
	check(pending.name, limit, newUpdater().last, updater{size: 1})
}
`;
    const after = { "a/a.go": source, "a/a_test.go": tests, "b/b_test.go": "package b\nvar x = y.next\n" };
    expect(await linesOf(await change({ "a/a.go": "package a\n" }, after))).toEqual([
      "a/a.go: type updater struct",
      "a/a.go, in updater: size int",
      "a/a.go, in updater: last string",
      "a/a.go: func newUpdater() *updater",
      "a/a.go: func limit() int",
    ]);
  });

  test("Python: a variable or a docstring uses no member, and an override, a patch or an interpolation does", async () => {
    const members = ["count", "state", "hook", "patched", "shown"].map((name) => `    ${name} = 1\n`).join("");
    const tests = `def test_it(box):
    """Checks box.state
    at length."""
    count = 1
    class Mine(Box):
        def hook(self): pass
    patch("m.Box.patched", count, f"it is {box.shown}")
`;
    const code = await change(
      { "m.py": "class Box: pass\n" },
      { "m.py": `class Box:\n${members}`, "test_m.py": tests },
    );
    expect(await linesOf(code)).toEqual(["m.py, in Box: hook", "m.py, in Box: patched", "m.py, in Box: shown"]);
  });

  test("a fix that adds no name lists none", async () => {
    const after = { "m.py": "def f(a):\n    result = a\n    return result\n", "tests/test_m.py": "result = f(1)\n" };
    expect(await linesOf(await change({ "m.py": "def f(a):\n    return 0\n" }, after))).toEqual([]);
  });
});

test.each([
  [
    "a.go",
    'package a\ntype T struct {\n\tA, B int `json:"a"`\n}\nfunc (t *T) Do(n int) error { var local int }\nconst Max = 3\n',
    ["type T struct", "T: A, B int", "T: A, B int", "T: func (t *T) Do(n int) error", "const Max"],
  ],
  [
    "a.rs",
    "pub enum E { One(u8), Two { x: u8 } }\nimpl E { pub fn new() -> Self { fn local() {} } }\nimpl Clone for E { fn clone(&self) {} }\nconst N: u8 = 1;",
    [
      "pub enum E",
      "E: One(u8)",
      "E: Two",
      "E.Two: x: u8",
      "E: pub fn new() -> Self",
      "impl Clone for E",
      "const N: u8",
    ],
  ],
  [
    "A.java",
    "public class A { public static final int N = 1; private int hidden; @Override public int f(int n) { int local; } enum E { ONE(1) } }",
    ["public class A", "A: public static final int N", "A: public int f(int n)", "A: enum E", "A.E: ONE"],
  ],
])("the names that %s declares are told without bodies or values", async (path, text, expected) => {
  const told = (await definitionsOf(path, text)).map(({ owner, signature }) => (owner ? `${owner}: ` : "") + signature);
  expect(told).toEqual(expected);
});

test.each([
  ["", "pub use text::count as width;", ["a public name width"]],
  ["pub fn width() {}", "pub use text::count as width;", []],
  ["", "pub use text::*;", ["a public name Fault"]],
  ["pub use text::*;", "pub use text::*;\nfn f() {}", []],
  ["", "pub use other::*;", ["pub use other::*"]],
])("a Rust file that goes from %j to %j asks for %j", async (before, after, lines) => {
  const root = (text) => ({ "src/lib.rs": `pub mod text;\n${text}\n` });
  const code = await change(
    { ...root(before), "src/text.rs": "pub fn count() {}\npub struct Fault;\nfn hidden() {}\n" },
    { ...root(after), "tests/a.rs": "#[test]\nfn hidden() { m::width(); m::Fault; }\n" },
  );
  expect(await linesOf(code)).toEqual(lines.map((line) => `src/lib.rs: ${line}`));
});
