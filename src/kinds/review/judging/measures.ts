import { z } from "zod";
import { Fault } from "../../../domain/errors.ts";
import { isNoAnswer } from "../../../models/relay/failure.ts";
import { quoted } from "../../../settings/prompts.ts";
import { hasEachNumberOnce } from "../../ask-model.ts";
import { showChange, showHeading, showKey } from "../show.ts";
import { type JudgeInput, showPoints } from "./model-judge.ts";
import { countedPoints, isRight, type ReviewVerdict } from "./verdict.ts";

export const MEASURES = ["bleu", "rating", "causes"];

export const CAUSES = [
  "missing-context",
  "change-called-risky",
  "vague-advice",
  "project-convention",
  "intended-deviation",
  "true-but-not-in-key",
  "other",
] as const;

/** Adds what a model was asked for beside the score. A measure that it cannot give is left out, and the score stands. */
export async function withMeasures(
  verdict: ReviewVerdict,
  input: JudgeInput,
  measures: string[],
): Promise<ReviewVerdict> {
  const unlessUnreadable = (error: unknown) => {
    if (isNoAnswer(error) || (error instanceof Fault && error.code === "context-limit")) return {};
    throw error;
  };
  return {
    ...verdict,
    ...(measures.includes("rating") && (await rating(input).catch(unlessUnreadable))),
    ...(measures.includes("causes") && (await causes(verdict, input).catch(unlessUnreadable))),
  };
}

function rating({ key, proposal, review, ask }: JudgeInput): Promise<Pick<ReviewVerdict, "rating">> {
  const values = { change: showHeading(proposal), key: showKey(key.findings), review: quoted("review", review) };
  return ask("rating", values, z.object({ rating: z.number().int().min(1).max(10) }));
}

async function causes(verdict: ReviewVerdict, { proposal, ask }: JudgeInput): Promise<Pick<ReviewVerdict, "points">> {
  const wrong = countedPoints(verdict).filter((point) => !isRight(verdict, point));
  if (wrong.length === 0) return { points: verdict.points };
  const Causes = z.array(z.object({ point: z.number().int(), cause: z.enum(CAUSES) }));
  const schema = z.object({ causes: Causes }).refine((reply) => {
    const numbers = reply.causes.map(({ point }) => point);
    return hasEachNumberOnce(numbers, wrong.length);
  }, "Give each point one cause, by its number.");
  const reply = await ask(
    "causes",
    { change: showChange(proposal, { numbered: true }), points: showPoints(wrong) },
    schema,
  );
  const causeOf = new Map(reply.causes.map(({ point, cause }) => [wrong[point - 1], cause]));
  return { points: verdict.points.map((point) => ({ ...point, cause: causeOf.get(point) })) };
}
