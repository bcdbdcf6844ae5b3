import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { splitChange } from "../../src/kinds/fix/proof/split-change.ts";
import { editsIn, lineAfter, reversed } from "../../src/repository/diffs/hunks.ts";
import { diffSections, parseDiff } from "../../src/repository/diffs/parse-diff.ts";
import { readDiff } from "../../src/repository/diffs/read-diff.ts";
import { reversePatch } from "../../src/repository/diffs/reverse-patch.ts";
import { isConventionalTest } from "../../src/repository/history/test-files.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { Repo } from "../support/repo.ts";

const LINES = ["a", "b", "", " ", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ No newline", "diff --git a/x b/x", "c\r", "é"];
const line = fc.constantFrom(...LINES, "x\rdiff --git a/y b/y", "index 1..2", "rename to z");
const name = fc.string({ unit: fc.constantFrom(..."aé \"\\\t\n'\u2028", " b/a"), minLength: 1, maxLength: 4 });
const step = fc.tuple(fc.constantFrom("kept", "kept", "kept", "kept", "removed", "added"), line);

/** One file before and after, where null is absent. */
const file = fc.record({
  folder: fc.constantFrom("src", "tests"),
  name,
  fate: fc.constantFrom("edited", "edited", "edited", "added", "removed", "moved", "executable", "link"),
  steps: fc.array(step, { maxLength: 25, size: "max" }),
  ends: fc.tuple(fc.constantFrom("\n", "\n", ""), fc.constantFrom("\n", "\n", "")),
});

/** All samples are files of one change, so that git is started a few times only. */
const before = {};
const after = {};
for (const [at, { folder, name, fate, steps, ends }] of fc.sample(file, 250).entries()) {
  const path = `${folder}/${at}${name}`;
  const [old, now] = ["added", "removed"].map((absent, side) => {
    const lines = steps.flatMap(([what, text]) => (what === absent ? [] : text));
    return lines.length > 0 ? lines.join("\n") + ends[side] : "";
  });
  if (fate !== "added") before[path] = old;
  if (fate === "moved") after[`${path}${name}2`] = now;
  after[path] = { removed: null, moved: null, executable: { executable: `${now}#` }, link: { link: "a" } }[fate];
  if (after[path] === undefined) after[path] = now;
}

const repo = new Repo();
let base = "";
let fixed = "";
beforeAll(() => {
  base = repo.commit("Before", before);
  fixed = repo.commit("After", after);
});
const treeOf = (commit) => repo.git("rev-parse", `${commit}^{tree}`);
const textOf = (content) => (typeof content === "string" ? content : (content.link ?? content.executable));
const bare = (content) => (textOf(content).match(/[^\n]*\n|[^\n]+/g) ?? []).map((one) => one.replace(/\n$/, ""));

/** The lines on both sides. A file that becomes a link is removed and added. */
const sidesOf = ({ path, oldPath, status }) => [
  status === "added" ? [] : bare(before[oldPath]),
  status === "removed" ? [] : bare(after[path]),
];

function applied(lines, edits) {
  const result = [...lines];
  for (const { oldLine, removed, added } of edits.toReversed())
    expect(result.splice(oldLine - 1, removed.length, ...added)).toEqual(removed);
  return result;
}

test.each(["true", "false"])("a diff with core.quotePath=%s has the files that git lists", (quotes) => {
  const listed = `${repo.bytes("diff", "-M", "--name-status", "-z", base, fixed)}`;
  const expected = [...listed.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0|([AMDT])\0([^\0]+)\0/g)].flatMap(
    ([, from, to, letter = "M", path]) =>
      ({ A: ["added"], M: ["modified"], D: ["removed"], T: ["removed", "added"] })[letter].map((status) => ({
        oldPath: from ?? path,
        path: to ?? path,
        status,
      })),
  );
  expect(expected.filter(({ oldPath, path }) => oldPath !== path).length).toBeGreaterThan(5);
  const diff = `${repo.bytes("-c", `core.quotePath=${quotes}`, "diff", "-M", base, fixed)}`;
  expect(parseDiff(diff).map(({ oldPath, path, status }) => ({ oldPath, path, status }))).toEqual(expected);
  expect([diffSections(diff).length, diffSections(diff).join("")]).toEqual([expected.length, diff]);
});

test.each([0, 1, 3])("with %i lines of context, a file's edits lead from each side to the other", async (context) => {
  const files = await readDiff(repo.repository.options, base, fixed, { context });
  expect(files.length).toBeGreaterThan(200);
  for (const one of files) {
    const [old, now] = sidesOf(one);
    const edits = editsIn(one.hunks);
    expect([applied(old, edits), applied(now, reversed(edits))]).toEqual([now, old]);

    const kept = old.flatMap((text, at) => (lineAfter(edits, at + 1).isKept ? { text, from: at + 1 } : []));
    expect(kept).toHaveLength(old.length - edits.flatMap(({ removed }) => removed).length);
    for (const { text, from } of kept) {
      const to = lineAfter(edits, from).line;
      expect([now[to - 1], lineAfter(reversed(edits), to).line]).toEqual([text, from]);
    }
  }
});

test.each([
  ["--no-renames", "true"],
  ["-M", "true"],
  ["-M", "false"],
])("git takes the reverse of a patch (%s, core.quotePath=%s) back to the first tree", async (renames, quotes) => {
  await using editor = await TreeEditor.open(repo.repository);
  const patch = `${repo.bytes("-c", `core.quotePath=${quotes}`, "diff", renames, base, fixed)}`;
  expect(await editor.apply(fixed, Buffer.from(reversePatch(patch)))).toEqual({ tree: treeOf(base) });
});

test("a change splits into its source and its tests, which make it whole in either order", async () => {
  await using editor = await TreeEditor.open(repo.repository);
  const { patch, testPatch } = await splitChange(editor, base, fixed, { isJudging: isConventionalTest, sections: [] });
  for (const [first, second, folder] of [
    [patch, testPatch, "src"],
    [testPatch, patch, "tests"],
  ]) {
    const { tree } = await editor.apply(base, first);
    const touched = (await editor.differences(base, tree)).map(({ path }) => path.split("/")[0]);
    expect([...new Set(touched)]).toEqual([folder]);
    expect(await editor.apply(tree, second)).toEqual({ tree: treeOf(fixed) });
  }
});
