import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hashBytes } from "../../src/common/hash.ts";
import { OFFICIAL_REPOSITORIES } from "../../src/formats/swe-qa/official.ts";
import { sharedFile, suite } from "../support/needs.ts";
import { cli, json, library } from "../support/product.ts";
import { keysOf, qaBench, shop, withQaModel } from "../support/qa-bench.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { tableOf } from "../support/review-bench.ts";

const lines = (...rows) => `${rows.map((row) => JSON.stringify(row)).join("\n")}\n`;
const rowsIn = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const scoresOf = ({ benchmarks }) => benchmarks[0].runs[0].attempts.map(({ score }) => score);
const built = qaBench();

/** A set of two repositories that are pinned by the start of a hash. The second cannot be had. */
function smallSet() {
  const repo = shop();
  const pin = repo.git("rev-parse", "--short=7", "HEAD");
  repo.commit("Later", { "shop/later.py": "x = 1\n" });
  return writeFiles(folder(), {
    "repo_commit.txt": `file://${repo.path} ${pin}\r\n\r\n${join(folder(), "gone")} 0123abc`,
    "Benchmark/project.jsonl": lines(
      { question: " How is it priced?", answer: "In cents." },
      { question: "Why?", answer: null, ground_truth: "Because.", category: "purpose" },
    ),
    "Benchmark/gone.jsonl": `# A heading\n${lines({ question: "Why?", answer: "Who knows." })}`,
  });
}

describe("SWE-QA's files", () => {
  test("are imported in both formats, run at their pinned commit, and written back", async () => {
    using it = await withQaModel(({ model }) =>
      model === "m" ? { text: "See shop/cart.py:3 and shop/later.py:1 [[8]]" } : undefined,
    );
    const { tasks } = await it.trial.import(smallSet(), { name: "qa" });
    expect(tasks.map(({ id, tags }) => [id, ...tags.slice(1, -1)])).toEqual([
      ["gone-0", "why"],
      ["project-0", "how"],
      ["project-1", "why", "intent:purpose"],
    ]);
    const [run] = (await it.run("function-rag:m", { judge: "judge", ignoreIds: ["gone-0"] })).runs;
    expect(run.metrics).toMatchObject({ score: { value: 0.4 }, citations: { value: 0.5 } });

    const output = folder();
    for (const format of ["swe-qa", "swe-qa-answers", "swe-qa-scores"]) await it.trial.export("qa", { format, output });
    expect(rowsIn(join(output, "Benchmark/project.jsonl"))).toEqual([
      { question: " How is it priced?", answer: "In cents." },
      { question: "Why?", answer: "Because." },
    ]);
    expect(rowsIn(join(output, "project.jsonl"))[0]).toMatchObject({
      question: " How is it priced?",
      answer: expect.stringContaining("See"),
      output_tokens: 50,
    });
    expect(rowsIn(join(output, "project_score.jsonl"))[1]).toEqual({
      question: "Why?",
      score: { correctness: 8, completeness: 8, clarity: 8, relevance: 8, reasoning: 8 },
    });
    const again = await it.trial.import(output, { name: "again" });
    expect(again.tasks.map(({ base, prompt }) => [base, prompt])).toEqual(
      tasks.map(({ base, prompt }) => [base, prompt]),
    );
  });

  test("of answers are matched by their question, and one that is missing or an error has the lowest score", async () => {
    using it = await withQaModel();
    await it.trial.import(smallSet(), { name: "qa" });
    const tool = writeFiles(join(folder(), "my-tool"), {
      "project_answers.jsonl": lines(
        { question: "Why?", answer: "Because.", final_answer: "So [[4]]" },
        { question: "Who?", answer: "" },
      ),
      "gone.jsonl": lines({ question: "Why? ", answer: "See a/b.py:1 [[6]]" }),
    });
    const all = await it.trial.grade("qa", { predictions: tool, judge: "judge" });
    expect([all.benchmarks[0].runs[0].agent, scoresOf(all)]).toEqual(["my-tool", [0.3, 0.05, 0.2]]);
    expect(it.notes.join()).toContain('has no such task: "Who?"');
    expect(tableOf(all.benchmarks[0], "caveats").at(-1).caveat).toContain("citations that were not checked in 1 of 3");

    writeFiles(tool, { "project.jsonl": lines({ question: "How is it priced?", answer: "Error: timed out [[9]]" }) });
    const outputFile = join(folder(), "scores.jsonl");
    expect(
      scoresOf(await it.trial.grade("qa", { predictions: join(tool, "project.jsonl"), judge: "judge", outputFile })),
    ).toEqual([0.05, 0.05]);
    expect(it.notes.join()).toContain("has nothing for gone");
    expect(rowsIn(outputFile)).toHaveLength(2);
  });

  test("carry computed questions to another tool and its answers back", async () => {
    const cwd = built.copy();
    await json(cwd, ["export", "qa", "--format", "swe-qa", "--output", "out"]);
    expect(rowsIn(join(cwd, "out/Benchmark/project.jsonl"))[0].question).toContain(
      "End with a line that says `Answer:`",
    );
    expect(new Set(scoresOf(await json(cwd, ["grade", "qa", "--predictions", "out/Benchmark"])))).toEqual(new Set([1]));
    const refused = await cli(cwd, ["export", "qa", "--format", "swe-qa-scores"]);
    expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining("none judged this run")]);
  });

  test("in prose lose points for a wrong type where types are asked for, and none for a function", async () => {
    using it = await built();
    const { id } = (await it.trial.tasks("qa")).tasks.find(({ tags }) => tags.includes("exact:implementations"));
    const scoreOf = async (answer) => {
      const predictions = join(writeFiles(folder(), { "prose.jsonl": lines({ id, answer }) }), "prose.jsonl");
      return scoresOf(await it.trial.grade("qa", { predictions, ids: [id] }))[0];
    };
    const right = "They are `Cached` and `Warm`";
    expect(await scoreOf(`${right}, and \`persist\` uses them.`)).toBe(1);
    expect(await scoreOf(`${right}, and \`Store\` too.`)).toBeCloseTo(0.8);
  });

  test("of another repository take the commit of the clone that is named", async () => {
    const repo = shop();
    const cwd = writeFiles(folder(), { "mine.jsonl": lines({ question: "Why?", answer: "So." }) });
    const { tasks } = await json(cwd, ["import", "mine.jsonl", "--repo", `mine=${repo.path}`]);
    expect(tasks[0].base).toBe(repo.git("rev-parse", "HEAD"));
  });

  test.each([
    [{ "mine.jsonl": lines({ question: "Why?", answer: "So." }) }, "not known which repository and commit"],
    [{ "flask.jsonl": lines({ question: "Why?", answer: null }) }, "line 1: it has no answer and no ground_truth"],
    [
      { "flask.jsonl": lines({ question: "Why?", answer: "So." }), "repo_commit.txt": "flask main" },
      "line 1: this is not an address and a commit",
    ],
    [{ "notes.txt": "" }, "holds no .jsonl file"],
  ])("that are wrong are refused, and leave no store (%#)", async (files, message) => {
    const cwd = writeFiles(folder(), files);
    const { status, stderr } = await cli(cwd, ["import", "."]);
    expect([status, stderr, existsSync(join(cwd, ".repotrial"))]).toEqual([2, expect.stringContaining(message), false]);
  });
});

