import { basename, dirname, parse, resolve } from "node:path";
import type { z } from "zod";
import { textAt } from "../common/json.ts";
import { groupBy } from "../common/memo.ts";
import { some } from "../common/words.ts";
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
/** `alias` is a model's name under a key that is not the format's. */
type Placed = Prediction & { place: string; alias: string };

/** The reader of a file whose rows have ids. `next` says what a row should be. An object may give each id just the field `bare`. */
export function byId(schema: z.ZodType<Prediction>, next: string, bare?: string): PredictionFormat["read"] {
  return async (file) => {
    const complaint = { code: "bad-predictions", next };
    const rows: Placed[] = [];
    for await (const row of readRows(file, complaint, bare)) {
      const { id, model, answer } = checkRow(schema, row, file, complaint);
      const alias = textAt(row.value, "model_name") || textAt(row.value, "model");
      rows.push({ id, model: model?.trim(), answer, alias, place: row.place });
    }
    const [only, second] = new Set(rows.flatMap(({ model }) => model || []));
    const nameless = second && rows.find(({ model }) => !model);
    const unclear = ({ place }: Placed) =>
      new UserError(
        complaint.code,
        `${file}, ${place}: it has no model_name_or_path, and the file holds several models' predictions.`,
        "Give each row that key.",
      );
    if (nameless) throw unclear(nameless);
    return [...groupBy(rows, ({ model }) => model || only || nameOfFile(file))].map(([model, own]) => {
      const last = new Map(own.map((row) => [row.id, row]));
      const overruled = own.filter(({ id, answer }) => last.get(id)?.answer !== answer);
      const foreign = overruled.find((row) => !row.model && last.get(row.id)?.alias !== row.alias);
      if (foreign) throw unclear(foreign);
      const answers = new Map([...last].map(([id, { answer }]) => [id, answer]));
      const places = some(overruled.map(({ id, place }) => `${place} (${id})`));
      const warnings = [
        overruled.length > 0 && `In ${file}, a later row with the same id counts in place of ${places}.`,
        [...answers.values()].every((answer) => !answer?.trim()) && `Every prediction of ${model} in ${file} is empty.`,
      ];
      return { model, answers, warning: warnings.filter(Boolean).join(" ") || undefined };
    });
  };
}

/** SWR-Bench gives every run's files the same names, in a folder that is named for the run. */
export function nameOfFile(file: string): string {
  const { name } = parse(file);
  return /^(generation|evaluation(__.*)?)$/.test(name) ? basename(dirname(resolve(file))) || name : name;
}
