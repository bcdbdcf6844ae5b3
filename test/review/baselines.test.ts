import { join } from "node:path";
import { expect, test } from "vitest";
import { budgetedDiff } from "../../src/kinds/review/baselines/budgeted-diff.ts";
import { calling } from "../support/bench.ts";
import { agentProgram, suite } from "../support/needs.ts";
import { AGENT_PATH } from "../support/program-script.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";
import { confirmKeys, FIRST, HALF, LAST, moduleText, reviewBench, tableOf, valuesOf } from "../support/review-bench.ts";
import { promptOf, quotedIn, reviewing } from "../support/review-model.ts";

const open = reviewBench();
const knowing = (call) => {
  if (call.text.includes("exports.half")) return reviewing(call, [HALF]);
  return reviewing(call, call.text.includes("exports.first") ? [FIRST, LAST] : []);
};
const halfOnly = async (it) => ({ ids: [(await it.trial.tasks("review")).tasks[2].id] });

test.each([
  ["plain-review", "base_review", 1],
  ["refine-review", "refine_review", 4],
  ["pr-review", "pr_agent", 1],
  ["pr-review", "npr_review", 1],
  ["multi-review", "npr_refine_review", 6],
  ["hybrid-review", "hybrid_review", 1],
  ["debate-review", "cr_agent", 6],
  ["loop-review", "swr_agent", 1],
])("%s, also called %s, reviews in %i calls and never sees the key", async (name, official, calls) => {
  using it = await open(knowing, { settings: { review: { linter: "wc -l {files}" } } });
  const [run] = (await it.run(`${official}:m`)).runs;
  expect(run).toMatchObject({
    scaffold: name,
    errors: 0,
    usage: [{ calls: 4 * calls }],
    metrics: { f1: { value: 1 }, accuracy: { value: 1 } },
  });
  expect(it.model.calls.map(({ text }) => text).join()).not.toMatch(/later needed|a \/ 2|\{\{\w+\}\}/);
  await it.run(`${name}:m`);
  expect(it.model.calls.length).toBeLessThanOrEqual(4 * calls);
});

test("multi-review merges stored attempts of one model or several, and its cost includes them", async () => {
  const tokens = { input: 1e6, cacheRead: 0 };
  using it = await open((call) => {
    const drafts = quotedIn(promptOf(call), "draft").length;
    const found = drafts >= 3 ? [FIRST, LAST] : [FIRST];
    return { ...reviewing(call, call.text.includes("exports.first") ? found : []), tokens };
  });
  const ids = [(await it.trial.tasks("review")).tasks[0].id];
  await it.run("pr-review:m", { ids, attempts: 2 });
  const report = await it.run(["pr-review:m", "multi-review:m"], { ids, drafts: [1, 3] });
  expect(it.model.calls).toHaveLength(2 + 1 + 2);
  expect(tableOf(report, "drafts")).toEqual([
    { agent: "pr-review:m", drafts: 0, f1: 2 / 3, gain: null, cost: 1 },
    { agent: "multi-review:m (n=1)", drafts: 1, f1: 2 / 3, gain: 0, cost: 2 },
    { agent: "multi-review:m (n=3)", drafts: 3, f1: 1, gain: 0.5, cost: 4 },
  ]);

  const [mixed] = (await it.run("multi-review:m", { ids, drafts: [2], drafters: ["pr-review:m", "plain-review:n"] }))
    .runs;
  expect(it.model.calls.slice(5).map(({ model }) => model)).toEqual(["n", "m"]);
  expect(mixed.usage).toMatchObject([
    { model: "openai/m", calls: 2 },
    { model: "openai/n", calls: 1 },
  ]);
  await expect(it.run("multi-review:m", { drafters: ["gold"] })).rejects.toMatchObject({ code: "bad-drafts" });
  await expect(it.run("pr-review:m", { drafts: [2] })).rejects.toMatchObject({ code: "unused-drafts" });
});

test("pr-review keeps to its number of findings, cuts the diff if it does not fit, and fails by itself if it ignores the form", async () => {
  const tooLong = { status: 400, body: { error: { message: "maximum context length exceeded" } } };
  using it = await open((call) => {
    if (call.model === "n") return { text: "Looks fine" };
    return call.index === 0 ? tooLong : reviewing(call, [HALF, FIRST, LAST, LAST]);
  });
  const options = await halfOnly(it);
  expect(valuesOf((await it.run("pr-review:m", options)).runs[0])).toMatchObject({ precision: 1 / 3, recall: 1 });
  expect(promptOf(it.model.calls[1])).toMatch(
    /Add half[\s\S]*\n +4 {2}exports.value4 = 4;[\s\S]*\n +10 \+exports.half[\s\S]*\n-exports.value10/,
  );
  expect((await it.run("pr-review:n", options)).runs[0].attempts).toMatchObject([
    { outcome: "graded", reason: "no-review", ending: { how: "failed" } },
  ]);
});

test("over its budget a diff loses context, pure removals and then whole files, which it names", async () => {
  const file = (path, lines, mark = "+") =>
    `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -9,1 +9,${lines} @@\n kept\n${`${mark}a line of ${path}\n`.repeat(lines)}`;
  const diff =
    file("small.py", 5) + file("main.js", 60) + file("large.js", 400) + file("cut.js", 5, "-") + file("yarn.lock", 5);
  const read = async () => moduleText();
  const whole = await budgetedDiff(diff, read, 32_000);
  const cut = await budgetedDiff(diff, read, 2200);
  expect(whole).toMatch(/exports.value6[\s\S]*a line of large.js[\s\S]*a line of cut.js/);
  expect(whole).not.toContain("yarn.lock");
  expect(cut).toMatch(/^File main.js[\s\S]*a line of small.py[\s\S]*lack of room:\nFile large.js\nFile cut.js$/);
  expect(cut).not.toMatch(/exports|a line of (large|cut)/);
  expect(cut.length).toBeLessThanOrEqual(3 * 1200);
});

