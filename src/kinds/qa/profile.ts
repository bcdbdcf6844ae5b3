import { mean } from "../../domain/metric.ts";
import type { Table } from "../../domain/table.ts";
import type { Task } from "../../domain/task.ts";
import { sharesTable, spreadTable, wordsIn } from "../../report/profile.ts";
import type { QaKey } from "./key.ts";
import { askedQuestion } from "./question.ts";

export function profile(tasks: Task<QaKey>[]): Table[] {
  const needs = tasks.flatMap(({ key }) => key.needs ?? []);
  return [
    spreadTable("Each question", {
      "words in the question": tasks.map((task) => wordsIn(askedQuestion(task))),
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
