import type { ModelInfo, ModelPrice, Provider } from "@pydantic/genai-prices";

/** Above so many tokens of input, OpenAI bills the whole request at its rates for long contexts. */
const LONG_CONTEXT = 272_000;

function tiered(base: number, long: number) {
  return { base, tiers: [{ start: LONG_CONTEXT, price: long }] };
}

function model(id: string, prices: object): ModelInfo {
  return { id, match: { equals: id }, prices: prices as ModelPrice };
}

function provider(id: string, models: ModelInfo[]): Provider {
  return { id, name: id, api_pattern: "", models };
}

/**
 * The standard prices of the agent programs' default models, for as long as the price package lacks them.
 * Anthropic's are those that Claude Code counts with, and OpenAI's are from its page for the model.
 */
export const RECENT_PRICES: Provider[] = [
  provider("anthropic", [
    model("claude-opus-5-6", {
      input_mtok: 4,
      cache_read_mtok: 0.2,
      cache_write_mtok: 5,
      cache_write_1h_mtok: 8,
      output_mtok: 20,
    }),
    model("claude-sonnet-5-6", {
      input_mtok: 2,
      cache_read_mtok: 0.1,
      cache_write_mtok: 2.5,
      cache_write_1h_mtok: 4,
      output_mtok: 10,
    }),
  ]),
  provider("openai", [
    model("gpt-6.3-astra", {
      input_mtok: tiered(8, 16),
      cache_read_mtok: tiered(0.4, 0.8),
      cache_write_mtok: tiered(10, 20),
      output_mtok: tiered(40, 60),
    }),
  ]),
];
