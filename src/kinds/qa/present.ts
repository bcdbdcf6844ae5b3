import type { Block, Ruling } from "../../core/block.ts";
import type { Grade } from "../../core/grade.ts";
import { mean } from "../../core/metric.ts";
import type { Table } from "../../core/table.ts";
import type { Task } from "../../core/task.ts";
import { percent } from "../../core/words.ts";
import { sharesTable, spreadTable, wordsIn } from "../../report/profile.ts";
import { citationsIn, citationText } from "./judging/citations.ts";
import type { Answer, QaKey } from "./key.ts";
import { numbered } from "./numbered.ts";

function answerBlock(title: string, text: string, grade?: Grade): Block {
  const flawOf = (cited: string) => grade?.checks.find(({ label }) => label === `cites ${cited}`)?.reason ?? null;
  const citations = citationsIn(text).map(citationText);
  return { type: "answer", title, text, citations: citations.map((one) => ({ text: one, flaw: flawOf(one) })) };
}

export const present = {
  reference: ({ key: { answer, facts } }: Task<QaKey>): Block[] => [
    answerBlock("The reference answer", answer),
    ...(facts.length > 0 ? [{ type: "text" as const, title: "Facts", text: numbered(facts) }] : []),
  ],
  submission: (_task: Task<QaKey>, { answer }: Answer, grade?: Grade): Block[] => [
    answerBlock("Its answer", answer || "It gave no answer.", grade),
  ],
};

/** A person can give an answer another score. The judge's five dimensions stay as they were. */
export const rulings = {
  open(_task: Task<QaKey>, { score }: Grade): Ruling[] {
    const scores = [...new Set([0, 0.25, 0.5, 0.75, 1, score])].sort((a, b) => a - b);
    const choices = scores.map((one) => ({ value: `${one}`, label: percent(one) }));
    return [{ id: "score", question: "What does this answer score?", choices, current: `${score}` }];
  },
  apply(_task: Task<QaKey>, grade: Grade, answers: Record<string, string>): Grade {
    const score = Number(answers.score);
    const reason = score === 1 ? "right" : score === 0 ? "wrong" : "partly-right";
    return { ...grade, score, reason, counts: { ...grade.counts, score } };
  },
};

export function profile(tasks: Task<QaKey>[]): Table[] {
  const needs = tasks.flatMap(({ key }) => key.needs ?? []);
  return [
    spreadTable("Each question", {
      "words in the question": tasks.map(({ key }) => wordsIn(key.question)),
      "words in the reference": tasks.map(({ key }) => wordsIn(key.answer)),
      "files needed": needs.map(({ files }) => files.length),
      "functions needed": needs.map(({ functions }) => functions.length),
      "depth of calls": needs.map(({ depth }) => depth),
    }),
    sharesTable("Reach", [
      ["questions that need several files", mean(needs.map(({ files }) => Number(files.length > 1)))],
    ]),
  ];
}
