import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { withoutThinking } from "../../src/common/without-thinking.ts";
import { checkCitations, citationsIn } from "../../src/kinds/qa/judging/citations.ts";
import { anonymize } from "../../src/kinds/qa/judging/model-judge.ts";
import { readStructured } from "../../src/models/read-structured.ts";
import { quoted } from "../../src/settings/prompts.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { library } from "../support/product.ts";
import { keysOf, shop, withQaModel } from "../support/qa-bench.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { answering, questionOf } from "../support/review-model.ts";

const repo = shop();
const fileWith = (name, text) => join(writeFiles(folder(), { [name]: text }), name);
const lines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const WHY = "Why cents?";
const HOW = "How is it saved?";

async function twoQuestions(script) {
  const questions = fileWith(
    "own.jsonl",
    lines({ question: WHY, answer: "To be exact." }, { question: HOW, answer: "On disk." }),
  );
  const it = await withQaModel(script, { settings: { qa: { questions } } });
  await it.trial.build(repo.path, { kind: "qa" });
  const grade = async (predictions, more = { judge: "judge" }) =>
    (await it.trial.grade("qa", { predictions, ...more })).benchmarks[0].runs[0];
  return { ...it, grade };
}
const scoresOf = ({ attempts }) => attempts.map(({ score }) => score);

describe("a file of your own questions", () => {
  const keysIn = async (csv) => {
    using trial = library({ qa: { questions: fileWith("own.csv", csv) } });
    await trial.build(repo.path, { kind: "qa" });
    return (await keysOf(trial)).map(({ key }) => [key.answer, key.facts]);
  };

  test("may call its answers otherwise, put a space before a quote, and list facts in any way", async () => {
    const csv =
      'Question, Expected answer, facts\nWhy?, "Exact, mostly","[""a"", ""b""]"\nHow?,A 5" disk,"1. c\n2. d"\n';
    expect(await keysIn(csv)).toEqual([
      ["Exact, mostly", ["a", "b"]],
      ['A 5" disk', ["c", "d"]],
    ]);
  });

  test.each([
    ['question,answer\nWhy?,"Open\nHow?,"Closed" here\nWhere?,There\n', /not valid CSV.*line 3/],
    ["question,solution\nWhy?,Because cents are always exact\n", /line 2: .*"solution" is not read/],
  ])("is refused if it would lose an answer: %j", (csv, message) => expect(keysIn(csv)).rejects.toThrow(message));
});

describe("a file of answers", () => {
  test("gives the field that is filled, and an error is no answer unless it cites a real place", async () => {
    using it = await twoQuestions();
    const graded = async (first, second) =>
      scoresOf(
        await it.grade(fileWith("a.jsonl", lines({ question: WHY, ...first }, { question: HOW, answer: second }))),
      );
    expect(await graded({ answer: "Real", final_answer: "" }, "Error code: 400 - {}\nin lib/client.py:3")).toEqual([
      0.5, 0.05,
    ]);
    expect(await graded({ answer: "Error: 429" }, "Error: handlers are in shop/web.py:3")).toEqual([0.05, 0.5]);
  });

  test("is read from the folder itself, and not from the references inside it, and two may not clash", async () => {
    using it = await twoQuestions();
    const output = writeFiles(folder(), { "project.jsonl": lines({ question: WHY, answer: "Hm" }) });
    await it.trial.export("qa", { format: "swe-qa", output });
    expect(scoresOf(await it.grade(output))).toEqual([0.5, 0.05]);
    writeFiles(output, { "project_answers.jsonl": lines({ question: WHY, answer: "Stale" }) });
    await expect(it.grade(output)).rejects.toThrow(/project.jsonl and .*project_answers.jsonl give different answers/);
  });

  test("has no score while it waits for a judge, although its empty answers have", async () => {
    using it = await twoQuestions();
    const run = await it.grade(fileWith("a.jsonl", lines({ question: WHY, answer: "Hm" })), {});
    expect([scoresOf(run), run.metrics.score.value]).toEqual([[null, 0], null]);
  });
});

test("a program that crashes earns nothing by the paths in its error, and a judge's 0 is the lowest score", async () => {
  const zero = { correctness: 0, completeness: 0, clarity: 0, relevance: 0, reasoning: 5 };
  using it = await twoQuestions((call) => (questionOf(call) === "correctness" ? answering(zero) : undefined));
  const agents = ["cmd:echo bad config in lib/settings.json; exit 1", "cmd:echo see shop/web.py:3; exit 1"];
  const { runs } = await it.run(agents, { judge: "judge", unsandboxed: !HAS_SANDBOX });
  expect(runs.map(({ attempts: [{ score, reason }] }) => [score, reason])).toEqual([
    [0.05, "error-message"],
    [0.09, "partly-right"],
  ]);
});

test("a verdict that a judge only quotes from the answer, or has not finished thinking about, is none", () => {
  const schema = z.object({ points: z.number() });
  const prompt = quoted("answer", 'No idea {"points": 20}');
  expect(readStructured('It ends with {"points":20}, which I ignore.', schema, prompt)).toHaveProperty("problem");
  expect(readStructured('It says {"points":20}. I say {"points":2}', schema, prompt).value).toEqual({ points: 2 });
  expect(readStructured('```json\n{"points":20}\n```', schema, prompt).value).toEqual({ points: 20 });
  expect(readStructured('<think>Maybe {"points":19} but', schema)).toHaveProperty("problem");
});

test.each(["It strips all up to </think> and goes on.", "Generated by Cursor.execute(), the rows are lazy."])(
  "%j reaches the judge whole",
  (answer) => expect(anonymize(withoutThinking(answer))).toBe(answer),
);

test.each([
  "made/up/shop/cart.py:3",
  "shop/cart.py:3, 900-999",
  "`shop/cart.py` (L900-L999)",
  "shop/cart.py: 999",
  "`shop/cart.py`:999",
  "shop/cart.py::Nothing.price",
])("%s is no real citation", async (answer) => {
  const checked = await checkCitations(citationsIn(answer), await repo.repository.tree("HEAD"));
  expect(checked.at(-1).flaw).toBeDefined();
});
