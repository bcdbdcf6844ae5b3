import { z } from "zod";
import { groupBy } from "../../../common/memo.ts";
import { shuffled } from "../../../common/random.ts";
import { quoted } from "../../../settings/protocol.ts";
import { type Ask, isEach } from "../../asking.ts";
import { lowerMedian } from "../../lower-median.ts";
import type { QaKey } from "../key.ts";
import { numbered } from "../numbered.ts";

/** In the order of SWE-QA's score files. */
export const DIMENSIONS = ["correctness", "completeness", "clarity", "relevance", "reasoning"] as const;
export const LOWEST = 1;
export const HIGHEST = 20;

/** To refuse a 0 would take the worst answers out of the mean, so it is read as the lowest. */
const points = z.number().int().min(0).max(HIGHEST);
export const Dimensions = z.object({
  correctness: points,
  completeness: points,
  clarity: points,
  relevance: points,
  reasoning: points,
});
export type Dimensions = z.infer<typeof Dimensions>;

const STANDINGS = ["stated", "absent", "contradicted"] as const;
export type FactStatus = (typeof STANDINGS)[number];

const MAKERS =
  "Claude(?: Code)?|ChatGPT|GPT-[\\w.-]+|Codex|Gemini(?: CLI)?|Cursor|Copilot|OpenHands|opencode|Aider|Qwen[\\w.-]*|DeepSeek[\\w.-]*";
const SIGNATURE = new RegExp(
  `\\b(?:I am|I'm) (?:${MAKERS})\\b[^.\\n]{0,80}\\.? ?|^As (?:${MAKERS}), |^\\W{0,8}(?:(?:Generated|Written|Answered) (?:by|with)|Co-Authored-By:) \\W?(?:${MAKERS})(?![\\w(]|\\.\\w)[^,\\n]{0,80}$`,
  "gim",
);

/** Without what tells who wrote it: a signature, or the place of a workspace. */
export function anonymous(answer: string): string {
  return answer.replace(SIGNATURE, "").replaceAll("/work/repo/", "").trim();
}

/** Each vote is a call of its own, and is shown the two answers in an order of its own. All answers to a question get the same orders. */
export async function judgeDimensions(
  votes: Ask[],
  { question, answer: reference }: QaKey,
  answer: string,
): Promise<Dimensions> {
  const texts = [
    `The reference answer:\n${quoted("reference", reference)}`,
    `The answer to judge:\n${quoted("answer", answer)}`,
  ];
  const cast: Dimensions[] = [];
  for (const [vote, ask] of votes.entries()) {
    const answers = shuffled(texts, [question, vote]).join("\n\n");
    cast.push(await ask("judge", { question: quoted("question", question), answers }, Dimensions));
  }
  return Object.fromEntries(
    DIMENSIONS.map((name) => [name, lowerMedian(cast.map((one) => Math.max(LOWEST, one[name])))]),
  ) as Dimensions;
}

/** For each fact. It is stated only if most votes say so. */
export async function judgeFacts(
  votes: Ask[],
  { question, facts }: Pick<QaKey, "question" | "facts">,
  answer: string,
): Promise<FactStatus[]> {
  const Verdicts = z.object({
    verdicts: z.array(z.object({ fact: z.number().int(), standing: z.enum(STANDINGS) })).refine(
      (list) =>
        isEach(
          list.map(({ fact }) => fact),
          facts.length,
        ),
      `Give one verdict for each fact from 1 to ${facts.length}.`,
    ),
  });
  const cast: { at: number; standing: FactStatus }[] = [];
  for (const [vote, ask] of votes.entries()) {
    const order = shuffled([...facts.keys()], [question, vote]);
    const list = quoted("facts", numbered(order.map((at) => facts[at] as string)));
    const { verdicts } = await ask(
      "judge-facts",
      { question: quoted("question", question), facts: list, answer: quoted("answer", answer) },
      Verdicts,
    );
    cast.push(...verdicts.map(({ fact, standing }) => ({ at: order[fact - 1] as number, standing })));
  }
  const byFact = groupBy(cast, ({ at }) => at);
  const hasMost = (at: number, wanted: FactStatus) =>
    2 * (byFact.get(at) ?? []).filter(({ standing }) => standing === wanted).length > votes.length;
  return facts.map((_, at) => STANDINGS.find((standing) => hasMost(at, standing)) ?? "absent");
}
