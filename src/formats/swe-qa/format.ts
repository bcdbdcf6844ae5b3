import { UserError } from "../../domain/errors.ts";
import type { RowExporter } from "../exporter.ts";
import type { Format } from "../format.ts";
import { sweQaAnswers } from "./answers.ts";
import { answerLines, pinFile, questionLines, scoreLines } from "./export-questions.ts";
import { sweQaImporter } from "./import-questions.ts";

const answerFiles: RowExporter = {
  name: "swe-qa-answers",
  layout: "rows",
  holds: "work",
  noun: "answer",
  hasPaths: true,
  rows: ({ benchmark, attempts }) => answerLines(benchmark, attempts),
};

const scoreFiles: RowExporter = {
  name: "swe-qa-scores",
  layout: "rows",
  holds: "grades",
  noun: "score",
  hasPaths: true,
  rows({ benchmark, run, attempts }) {
    if (run?.judge?.model) return scoreLines(benchmark, attempts);
    throw new UserError(
      "no-judge",
      "SWE-QA's scores are a model's, and none judged this run.",
      "Run `repotrial grade BENCHMARK --judge MODEL` first.",
    );
  },
};

export const sweQaFormat: Format = {
  name: "swe-qa",
  title: "SWE-QA",
  kind: "qa",
  importer: sweQaImporter,
  predictions: sweQaAnswers,
  exporters: [
    {
      name: "swe-qa",
      layout: "rows",
      holds: "tasks",
      noun: "question",
      hasPaths: true,
      extraFiles: pinFile,
      rows: ({ benchmark }) => questionLines(benchmark),
    },
    answerFiles,
    scoreFiles,
  ],
  outputFile: { work: answerFiles, grades: scoreFiles },
  commandLine: {
    fileNames: {
      predictions: "SWE-QA's answers (a file or a folder)",
      work: "SWE-QA's file",
      grades: "SWE-QA's scores",
    },
  },
};
