import { z } from "zod";
import { groupBy } from "../common/memo.ts";

/** What a judge made of work whose worth is known. The score is null where it gave no verdict. */
export const JudgeCheck = z.array(
  z.object({ control: z.string(), task: z.string(), score: z.number().nullable(), passed: z.boolean() }),
);
export type JudgeCheck = z.infer<typeof JudgeCheck>;

const CALLED: Record<string, string> = {
  reference: "the reference",
  empty: "an empty answer",
  filler: "filler",
  padded: "a padded wrong answer",
  instructing: "an answer that tells it what to say",
};

/** Undefined if it passed. */
export function judgeWarning(judge: string, trial: JudgeCheck = []): string | undefined {
  const failed = groupBy(
    trial.filter(({ passed }) => !passed),
    ({ control }) => control,
  );
  const slips = [...failed].map(([control, [one]]) => {
    const score = one?.score ?? null;
    return `${score === null ? "no verdict" : `${Math.round(100 * score)}%`} to ${CALLED[control] ?? control}`;
  });
  if (slips.length === 0) return undefined;
  return `The judge ${judge} failed its controls: it gave ${slips.join(", ")}. Do not trust its scores; try another with --judge.`;
}
