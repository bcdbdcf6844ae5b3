import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import {
  AISDKError,
  type EmbeddingModel,
  embedMany,
  generateText,
  type JSONValue,
  jsonSchema,
  type LanguageModel,
  Output,
} from "ai";
import { Fault } from "../core/errors.ts";
import { valueAt } from "../core/json.ts";
import { type ModelSpec, modelName } from "../core/model.ts";
import type { Usage } from "../core/usage.ts";
import type { Backend, Prompt } from "./backend.ts";
import { noEmbeddings } from "./parse-model.ts";
import type { Relay } from "./relay/relay.ts";

// The SDK would print its advice on standard output, where results go.
globalThis.AI_SDK_LOG_WARNINGS ??= false;

/** Never looked up: the relay takes every request, and adds the address and the key. */
const ROOT = "http://relay.invalid";

/** Anthropic demands a limit on output, and for a model that it does not know the SDK would ask for very little. */
const ANTHROPIC_OUTPUT = 32_000;

/** Calls a provider through the AI SDK, which writes and reads each protocol. Retries are the relay's. */
export function sdkBackend(spec: ModelSpec, relay: Relay, signal: AbortSignal): Backend {
  async function call<Value>(work: (client: Client) => Promise<Value>): Promise<{ value: Value; usage: Usage[] }> {
    const usage: Usage[] = [];
    try {
      return { value: await work(clientFor(spec, relay, throughRelay(relay, signal, usage))), usage };
    } catch (error) {
      if (!AISDKError.isInstance(error)) throw error;
      throw new Fault(
        "model-outage",
        `${modelName(spec)} sent a reply that cannot be read: ${error.message.slice(0, 300)}`,
      );
    }
  }
  return {
    complete: (prompt) => call((client) => complete(client, prompt)),
    embed: (values) =>
      call(async ({ embedder }) => {
        if (!embedder) throw noEmbeddings(spec);
        return (await embedMany({ model: embedder, values, maxRetries: 0 })).embeddings;
      }),
  };
}

interface Client {
  model: LanguageModel;
  embedder?: EmbeddingModel;
  maxOutputTokens?: number;
}

function clientFor(
  { provider, id, endpoints }: ModelSpec,
  { protocol }: Relay,
  fetch: typeof globalThis.fetch,
): Client {
  const options = { baseURL: `${ROOT}/v1`, apiKey: "none", fetch };
  if (protocol.name === "anthropic")
    return {
      model: createAnthropic(options)(id),
      ...(!id.startsWith("claude-3") && { maxOutputTokens: ANTHROPIC_OUTPUT }),
    };
  if (protocol.name === "google") {
    const google = createGoogleGenerativeAI({ ...options, baseURL: `${ROOT}/v1beta` });
    return { model: google(id), embedder: google.embeddingModel(id) };
  }
  const openai =
    provider === "openai" && endpoints.length === 0
      ? createOpenAI(options)
      : createOpenAICompatible({ ...options, name: "compatible", supportsStructuredOutputs: true });
  return { model: openai.languageModel(id), embedder: openai.embeddingModel(id) };
}

async function complete({ model, maxOutputTokens }: Client, { system, messages, tools = {}, schema }: Prompt) {
  const offered = Object.entries(tools).map(([name, { description, input }]) => [
    name,
    { description, inputSchema: jsonSchema(input) },
  ]);
  const last = messages.at(-1);
  // Anthropic caches a conversation only up to a mark.
  const marked = last &&
    offered.length > 0 && { ...last, providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } } };
  const result = await generateText({
    model,
    maxOutputTokens,
    ...(system && { system }),
    messages: marked ? [...messages.slice(0, -1), marked] : messages,
    tools: Object.fromEntries(offered),
    // The server is given the schema, and the reply stays text: reading it is the caller's job.
    ...(schema && { output: { ...Output.text(), responseFormat: Promise.resolve({ type: "json" as const, schema }) } }),
    providerOptions: { openai: { store: false } },
    maxRetries: 0,
  });
  // OpenRouter's form of signed reasoning, without which some models refuse the next turn.
  const details = valueAt(result.response.body, "choices.0.message.reasoning_details") as JSONValue | undefined;
  const signed = details && { providerOptions: { openaiCompatible: { reasoning_details: details } } };
  return {
    text: result.text,
    reasoning: result.reasoningText ?? "",
    toolCalls: result.toolCalls.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input })),
    isCutOff: result.finishReason === "length",
    messages: result.response.messages
      .filter(({ role }) => role === "assistant")
      .map((message) => ({ ...message, ...signed })),
  };
}

function throughRelay(relay: Relay, signal: AbortSignal, usage: Usage[]): typeof fetch {
  return async (url, init) => {
    const call = {
      method: init?.method ?? "GET",
      path: String(url).slice(ROOT.length),
      headers: Object.fromEntries(new Headers(init?.headers)),
      body: String(init?.body ?? ""),
    };
    let body = "";
    const took = await relay.send(call, { begin() {}, write: (text) => (body += text) }, signal);
    if (took) usage.push(took);
    return new Response(body, { headers: { "content-type": "application/json" } });
  };
}
