import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { flagsOfBrief } from "../../src/kinds/fix/audit/brief.ts";
import { blocksOf, joinBlocks } from "../../src/kinds/fix/audit/cleaning/blocks.ts";
import { cleanBrief } from "../../src/kinds/fix/audit/cleaning/clean-brief.ts";
import { isHousekeeping } from "../../src/kinds/fix/audit/cleaning/housekeeping.ts";
import { stateRequirements } from "../../src/kinds/fix/audit/requirements/state-requirements.ts";
import { reviseBrief } from "../../src/kinds/fix/audit/rewrite-brief.ts";
import { unfairCheck } from "../../src/kinds/fix/audit/unfair.ts";
import { joinedBrief } from "../../src/kinds/fix/joined/joined-brief.ts";
import { REQUIREMENTS_HEADING, splitBrief, withNewNames } from "../../src/kinds/fix/new-names.ts";
import { Repo } from "../support/repo.ts";
import { opinion } from "../support/screening-model.ts";

/** Gives the tasks that a change from `before` by `fix` and `tests` would make, with any brief. */
function changeOf(before, fix, tests, lists = {}) {
  const repo = new Repo();
  const [base, fixed, change] = [before, fix, tests].map((files) => repo.commit("A step", files));
  const blobs = new Map();
  const put = (bytes) => {
    const hash = createHash("sha256").update(bytes).digest("hex");
    blobs.set(hash, bytes);
    return hash;
  };
  const key = {
    patch: put(repo.bytes("diff", base, fixed)),
    testPatch: put(repo.bytes("diff", fixed, change)),
    edits: put("edits"),
    subject: "",
    failToPass: ["a test of no known name"],
    passToPass: [],
    unstable: [],
    plan: PLAN,
    testFiles: { include: [], exclude: [] },
    toleratesErrors: false,
    ...lists,
  };
  const tools = { repository: repo.repository, blobs: { get: async (hash) => blobs.get(hash) } };
  const taskOf = (prompt, tags = ["brief:commits"]) => ({ id: "a__b-c", base, change, tags, brief: { prompt }, key });
  const repaired = async (repair, task) => ({ ...task, ...(await repair.run(task, tools)) });
  return {
    taskOf,
    cleaned: async (prompt, tags) => (await repaired(cleanBrief, taskOf(prompt, tags))).brief.prompt.trim(),
    stated: (prompt, tags) => repaired(stateRequirements, taskOf(prompt, tags)),
    revised: async (task, report, asked) => {
      const structured = async ({ prompt }) => {
        asked.push(prompt);
        return { report, ...opinion() };
      };
      const asker = { model: { provider: "p", name: "m" }, prompt: "{{failing}}" };
      const withModel = { ...tools, model: async () => ({ structured }) };
      return { ...task, ...(await reviseBrief.run(task, withModel, { writer: asker, screener: asker }, [])) };
    },
    flags: async (task) =>
      [...(await flagsOfBrief(task.brief.prompt, task, tools)), ...(await unfairCheck.run(task, tools)).flags].map(
        ({ name }) => name,
      ),
  };
}

const PLAN = { invocations: [], files: [], skip: [], hangSeconds: 1, timeoutSeconds: 1 };

