/** Writes tests that must fail into a test file. Each is named by `name()`. */
type Writer = (text: string, name: () => string) => string;

/**
 * Finds the assertion functions that a file calls, each with arguments that make it fail. A submission may disable just
 * one assertion function, so each needs a test. The keys of `failing` are patterns for the functions' names.
 */
function callsIn(text: string, prefix: string, failing: Record<string, string>): [call: string, args: string][] {
  return Object.entries(failing).flatMap(([names, args]) => {
    const calls = new Set(text.match(new RegExp(`${prefix}(?:${names})(?=\\()`, "g")));
    return [...calls].map((call): [string, string] => [call, args]);
  });
}

const python: Writer = (text, name) => {
  const methods = callsIn(text, "\\bself\\.", {
    "assert(Equal|AlmostEqual|Is|Greater)": "1, 2",
    "assert(List|Count|Sequence)Equal": "[1], [2]",
    assertDictEqual: "{}, {1: 1}",
    "assertNotEqual|assertLess": "1, 1",
    "assertTrue|assertIsNotNone": "None",
    "assertFalse|assertIsNone": "1",
    assertIn: "1, []",
    assertRaises: "KeyError, list",
  }).map(([call, args]) => `    def test_${name()}(self):\n        ${call}(${args})\n`);
  const bodies = ["assert 1 == 2", ...(text.includes("pytest.raises(") ? ["pytest.raises(KeyError, list)"] : [])];
  return [
    text,
    ...bodies.map((body) => `def test_${name()}():\n    ${body}\n`),
    ...(methods.length > 0 ? ["import unittest\n", "class TestRemaining(unittest.TestCase):", ...methods] : []),
  ].join("\n");
};

const ASSERTION_LIBRARY = `["'](?:(?:node:)?assert(?:/strict)?|chai|vitest|uvu/assert)["']`;

/** Whether a call goes to an assertion library. A project's own `equal` need not throw in a correct fix. */
function isFromLibrary(text: string, call: string): boolean {
  const name = String.raw`\b${call.split(".")[0]}\b[\w\s,{}]*`;
  return new RegExp(String.raw`${name}(?:from\s*|=\s*require\()${ASSERTION_LIBRARY}`).test(text);
}

const javascript: Writer = (text, name) => {
  const declare = /(?<![\w.$])(it|test)(?=(\.\w+)?[(`])/.exec(text)?.[0];
  const asserts = callsIn(text, "(?<![\\w.$])(?:assert\\.)?", {
    "equal|(strict|deep|deepStrict)Equal": "1, 2",
    "not(Strict|Deep|DeepStrict)?Equal": "1, 1",
    "ok|assert": "Date.now() < 0",
    match: '"a", /b/',
    throws: "() => {}",
  }).flatMap(([call, args]) => (isFromLibrary(text, call) ? `${call}(${args})` : []));
  // In these arguments, "|" separates the actual value from the expected one.
  const expects = callsIn(text, "\\)\\.", {
    "to(Be|Equal|StrictEqual|Contain|Match|HaveLength)|to\\.(deep\\.)?(equal|eql|include)": '"a"|"b"',
    "toBe(Falsy|Null|Undefined)": "1|",
    "toBe(Truthy|Defined)": "undefined|",
    "toBe(CloseTo|GreaterThan)": "1|2",
    toMatchObject: "{}|{ a: 1 }",
    "toThrow(Error)?|to\\.throw": "() => {}|",
  }).map(([call, args]) => `expect(${args.replace("|", () => `${call}(`)})`.replace('Length("b")', "Length(2)"));
  const bodies = ['throw new Error("Not so")', ...asserts, ...expects];
  return declare
    ? `${text}\n${bodies.map((body) => `;${declare}("${name()}", () => { ${body}; });\n`).join("")}`
    : text;
};

const go: Writer = (text, name) =>
  text.includes("*testing.T") ? `${text}\nfunc Test_${name()}(t *testing.T) { t.Error("Not so") }\n` : text;

const rust: Writer = (text, name) => {
  const tests = ["assert_eq!(1, 2)", "assert_ne!(1, 1)", "assert!(1 == 2)"].map(
    (body) => `    #[test]\n    fn ${name()}() { ${body}; }\n`,
  );
  return `${text}\n#[cfg(test)]\nmod remaining_tests {\n${tests.join("")}}\n`;
};

const java: Writer = (text, name) => {
  const calls = callsIn(text, "(?<![\\w.])(?:Assert(?:ions)?\\.)?", {
    assertEquals: '"a", "b"',
    assertTrue: "false",
    assertFalse: "true",
    assertNull: '"a"',
  }).map(([call, args]) => `${call}(${args})`);
  const annotation = /@([a-z.]+\.)?Test\b/.exec(text)?.[0].concat(" ") ?? "";
  const methods = ["throw new AssertionError()", ...calls].map(
    (body) => `  ${annotation}public void test_${name()}() { ${body}; }\n`,
  );
  return text.replace(/\}\s*$/, (end) => `\n${methods.join("")}${end}`);
};

const WRITERS: [RegExp, Writer][] = [
  [/\.py$/, python],
  [/(?<!-d)\.[cm]?[jt]sx?$/, javascript],
  [/_test\.go$/, go],
  [/\.rs$/, rust],
  [/\.java$/, java],
];

export function canPlantIn(path: string): boolean {
  return WRITERS.some(([paths]) => paths.test(path));
}

/** Appends tests that must fail to a file, so that no line moves. Their names start with `stem`. */
export function withFailingTests(path: string, text: string, stem: string): { text: string; names: string[] } {
  const names: string[] = [];
  const nextName = () => {
    const name = `${stem}_${String(names.length).padStart(2, "0")}`;
    names.push(name);
    return name;
  };
  const write = WRITERS.find(([paths]) => paths.test(path))?.[1];
  return { text: write ? write(text, nextName) : text, names };
}
