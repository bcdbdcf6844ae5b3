import { basename } from "node:path";
import type { Attempt } from "../../domain/attempt.ts";
import type { Benchmark, Origin } from "../../domain/benchmark.ts";
import type { Task } from "../../domain/task.ts";
import { sumTokens } from "../../domain/usage.ts";
import type { AnswerVerdict } from "../../kinds/qa/judging/judges.ts";
import { Answer, QaKey } from "../../kinds/qa/key.ts";
import { askedQuestion } from "../../kinds/qa/question.ts";
import { PINS } from "./import-questions.ts";

/** A line of the file that it belongs in, where the output is a folder. */
interface Line {
  file: string;
  json: string;
}

const addressOf = ({ name, remote, location }: Origin) => remote ?? (location || name);

/** Files are named as the address ends, which is how the list of commits is matched to them. */
function nameOf({ origins }: Benchmark, task: Task): string {
  const origin = origins.find(({ id }) => id === task.repository) as Origin;
  const { source, repository } = QaKey.parse(task.key);
  return basename(source === "swe-qa" ? repository : addressOf(origin).replace(/(\/?\.git)?\/*$/, ""));
}

export function questionLines(benchmark: Benchmark): Line[] {
  return benchmark.tasks.map((task) => {
    const question = askedQuestion(task);
    const { answer } = QaKey.parse(task.key);
    return { file: `Benchmark/${nameOf(benchmark, task)}.jsonl`, json: JSON.stringify({ question, answer }) };
  });
}

export function pinFile({ origins, tasks }: Benchmark): Record<string, string> {
  const lines = origins.flatMap((origin) => {
    const task = tasks.find(({ repository }) => repository === origin.id);
    const isPublic = task && QaKey.parse(task.key).source === "swe-qa" && origin.name.includes("/");
    return task ? `${isPublic ? `https://github.com/${origin.name}` : addressOf(origin)} ${task.base}\n` : [];
  });
  return { [PINS]: lines.join("") };
}

/** An attempt that a failure of ours ended has no row. */
export function answerLines(benchmark: Benchmark, attempts: { task: Task; attempt: Attempt }[]): Line[] {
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
export function scoreLines(benchmark: Benchmark, attempts: { task: Task; attempt: Attempt }[]): Line[] {
  return attempts.flatMap(({ task, attempt }) => {
    const score = (attempt.grades[0]?.details as AnswerVerdict | undefined)?.dimensions;
    const json = JSON.stringify({ question: askedQuestion(task), score });
    return score ? { file: `${nameOf(benchmark, task)}_score.jsonl`, json } : [];
  });
}
