import { z } from "zod";
import type { Attempt } from "../../domain/attempt.ts";
import { Review } from "../../kinds/review/key.ts";
import { type PredictionFormat, readerById } from "../predictions.ts";
import { fitsFormat } from "./export-instances.ts";

/** What the official generators write in place of a review that failed. */
export const FAILED = "ERROR";

export const swrBenchGeneration: PredictionFormat = {
  holds: "reply",
  missing: "count as missed",
  // An export leaves the twins out, so a file of reviews that was made from one has none of them.
  partOf: (task) => (fitsFormat(task) ? undefined : "the repaired twins"),
  read: readerById(
    z
      .object({
        instance_id: z.string().trim().min(1),
        model_name_or_path: z.string().nullish(),
        review: z.string().nullable(),
      })
      .transform(({ instance_id: id, model_name_or_path: model, review }) => ({
        id,
        model,
        answer: review?.trim() === FAILED ? null : review,
      })),
    "Each row of a generation file needs instance_id and review, in JSON Lines or a JSON array.",
  ),
};

export function reviewIn({ work }: Attempt): string {
  return Review.parse(work?.submission).review ?? FAILED;
}

/** The official aggregator reads `response`. An attempt that a failure of ours ended has no row. */
export function generationRows(attempts: Attempt[]) {
  return attempts
    .filter(({ work }) => work)
    .map((attempt) => ({ instance_id: attempt.task, review: reviewIn(attempt), response: reviewIn(attempt) }));
}
