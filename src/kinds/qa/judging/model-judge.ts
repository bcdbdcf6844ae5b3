import { z } from "zod";
import { groupBy } from "../../../common/grouping.ts";
import { shuffled } from "../../../common/random.ts";
import { quoted } from "../../../settings/prompts.ts";
import { type AskModel, hasEachNumberOnce } from "../../ask-model.ts";
import { lowerMedian } from "../../lower-median.ts";
import type { QaKey } from "../key.ts";
import { numbered } from "../numbered.ts";

/** In the order of SWE-QA's score files. */
export const DIMENSIONS = ["correctness", "completeness", "clarity", "relevance", "reasoning"] as const;
export const LOWEST = 1;
export const HIGHEST = 20;

/** Refusing a 0 would take the worst answers out of the mean, so it is accepted and read as the lowest score. */
const points = z.number().int().min(0).max(HIGHEST);
export const Dimensions = z.object({
  correctness: points,
  completeness: points,
  clarity: points,
  relevance: points,
  reasoning: points,
});
export type Dimensions = z.infer<typeof Dimensions>;

const FACT_STATUSES = ["stated", "absent", "contradicted"] as const;
export type FactStatus = (typeof FACT_STATUSES)[number];

const AGENT_NAMES = [
  "Claude(?: Code)?|ChatGPT|GPT-[\\w.-]+|Codex|Gemini(?: CLI)?",
  "Cursor|Copilot|OpenHands|opencode|Aider|Qwen[\\w.-]*|DeepSeek[\\w.-]*",
].join("|");
const INTRODUCTION = String.raw`\b(?:I am|I'm) (?:${AGENT_NAMES})\b[^.\n]{0,80}\.? ?|^As (?:${AGENT_NAMES}), `;
const CREDIT = "(?:(?:Generated|Written|Answered) (?:by|with)|Co-Authored-By:)";
const CREDIT_LINE = String.raw`^\W{0,8}${CREDIT} \W?(?:${AGENT_NAMES})(?![\w(]|\.\w)[^,\n]{0,80}$`;
const SIGNATURE = new RegExp(`${INTRODUCTION}|${CREDIT_LINE}`, "gim");

/** Removes what would tell a judge who wrote an answer: a signature, or the path of a workspace. */
export function anonymize(answer: string): string {
  return answer.replace(SIGNATURE, "").replaceAll("/work/repo/", "").trim();
}

/** Each vote is a call of its own, and is shown the two answers in an order of its own. All answers to a question get the same orders. */
export async function judgeDimensions(
  votes: AskModel[],
  { question, answer: reference }: QaKey,
  answer: string,
): Promise<Dimensions> {
  const texts = [
    `The reference answer:\n${quoted("reference", reference)}`,
    `The answer to judge:\n${quoted("answer", answer)}`,
  ];
  const ballots: Dimensions[] = [];
  for (const [vote, ask] of votes.entries()) {
    const answers = shuffled(texts, [question, vote]).join("\n\n");
    ballots.push(await ask("judge", { question: quoted("question", question), answers }, Dimensions));
  }
  return Object.fromEntries(
    DIMENSIONS.map((name) => [name, lowerMedian(ballots.map((vote) => Math.max(LOWEST, vote[name])))]),
  ) as Dimensions;
}

/** Whether the answer states each fact. A fact is stated only if most votes say so. */
export async function judgeFacts(
  votes: AskModel[],
  { question, facts }: Pick<QaKey, "question" | "facts">,
  answer: string,
): Promise<FactStatus[]> {
  const Verdicts = z.object({
    verdicts: z.array(z.object({ fact: z.number().int(), standing: z.enum(FACT_STATUSES) })).refine((list) => {
      const numbers = list.map(({ fact }) => fact);
      return hasEachNumberOnce(numbers, facts.length);
    }, `Give one verdict for each fact from 1 to ${facts.length}.`),
  });
  const ballots: { at: number; standing: FactStatus }[] = [];
  for (const [vote, ask] of votes.entries()) {
    const order = shuffled([...facts.keys()], [question, vote]);
    const list = quoted("facts", numbered(order.map((index) => facts[index] as string)));
    const { verdicts } = await ask(
      "judge-facts",
      { question: quoted("question", question), facts: list, answer: quoted("answer", answer) },
      Verdicts,
    );
    ballots.push(...verdicts.map(({ fact, standing }) => ({ at: order[fact - 1] as number, standing })));
  }
  const byFact = groupBy(ballots, ({ at }) => at);
  const hasMajority = (index: number, wanted: FactStatus) =>
    2 * (byFact.get(index) ?? []).filter(({ standing }) => standing === wanted).length > votes.length;
  return facts.map((_, index) => FACT_STATUSES.find((standing) => hasMajority(index, standing)) ?? "absent");
}