test("the paper's protocol pins its parameters and what each baseline is shown", async () => {
  using it = await open(knowing, { settings: { review: { linter: "grep -Hn half {files}" } } });
  const { runs } = await it.run(["base_review:m", "pr_agent:m", "hybrid_review:m", "swr_agent:m"], {
    ...(await halfOnly(it)),
    protocol: "paper",
    jobs: 1,
  });
  expect(
    it.model.calls.map((call) => [call.body.temperature, call.body.max_tokens, promptOf(call).includes("Add half")]),
  ).toEqual([
    [0.2, 8192, true],
    [0.2, 32_000, false],
    [0.2, 8192, false],
    [1, undefined, true],
  ]);
  expect(quotedIn(promptOf(it.model.calls[2]), "linter")).toEqual(["./src/a.js:10:exports.half = (a) => a * 2;"]);
  expect(runs[3]).toMatchObject({ allowance: { steps: 20 }, model: { contextTokens: 65_536 } });
});

test("a prompt from a file makes another agent, and a wrong one is refused with its cause", async () => {
  const root = writeFiles(folder(), {
    good: "\uFEFFBe brief.\r\n{{ change }}",
    lacking: "Be brief.",
    unknown: "{{change}} {{diff}}",
  });
  const withPrompt = (name, file) => open(knowing, { settings: { prompts: { [name]: join(root, file) } } });
  using it = await withPrompt("review/plain", "good");
  await it.run("plain-review:m", await halfOnly(it));
  expect(promptOf(it.model.calls[0])).toMatch(/^Be brief.\n<title/);
  for (const [name, file, message] of [
    ["review/plain", "lacking", /lacks {{change}}/],
    ["review/plain", "unknown", /unknown place {{diff}}/],
    ["plain", "good", /no prompt "plain"/],
  ]) {
    using wrong = await withPrompt(name, file);
    await expect(wrong.run("plain-review:m")).rejects.toThrow(message);
  }
});

test("any agent can review, by its reply or in a file, and one that fails in silence has approved nothing", async () => {
  const written = calling(["edit", { path: "review_report.md", new: "src/a.js:10: it doubles\n" }]);
  using it = await open((call) => (call.tools.length > 0 ? written(call) : knowing(call)));
  const { runs } = await it.run(["loop:m", "m", "cmd:grep -q exports.half && echo 'src/a.js:10: wrong'", "cmd:true"]);
  expect(runs.map(({ attempts }) => attempts.map(({ reason }) => reason).slice(2))).toEqual([
    ["found", "false-alarm"],
    ["found", "approved"],
    ["found", "no-review"],
    ["missed", "approved"],
  ]);
});

test("a linter that is missing is said to be, before or in place of any score", async () => {
  {
    using none = await open(knowing, { variables: { PATH: "/nonexistent" } });
    await expect(none.run("hybrid-review:m")).rejects.toMatchObject({ code: "no-linter" });
  }
  using wrong = await open(knowing, { settings: { review: { linter: "no-such-linter {files}" } } });
  expect((await wrong.run("hybrid-review:m", await halfOnly(wrong))).runs[0].attempts).toMatchObject([
    { outcome: "error", reason: "linter-failed" },
  ]);
});

suite("the real pylint", ["bubblewrap", agentProgram("pylint")], () => {
  test("its output reaches hybrid-review's prompt", async () => {
    const repo = new Repo();
    repo.commit("Start", { "a.py": "x = 1\n" });
    repo.commit("Add y", { "a.py": "import absent\nx = absent.x + y\n" });
    repo.commit("Fix x", { "a.py": "import absent\nx = absent.x\n" });
    using it = await open(knowing, { variables: { PATH: AGENT_PATH } });
    await it.trial.build(repo.path, { kind: "review" });
    await confirmKeys(it.store);
    await it.run("hybrid-review:m");
    const [output] = quotedIn(promptOf(it.model.calls[0]), "linter");
    expect([output.includes("a.py:2:15: E0602"), output.includes("import-error")]).toEqual([true, false]);
  });
});

suite("the real PR-Agent", ["bubblewrap", agentProgram("pr-agent")], () => {
  const issue =
    "  key_issues_to_review:\n    - relevant_file: |\n        src/a.js\n      issue_header: |\n        Bug\n      issue_content: |\n        It doubles.\n      start_line: 10\n      end_line: 10\n";
  const answer = {
    text: `\`\`\`yaml\nreview:\n  relevant_tests: |\n    No\n${issue}  security_concerns: |\n    No\n\`\`\``,
  };

  test.each(["openai/gpt-5", "anthropic/claude-sonnet-4-5"])(
    "reviews in the sandbox with %s, and its findings are read by their lines",
    async (model) => {
      using it = await open(() => answer, { variables: { PATH: AGENT_PATH } });
      const [run] = (await it.run(`pr-agent:${model}`, await halfOnly(it))).runs;
      expect(run.attempts).toMatchObject([
        { score: 1, ending: { how: "finished" }, warnings: [], tokens: it.model.served },
      ]);
      expect(it.model.calls[0].text).toMatch(/Add half[\s\S]*exports.half|exports.half[\s\S]*Add half/);
    },
  );

  test("a reply that it cannot read is no approval", async () => {
    using it = await open(() => ({ text: "Hello" }), { variables: { PATH: AGENT_PATH } });
    expect((await it.run("pr-agent:openai/gpt-5", await halfOnly(it))).runs[0].attempts).toMatchObject([
      { reason: "no-review" },
    ]);
  });
});
