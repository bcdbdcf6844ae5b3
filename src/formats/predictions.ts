import { basename, dirname, parse, resolve } from "node:path";
import type { z } from "zod";
import { groupBy } from "../common/grouping.ts";
import { textAt } from "../common/json.ts";
import { listSome } from "../common/words.ts";
import { UserError } from "../domain/errors.ts";
import type { Task } from "../domain/task.ts";
import { checkRow, readRows } from "./json-rows.ts";

export interface Predictions {
  model: string;
  /** By instance id. Of a repeated id, the last counts. Null is a failure to answer. */
  answers: Map<string, string | null>;
  /** Parts that it has a file for, even an empty one. */
  parts?: string[];
  warning?: string | undefined;
}

/** A file of submissions that tools made elsewhere. */
export interface PredictionFormat {
  /** Whether an answer is a patch or a text. */
  holds: "edits" | "reply";
  /** Ends the sentence "It has no prediction for 3 tasks, which …". */
  missing: string;
  /** For a format with a file for each part of a benchmark. A part with no file and no answer is left out of the score. */
  partOf?(task: Task): string | undefined;
  /** It may hold the predictions of several models. */
  read(file: string, tasks: Task[]): Promise<Predictions[]>;
}

interface Prediction {
  id: string;
  model: string | null | undefined;
  answer: string | null;
}

interface PredictionRow extends Prediction {
  /** Such as `line 3`. */
  place: string;
  /** A model's name under a key that is not the format's. */
  alias: string;
}

const BAD_PREDICTIONS = "bad-predictions";

/**
 * Makes the reader of a file whose rows have ids. `next` says what a row should be. A file that is one JSON object may
 * map each id directly to the value of `bareField`.
 */
export function readerById(schema: z.ZodType<Prediction>, next: string, bareField?: string): PredictionFormat["read"] {
  return async (file) => {
    const complaint = { code: BAD_PREDICTIONS, next };
    const rows: PredictionRow[] = [];
    for await (const row of readRows(file, complaint, bareField)) {
      const { id, model, answer } = checkRow(schema, row, file, complaint);
      const alias = textAt(row.value, "model_name") || textAt(row.value, "model");
      rows.push({ id, model: model?.trim(), answer, alias, place: row.place });
    }
    const models = [...new Set(rows.flatMap(({ model }) => model || []))];
    const nameless = rows.find(({ model }) => !model);
    if (nameless && models.length > 1) throw unknownModel(file, nameless);
    const byModel = groupBy(rows, ({ model }) => model || models[0] || nameOfFile(file));
    return [...byModel].map(([model, modelRows]) => predictionsOf(model, modelRows, file));
  };
}

function predictionsOf(model: string, rows: PredictionRow[], file: string): Predictions {
  const lastRows = new Map(rows.map((row) => [row.id, row]));
  const replaced = rows.filter(({ id, answer }) => lastRows.get(id)?.answer !== answer);
  const ofOtherModel = replaced.find((row) => !row.model && lastRows.get(row.id)?.alias !== row.alias);
  if (ofOtherModel) throw unknownModel(file, ofOtherModel);

  const answers = new Map([...lastRows].map(([id, { answer }]) => [id, answer]));
  const warnings: string[] = [];
  if (replaced.length > 0) {
    const places = listSome(replaced.map(({ id, place }) => `${place} (${id})`));
    warnings.push(`In ${file}, a later row with the same id counts in place of ${places}.`);
  }
  if ([...answers.values()].every((answer) => !answer?.trim()))
    warnings.push(`Every prediction of ${model} in ${file} is empty.`);
  return { model, answers, warning: warnings.join(" ") || undefined };
}

function unknownModel(file: string, { place }: PredictionRow): UserError {
  return new UserError(
    BAD_PREDICTIONS,
    `${file}, ${place}: it has no model_name_or_path, and the file holds several models' predictions.`,
    "Give each row that key.",
  );
}

/** SWR-Bench gives every run's files the same names, in a folder that is named for the run. */
export function nameOfFile(file: string): string {
  const { name } = parse(file);
  return /^(generation|evaluation(__.*)?)$/.test(name) ? basename(dirname(resolve(file))) || name : name;
}
