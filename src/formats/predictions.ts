import { basename, dirname, parse, resolve } from "node:path";
import type { z } from "zod";
import { UserError } from "../core/errors.ts";
import { checkRow, readRows } from "./json-rows.ts";

export interface Predictions {
  model: string;
  /** By instance id. Of a repeated id, the last counts. Null is a failure to answer. */
  answers: Map<string, string | null>;
}

/** A file of what tools handed in elsewhere, for one kind of task. */
export interface PredictionFormat {
  kind: string;
  /** Whether an answer is a patch or a text. */
  holds: "edits" | "reply";
  row: z.ZodType<{ id: string; model: string | null | undefined; answer: string | null }>;
  next: string;
}

/** It may hold the predictions of several models. */
export async function readPredictions(file: string, { row: schema, next }: PredictionFormat): Promise<Predictions[]> {
  const complaint = { code: "bad-predictions", next };
  const models = new Map<string, Predictions["answers"]>();
  for await (const row of readRows(file, complaint)) {
    const { id, model: given, answer } = checkRow(schema, row, file, complaint);
    const model = given || nameOfFile(file);
    models.set(model, (models.get(model) ?? new Map()).set(id, answer));
  }
  if (models.size === 0) throw new UserError(complaint.code, `${file} holds no predictions.`, next);
  return [...models].map(([model, answers]) => ({ model, answers }));
}

/** SWR-Bench gives every run's files the same names, in a folder that is named for the run. */
export function nameOfFile(file: string): string {
  const { name } = parse(file);
  return /^(generation|evaluation(__.*)?)$/.test(name) ? basename(dirname(resolve(file))) || name : name;
}
