import { z } from "zod";

export const Tuning = z.strictObject({
  temperature: z.number().min(0).max(2).optional(),
  maxOutputTokens: z.number().int().positive().optional(),
  contextTokens: z.number().int().positive().optional().describe("How much the model can read at once."),
  reasoningEffort: z
    .union([z.string().regex(/^[a-z]+$/), z.number().int().min(0)], { error: "expected a word or a number of tokens" })
    .optional()
    .describe("A word such as low or high, or for Anthropic and Google a number of thinking tokens."),
});
export type Tuning = z.infer<typeof Tuning>;

/** All that makes one model differ from another. It holds no key. */
export const ModelSpec = Tuning.extend({
  /** A provider, or an agent program that serves as a model. */
  provider: z.string(),
  /** Empty leaves the choice to the agent program. */
  id: z.string(),
  /** Empty for the provider's own address. */
  endpoints: z.array(z.string()),
  /** The variable that holds the keys, if it is not the provider's usual one. */
  keyVariable: z.string().optional(),
  /** Which of OpenAI's APIs to use, where the user has chosen one. */
  api: z.enum(["chat", "responses"]).optional(),
  /** The agent program's version, if one serves as the model. */
  version: z.string().optional(),
});
export type ModelSpec = z.infer<typeof ModelSpec>;

export function modelName({ provider, id }: Pick<ModelSpec, "provider" | "id">): string {
  return id ? `${provider}/${id}` : provider;
}
