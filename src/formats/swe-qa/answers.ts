import { basename, dirname, resolve } from "node:path";
import { z } from "zod";
import { groupBy } from "../../common/memo.ts";
import { some } from "../../common/words.ts";
import { currentBrief } from "../../domain/edited-brief.ts";
import { UserError } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import type { QaKey } from "../../kinds/qa/key.ts";
import { askedQuestion } from "../../kinds/qa/question.ts";
import { checkRow, readRows } from "../json-rows.ts";
import type { PredictionFormat } from "../predictions.ts";
import { rowFiles } from "../row-files.ts";
import { repositoryOfFile } from "./import-questions.ts";

const said = z.string().nullish();
const Answered = z
  .object({ question: z.string(), answer: said, final_answer: said })
  .refine(({ answer, final_answer }) => answer !== undefined || final_answer !== undefined, "it has no answer");

const plain = (question: string) => question.normalize().replace(/\s+/g, " ").trim();
const repositoryOf = ({ key }: Task) => basename((key as QaKey).repository).toLowerCase();

/** The texts by which a row may name a task. An answer to the question as it was before an edit is not among them. */
function wordingsOf(task: Task): string[] {
  const { prompt, question = "" } = currentBrief(task);
  return [...new Set([askedQuestion(task), question, prompt].map(plain))];
}

export const sweQaAnswers: PredictionFormat = {
  kind: "qa",
  holds: "reply",
  missing: "have the lowest score",
  partOf: repositoryOf,
  /** Rows have no id, and are matched by their question. */
  async read(path, tasks) {
    const complaint = {
      code: "bad-predictions",
      next: "Each row of an answer file needs question and answer, in JSON Lines.",
    };
    const texts = tasks.flatMap((task) => wordingsOf(task).map((text) => ({ text, task })));
    const byText = groupBy(texts, ({ text }) => text);
    const answers = new Map<string, string>();
    const fileOf = new Map<string, string>();
    const placeOf = new Map<string, string>();
    const overruled = [] as string[];
    const files = rowFiles(path, complaint).filter((file) => file === path || !/_scores?\.jsonl$/i.test(file));
    for (const file of files) {
      for await (const row of readRows(file, complaint)) {
        const { question, answer, final_answer } = checkRow(Answered, row, file, complaint);
        const all = (byText.get(plain(question)) ?? []).map(({ task }) => task);
        const own =
          all.length > 1 ? all.filter((task) => repositoryOf(task) === repositoryOfFile(file).toLowerCase()) : all;
        const text = final_answer?.trim() || (answer ?? "").trim();
        const ids = own.length > 0 ? own.map(({ id }) => id) : [`"${plain(question).slice(0, 60)}"`];
        for (const id of ids) {
          if ((fileOf.get(id) ?? file) !== file && answers.get(id) !== text)
            throw new UserError(
              complaint.code,
              `${fileOf.get(id)} and ${file} give different answers to ${id}.`,
              "Name one file, or take one away.",
            );
          if ((answers.get(id) ?? text) !== text) overruled.push(`${file}, ${placeOf.get(id)}`);
          answers.set(id, text);
          placeOf.set(id, row.place);
          fileOf.set(id, file);
        }
      }
    }
    // Every tool's files have the repositories' names, in a folder that is named for the tool.
    const isNamedSo =
      files[0] === path && tasks.some((task) => repositoryOf(task) === repositoryOfFile(path).toLowerCase());
    const model = isNamedSo ? basename(dirname(resolve(path))) : basename(resolve(path)).replace(/\.jsonl?$/i, "");
    const parts = files.map((file) => repositoryOfFile(file).toLowerCase());
    const copies = tasks.filter(
      ({ id, key }) => answers.get(id) === (key as QaKey).answer.trim() && !(key as QaKey).exact,
    ).length;
    const warnings = [
      2 * copies > answers.size && `Most answers in ${path} are the references, word for word.`,
      overruled.length > 0 && `A later answer to the same question counts in place of ${some(overruled)}.`,
      [...answers.values()].every((answer) => answer === "") && `Every answer in ${path} is empty.`,
    ];
    const warning = warnings.filter(Boolean).join(" ") || undefined;
    return answers.size > 0 ? [{ model: model || "answers", answers, parts, warning }] : [];
  },
};
