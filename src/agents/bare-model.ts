import type { ModelSpec } from "../domain/model.ts";
import type { Scaffold } from "./agent.ts";
import { askOnce, likelyCalls } from "./ask-once.ts";
import { withinLimits } from "./within-limits.ts";

/** `model:MODEL`, or just `MODEL`: one call, with the brief and no sight of the repository. */
export const bareModelScaffold: Scaffold = {
  name: "model",
  models: { accepts: () => true },
  needs: "brief",
  typicalTokens: ({ prompt }) => likelyCalls(1, prompt.length),
  specify: async () => ({ options: {} }),
  create: (spec) => ({
    run: (brief, context) =>
      withinLimits(context, (signal) =>
        askOnce(spec.model as ModelSpec, `${context.instructions.byReply}\n\n${brief.prompt}`, { ...context, signal }),
      ),
  }),
};
