import { isUtf8 } from "node:buffer";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { editsOf, splitChange } from "../../src/kinds/fix/proof/split-change.ts";
import { isConventionalTest } from "../../src/repository/history/test-files.ts";
import { applySubmission } from "../../src/repository/patches/apply-submission.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { Repo } from "../support/repo.ts";

const latin1 = (text) => Buffer.from(text, "latin1");
const under = (prefixes, files) =>
  Object.fromEntries(
    prefixes.flatMap((prefix) => Object.entries(files).map(([path, content]) => [prefix + path, content])),
  );

/** Splits a change, takes both halves through JSON as an export does, and applies them as submissions. */
async function expectRoundTrip(before, after) {
  const repo = new Repo();
  const base = repo.commit("Before", under(["src/", "tests/"], before));
  const fixed = repo.commit("After", under(["src/", "tests/"], after));
  await using editor = await TreeEditor.open(repo.repository);
  const { patch, testPatch } = await splitChange(editor, base, fixed, { isJudging: isConventionalTest, sections: [] });
  expect(isUtf8(patch) && isUtf8(testPatch)).toBe(true);
  const carried = (bytes) => Buffer.from(JSON.parse(JSON.stringify(bytes.toString())));

  const half = await applySubmission(editor, base, carried(patch));
  expect(half.repairs).toEqual([]);
  expect((await editor.differences(base, half.tree)).filter(({ path }) => !path.startsWith("src/"))).toEqual([]);
  const whole = await applySubmission(editor, half.tree, carried(testPatch));
  expect(await editor.differences(whole.tree, fixed)).toEqual([]);
  expect(await editor.differences((await editor.apply(base, Buffer.concat([testPatch, patch]))).tree, fixed)).toEqual(
    [],
  );
}

describe("a diff survives being split and applied again", () => {
  test.each([
    ["CRLF", { a: "one\r\ntwo\r\n" }, { a: "one\r\n2\r\n" }],
    ["a change of line ends", { a: "one\r\ntwo\r\n" }, { a: "one\ntwo\n" }],
    ["Latin-1", { a: latin1("caf\xe9\n"), b: "1\n" }, { a: latin1("th\xe9\n"), b: "2\n" }],
    ["a byte order mark", { a: "\ufeffone\n" }, { a: "\ufefftwo\n" }],
    ["no final newline", { a: "one", b: "one\n" }, { a: "two", b: "one" }],
    ["binary files", { a: Buffer.from([0, 1, 2]) }, { a: Buffer.from([0, 255]), b: Buffer.from([0]) }],
    ["renames", { a: "same\n".repeat(20) }, { a: null, b: "same\n".repeat(20) }],
    ["modes", { a: "x\n" }, { a: { executable: "x\n" } }],
    ["symbolic links", { a: "x\n", l: { link: "a" } }, { a: { link: "l" }, l: "x\n", m: { link: "../nowhere" } }],
    ["empty files", { a: "", b: "x\n" }, { a: null, b: "", c: "" }],
    ["quoted paths", { 'sp ace/é"\t.txt': "1\n" }, { 'sp ace/é"\t.txt': "2\n", "new file": "1\n" }],
    ["lines that look like headers", { a: "-- x\n-- a/y\n" }, { a: "++ b/y\n@@ -1 +1 @@\ndiff --git a/z b/z\n" }],
    ["a file that becomes a folder", { a: "x\n" }, { a: null, "a/b": "x\n" }],
    ["blank context lines at the end", { a: "one\n\n\n" }, { a: "two\n\n\n" }],
  ])("%s", (_title, before, after) => expectRoundTrip(before, after));

  test("any mix of awkward lines", async () => {
    const line = fc.constantFrom(
      "a",
      "",
      " ",
      "-- a/x",
      "++ b/x",
      "@@ -1 +1 @@",
      "\\ No newline",
      "```",
      "caf\xe9",
      "- item",
      "\r",
      "-",
      "- ",
    );
    const content = fc.tuple(fc.array(line, { maxLength: 12 }), fc.constantFrom("\n", "\r\n"), fc.boolean());
    const files = fc.dictionary(
      fc.constantFrom("a", "b c", "d/é"),
      content.map(([lines, end, ended]) => latin1(lines.join(end) + (ended ? end : ""))),
    );
    await fc.assert(fc.asyncProperty(files, files, expectRoundTrip), { numRuns: 30 });
  });
});