suite("the official SWE-QA data", ["../shared/data"], () => {
  const questions = sharedFile("swe-qa/questions");

  test("imports as 720 questions at their pins, is what the download expects, and exports unchanged", async () => {
    using trial = library();
    const { tasks } = await trial.import(sharedFile("swe-qa"));
    const tagged = (tag) => tasks.filter(({ tags }) => tags.includes(tag)).length;
    expect([tasks.length, tagged("set:swe-bench"), tagged("set:swe-bench-live")]).toEqual([720, 576, 144]);
    const output = folder();
    await trial.export("swe-qa", { format: "swe-qa", output });
    for (const name of readdirSync(questions))
      expect(rowsIn(join(output, "Benchmark", name))).toEqual(rowsIn(join(questions, name)));
    const pins = (file) => readFileSync(file, "utf8").split("\n").filter(Boolean).sort();
    expect(pins(join(output, "repo_commit.txt"))).toEqual(pins(sharedFile("swe-qa/repo_commit.txt")));
    for (const { name, commit, file } of OFFICIAL_REPOSITORIES) {
      const bytes = readFileSync(join(questions, `${name}.jsonl`));
      expect([bytes.length, hashBytes(bytes), tasks.find(({ id }) => id === `${name}-0`).base]).toEqual([
        file.bytes,
        file.sha256,
        commit,
      ]);
    }
  });

  test("in the older format takes its reference from ground_truth", async () => {
    using trial = library();
    await trial.import(
      writeFiles(folder(), { "flask.jsonl": readFileSync(sharedFile("swe-qa/legacy-format-sample.jsonl")) }),
    );
    const references = rowsIn(sharedFile("swe-qa/legacy-format-sample.jsonl")).map((row) => row.ground_truth);
    expect((await keysOf(trial, "swe-qa")).map(({ key }) => key.answer)).toEqual(references);
  });

  test("of flask goes through every baseline and the judge, on a stand-in for its commit", async () => {
    const repo = shop();
    const set = writeFiles(folder(), {
      "flask.jsonl": readFileSync(join(questions, "flask.jsonl")),
      "reflex.jsonl": readFileSync(join(questions, "reflex.jsonl"), "utf8").split("\n")[0],
      "repo_commit.txt": ["pallets/flask", "reflex-dev/reflex"]
        .map((name) => `https://github.com/${name} ${repo.git("rev-parse", "--short", "HEAD")}\n`)
        .join(""),
    });
    using it = await withQaModel(({ model }) => (model === "m" ? { text: "So [[14]]" } : undefined));
    await it.trial.import(set, { name: "qa", repositories: { flask: repo.path, "reflex-dev/reflex": repo.path } });
    const agents = ["direct:m", "function-rag:m", "window-rag:m", "graph-rag:m", "loop:m"];
    const report = await it.run([...agents, "search"], { judge: "judge" });
    expect(report.runs.map(({ gradedTasks }) => gradedTasks)).toEqual(Array(6).fill(49));
    for (const { metrics } of report.runs.slice(0, 5)) expect(metrics.score.value).toBeCloseTo(0.7);
    const sets = tableOf(report, "by-set").filter(({ agent }) => agent === "search");
    expect(sets.map(({ group, questions: number }) => [group, number])).toEqual([
      ["swe-bench", 48],
      ["swe-bench-live", 1],
    ]);
  });
});