describe("cleaning a brief", () => {
  const change = changeOf(
    {
      "tags.py": "def parse(text):\n    return text.split(',')\n",
      ".github/pull_request_template.md": "Tell us what this does and why it is needed.\n",
    },
    {
      "tags.py":
        "def parse(text, keep_order=True):\n    found = TAG_PATTERN.findall(text.casefold())\n    return found\n",
    },
    { "tests/test_tags.py": "def test_empty_tags():\n    assert parse('', keep_order=False) == []\n" },
  );
  const WANTED = "Empty tags are saved with every bookmark, and none must be.";

  test("a template goes, and what its author wrote into it stays", async () => {
    const form = [
      WANTED,
      "## Summary",
      "Tell us what this does and why it is needed.",
      "- [x] Spaces around a tag are ignored\n- [ ] Sort the tags\n- [x] I have read the guide",
      "## Notes",
      "N/A",
      "## How did you test this?",
      "By hand.",
      "## Screenshots",
    ];
    expect(await change.cleaned(form.join("\n\n"))).toBe(
      `${WANTED}\n\n## Summary\n\n- [x] Spaces around a tag are ignored`,
    );
  });

  test("a report keeps its open boxes, its tests and its suggestions", async () => {
    const report = `${WANTED}\n\n- [ ] Sort the tags\n\n## Test\n\nAdd a test for it. Use \`casefold()\` maybe.`;
    expect(await change.cleaned(report, ["brief:issue"])).toBe(report);
  });

  test("housekeeping, a branch's name and repetitions go", async () => {
    const messages = ["D2M", `* fix: ${WANTED}`, "Fix ruff E501 in the parser", "* test(tags): cover commas", WANTED];
    expect(await change.cleaned(messages.join("\n\n"))).toBe(`* fix: ${WANTED}`);
  });

  test.each([
    ["Use `TAG_PATTERN` instead of splitting.", ""],
    ["Fixed by looking for words and not for commas.", ""],
    ["Trim each tag with `casefold()` and drop the blank ones.", " Trim each tag and drop the blank ones."],
    ["Call `findall()` so that blank tags are skipped.", " The aim is that blank tags are skipped."],
    ["It needs found = TAG_PATTERN.findall(text.casefold()) there.", ""],
    ["Use `findall()` unless `keep_order` is set.", " Use `findall()` unless `keep_order` is set."],
    ["Use a blank list for a blank text.", " Use a blank list for a blank text."],
  ])("what tells how goes, unless the tests need it: %s", async (sentence, rest) => {
    expect(await change.cleaned(`${WANTED} ${sentence}`)).toBe(WANTED + rest);
  });

  test.each([
    ["Use `TAG_PATTERN.findall` for bookmark labels", ["leaky"]],
    ["Add regression tests for blank bookmark labels", ["thin"]],
    ["refactor: tidy the bookmark label parser", ["thin"]],
  ])("what is all that a brief says stays, and is flagged: %s", async (prompt, flags) => {
    expect(await change.cleaned(prompt)).toBe(prompt);
    expect((await change.flags(change.taskOf(prompt))).filter((name) => name !== "unfair")).toEqual(flags);
  });

  test("a joined brief loses the same sentences as its parts would", async () => {
    const parts = [
      WANTED,
      "Fix ruff E501",
      "Use `TAG_PATTERN` instead of splitting.",
      "Spaces around a tag are ignored",
    ];
    expect((await change.cleaned(joinedBrief(parts))).split("\n\n").slice(1)).toEqual([
      `Change 1: ${WANTED}`,
      "Change 4: Spaces around a tag are ignored",
    ]);
  });

  test.each([
    [["D2M", "Fix a bug"], ["thin"]],
    [["refactor: tidy the bookmark label parser", "Add regression tests for blank labels"], ["thin"]],
    [["Use `TAG_PATTERN.findall` for bookmark labels", "Fix a bug"], ["leaky"]],
  ])("joining briefs does not hide their flaws: %s", async (parts, flags) => {
    expect((await change.flags(change.taskOf(joinedBrief(parts)))).filter((name) => name !== "unfair")).toEqual(flags);
  });

  test("a report that leaves open what should happen is thin", async () => {
    const prompt = "Blank tags look odd with `keep_order`. I am not sure what should be saved then.";
    expect(await change.flags(change.taskOf(prompt, ["brief:issue"]))).toEqual(["thin"]);
  });

  test.each([
    "Fix formatting of dates",
    "Allow a debugger in tests",
    "Fix a crash in tests that fork",
    "test runner opens stderr as text",
    "Fix lint rule for unused names",
    "Add comments to feed items",
  ])("this is no housekeeping: %s", (sentence) => expect(isHousekeeping(sentence)).toBe(false));

  test("a text that loses no block is the same text", () => {
    const line = fc.constantFrom("", " ", "- item", "  more", "Some words.", "```", "```a```", "1. First", "Label:");
    const isKept = (lines) => {
      const text = [...lines, "End."].join("\n");
      expect(joinBlocks(blocksOf(text))).toBe(text.trim());
    };
    fc.assert(fc.property(fc.array(line), isKept));
  });
});