describe("a submitted patch is repaired, and the repair is recorded", () => {
  const text = (middle, end = "\n") => ["1", "2", "3", ...middle, "7", "", "", "10", "11", ""].join(end);
  const good =
    "diff --git a/src/f.txt b/src/f.txt\n--- a/src/f.txt\n+++ b/src/f.txt\n@@ -1,7 +1,8 @@\n 1\n 2\n 3\n-old\n+new\n+more\n 7\n \n \n";

  async function apply(patch, end = "\n") {
    const repo = new Repo();
    const base = repo.commit("Base", { "src/f.txt": text(["old"], end) });
    await using editor = await TreeEditor.open(repo.repository);
    const applied = await applySubmission(editor, base, Buffer.from(patch));
    return applied.tree ? { ...applied, text: await (await editor.read(applied.tree)).text("src/f.txt") } : applied;
  }

  test.each([
    ["nothing", good, []],
    [
      "Markdown fences and prose",
      `Here it is:\n\n\`\`\`diff\n${good}\`\`\`\n\n- This fixes it.\n`,
      ["removed text around the patch"],
    ],
    ["a list after it", `${good}\n- This fixes it.\n`, ["removed text around the patch"]],
    ["a stripped final newline", good.slice(0, -1), ["added the final newline"]],
    ["trimmed blank context", good.trim(), ["added the final newline", "corrected hunk counts"]],
    ["counts too large", good.replace("-1,7 +1,8", "-1,9 +1,12"), ["corrected hunk counts"]],
    ["counts too small", good.replace("-1,7 +1,8", "-1,4 +1,4"), ["corrected hunk counts"]],
    ["no counts", good.replace("@@ -1,7 +1,8 @@", "@@ ... @@"), ["corrected hunk counts"]],
    ["no prefixes", good.replaceAll(/ [ab]\//g, " "), ["added the a/ and b/ prefixes"]],
    [
      "diff -u against a copy",
      good.replace(/^.*\n.*\n.*/, "--- src/f.txt.orig\t2025-01-01\n+++ src/f.txt\t2025-01-01"),
      ["added the a/ and b/ prefixes"],
    ],
    ["CRLF throughout", good.replaceAll("\n", "\r\n"), ["changed line ends"]],
    ["a mail signature", `From: x\nSubject: y\n\n${good}-- \n2.39.5\n`, ["removed text around the patch"]],
  ])("%s", async (_title, patch, repairs) => {
    expect(await apply(patch)).toMatchObject({ repairs, text: text(["new", "more"]) });
  });

  test("LF line ends for a CRLF file", async () => {
    expect(await apply(good, "\r\n")).toMatchObject({
      repairs: ["changed line ends"],
      text: text(["new", "more"], "\r\n"),
    });
  });

  test("a patch for other content is refused, and not forced", async () => {
    expect((await apply(good.replace("-old", "-other"))).refusal).toMatch(/does not apply/);
  });

  test("half a patch is never applied", async () => {
    expect((await apply(good + good.replaceAll("f.txt", "missing.txt"))).refusal).toMatch(/missing\.txt/);
  });

  test.each(["../outside", ".git/hooks/pre-commit"])("a patch cannot write %s", async (path) => {
    expect(await apply(`--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+x\n`)).toHaveProperty("refusal");
  });
});

test("two changes that differ only after a carriage return are not taken for duplicates", () => {
  const editing = (line) => ({
    patch: Buffer.from(`diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-old\n+${line}\n`),
    testPatch: Buffer.alloc(0),
  });
  expect(editsOf(editing("one\rtwo"))).not.toBe(editsOf(editing("one\rthree")));
  expect(editsOf(editing("one\rdiff --git x.md\n+two"))).not.toBe(editsOf(editing("one\rdiff --git x.md\n+three")));
});
