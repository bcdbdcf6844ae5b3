import type { ModelSpec } from "../core/model.ts";
import { NO_TOKENS } from "../core/usage.ts";
import { BYTES_PER_TOKEN } from "../models/relay/tally.ts";
import type { Scaffold } from "./agent.ts";
import { withinLimits } from "./within-limits.ts";

/** `model:MODEL`, or just `MODEL`: one call, with the brief and no sight of the repository. */
export const bareModelScaffold: Scaffold = {
  name: "model",
  models: { accepts: () => true },
  runsNothing: true,
  typicalTokens: ({ prompt }) => ({
    ...NO_TOKENS,
    calls: 1,
    input: 100 + prompt.length / BYTES_PER_TOKEN,
    output: 2000,
  }),
  specify: async () => ({ options: {} }),
  create: (spec) => ({
    run: (brief, context) =>
      withinLimits(context, async (signal) => {
        const { models, instructions, emit } = context;
        const content = `${instructions.byReply}\n\n${brief.prompt}`;
        emit({ type: "prompt", text: content });
        const model = await models.open(spec.model as ModelSpec, { ...context, signal });
        const { text, reasoning, isCutOff } = await model.reply({ messages: [{ role: "user", content }] });
        if (reasoning) emit({ type: "reasoning", text: reasoning });
        emit({ type: "message", text });
        const cutOff = { how: "output-limit", detail: "The reply ran past the model's limit on output." } as const;
        return { ending: isCutOff ? cutOff : { how: "finished" }, reply: text };
      }),
  }),
};
