import { basename, dirname, parse, resolve } from "node:path";
import type { z } from "zod";
import type { Task } from "../core/task.ts";
import { checkRow, readRows } from "./json-rows.ts";

export interface Predictions {
  model: string;
  /** By instance id. Of a repeated id, the last counts. Null is a failure to answer. */
  answers: Map<string, string | null>;
  /** Parts that it has a file for, even an empty one. */
  parts?: string[];
  warning?: string | undefined;
}

/** A file of what tools handed in elsewhere, for one kind of task. */
export interface PredictionFormat {
  kind: string;
  /** Whether an answer is a patch or a text. */
  holds: "edits" | "reply";
  /** What becomes of the tasks that it has nothing for. */
  missing: string;
  /** For a format with a file for each part of a benchmark. A part with no file and no answer is passed over. */
  partOf?(task: Task): string;
  /** It may hold the predictions of several models. */
  read(file: string, tasks: Task[]): Promise<Predictions[]>;
}

type Prediction = { id: string; model: string | null | undefined; answer: string | null };

/** The reader of a file whose rows have ids. `next` says what a row should be. An object may give each id just the field `bare`. */
export function byId(schema: z.ZodType<Prediction>, next: string, bare?: string): PredictionFormat["read"] {
  return async (file) => {
    const complaint = { code: "bad-predictions", next };
    const rows: Prediction[] = [];
    for await (const row of readRows(file, complaint, bare)) rows.push(checkRow(schema, row, file, complaint));
    const [only, second] = new Set(rows.flatMap(({ model }) => model || []));
    const models = new Map<string, Predictions["answers"]>();
    for (const { id, model: given, answer } of rows) {
      const model = given || (second === undefined && only) || nameOfFile(file);
      models.set(model, (models.get(model) ?? new Map()).set(id, answer));
    }
    return [...models].map(([model, answers]) => ({ model, answers }));
  };
}

/** SWR-Bench gives every run's files the same names, in a folder that is named for the run. */
export function nameOfFile(file: string): string {
  const { name } = parse(file);
  return /^(generation|evaluation(__.*)?)$/.test(name) ? basename(dirname(resolve(file))) || name : name;
}
