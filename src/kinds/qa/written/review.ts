import { z } from "zod";
import { fill, quoted } from "../../../settings/protocol.ts";
import type { Ask, Prompts } from "../../asking.ts";
import { numbered } from "../numbered.ts";
import { textOf } from "../sources.ts";

interface Reviewed {
  question: string;
  answer: string;
  facts: string[];
  shown: { text: string }[];
}

/** Why the question is unfit, if it is. Two calls that do not see each other decide, and a third where they differ. */
export async function reviewQuestion(
  askAs: (sample: number) => Promise<Ask>,
  prompts: Prompts,
  { question, answer, facts, shown }: Reviewed,
): Promise<{ reason: string; message: string } | undefined> {
  const Verdict = z.object({
    unsupported: z.array(z.number().int().min(1).max(facts.length)),
    isComplete: z.boolean(),
    isClear: z.boolean(),
    reason: z.string(),
  });
  const objectionIn = ({ unsupported, isComplete, isClear }: z.infer<typeof Verdict>) =>
    unsupported.length > 0 ? "unsupported" : !isClear ? "vague" : !isComplete ? "incomplete" : undefined;
  const valuesWith = (sources: Reviewed["shown"]) => ({
    question: quoted("question", question),
    answer: quoted("answer", answer),
    facts: quoted("facts", numbered(facts)),
    sources: textOf(sources),
  });

  // The sources come in another order for each, so that a model with no randomness does not just repeat itself.
  const first = await (await askAs(1))("review", valuesWith(shown), Verdict);
  const second = await (await askAs(2))("review", valuesWith(shown.toReversed()), Verdict);
  let last = first;
  if (Boolean(objectionIn(first)) !== Boolean(objectionIn(second))) {
    const verdicts = [first, second].map((one) => quoted("verdict", JSON.stringify(one))).join("\n");
    last = await (await askAs(3))(
      "settle",
      { review: fill(prompts.review ?? "", valuesWith(shown)).trim(), verdicts },
      Verdict,
    );
  }
  const reason = objectionIn(last);
  return reason && { reason, message: `A model's review found it ${reason}. ${last.reason}`.trim() };
}
