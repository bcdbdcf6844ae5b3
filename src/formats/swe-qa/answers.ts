import { basename, dirname, resolve } from "node:path";
import { z } from "zod";
import { groupBy } from "../../common/grouping.ts";
import { listSome } from "../../common/words.ts";
import { currentBrief } from "../../domain/edited-brief.ts";
import { UserError } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import type { QaKey } from "../../kinds/qa/key.ts";
import { askedQuestion } from "../../kinds/qa/question.ts";
import { checkRow, readRows } from "../json-rows.ts";
import type { PredictionFormat } from "../predictions.ts";
import { rowFiles } from "../row-files.ts";
import { repositoryOfFile } from "./import-questions.ts";

const optionalText = z.string().nullish();
const AnswerRow = z
  .object({ id: z.unknown().optional(), question: optionalText, answer: optionalText, final_answer: optionalText })
  .refine(({ id, question }) => typeof id === "string" || typeof question === "string", "it has no question and no id")
  .refine(({ answer, final_answer }) => answer !== undefined || final_answer !== undefined, "it has no answer");

const normalized = (question: string) => question.normalize().replace(/\s+/g, " ").trim();
const repositoryOf = ({ key }: Task) => basename((key as QaKey).repository).toLowerCase();

/** The texts by which a row may name a task. An answer to the question as it was before an edit is not among them. */
function wordingsOf(task: Task): string[] {
  const { prompt, question = "" } = currentBrief(task);
  return [...new Set([askedQuestion(task), question, prompt].map(normalized))];
}

const repositoryNameOf = (file: string) => repositoryOfFile(file).toLowerCase();

const COMPLAINT = {
  code: "bad-predictions",
  next: "Each row of an answer file needs answer, and question or id, in JSON Lines.",
};

export const sweQaAnswers: PredictionFormat = {
  holds: "reply",
  missing: "have the lowest score",
  partOf: repositoryOf,
  async read(path, tasks) {
    const files = rowFiles(path, COMPLAINT).filter((file) => file === path || !/_scores?\.jsonl$/i.test(file));
    const { answers, replaced } = await readAnswers(files, tasks);
    if (answers.size === 0) return [];
    const warning = warningsOf(path, answers, replaced, tasks).join(" ") || undefined;
    return [{ model: modelOf(path, files, tasks), answers, parts: files.map(repositoryNameOf), warning }];
  },
};

/** `replaced` says where the answers are that a later row replaced. */
async function readAnswers(
  files: string[],
  tasks: Task[],
): Promise<{ answers: Map<string, string>; replaced: string[] }> {
  const idsOf = questionMatcher(tasks);
  const taskIds = new Set(tasks.map(({ id }) => id));
  const found = new Map<string, { text: string; file: string; place: string }>();
  const replaced: string[] = [];
  for (const file of files) {
    for await (const row of readRows(file, COMPLAINT)) {
      const { id: written, question, answer, final_answer } = checkRow(AnswerRow, row, file, COMPLAINT);
      const text = final_answer?.trim() || (answer ?? "").trim();
      // Other tools number their rows, so an id that is no task's yields to the question.
      const isById = typeof written === "string" && (taskIds.has(written) || typeof question !== "string");
      for (const id of isById ? [written] : idsOf(question ?? "", file)) {
        const earlier = found.get(id);
        found.set(id, { text, file, place: row.place });
        if (!earlier || earlier.text === text) continue;
        if (earlier.file !== file)
          throw new UserError(
            COMPLAINT.code,
            `${earlier.file} and ${file} give different answers to ${id}.`,
            "Name one file, or take one away.",
          );
        replaced.push(`${file}, ${earlier.place}`);
      }
    }
  }
  return { answers: new Map([...found].map(([id, { text }]) => [id, text])), replaced };
}

/** Matches a row without a task's id by its question. The start of an unknown question stands in for its id. */
function questionMatcher(tasks: Task[]): (question: string, file: string) => string[] {
  const wordings = tasks.flatMap((task) => wordingsOf(task).map((text) => ({ text, task })));
  const byText = groupBy(wordings, ({ text }) => text);
  return (question, file) => {
    const all = (byText.get(normalized(question)) ?? []).map(({ task }) => task);
    const matching = all.length > 1 ? all.filter((task) => repositoryOf(task) === repositoryNameOf(file)) : all;
    return matching.length > 0 ? matching.map(({ id }) => id) : [`"${normalized(question).slice(0, 60)}"`];
  };
}

/** Every tool's files have the repositories' names, in a folder that is named for the tool. */
function modelOf(path: string, files: string[], tasks: Task[]): string {
  const isRepositoryFile = files[0] === path && tasks.some((task) => repositoryOf(task) === repositoryNameOf(path));
  const name = isRepositoryFile ? basename(dirname(resolve(path))) : basename(resolve(path)).replace(/\.jsonl?$/i, "");
  return name || "answers";
}

function warningsOf(path: string, answers: Map<string, string>, replaced: string[], tasks: Task[]): string[] {
  const copies = tasks.filter((task) => {
    const { answer, exact } = task.key as QaKey;
    return !exact && answers.get(task.id) === answer.trim();
  });
  const warnings: string[] = [];
  if (2 * copies.length > answers.size) warnings.push(`Most answers in ${path} are the references, word for word.`);
  if (replaced.length > 0)
    warnings.push(`A later answer to the same question counts in place of ${listSome(replaced)}.`);
  if ([...answers.values()].every((answer) => answer === "")) warnings.push(`Every answer in ${path} is empty.`);
  return warnings;
}
