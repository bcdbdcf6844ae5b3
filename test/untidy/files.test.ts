import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { sweBenchPredictions } from "../../src/formats/swe-bench/predictions.ts";
import { sweQaAnswers } from "../../src/formats/swe-qa/answers.ts";
import { readEvaluation } from "../../src/formats/swr-bench/evaluation.ts";
import { swrBenchGeneration } from "../../src/formats/swr-bench/generation.ts";
import { readUserRows } from "../../src/formats/user-rows.ts";
import { ownQuestions } from "../../src/kinds/qa/written/own.ts";
import { readSettings } from "../../src/settings/read-settings.ts";
import { library } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { fileWith, lines, logWith, rowWith } from "../support/swe-bench.ts";
import { ACCENTED, ENCODINGS, firstTask, ON_WINDOWS, pullWith } from "./saved.ts";

const QUESTION = { id: "q", key: { question: ACCENTED, answer: "Yes", repository: "a/b" }, brief: { prompt: "" } };
const patches = (content) => sweBenchPredictions.read(fileWith("m.jsonl", content), []);
const reviews = (content) => swrBenchGeneration.read(fileWith("m.jsonl", content), []);
const answers = (content) => sweQaAnswers.read(fileWith("m.jsonl", content), [QUESTION]);
const questions = (content, name = "q.csv") =>
  ownQuestions({ settings: { qa: { questions: fileWith(name, content) } }, rows: readUserRows });
const evaluation = (content) => readEvaluation(fileWith("e.json", content));
const patchOf = (id, more = {}) => ({ instance_id: id, model_patch: "x", ...more });
const answersIn = ([{ answers }]) => Object.fromEntries(answers);

describe.each(ON_WINDOWS)("in %s, with CRLF and blank lines,", (_name, save) => {
  test("settings are read, and a mistyped one has its line", async () => {
    const read = (text) => readSettings(fileWith("repotrial.yaml", save(text)));
    expect(await read(`jobs: 3\nforge:\n  bots:\n    - ${ACCENTED}\n`)).toMatchObject({
      jobs: 3,
      forge: { bots: [ACCENTED] },
    });
    await expect(read("jobs: 3\n\nretrys: 1\n")).rejects.toThrow(/line 4: .*"retrys"/);
  });

  test("predictions of each kind are read", async () => {
    const patch = save(lines(patchOf("a"), patchOf("b", { model_patch: ACCENTED })));
    expect(answersIn(await patches(patch))).toEqual({ a: "x", b: ACCENTED });
    expect(answersIn(await patches(save(JSON.stringify({ a: ACCENTED }, null, 2))))).toEqual({ a: ACCENTED });
    expect(answersIn(await reviews(save(lines({ instance_id: "a", review: ACCENTED }))))).toEqual({ a: ACCENTED });
    expect(answersIn(await answers(save(lines({ question: ACCENTED, answer: "No" }))))).toEqual({ q: "No" });
    const detail = { instance_id: ACCENTED, change_introduced: false, identified_as_good: "YES", pred_points: [] };
    expect((await evaluation(save(JSON.stringify({ details: [detail] }, null, 2)))).details).toEqual([detail]);
  });

  test("questions are read", async () => {
    const expected = [{ question: ACCENTED, answer: "One\ntwo" }];
    expect(await questions(save(`Question;Answer\n${ACCENTED};"One\ntwo"\n;\n`))).toMatchObject(expected);
    expect(await questions(save(lines(...expected)), "q.jsonl")).toMatchObject(expected);
  });
});

describe("bytes", () => {
  const long = `${ACCENTED}\n`.repeat(60_000);

  test.each(["UTF-8 with a mark", "Windows-1252"])("of %s are the same in a file that is streamed", async (name) => {
    const read = await patches(ENCODINGS[name](lines(patchOf("a", { model_patch: long }), patchOf("b"))));
    expect(answersIn(read).a.slice(-40)).toBe(long.slice(-40));
  });

  test("that are no UTF-8 spoil no other line of a log", async () => {
    using trial = library();
    const row = rowWith({ log_parser: "parse_log_jest", eval_script: "x", FAIL_TO_PASS: ["sums"], PASS_TO_PASS: [] });
    await trial.import(fileWith("set.jsonl", lines(row)), { name: "set" });
    const log = Buffer.concat([Buffer.from("caf\xe9\n", "latin1"), Buffer.from(logWith("✓ sums"))]);
    const logs = writeFiles(folder(), { "m/acme__calc-1/test_output.txt": log });
    expect((await trial.grade("set", { logs })).benchmarks[0].runs[0].metrics.resolved.value).toBe(1);
  });

  test("that are no text are called so", async () => {
    const appended = (first, second) => Buffer.concat([Buffer.from(first), Buffer.from(second, "utf16le")]);
    await expect(patches(gzipSync(lines(patchOf("a"))))).rejects.toThrow("line 1: this is not text");
    await expect(patches(appended(lines(patchOf("a")), lines(patchOf("b"))))).rejects.toThrow(
      "line 2: this is not text",
    );
    await expect(questions(appended("question\nWhy?\n", "How?\n"))).rejects.toThrow("line 3: this is not text");
  });
});

