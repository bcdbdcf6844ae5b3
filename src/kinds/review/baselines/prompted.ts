import type { Scaffold } from "../../../agents/agent.ts";
import { withoutThinking } from "../../../common/words.ts";
import { quoted } from "../../../settings/protocol.ts";
import { showChange } from "../show.ts";
import { agentOf, baseline, type Sitting } from "./baseline.ts";

const DRAFTS = 3;

/** The paper shows each commit's own patches, without line numbers. */
const changeOf = ({ proposal, paper }: Sitting) => showChange(proposal, { numbered: !paper, byCommit: paper });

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
  create: agentOf((sitting) => sitting.ask("plain", { change: changeOf(sitting) })),
};

export const refineReview: Scaffold = {
  ...baseline({ name: "refine-review", aliases: ["refine_review"], prompts: ["plain", "refine"], calls: DRAFTS + 1 }),
  needs: "brief",
  create: agentOf(async (sitting) => {
    const { ask, context } = sitting;
    const change = changeOf(sitting);
    const drafts: string[] = [];
    for (let draft = 1; draft <= DRAFTS; draft++)
      drafts.push((await ask("plain", { change }, (context.sample - 1) * DRAFTS + draft)).reply);
    return ask("refine", { change, drafts: showDrafts(drafts) });
  }),
};

/** One reviewer takes behaviour and one form. Each has its review challenged, and writes it again. */
export const debateReview: Scaffold = {
  ...baseline({
    name: "debate-review",
    aliases: ["cr_agent"],
    prompts: ["debate-function", "debate-form", "debate-challenge", "debate-reply"],
    calls: 6,
  }),
  needs: "brief",
  create: agentOf(async (sitting) => {
    const { ask } = sitting;
    const change = changeOf(sitting);
    const finals = [];
    for (const part of ["debate-function", "debate-form"]) {
      const review = quoted("review", withoutThinking((await ask(part, { change })).reply));
      const challenge = quoted("answer", withoutThinking((await ask("debate-challenge", { change, review })).reply));
      finals.push(await ask("debate-reply", { change, review, challenge }));
    }
    const ending = finals.find((one) => one.ending.how !== "finished")?.ending ?? { how: "finished" };
    const reviews = finals.map(({ reply }) => withoutThinking(reply).trim()).filter(Boolean);
    return { ending, reply: reviews.length > 0 ? JSON.stringify({ reviews }, null, 2) : "" };
  }),
};
