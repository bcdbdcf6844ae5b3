import type { ModelMessage } from "ai";
import type { Fields } from "../common/json.ts";
import type { Usage } from "../domain/usage.ts";

/** One request to a model, as plain data. */
export interface Prompt {
  system?: string | undefined;
  messages: ModelMessage[];
  /** By name. `input` is a JSON Schema. */
  tools?: Record<string, { description: string; input: Fields }>;
  /** A JSON Schema that the server enforces on the reply, if it can. */
  schema?: Fields | undefined;
}

export interface Reply {
  text: string;
  reasoning: string;
  /** As the model made them: the name may be unknown, and the input anything. */
  toolCalls: { id: string; name: string; input: unknown }[];
  /** It stopped at the limit on output. */
  isCutOff: boolean;
  /** The words or the reason with which the model, or its provider's policy, declined. */
  refusal?: string | undefined;
  /** The reply as the next request must repeat it, with any signed reasoning. */
  messages: ModelMessage[];
}

/** Answers a model's calls, and meters them. It is a provider's API, or an agent program with its tools off. */
export interface Backend {
  complete(prompt: Prompt): Promise<{ value: Reply; usage: Usage[] }>;
  embed(texts: string[]): Promise<{ value: number[][]; usage: Usage[] }>;
}