describe("JSON", () => {
  test("may have Python's NaN for a missing value", async () => {
    const rows = ['{"instance_id": "a", "model_patch": NaN}', '{"instance_id": "b", "model_patch": "a \\" NaN"}'];
    for (const text of [rows.join("\n"), `[${rows}]`])
      expect(answersIn(await patches(text))).toEqual({ a: "", b: 'a " NaN' });
  });

  test.each([
    ['[\n{"a": 1},\n{"a": None},\n{"a": 1},\n{"a": 1}\n]\n', 3],
    ['[\r\n{"a": 1},\r\n]\r\n\r\n\r\n', 3],
    ['{\r"a": 1,\r\'b\': 2,\r"c": 3\r}', 3],
    ['[\n{"a": 1},\n{"a": 1}\n\n\n', 3],
    ['{\n"a": “b”,\n"c": 1\n}', 2],
  ])("%j is broken on line %i", async (text, line) => {
    for (const read of [patches, evaluation])
      await expect(read(text)).rejects.toThrow(`line ${line}: this is not valid JSON`);
  });
});

describe("a mistyped key", () => {
  const second = (row) => lines(patchOf("a"), row);

  test.each([
    ["model_path", "model_patch", 2, patches, second({ instance_id: "b", model_path: "x" })],
    ["model_path", "model_patch", 2, patches, second({ instance_id: "b", model_patch: null, model_path: "x" })],
    ["instanceId", "instance_id", 2, patches, second({ instanceId: "b", model_patch: "x" })],
    ["instanceId", "instance_id", 1, patches, lines({ instanceId: "b", modelPatch: "x" })],
    ["model_name_or_patch", "model_name_or_path", 2, patches, second(patchOf("b", { model_name_or_patch: "n" }))],
    ["reveiw", "review", 1, reviews, lines({ instance_id: "a", review: "", reveiw: "Wrong" })],
    ["finalAnswer", "final_answer", 1, answers, lines({ question: ACCENTED, answer: "", finalAnswer: "No" })],
    ["anwser", "answer", 2, questions, "question,anwser\nWhy?,Cents\n"],
    ["eval_scipt", "eval_script", 1, firstTask, lines(rowWith({ eval_scipt: "make test" }))],
    ["createdAt", "created_at", 1, firstTask, lines(rowWith({ created_at: undefined, createdAt: "2024-01-05" }))],
    ["pr_statment", "pr_statement", 1, firstTask, lines(pullWith({ pr_statment: "Why" }))],
  ])("%s for %s is named, with its line (%#)", (written, meant, line, read, text) =>
    expect(read(text)).rejects.toThrow(`line ${line}: the key "${written}" is not read. Did you mean "${meant}"?`),
  );

  test("is none where the real one is filled", async () =>
    expect(answersIn(await patches(lines(patchOf("a", { model_path: "/models/m" }))))).toEqual({ a: "x" }));

  test("that resembles nothing is shown among the row's keys", () =>
    expect(patches(lines({ instance_id: "a", diff: "x" }))).rejects.toThrow(
      "line 1: model_patch: it is missing. The keys there are: instance_id, diff.",
    ));

  test("in a tickets' table is found whatever the case of its heading", () =>
    expect(
      readUserRows(fileWith("t.csv", "Title,Descripton\nA,B\n"), z.object({ description: z.string().nullish() }), ""),
    ).rejects.toThrow('line 2: the key "descripton"'));
});

describe("a CSV with lines above its header", () => {
  test.each([
    "Questions\nquestion,answer\nWhy?,Cents\n",
    "Our questions,,\n,,\nQuestion,Answer,\nWhy?,Cents,\n",
    'Questions, answers, and so on\n"As of 5"" May\n2025"\n\nquestion;answer\nWhy?;Cents\n',
    'sep=;\nAnswer\nExported by;Ann\n"question";"answer"\nWhy?;Cents\n',
    "The shop\nquestion,reference\nWhy?,Cents\n",
  ])("is read: %j", async (text) =>
    expect(await questions(text)).toMatchObject([{ question: "Why?", answer: "Cents" }]),
  );

  test("keeps its line numbers", () =>
    expect(questions("The shop\n\nquestion,anwser\nWhy?,Cents\n")).rejects.toThrow('line 4: the key "anwser"'));

  test("loses no rows to a cell that names a column", () =>
    expect(questions("text,type\nWhy?,question\nHow?,bug\n")).rejects.toThrow("line 2: question: it is missing"));
});

