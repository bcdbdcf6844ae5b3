import { z } from "zod";
import { fill, quoted } from "../../../settings/prompts.ts";
import type { AskModel, Prompts } from "../../ask-model.ts";
import { numbered } from "../numbered.ts";
import { textOf } from "../sources.ts";

interface QuestionToReview {
  question: string;
  answer: string;
  facts: string[];
  shown: { text: string }[];
}

/** Why the question is unfit, if it is. Two calls that do not see each other decide, and a third where they differ. */
export async function reviewQuestion(
  askAs: (sample: number) => Promise<AskModel>,
  prompts: Prompts,
  { question, answer, facts, shown }: QuestionToReview,
): Promise<{ reason: string; message: string } | undefined> {
  const Verdict = z.object({
    unsupported: z.array(z.number().int().min(1).max(facts.length)),
    isComplete: z.boolean(),
    isClear: z.boolean(),
    reason: z.string(),
  });
  const objectionIn = ({ unsupported, isComplete, isClear }: z.infer<typeof Verdict>) => {
    if (unsupported.length > 0) return "unsupported";
    if (!isClear) return "vague";
    return isComplete ? undefined : "incomplete";
  };
  const askReviewer = async (sample: number, prompt: string, values: Record<string, string>) => {
    const ask = await askAs(sample);
    return ask(prompt, values, Verdict);
  };
  const valuesWith = (sources: QuestionToReview["shown"]) => ({
    question: quoted("question", question),
    answer: quoted("answer", answer),
    facts: quoted("facts", numbered(facts)),
    sources: textOf(sources),
  });

  // The sources come in another order for each, so that a model with no randomness does not just repeat itself.
  const first = await askReviewer(1, "review", valuesWith(shown));
  const second = await askReviewer(2, "review", valuesWith(shown.toReversed()));
  let deciding = first;
  if (Boolean(objectionIn(first)) !== Boolean(objectionIn(second))) {
    const verdicts = [first, second].map((verdict) => quoted("verdict", JSON.stringify(verdict))).join("\n");
    const review = fill(prompts.review ?? "", valuesWith(shown)).trim();
    deciding = await askReviewer(3, "settle", { review, verdicts });
  }
  const reason = objectionIn(deciding);
  return reason && { reason, message: `A model's review found it ${reason}. ${deciding.reason}`.trim() };
}
