import fc from "fast-check";
import { expect, test } from "vitest";
import { problemOfInsertions, showFiles, withInsertions } from "../../src/kinds/fix/added-tests/test-files.ts";
import { codeLeftOut, fitDiff } from "../../src/kinds/fix/audit/show-task.ts";

const numbered = (length, word) => Array.from({ length }, (_, index) => `${word} ${index + 1}\n`).join("");
const section = (path, lines) =>
  `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -0,0 +1,${lines} @@\n${numbered(lines, "+line")}`;

test("a large file does not push the small ones out of a diff, and data gets less room than code", () => {
  const small = section("z.py", 20);
  const shown = fitDiff(section("a.py", 5000) + section("data.json", 300) + small, { most: 8000, data: 500 });
  expect(shown).toContain(small);
  expect(shown.match(/^\(Lines not shown: \d+\.\)$/gm)).toHaveLength(2);
  const [, code, data] = shown.split("diff --git");
  expect(code.length).toBeGreaterThan(7000);
  expect(data.length).toBeLessThan(550);
});

test("a diff that fits is shown whole, and any other stays near its room", () => {
  const property = fc.property(fc.array(fc.nat(400), { maxLength: 8 }), fc.nat(20_000), (sizes, most) => {
    const diff = sizes.map((lines, index) => section(`${index}.py`, lines)).join("");
    const shown = fitDiff(diff, { most, data: 0 });
    if (diff.length <= most) expect(shown).toBe(diff);
    expect(shown.replace(/^\(Lines not shown.*\n/gm, "").length).toBeLessThanOrEqual(most);
  });
  fc.assert(property, { seed: 1 });
});

test("every line of code that has no room is in a further part, under its file's name", () => {
  const sizes = fc.array(fc.nat(1500), { maxLength: 5 });
  const property = fc.property(sizes, fc.integer({ min: 2000, max: 20_000 }), (lengths, most) => {
    const files = lengths.map((lines, index) => section(`${index}.py`, lines).replaceAll("+line", `+of${index}`));
    const diff = files.join("");
    const parts = codeLeftOut(diff, { most, data: 0 });
    const seen = new Set([fitDiff(diff, { most, data: 0 }), ...parts].flatMap((part) => part.split("\n")));
    expect(diff.split("\n").filter((line) => !seen.has(line))).toEqual([]);
    expect(parts.length === 0).toBe(diff.length <= most);
    for (const part of parts) {
      expect(part).toMatch(/^diff --git/);
      expect(part.length).toBeLessThan(most + 1000);
    }
  });
  fc.assert(property, { seed: 1 });
  expect(codeLeftOut(section("data.json", 300), { most: 8000, data: 500 })).toEqual([]);
});

test("a long test file is shown by its top, its changed part and its end, under its own line numbers", () => {
  const shown = showFiles([{ path: "test_a.py", text: numbered(3000, "line"), changed: [[1500, 1502]] }]);
  for (const number of [1, 1501, 3000]) expect(shown).toContain(`\n${number}|line ${number}\n`);
  expect(shown).not.toContain("700|");
  expect(shown.match(/^\.\.\.$/gm)).toHaveLength(2);
});

test("insertions go by the lines as they were shown, and keep the file's line endings", () => {
  const at = (afterLine, code) => ({ path: "a", afterLine, code });
  const insertions = [at(2, "end"), at(0, "top\n"), at(1, "x\ny"), at(1, "z")];
  expect(withInsertions("one\r\ntwo", insertions)).toBe("top\r\none\r\nx\r\ny\r\nz\r\ntwo\r\nend\r\n");
  const files = [{ path: "a", text: "one\ntwo\n", changed: [] }];
  expect([2, 3, -1, 0.5].map((line) => problemOfInsertions(files, [at(line, "x")]))).toEqual([
    undefined,
    "a has no line 3.",
    "a has no line -1.",
    "a has no line 0.5.",
  ]);
});
