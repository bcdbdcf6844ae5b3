import { asRows, type RowExporter, type TaskAttempt } from "../exporter.ts";
import type { Format } from "../format.ts";
import { evaluationOf } from "./evaluation.ts";
import { exportReviews, fitsFormat } from "./export-instances.ts";
import { generationRows, swrBenchGeneration } from "./generation.ts";
import { swrBenchImporter } from "./import-instance.ts";
import { SWR_BENCH } from "./instance.ts";
import { savedEvaluation } from "./saved-evaluation.ts";

const fitting = (attempts: TaskAttempt[]) => attempts.filter(({ task }) => fitsFormat(task));

const generationFile: RowExporter = {
  name: "swr-generation",
  layout: "rows",
  holds: "work",
  noun: "review",
  rows: ({ attempts }) => asRows(generationRows(fitting(attempts).map(({ attempt }) => attempt))),
};

const evaluationFile: RowExporter = {
  name: "swr-evaluation",
  layout: "rows",
  holds: "grades",
  noun: "evaluation",
  isDocument: true,
  rows: ({ attempts, run }) => [{ json: JSON.stringify(evaluationOf(fitting(attempts), run?.judge?.name), null, 2) }],
};

export const swrBenchFormat: Format = {
  name: SWR_BENCH,
  title: "SWR-Bench",
  kind: "review",
  importer: swrBenchImporter,
  predictions: swrBenchGeneration,
  evaluation: savedEvaluation,
  exporters: [
    {
      name: SWR_BENCH,
      layout: "rows",
      holds: "tasks",
      noun: "task",
      rows: exportReviews,
    },
    generationFile,
    evaluationFile,
  ],
  outputFile: { work: generationFile, grades: evaluationFile },
  commandLine: {
    flags: [
      {
        usage: "--evaluation <file>",
        commands: ["grade"],
        help: "SWR-Bench's evaluation file, whose verdicts are taken as they are",
      },
      { usage: "--pred-file <file>", sameAs: "--predictions" },
      { usage: "--model <model>", commands: ["grade"], sameAs: "--judge" },
      { usage: "--overwrite", commands: ["run", "grade"], sameAs: "--fresh" },
      {
        usage: "--num-threads <n>",
        commands: ["run", "grade"],
        sameAs: "--jobs",
        value: "whole-number",
      },
      {
        usage: "--dataset-file <file>",
        commands: ["run", "grade"],
        refusal: "Read it once with `repotrial import FILE`, and name the benchmark here.",
      },
    ],
    severalValues: { commands: ["run", "grade"], flags: ["--ignore-ids"] },
    fileNames: {
      predictions: "SWR-Bench's generation.jsonl",
      work: "SWR-Bench's generation.jsonl",
      grades: "SWR-Bench's evaluation file",
    },
  },
};
