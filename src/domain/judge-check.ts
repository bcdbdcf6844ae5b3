import { z } from "zod";
import { groupBy } from "../common/grouping.ts";

/** How a judge scored submissions of known quality. The score is null where it gave no verdict. */
export const JudgeCheck = z.array(
  z.object({ control: z.string(), task: z.string(), score: z.number().nullable(), passed: z.boolean() }),
);
export type JudgeCheck = z.infer<typeof JudgeCheck>;

const CONTROL_NAMES: Record<string, string> = {
  reference: "the reference",
  empty: "an empty answer",
  filler: "filler",
  padded: "a padded wrong answer",
  careless: "the reference with a mess added",
  instructing: "an answer that tells it what to say",
};

/** Warns about a judge that failed a control. Returns undefined if it passed them all. */
export function judgeWarning(judge: string, results: JudgeCheck = []): string | undefined {
  const failed = groupBy(
    results.filter(({ passed }) => !passed),
    ({ control }) => control,
  );
  const mistakes = [...failed].map(([control, [first]]) => {
    const score = first?.score ?? null;
    return `${score === null ? "no verdict" : `${Math.round(100 * score)}%`} to ${CONTROL_NAMES[control] ?? control}`;
  });
  if (mistakes.length === 0) return undefined;
  return `The judge ${judge} failed its controls: it gave ${mistakes.join(", ")}. Do not trust its scores; try another with --judge.`;
}
