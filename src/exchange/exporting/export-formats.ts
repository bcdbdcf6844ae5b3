import { labelsToExport } from "../../benchmarks/curation/match-labels.ts";
import { firstAttempts, type StoredRun } from "../../benchmarks/stored-runs.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import { harborFiles } from "../../formats/harbor/export-task.ts";
import { exportInstances } from "../../formats/swe-bench/export-instances.ts";
import { repositoryFiles, taskFiles } from "../../formats/swe-bench/export-task-repository.ts";
import { predictionRows } from "../../formats/swe-bench/predictions.ts";
import { answerLines, pinFile, questionLines, scoreLines } from "../../formats/swe-qa/export-questions.ts";
import { evaluationOf } from "../../formats/swr-bench/evaluation.ts";
import { exportReviews } from "../../formats/swr-bench/export-instances.ts";
import { generationRows } from "../../formats/swr-bench/generation.ts";
import { trajectories } from "./trajectories.ts";
import type { Folders } from "./write-folders.ts";

/** A row as JSON text. Where the output is a folder, one with a `path` is a file of its own, and one with a `file` a line of that. */
export type ExportedRow = { json: string; path?: string; file?: string };

export interface Format {
  name: string;
  /** The only kind that it can hold. */
  kind?: string;
  noun: string;
  /** It holds one run's submissions or their grades, and not the benchmark. */
  ofRun?: "work" | "grades";
  /** It holds rejected tasks too, unless a subset is asked for. */
  isOfAllTasks?: boolean;
  /** Its one row is the whole file. */
  isDocument?: boolean;
  /** Its rows say where in a folder they go. */
  hasPaths?: boolean;
  /** Further files of such a folder, by their paths. */
  extras?(benchmark: Benchmark): Record<string, string>;
  /** For a format that is a tree of files, in place of rows. */
  folders?: Folders | "logs";
  rows?(
    benchmark: Benchmark,
    context: Context,
    run: StoredRun | undefined,
    withV5: boolean,
  ): AsyncIterable<ExportedRow> | Iterable<ExportedRow>;
}

async function* rowsOf(values: Iterable<unknown> | AsyncIterable<unknown>): AsyncIterable<ExportedRow> {
  for await (const value of values) yield { json: typeof value === "string" ? value : JSON.stringify(value) };
}

export const FORMATS: Format[] = [
  { name: "archive", noun: "task" },
  {
    name: "swe-bench",
    kind: "fix",
    noun: "task",
    rows: (benchmark, { store, progress }, _run, withV5) =>
      rowsOf(exportInstances(benchmark, store.blobs, withV5, progress)),
  },
  {
    name: "swe-bench-tasks",
    kind: "fix",
    noun: "task",
    folders: { under: "tasks", ofTask: taskFiles, ofAll: repositoryFiles },
  },
  {
    name: "swe-bench-predictions",
    kind: "fix",
    noun: "prediction",
    ofRun: "work",
    rows: (benchmark, { store }, run) =>
      rowsOf(predictionRows(firstAttempts(benchmark, run), run?.run.agent ?? "", store.blobs)),
  },
  { name: "swe-bench-logs", kind: "fix", noun: "task", ofRun: "grades", folders: "logs" },
  { name: "harbor", noun: "task", folders: { under: "", ofTask: harborFiles } },
  {
    name: "swr-bench",
    kind: "review",
    noun: "task",
    rows: (benchmark, { store }) => rowsOf(exportReviews(benchmark, store.blobs)),
  },
  {
    name: "swr-generation",
    kind: "review",
    noun: "review",
    ofRun: "work",
    rows: (benchmark, _bench, run) =>
      rowsOf(generationRows(firstAttempts(benchmark, run).map(({ attempt }) => attempt))),
  },
  {
    name: "swr-evaluation",
    kind: "review",
    noun: "evaluation",
    ofRun: "grades",
    isDocument: true,
    rows: (benchmark, _bench, run) =>
      rowsOf([JSON.stringify(evaluationOf(firstAttempts(benchmark, run), run?.run.judge?.name), null, 2)]),
  },
  { name: "swe-qa", kind: "qa", noun: "question", hasPaths: true, rows: questionLines, extras: pinFile },
  {
    name: "swe-qa-answers",
    kind: "qa",
    noun: "answer",
    ofRun: "work",
    hasPaths: true,
    rows: (benchmark, _bench, run) => answerLines(benchmark, firstAttempts(benchmark, run)),
  },
  {
    name: "swe-qa-scores",
    kind: "qa",
    noun: "score",
    ofRun: "grades",
    hasPaths: true,
    rows(benchmark, _bench, run) {
      if (!run?.run.judge?.model)
        throw new UserError(
          "no-judge",
          "SWE-QA's scores are a model's, and none judged this run.",
          "Run `repotrial grade BENCHMARK --judge MODEL` first.",
        );
      return scoreLines(benchmark, firstAttempts(benchmark, run));
    },
  },
  {
    name: "labels",
    noun: "label",
    isOfAllTasks: true,
    rows: (benchmark, context) => rowsOf(labelsToExport(context, benchmark)),
  },
  {
    name: "atif",
    noun: "transcript",
    hasPaths: true,
    async *rows(benchmark, context) {
      for await (const { row, path } of trajectories(context, benchmark)) yield { json: JSON.stringify(row), path };
    },
  },
];