describe("what the tests need", () => {
  test("an option that the brief must name is no leak", async () => {
    const { taskOf, flags } = changeOf(
      { "a.py": "X = 1\n" },
      { "a.py": 'X = token == "--raw-control-chars"\n' },
      { "test_a.py": "assert X\n" },
    );
    expect(await flags(taskOf("The pager's option `--raw-control-chars` turns colours on."))).toEqual([]);
  });

  test.each([
    ["a.py", "test_a.py", 'def show(n):\n    return f"<<{n}>>"\n', 'def test_show():\n    assert show(1) == "<<1>>"\n'],
    [
      "a.js",
      "a.test.js",
      'const show = (n) => "<<" + n + ">>";\n',
      'test("show", () => {\n  expect(show(1)).toBe("<<1>>");\n});\n',
    ],
    [
      "a.go",
      "a_test.go",
      'package a\nfunc show(n int) string { return fmt.Sprintf("<<%d>>", n) }\n',
      'package a\nfunc TestShow(t *testing.T) {\n\tif show(1) != "<<1>>" {\n\t\tt.Error("no")\n\t}\n}\n',
    ],
    [
      "a.rs",
      "tests/a.rs",
      'pub fn show(n: i32) -> String { format!("<<{}>>", n) }\n',
      '#[test]\nfn shows() {\n    assert_eq!(show(1), "<<1>>");\n}\n',
    ],
    [
      "A.java",
      "ATest.java",
      'class A { String show(int n) { return "<<" + n + ">>"; } }\n',
      'class ATest {\n  @Test\n  void shows() {\n    assertEquals("<<1>>", show(1));\n  }\n}\n',
    ],
  ])("a format that only the fix in %s has is flagged, and then stated", async (path, testPath, code, tests) => {
    const change = changeOf({ [path]: code.replace(/<<|>>/g, "") }, { [path]: code }, { [testPath]: tests });
    const prompt = "Let show put marks around a number.\n";
    expect(await change.flags(change.taskOf(prompt))).toEqual(["unfair"]);
    const task = await change.stated(prompt);
    expect(task.brief.prompt).toContain('"<<1>>"');
    expect(splitBrief(task.brief.prompt).text).toBe(prompt);
    expect(await change.flags(task)).toEqual([]);
    expect((await change.stated(task.brief.prompt)).brief).toEqual(task.brief);
  });

  test("an example has its setup, but no comment, no other assertion and no second case of a format", async () => {
    const tests = `def test_line():
    # The newline is replaced.
    item = Item("a\\nb")
    assert item.size == 3
    assert line(item) == "<a b>"
    assert line(Item("c")) == "<c>"
    assert line(Item("a\\r\\nb")) == "<a  b>"
    with pytest.raises(LookupError):
        line(None)
`;
    const fix = 'def line(item):\n    if not item: raise LookupError\n    return f"<{item.flat}>"\n';
    const change = changeOf({ "a.py": "def line(item):\n    return item\n" }, { "a.py": fix }, { "test_a.py": tests });
    const { brief } = await change.stated("Put each item on one line.\n");
    const shown = tests.split("\n").filter((line) => !/#|size|<c>/.test(line));
    expect(brief.prompt).toContain(`\`\`\`\n${shown.join("\n")}\`\`\``);
  });

  test("an example shows what the fix puts into a format, one case of its inputs, and nothing after its last value", async () => {
    const tests = `@pytest.mark.parametrize(
    "name",
    [
        "a",
        "other",
    ],
)
def test_line(name):
    assert line("b", name) == "<b>"
    assert line(None, name) == "<_>"
    other = close()
`;
    const fix = 'def line(text, name):\n    text = text or "_"\n    return f"<{text}>"\n';
    const change = changeOf({ "a.py": "X = 1\n" }, { "a.py": fix }, { "test_a.py": tests });
    const shown = tests.split("\n").filter((line) => !line.includes("other"));
    expect((await change.stated("Put each item on one line.\n")).brief.prompt).toContain(`${shown.join("\n")}\`\`\``);
  });

  test("an expectation that changes is stated, and one that follows from its input is not", async () => {
    const tests = (value) =>
      `def test_settings():\n    parsed = parse("abcd")\n    assert parsed.settings == ${value}\n`;
    const change = changeOf(
      { "a.py": "X = 1\n", "test_a.py": tests('"abcd"') },
      { "a.py": "X = 2\n" },
      { "test_a.py": `${tests('b"abcd"')}\ndef test_more_settings():\n    assert parse("x y").last == "y"\n` },
    );
    const { brief } = await change.stated("Keep the settings of an upgrade as they came.\n");
    expect(splitBrief(brief.prompt).names).toContain('```\nassert parsed.settings == b"abcd"\n```');
    expect(brief.prompt).not.toContain("last");
  });

  test("a model's report gets no pasted assertion, but does get a message that it omits", async () => {
    const tests = (value) => `def test_settings():\n    assert parse("abcd").settings == ${value}\n`;
    const change = changeOf(
      { "a.py": "X = 1\n", "test_a.py": tests('"abcd"') },
      { "a.py": 'X = "these settings are not valid"\n' },
      { "test_a.py": `${tests('b"abcd"')}    assert "these settings are not valid" in parse("").error\n` },
    );
    const pasted = await change.stated("Keep the settings of an upgrade as they came.\n");
    expect(pasted.brief.prompt).toContain("test_settings");
    const report = "The parsed settings of an upgrade must be bytes, and empty ones an error.";
    const asked = [];
    const task = await change.revised(pasted, report, asked);
    expect(task.brief.prompt).toBe(
      `${report}\n${REQUIREMENTS_HEADING}- A message or an output must have the words "these settings are not valid".\n`,
    );
    expect((await change.stated(`${report}\n`, task.tags)).brief).toEqual(task.brief);
    expect(await change.flags(task)).toEqual([]);
    expect(asked).toEqual(Array(2).fill(expect.stringMatching(/not count if it is skipped.*another runner/)));
  });

  test("a value that changes with its test's input is no requirement, and neither is an old decorator", async () => {
    const tests = (items, size) =>
      `@raises(KeyError)\ndef test_old():\n    parse()\n\ndef test_size():\n    found = parse(${items})\n    assert len(found) == ${size}\n`;
    const change = changeOf(
      { "a.py": "X = 1\n", "test_a.py": tests("[a]", 1) },
      { "a.py": "raise KeyError\n" },
      { "test_a.py": tests("[a, a]", 2) },
    );
    expect(await change.flags(change.taskOf("Parsing loses items that repeat.\n"))).toEqual([]);
  });

  test("a report of a crash gets one example of the result, unless it says what should happen", async () => {
    const tests = { "test_a.py": "def test_mean():\n    assert mean([]) == 0\n    assert mean([None]) == 0\n" };
    const change = changeOf({ "a.py": "X = 1\n" }, { "a.py": "X = 2\n" }, tests);
    const crash = "mean fails on empty lists\n\n```\nTraceback (most recent call last):\nZeroDivisionError\n```\n";
    const { brief } = await change.stated(crash, ["brief:issue"]);
    expect(brief.prompt).toContain("assert mean([]) == 0\n```");
    expect((await change.stated(`${crash}It should give zero.\n`, ["brief:issue"])).tags).toEqual(["brief:issue"]);
  });

  describe("leaving out tests", () => {
    const code = [
      { "a.py": "def total(a):\n    return 0\ndef paint(n):\n    return 0\n" },
      { "a.py": "def total(a):\n    return _sum(a)\ndef paint(n):\n    return n\ndef _sum(a): pass\n" },
    ];
    const tests = {
      "test_a.py":
        "def test_total():\n    assert a.total([1]) == 1\ndef test_helper_of_total():\n    assert a._sum([]) == 0\ndef test_colour(n):\n    assert paint(n)\n",
    };
    const id = (name) => `test_a.py::test_${name}`;
    const prompt = withNewNames("The total of prices is always zero.", [{ line: "a.py: def _sum(a)", names: [] }]);

    test("those of a private helper or another subject go, with their other cases and the helper's name", async () => {
      const failToPass = ["total", "helper_of_total", "colour[1]"].map(id);
      const change = changeOf(...code, tests, { failToPass, passToPass: ["colour[2]", "old"].map(id) });
      const task = await change.stated(prompt);
      expect(task.key).toMatchObject({ failToPass: [id("total")], passToPass: [id("old")] });
      expect(task.key.leftOut.map((entry) => entry.id)).toEqual(failToPass.slice(1));
      expect(task.brief.prompt).toBe("The total of prices is always zero.\n");
      expect(await change.flags(task)).toEqual([]);
    });

    test.each([
      ["another case of the same code", "not a.total([])"],
      ["another way to the same code", "run(script)"],
    ])("a test that shares no word with the brief stays if it may be %s", async (_title, claim) => {
      const more = `def test_prices():\n    assert a.total([1])\ndef test_other():\n    assert ${claim}\n`;
      const failToPass = ["prices", "other"].map(id);
      const change = changeOf(...code, { "test_a.py": more }, { failToPass });
      const task = await change.stated("Prices always come to zero.\n");
      expect(task.key.failToPass).toEqual(failToPass);
      expect(await change.flags(task)).toEqual([]);
    });

    test("none goes if only an untouched test would be left", async () => {
      const failToPass = ["helper_of_total", "old"].map(id);
      const task = await changeOf(...code, tests, { failToPass }).stated(prompt);
      expect(task).toMatchObject({ brief: { prompt }, key: { failToPass } });
    });
  });
});
