import { z } from "zod";
import { byId, type PredictionFormat } from "../predictions.ts";

export const sweBenchPredictions: PredictionFormat = {
  kind: "fix",
  holds: "edits",
  missing: "count as unresolved",
  read: byId(
    z
      .object({
        instance_id: z.string().trim().min(1),
        model_name_or_path: z.string().nullish(),
        // Required: a file that calls it something else would otherwise score 0 throughout.
        model_patch: z.string().nullable(),
      })
      .transform((row) => ({ id: row.instance_id, model: row.model_name_or_path, answer: row.model_patch ?? "" })),
    "Each prediction needs instance_id and model_patch, in JSON Lines, a JSON array or a JSON object.",
  ),
};
