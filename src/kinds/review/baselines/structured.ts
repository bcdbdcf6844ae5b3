import { z } from "zod";
import type { AgentRequest, AgentResult, Scaffold } from "../../../agents/agent.ts";
import { shuffled } from "../../../common/random.ts";
import { Fault } from "../../../domain/errors.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import { CallFailure } from "../../../models/relay/failure.ts";
import { quoted } from "../../../settings/prompts.ts";
import { isConcern } from "../is-concern.ts";
import { showHeading } from "../show.ts";
import { agentOf, type BaselineAttempt, baseline } from "./baseline.ts";
import { budgetedDiff, CHARACTERS_PER_TOKEN } from "./budgeted-diff.ts";
import { showDrafts } from "./prompted.ts";

const StructuredReview = z.object({
  effort: z.number().int().min(1).max(5),
  hasTests: z.boolean(),
  issues: z.array(
    z.object({
      path: z.string(),
      header: z.string(),
      content: z.string(),
      startLine: z.number().int(),
      endLine: z.number().int(),
    }),
  ),
  securityConcern: z.string().nullable(),
});

const Budget = z.object({ most: z.number(), tokens: z.number() });
const TRIES = 5;
const CUT_TOKENS = 2000;

export function budgetOptions({ method: { paper, settings } }: AgentRequest): z.infer<typeof Budget> {
  return paper
    ? { most: 3, tokens: 32_000 }
    : { most: settings.review.maxFindings, tokens: settings.review.diffTokens };
}

/** The prompt of that name, with as much of the diff as its budget leaves room for. */
export async function promptWithDiff(
  attempt: BaselineAttempt,
  name: string,
  values: Record<string, string>,
  heading: string,
  cut = 0,
): Promise<string> {
  const { proposal, spec, prompt } = attempt;
  const { most, tokens } = Budget.parse(spec.options);
  const filled = (diff: string) =>
    prompt(name, {
      ...values,
      most: String(most),
      change: [heading, quoted("diff", diff)].filter(Boolean).join("\n\n"),
    });
  const budget = Math.min(tokens, spec.model?.contextTokens ?? tokens) - cut;
  // However long the rest is, the diff keeps a third.
  const room = Math.max(budget / 3, budget - filled("").length / CHARACTERS_PER_TOKEN);
  return filled(await budgetedDiff(proposal.diff ?? "", proposal.read, room));
}

async function review(
  attempt: BaselineAttempt,
  name: string,
  values: Record<string, string>,
  heading: string,
): Promise<AgentResult> {
  const { context, spec } = attempt;
  const model = await context.models.open(spec.model as ModelSpec, context);
  for (let tries = 1; ; tries++) {
    const prompt = await promptWithDiff(attempt, name, values, heading, (tries - 1) * CUT_TOKENS);
    context.emit({ type: "prompt", text: prompt });
    try {
      const reply = reviewText(await model.structured({ prompt }, StructuredReview), Budget.parse(spec.options).most);
      context.emit({ type: "message", text: reply });
      return { ending: { how: "finished" }, reply };
    } catch (error) {
      // Keeping to the reply's format is part of the task, so this failure is the agent's.
      if (error instanceof Fault && error.code === "unreadable-reply")
        return { ending: { how: "failed", detail: error.message }, reply: "" };
      if (!(error instanceof CallFailure) || error.why !== "context" || tries === TRIES) throw error;
    }
  }
}

function reviewText({ issues, securityConcern, ...rest }: z.infer<typeof StructuredReview>, most: number): string {
  const findings = issues
    .slice(0, most)
    .map(({ header, content, ...place }) => ({ ...place, text: `${header}: ${content}` }));
  return JSON.stringify({ ...rest, findings, ...(isConcern(securityConcern) && { securityConcern }) }, null, 2);
}

const shared = { calls: 1, tuning: { maxOutputTokens: 32_000 }, options: budgetOptions };

/** The paper's code gives it neither the title nor the description. */
export const prReview: Scaffold = {
  ...baseline({ ...shared, name: "pr-review", aliases: ["pr_agent", "npr_review"], prompts: ["structured"] }),
  needs: "files",
  create: agentOf((attempt) => review(attempt, "structured", {}, attempt.paper ? "" : showHeading(attempt.proposal))),
};

export const multiReview: Scaffold = {
  ...baseline({ ...shared, name: "multi-review", aliases: ["npr_refine_review"], prompts: ["multi"] }),
  needs: "files",
  drafts: { count: 5, scaffold: prReview.name },
  create: agentOf(async (attempt) => {
    const { context, proposal, paper } = attempt;
    const drafts = showDrafts(shuffled(context.drafts, [proposal.title, context.sample]));
    const result = await review(
      attempt,
      "multi",
      { drafts },
      showHeading({ ...proposal, ...(paper && { description: "" }) }),
    );
    const lacksDrafts = context.drafts.some((draft) => draft.trim() === "");
    return {
      ...result,
      warnings: lacksDrafts ? ["It had fewer drafts than were asked for, since a drafter handed in none."] : [],
    };
  }),
};
