import { hashData } from "../common/hash.ts";
import type { ModelSpec } from "../domain/model.ts";
import { Retrieval } from "../domain/retrieval.ts";
import type { AgentSpec } from "../domain/run.ts";
import type { Model } from "../models/model.ts";
import type { Query } from "../repository/code/search/search.ts";
import type { Protocol } from "../settings/protocol.ts";

/** Code has few characters to a token, and a text that is too long fails its whole batch. */
const CHARACTERS_PER_TOKEN = 2;
const DEFAULT_CONTEXT_TOKENS = 2048;

/** The settings for searching with an embedding model, or undefined if none is named. */
export async function denseOf(
  retrieval: Retrieval | undefined,
  open: (spec: ModelSpec) => Promise<Pick<Model, "embed">>,
): Promise<Query["dense"]> {
  if (!retrieval) return undefined;
  const { provider, id, endpoints, contextTokens = DEFAULT_CONTEXT_TOKENS } = retrieval.model;
  const model = await open(retrieval.model);
  const longest = CHARACTERS_PER_TOKEN * contextTokens;
  const embedder = { id: hashData([provider, id, endpoints]), longest, embed: (texts: string[]) => model.embed(texts) };
  return { embedder, mode: retrieval.mode };
}

/** The part of an agent's options that says how it searches. */
export function specifyRetrieval({ retrieval }: Protocol): AgentSpec["options"] {
  return retrieval ? { retrieval: JSON.parse(JSON.stringify(retrieval)) } : {};
}

export function retrievalOf({ options }: AgentSpec): Retrieval | undefined {
  return Retrieval.optional().parse(options.retrieval);
}
