import { embedMany } from "ai";
import { Fault, messageOf } from "../domain/errors.ts";
import { type ModelSpec, modelName } from "../domain/model.ts";
import type { Usage } from "../domain/usage.ts";
import type { Backend, Prompt, Reply } from "./backend.ts";
import { likelyApi, type OpenAiApi } from "./openai-api.ts";
import { noEmbeddings } from "./parse-model.ts";
import { CallFailure, WANTS_RESPONSES } from "./relay/failure.ts";
import type { Relay } from "./relay/relay.ts";
import { clientFor } from "./sdk/clients.ts";
import { complete } from "./sdk/complete.ts";
import { RelayFetch } from "./sdk/relay-fetch.ts";

// The SDK would print its advice on standard output, where results go.
globalThis.AI_SDK_LOG_WARNINGS ??= false;

/** A refusal of `stream` or `stream_options`. OpenAI streams some models only to verified organisations. */
const NAMES_STREAMING = /\bstream|include_usage/i;
const NAMES_ROUTE = /\b(responses|route|endpoint|path|url)\b/i;

/**
 * Calls a provider through the AI SDK, which writes and reads each protocol. Retries are the relay's.
 * Calls stream, so that a model which is at work can be told from a server which is down.
 */
export class SdkBackend implements Backend {
  private streams = true;
  /** The API that the server has asked for, or that it has answered in. */
  private api: OpenAiApi | undefined;

  constructor(
    private readonly spec: ModelSpec,
    private readonly relay: Relay,
    private readonly signal: AbortSignal,
  ) {}

  /** Where the server rejects the form of the request, the other form is tried, and kept for the later calls. */
  async complete(prompt: Prompt): Promise<{ value: Reply; usage: Usage[] }> {
    const { spec, streams } = this;
    const hasTools = Object.keys(prompt.tools ?? {}).length > 0;
    const api = this.api ?? likelyApi(spec, hasTools);
    const mayChangeApi = spec.provider === "openai" && spec.endpoints.length > 0 && !spec.api && !this.api;
    const transport = new RelayFetch(this.relay, this.signal, mayChangeApi && api === "responses");
    const client = clientFor(spec, { protocol: this.relay.protocol.name, api, hasTools, fetch: transport.fetch });
    try {
      const completion = await complete(client, prompt, streams);
      if (hasTools) this.api = api;
      const { kind, refusal } = transport.answers.at(-1)?.generation ?? {};
      return { value: { ...completion, isCutOff: kind === "cut-off", refusal }, usage: usageOf(transport) };
    } catch (thrown) {
      const error = transport.failure ?? this.unreadable(thrown);
      if (!(error instanceof CallFailure)) throw error;
      if (streams && error.why === "request" && NAMES_STREAMING.test(error.message)) this.streams = false;
      else if (mayChangeApi && rejectsApi(api, error)) this.api = api === "chat" ? "responses" : "chat";
      else throw error;
      return this.complete(prompt);
    }
  }

  async embed(values: string[]): Promise<{ value: number[][]; usage: Usage[] }> {
    const { spec, relay } = this;
    const transport = new RelayFetch(relay, this.signal);
    const choice = {
      protocol: relay.protocol.name,
      api: likelyApi(spec, false),
      hasTools: false,
      fetch: transport.fetch,
    };
    const { embedder } = clientFor(spec, choice);
    if (!embedder) throw noEmbeddings(spec);
    const { embeddings } = await embedMany({ model: embedder, values, maxRetries: 0 }).catch((error: unknown) => {
      throw transport.failure ?? this.unreadable(error);
    });
    return { value: embeddings, usage: usageOf(transport) };
  }

  /** What the SDK finds wrong with a reply is the provider's failure. In a stream, it may report that as plain data. */
  private unreadable(error: unknown): Fault {
    const problem = error instanceof Error ? messageOf(error) : JSON.stringify(error);
    return new Fault(
      "model-outage",
      `${modelName(this.spec)} sent a reply that cannot be read: ${problem.slice(0, 300)}`,
    );
  }
}

function rejectsApi(api: OpenAiApi, { why, log }: CallFailure): boolean {
  if (why === "address") return api === "responses";
  return why === "request" && (api === "chat" ? WANTS_RESPONSES : NAMES_ROUTE).test(log);
}

function usageOf({ answers }: RelayFetch): Usage[] {
  return answers.map(({ usage }) => usage);
}