describe("predictions", () => {
  const by = (id, name, more) => patchOf(id, { model_name_or_path: name, ...more });

  test("of one model stay one run, with a space after its name", async () =>
    expect(await patches(lines(by("a", "m"), by("b", "m ")))).toMatchObject([{ model: "m", answers: { size: 2 } }]));

  test.each([
    [lines(by("a", "m"), by("a", "n"), patchOf("b")), 3],
    [lines(patchOf("a", { model: "m" }), patchOf("a", { model: "n", model_patch: "y" })), 1],
  ])("of several models are not mixed up (%#)", (text, line) =>
    expect(patches(text)).rejects.toThrow(`line ${line}: it has no model_name_or_path`),
  );

  test("that a later row overrules are named, and a plain repeat is not", async () => {
    const [run] = await patches(lines(patchOf("a"), patchOf("b"), patchOf("b"), patchOf("a", { model_patch: "y" })));
    expect([run.answers.get("a"), run.warning]).toEqual(["y", expect.stringMatching(/in place of line 1 \(a\)\.$/)]);
    const [twice] = await answers(lines(...["No", "Maybe"].map((answer) => ({ question: ACCENTED, answer }))));
    expect([twice.answers.get("q"), twice.warning]).toEqual(["Maybe", expect.stringMatching(/m.jsonl, line 1\.$/)]);
  });

  test("that are all empty say so", async () => {
    expect((await patches(lines(patchOf("a", { model_patch: null, diff: "x" }))))[0].warning).toMatch(/Every .* empty/);
    expect((await answers(lines({ question: ACCENTED, answer: "", reply: "No" })))[0].warning).toMatch(
      /Every .* empty/,
    );
  });
});

test("a task repository that was checked out with CRLF is the same set, and a patch of a CRLF file is kept", async () => {
  const row = rowWith({ problem_statement: "It subtracts.", eval_script: "cd /testbed\npytest\n" });
  const checkout = (end) => {
    const files = {
      "task.yaml": `instance_id: a-1\nrepo: acme/calc\nbase_commit: ${row.base_commit}\nlog_parser: parse_log_pytest\n`,
      "tests.json": '{\n"FAIL_TO_PASS": ["t"],\n"PASS_TO_PASS": []\n}\n',
      "problem_statement.md": row.problem_statement,
      "eval.sh": row.eval_script,
      "gold.patch": row.patch,
      "test.patch": row.test_patch,
    };
    const saved = Object.entries(files).map(([name, text]) => [`tasks/a-1/${name}`, text.replaceAll("\n", end)]);
    return firstTask("", writeFiles(folder(), Object.fromEntries(saved)));
  };
  const plain = await checkout("\n");
  const converted = await checkout("\r\n");
  expect([converted.key, converted.variant.hash]).toEqual([plain.key, plain.variant.hash]);
  const patch = row.patch.replace("+new\n", "+new\r\n");
  expect((await firstTask(lines(rowWith({ patch })))).shown["The real fix"]).toBe(patch);
});

test("labels are the same ones in any encoding and with any spelling of their time", async () => {
  using trial = library();
  await trial.import(fileWith("set.jsonl", lines(rowWith())), { name: "set" });
  await trial.label("set", { task: "acme__calc-1", sort: "task", value: "reject", person: "Zoë", reason: ACCENTED });
  const output = join(folder(), "labels.jsonl");
  await trial.export("set", { format: "labels", output });
  const label = JSON.parse(readFileSync(output, "utf8"));
  const merge = (more, save = String) =>
    trial.importLabels("set", fileWith("l.jsonl", save(lines({ ...label, ...more }))));

  for (const [, save] of ON_WINDOWS) expect(await merge({}, save)).toMatchObject({ added: 0, known: 1 });
  const moment = Date.parse(label.at);
  const elsewhere = new Date(moment + 7_200_000).toISOString().replace("Z", "0000+02:00");
  for (const at of [moment, `/Date(${moment})/`, elsewhere, label.at.replace("T", " ").replace("Z", "")])
    expect(await merge({ at })).toMatchObject({ added: 0, known: 1 });
  await expect(merge({ at: "01/05/2024" })).rejects.toThrow(/line 1: at: .* year first/);
  await expect(merge({ is_model: true })).rejects.toThrow('Did you mean "isModel"?');
});

test("settings may end their lines with a bare CR", async () => {
  expect(await readSettings(fileWith("repotrial.yaml", "jobs: 3\rretries: 1\r"))).toMatchObject({
    jobs: 3,
    retries: 1,
  });
});
