import { z } from "zod";
import { likelyCalls } from "../../agents/ask-once.ts";
import { flagged } from "../../domain/audit.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import { readProposal } from "../../domain/proposal.ts";
import type { Task } from "../../domain/task.ts";
import { fill, promptOf } from "../../settings/prompts.ts";
import { hasEachNumberOnce } from "../ask-model.ts";
import type { AuditCheck } from "../auditing.ts";
import type { Review, ReviewKey } from "./key.ts";
import { showChange, showKey } from "./show.ts";

function isOnlyTraced({ source, group, findings }: ReviewKey): boolean {
  return source === "escaped-defect" && group === "traced" && findings.length > 0;
}

export function whyUnconfirmed({ key }: Task<ReviewKey>): string | undefined {
  return isOnlyTraced(key) ? "Its key rests on blame alone, which is wrong about a third of the time." : undefined;
}

const Opinions = z.array(z.object({ problem: z.number().int(), reason: z.string(), holds: z.boolean() }));
const LIKELY_KEY_LENGTH = 6000;

/** Has a model read a key that only blame gave against the change and the later fix. */
export const confirmCheck: AuditCheck<ReviewKey, Review, { model: ModelSpec; prompt: string }> = {
  name: "confirm",
  version: 1,
  needs: "model",
  isFor: ({ key }) => isOnlyTraced(key),
  given: ({ model, method }) => ({ model: model as ModelSpec, prompt: promptOf(method, "review/confirm") }),
  callsFor: ({ brief }) => likelyCalls(1, LIKELY_KEY_LENGTH + brief.prompt.length, 400),
  async run({ proposal, key: { findings } }, tools, { model, prompt }) {
    const change = showChange(await readProposal(proposal, tools.blobs), { numbered: true });
    const schema = z.object({ problems: Opinions }).refine(({ problems }) => {
      const numbers = problems.map(({ problem }) => problem);
      return hasEachNumberOnce(numbers, findings.length);
    }, "Give one opinion on each problem, by its number.");
    const reader = await tools.model(model);
    const { problems } = await reader.structured({ prompt: fill(prompt, { change, key: showKey(findings) }) }, schema);
    const refuted = problems.map(({ problem, reason, holds }) => !holds && `Problem ${problem}: ${reason}`);
    return { flags: flagged("model:wrong-key", refuted, modelName(model)) };
  },
};
