import { describe, expect, test } from "vitest";
import { rankByBm25 } from "../../src/kinds/fix/baselines/bm25.ts";
import { filesWithinBudget, showFile } from "../../src/kinds/fix/baselines/sources.ts";
import { isLite } from "../../src/kinds/fix/lite.ts";
import { extractPatch } from "../../src/kinds/fix/patches/extract-patch.ts";
import { parseHunks } from "../../src/repository/diffs/hunks.ts";
import { scriptedBench } from "../support/bench.ts";
import { Repo } from "../support/repo.ts";
import { promptOf } from "../support/review-model.ts";

const open = scriptedBench({
  files: { "README.md": "A calculator.\n", "src/big.js": `// make add\n${"// add\n".repeat(9000)}` },
});
const PATCH =
  "--- src/add.js\n+++ src/add.js\n@@ -1,7 +1,7 @@\n-exports.add = (a, b) => a - b;\n+exports.add = (a, b) => a + b;\n";

describe("a one-call baseline", () => {
  test("is shown files, hands in a repaired patch, and is reported with its recall", async () => {
    using it = await open((call) => ({
      text: call.model === "m" ? `So:\n<patch>\n${PATCH}</patch>\nDone.` : "No idea.",
    }));
    const { runs, tables } = (await it.run(["oracle:openai/m", "file-rag:openai/n"], { jobs: 1 })).benchmarks[0];
    expect(runs.map(({ attempts: [{ reason, notes }] }) => [reason, notes])).toEqual([
      ["resolved", []],
      ["empty-patch", []],
    ]);
    expect(tables.find(({ name }) => name === "patches").rows).toMatchObject([
      { applied: 1, recall: 1 },
      { applied: 0, recall: 1, all: 1, any: 1 },
    ]);
    const [oracle] = it.model.calls.map(promptOf);
    expect(oracle).toContain("src/add.js\n1 exports.add = (a, b) => a - b;");
    expect(oracle).not.toMatch(/a \+ b|big\.js|A calculator/);
  });

  test("under the paper's protocol has a run for each of its three sizes, with the README", async () => {
    using it = await open(() => ({ text: "No idea." }));
    const { runs } = (await it.run("file-rag:openai/m", { protocol: "paper", jobs: 1 })).benchmarks[0];
    expect(runs.map(({ agent }) => agent.replace(/.* /, ""))).toEqual(["(13k)", "(27k)", "(50k)"]);
    const prompts = it.model.calls.map(promptOf);
    expect([prompts[0].includes("src/big.js"), prompts.at(-1).includes("src/big.js")]).toEqual([false, true]);
    for (const prompt of prompts) expect(prompt).toMatch(/README.md\n1 A calculator/);
  });
});

test("a collapsed file keeps 15 lines on either side of an edit, and a file that does not fit lets a later one in", () => {
  const text = Array.from({ length: 100 }, (_, at) => `line${at + 1}`).join("\n");
  const shown = showFile("a", text, parseHunks("@@ -50 +50 @@\n-line50\n+other")).split("\n").slice(2, -1);
  expect([shown.length, shown[0], shown[1], shown.at(-2), shown.at(-1)]).toEqual([
    33,
    "...",
    "35 line35",
    "65 line65",
    "...",
  ]);
  expect(filesWithinBudget([{ text: "a".repeat(900) }, { text: "b" }], 100, "")).toEqual([{ text: "b" }]);
});

test.each([
  `<think>\n\`\`\`diff\n${PATCH.replace("+ b", "* b")}\`\`\`\n</think>\n<diff>\n${PATCH}</diff>`,
  `\`\`\`js\nadd(1, 2)\n\`\`\`\nThen:\n\`\`\`\n${PATCH}\`\`\`\nOr:\n\`\`\`diff\n${PATCH.replace("+ b", "* b")}\`\`\``,
  `<patch>${PATCH.trimEnd()}</patch>`,
  PATCH,
])("the patch is found in %j", (reply) => expect(extractPatch(reply)).toBe(PATCH));

describe("of two blocks for one file", () => {
  const edit = (header, ...lines) => `--- a/f\n+++ b/f\n@@ ${header} @@\n${lines.join("\n")}\n`;
  const fenced = (...blocks) => blocks.map((block) => `Here:\n\`\`\`diff\n${block}\`\`\`\n`).join("");
  const first = edit("-2,2 +2,2", " one", "-return 1", "+return 2");

  test.each([edit("-20,2 +20,2", " two", "-return 1", "+return 2"), edit("...", " two", "+more")])(
    "both count where they edit different places (%#)",
    (second) => expect(extractPatch(fenced(first, second))).toBe(first + second),
  );

  test.each([
    edit("-3 +3", "-return 1", "+return 3"),
    edit("-9,2 +9,2", " one", "-return 1", "+return 3"),
    edit("-2 +2,2", " one", "+return 2"),
  ])("the first counts where they are tries at one (%#)", (second) =>
    expect(extractPatch(fenced(first, second))).toBe(first),
  );
});

test("a patch that an agent only thought of is no part of its submission", async () => {
  const thought = `<think>\n\`\`\`diff\n${PATCH.replace("+ b", "* b")}\`\`\`\n</think>\n`;
  using it = await open(({ model }) => ({ text: model === "m" ? thought + PATCH : `${thought}No idea.` }));
  const { runs } = (await it.run(["openai/m", "openai/n"])).benchmarks[0];
  expect(runs.map(({ attempts }) => attempts[0].reason)).toEqual(["resolved", "empty-patch"]);
});

test("a patch may add a line that would end a model's thinking", () => {
  const patch = `${PATCH}+</think>\n+more\n`;
  expect([patch, `So:\n\`\`\`diff\n${patch}\`\`\``].map(extractPatch)).toEqual([patch, patch]);
});

test("BM25 ranks whole files of the main language by stemmed words, without tests", async () => {
  const repo = new Repo();
  const files = {
    "a.py": "cookies signed",
    "b.py": "cookies cookies",
    "c.py": "other",
    "tests/d.py": "cookies signed",
    "e.js": "signed",
  };
  repo.commit("Start", files);
  expect(await rankByBm25(await repo.repository.tree("HEAD"), "Signing the cookie")).toEqual(["a.py", "b.py"]);
});

test("Lite wants a brief that stands alone, one small file, and no test of a message", () => {
  const brief = "word ".repeat(41);
  const patch = `diff --git a/a b/a\n--- a/a\n+++ b/a\n${"@@ -1 +1 @@\n-a\n+b\n".repeat(3)}`;
  expect(isLite(brief, patch, "pytest.raises(E)")).toBe(true);
  const others = [
    ["word", patch, ""],
    [`${brief} https://example.org`, patch, ""],
    [brief, patch + patch, ""],
    [brief, patch, "pytest.raises(E, match='x')"],
  ];
  expect(others.map((one) => isLite(...one))).toEqual([false, false, false, false]);
});
