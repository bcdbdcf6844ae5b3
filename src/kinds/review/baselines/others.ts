import { z } from "zod";
import type { Scaffold } from "../../../agents/agent.ts";
import { loopScaffold } from "../../../agents/loop/loop.ts";
import { UserError } from "../../../domain/errors.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import { plainLogin } from "../../../repository/forges/bots.ts";
import { promptOf } from "../../../settings/prompts.ts";
import { withPaperTuning } from "../../../settings/protocol.ts";
import type { ReviewKey } from "../key.ts";

/** `loop`, with a prompt that can be replaced, and under the paper's protocol with its limits. */
export const loopReview: Scaffold = {
  ...loopScaffold,
  name: "loop-review",
  aliases: ["swr_agent"],
  kind: "review",
  async specify(request) {
    const { method } = request;
    const { options, version } = await loopScaffold.specify(request);
    return {
      version,
      options: { ...options, prompt: promptOf(method, "review/workspace").trim() },
      model: withPaperTuning(request.model as ModelSpec, method, { temperature: 1, contextTokens: 65_536 }),
      ...(method.paper && { allowance: { steps: 20 } }),
    };
  },
  create: (spec) => ({
    run(brief, context) {
      const instructions = { ...context.instructions, inWorkspace: z.string().parse(spec.options.prompt) };
      return loopScaffold.create(spec).run(brief, { ...context, instructions });
    },
  }),
};

/** `posted:LOGIN`: what a hosted bot wrote at the time. */
export const posted: Scaffold = {
  name: "posted",
  kind: "review",
  needs: "key",
  async specify({ argument }) {
    const login = plainLogin(argument);
    if (login === "")
      throw new UserError(
        "unknown-agent",
        "The agent `posted:` has no login.",
        "Write posted:LOGIN, such as posted:coderabbitai.",
      );
    return { options: { login } };
  },
  replyIn: ({ options }, key) => new Map(Object.entries((key as ReviewKey).posted)).get(String(options.login)),
};
