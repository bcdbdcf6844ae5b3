import { z } from "zod";
import type { Attempt } from "../../domain/attempt.ts";
import type { Blobs } from "../../domain/blobs.ts";
import { FixSubmission } from "../../kinds/fix/key.ts";
import { type PredictionFormat, readerById } from "../predictions.ts";

export const sweBenchPredictions: PredictionFormat = {
  holds: "edits",
  missing: "count as unresolved",
  read: readerById(
    z
      .object({
        instance_id: z.string().trim().min(1),
        model_name_or_path: z.string().nullish(),
        // Required: a file that calls it something else would otherwise score 0 throughout.
        model_patch: z.string().nullable(),
      })
      .transform((row) => ({ id: row.instance_id, model: row.model_name_or_path, answer: row.model_patch ?? "" })),
    "Each prediction needs instance_id and model_patch, in JSON Lines, a JSON array or a JSON object.",
    "model_patch",
  ),
};

export async function* predictionRows(
  attempts: { attempt: Attempt }[],
  model: string,
  blobs: Blobs,
): AsyncIterable<object> {
  for (const { attempt } of attempts) {
    if (!attempt.work) continue;
    const { patch } = FixSubmission.parse(attempt.work.submission);
    yield {
      instance_id: attempt.task,
      model_name_or_path: model,
      model_patch: patch ? `${await blobs.get(patch)}` : "",
    };
  }
}
