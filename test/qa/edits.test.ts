import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { afterEdit } from "../../src/domain/edited-brief.ts";
import { shop, withQaModel } from "../support/qa-bench.ts";
import { folder } from "../support/repo.ts";
import { promptOf, quotedIn } from "../support/review-model.ts";

const repo = shop();
const OLD = "Where is a price rounded?";
const NEW = "What does persist do?";

async function open(questions = [OLD, NEW.replace("?", " then?")]) {
  const file = join(folder(), "questions.jsonl");
  writeFileSync(file, questions.map((question) => JSON.stringify({ question, answer: "It counts." })).join("\n"));
  const it = await withQaModel(undefined, { settings: { qa: { questions: file } } });
  const { tasks } = await it.trial.build(repo.path, { kind: "qa" });
  const say = (person, task, sort, value) => it.trial.label("qa", { person, task: task.id, sort, value, reason: "So" });
  return { ...it, tasks, say };
}

test("the judge, the list, the exports and the search all use an edited question", async () => {
  using it = await open([OLD]);
  using unedited = await open([NEW]);
  await it.say("first", it.tasks[0], "edit", it.tasks[0].prompt.replace(OLD, NEW));
  expect((await it.trial.tasks("qa")).tasks[0].title).toBe(NEW);

  const answerOfSearch = async (one) => {
    await one.run("search", { judge: "judge" });
    return (await one.trial.task("qa", one.tasks[0].id)).tasks[0].attempts[0].submission;
  };
  expect(await answerOfSearch(it)).toBe(await answerOfSearch(unedited));
  expect(it.model.calls.map((call) => quotedIn(promptOf(call), "question")[0].trim())).toEqual([NEW]);

  for (const format of ["swe-qa", "swe-qa-answers", "swe-qa-scores"]) {
    const output = join(it.cwd, `${format}.jsonl`);
    await it.trial.export("qa", { format, output, ...(format !== "swe-qa" && { agent: "search" }) });
    expect(JSON.parse(readFileSync(output, "utf8")).question, format).toBe(NEW);
  }
  const predictions = join(it.cwd, "answers.jsonl");
  writeFileSync(predictions, JSON.stringify({ question: NEW, answer: "It counts." }));
  const { benchmarks } = await it.trial.grade("qa", { predictions, name: "given" });
  expect(benchmarks[0].runs.find(({ agent }) => agent === "given").attempts).toMatchObject([{ score: 1 }]);
});

test("a brief that is saved unchanged is accepted, and makes no new version", async () => {
  using it = await open([OLD]);
  await it.say("first", it.tasks[0], "edit", `${it.tasks[0].prompt.replaceAll("\n", "\r\n")}\n`);
  expect(await it.trial.tasks("qa")).toMatchObject({
    version: 1,
    tasks: [{ decision: "accept", originalPrompt: null }],
  });
});

test("kappa counts a rejection against the accept of a person who edited the brief", async () => {
  using it = await open([1, 2, 3, 4, 5].map((number) => `What does rule ${number} say?`));
  for (const [index, task] of it.tasks.entries()) {
    await it.say("first", task, "task", index < 2 ? "reject" : "accept");
    if (index === 0) await it.say("second", task, "edit", "What does the first rule say?");
    else await it.say("second", task, "task", index < 2 ? "reject" : "accept");
  }
  const [{ rows }] = (await it.trial.report("qa")).benchmarks[0].agreement;
  // They agree on 0.8, and would by chance on 0.4 * 0.2 + 0.6 * 0.8.
  expect(rows).toMatchObject([{ items: 5, agreement: 0.8, kappa: expect.closeTo(0.24 / 0.44) }]);
});

const HEAD = "Answer this question about the repository shop.";
const TAIL = "Be complete, in at most 400 words. Give the source of each claim.";

test.each([
  ["only the question", NEW, NEW],
  ["the question in its template", `${HEAD}\n\n${NEW}\n\n${TAIL}`, NEW],
  ["other line endings", `${HEAD}\r\n\r\n${NEW}\r\nAnd why?\r\n\r\n${TAIL}\r\n`, `${NEW}\nAnd why?`],
  ["another limit", `${HEAD}\n\n${OLD}\n\n${TAIL.replace("400", "50")}`, OLD],
  ["another name of the repository", `${HEAD.replace("shop", "my second clone")}\n\n${NEW}\n\n${TAIL}`, NEW],
  ["a line below the template", `${HEAD}\n\n${OLD}\n\n${TAIL}\nName the file.`, `${OLD}\n\nName the file.`],
])("an edit with %s gives the question alone", (_title, prompt, question) => {
  const original = { prompt: `${HEAD}\n\n${OLD}\n\n${TAIL}`, question: OLD };
  expect(afterEdit({ brief: { prompt }, original }, OLD)).toBe(question);
});
