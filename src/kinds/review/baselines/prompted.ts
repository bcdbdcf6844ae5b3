import type { Scaffold } from "../../../agents/agent.ts";
import { withoutThinking } from "../../../common/without-thinking.ts";
import { quoted } from "../../../settings/prompts.ts";
import { showChange } from "../show.ts";
import { agentOf, type BaselineAttempt, baseline } from "./baseline.ts";

const DRAFTS = 3;

/** The paper shows each commit's own patches, without line numbers. */
const changeOf = ({ proposal, paper }: BaselineAttempt) => showChange(proposal, { numbered: !paper, byCommit: paper });

export function showDrafts(drafts: string[]): string {
  const texts = drafts.map((draft) => withoutThinking(draft).trim()).filter(Boolean);
  return (
    texts.map((text, index) => `Draft ${index + 1}:\n${quoted("draft", text)}`).join("\n\n") ||
    "No draft has anything to say."
  );
}

export const plainReview: Scaffold = {
  ...baseline({ name: "plain-review", aliases: ["base_review"], prompts: ["plain"], calls: 1 }),
  needs: "brief",
  create: agentOf((attempt) => attempt.ask("plain", { change: changeOf(attempt) })),
};

export const refineReview: Scaffold = {
  ...baseline({ name: "refine-review", aliases: ["refine_review"], prompts: ["plain", "refine"], calls: DRAFTS + 1 }),
  needs: "brief",
  create: agentOf(async (attempt) => {
    const { ask, context } = attempt;
    const change = changeOf(attempt);
    const drafts: string[] = [];
    for (let draft = 1; draft <= DRAFTS; draft++)
      drafts.push((await ask("plain", { change }, (context.sample - 1) * DRAFTS + draft)).reply);
    return ask("refine", { change, drafts: showDrafts(drafts) });
  }),
};

/** One reviewer looks at behaviour and another at style. Each has its review challenged, and then rewrites it. */
export const debateReview: Scaffold = {
  ...baseline({
    name: "debate-review",
    aliases: ["cr_agent"],
    prompts: ["debate-function", "debate-form", "debate-challenge", "debate-reply"],
    calls: 6,
  }),
  needs: "brief",
  create: agentOf(async (attempt) => {
    const { ask } = attempt;
    const change = changeOf(attempt);
    const finals = [];
    for (const part of ["debate-function", "debate-form"]) {
      const first = await ask(part, { change });
      const review = quoted("review", withoutThinking(first.reply));
      const objections = await ask("debate-challenge", { change, review });
      const challenge = quoted("answer", withoutThinking(objections.reply));
      finals.push(await ask("debate-reply", { change, review, challenge }));
    }
    const ending = finals.find((result) => result.ending.how !== "finished")?.ending ?? { how: "finished" };
    const reviews = finals.map(({ reply }) => withoutThinking(reply).trim()).filter(Boolean);
    return { ending, reply: reviews.length > 0 ? JSON.stringify({ reviews }, null, 2) : "" };
  }),
};
