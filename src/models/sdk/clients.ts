import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { EmbeddingModel, JSONValue, LanguageModel } from "ai";
import type { ModelSpec } from "../../domain/model.ts";
import type { OpenAiApi } from "../openai-api.ts";
import type { WireProtocol } from "../protocols/protocol.ts";
import { ROOT } from "./relay-fetch.ts";

/** Anthropic demands a limit on output, and for a model that it does not know the SDK would ask for very little. */
const ANTHROPIC_OUTPUT = 32_000;
const GEMINI_THAT_THINKS = /^gemini-(2\.5-(pro|flash(?!-lite))|[3-9])/;

export interface SdkClient {
  model: LanguageModel;
  embedder?: EmbeddingModel;
  maxOutputTokens?: number;
  providerOptions?: Record<string, Record<string, JSONValue>>;
}

export interface ClientChoice {
  protocol: WireProtocol["name"];
  /** It matters only for OpenAI's protocol. */
  api: OpenAiApi;
  /** The call is a turn of a conversation that will be sent again. */
  hasTools: boolean;
  fetch: typeof fetch;
}

/** The SDK's model for one call, with the options that its provider needs. */
export function clientFor(spec: ModelSpec, { protocol, api, hasTools, fetch }: ClientChoice): SdkClient {
  const { provider, id, reasoningEffort } = spec;
  const options = { baseURL: `${ROOT}/v1`, apiKey: "none", fetch };
  if (protocol === "anthropic") {
    return {
      model: createAnthropic(options)(id),
      ...(!id.startsWith("claude-3") && { maxOutputTokens: ANTHROPIC_OUTPUT }),
      // A tool's input that is streamed eagerly is not checked to be JSON.
      providerOptions: { anthropic: { toolStreaming: false } },
    };
  }
  if (protocol === "google") {
    const google = createGoogleGenerativeAI({ ...options, baseURL: `${ROOT}/v1beta` });
    // Without summaries of its thoughts, Gemini sends nothing while it thinks, just as a server that is down.
    const thinks = GEMINI_THAT_THINKS.test(id) && reasoningEffort !== 0;
    return {
      model: google(id),
      embedder: google.embeddingModel(id),
      ...(thinks && { providerOptions: { google: { thinkingConfig: { includeThoughts: true } } } }),
    };
  }
  if (api === "responses") {
    const openai = createOpenAI(options);
    return {
      model: openai.responses(id),
      embedder: openai.embeddingModel(id),
      providerOptions: { openai: { store: false } },
    };
  }
  const compatible = createOpenAICompatible({
    ...options,
    name: "compatible",
    supportsStructuredOutputs: true,
    includeUsage: true,
  });
  // OpenRouter caches the prompts of Anthropic's models only on request.
  const asksForCache = hasTools && provider === "openrouter" && /^~?anthropic\//.test(id);
  return {
    model: compatible.languageModel(id),
    embedder: compatible.embeddingModel(id),
    ...(asksForCache && { providerOptions: { compatible: { cache_control: { type: "ephemeral" } } } }),
  };
}
