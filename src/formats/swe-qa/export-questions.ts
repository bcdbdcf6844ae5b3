import { basename } from "node:path";
import type { Benchmark, Origin } from "../../domain/benchmark.ts";
import type { Task } from "../../domain/task.ts";
import { sumTokens } from "../../domain/usage.ts";
import type { AnswerVerdict } from "../../kinds/qa/judging/judges.ts";
import { Answer, QaKey } from "../../kinds/qa/key.ts";
import { askedQuestion } from "../../kinds/qa/question.ts";
import type { ExportedRow, TaskAttempt } from "../exporter.ts";
import { PINS } from "./import-questions.ts";

const addressOf = ({ name, remote, location }: Origin) => remote ?? (location || name);

/** Files are named as the address ends, which is how the list of commits is matched to them. */
function nameOf({ origins }: Benchmark, task: Task): string {
  const origin = origins.find(({ id }) => id === task.repository) as Origin;
  const { source, repository } = QaKey.parse(task.key);
  return basename(source === "swe-qa" ? repository : addressOf(origin).replace(/(\/?\.git)?\/*$/, ""));
}

export function questionLines(benchmark: Benchmark): ExportedRow[] {
  return benchmark.tasks.map((task) => {
    const question = askedQuestion(task);
    const { answer } = QaKey.parse(task.key);
    return { file: `Benchmark/${nameOf(benchmark, task)}.jsonl`, json: JSON.stringify({ question, answer }) };
  });
}

export function pinFile({ origins, tasks }: Benchmark): Record<string, string> {
  const lines = origins.flatMap((origin) => {
    const task = tasks.find(({ repository }) => repository === origin.id);
    if (!task) return [];
    const isPublic = QaKey.parse(task.key).source === "swe-qa" && origin.name.includes("/");
    const address = isPublic ? `https://github.com/${origin.name}` : addressOf(origin);
    return `${address} ${task.base}\n`;
  });
  return { [PINS]: lines.join("") };
}

/** An attempt that a failure of ours ended has no row. */
export function answerLines(benchmark: Benchmark, attempts: TaskAttempt[]): ExportedRow[] {
  return attempts.flatMap(({ task, attempt: { work } }) => {
    if (!work) return [];
    const { input, output } = sumTokens(work.usage);
    const row = {
      question: askedQuestion(task),
      answer: Answer.parse(work.submission).answer,
      ...(work.usage.length > 0 && { latency: work.seconds, input_tokens: input, output_tokens: output }),
    };
    return { file: `${nameOf(benchmark, task)}.jsonl`, json: JSON.stringify(row) };
  });
}

/** Only an attempt that a model judged has a row. */
export function scoreLines(benchmark: Benchmark, attempts: TaskAttempt[]): ExportedRow[] {
  return attempts.flatMap(({ task, attempt }) => {
    const score = (attempt.grades[0]?.details as AnswerVerdict | undefined)?.dimensions;
    const json = JSON.stringify({ question: askedQuestion(task), score });
    return score ? { file: `${nameOf(benchmark, task)}_score.jsonl`, json } : [];
  });
}
