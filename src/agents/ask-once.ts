import type { ModelSpec } from "../domain/model.ts";
import { type Calls, NO_TOKENS } from "../domain/usage.ts";
import { BYTES_PER_TOKEN } from "../models/relay/tally.ts";
import type { AgentResult, ReplyContext } from "./agent.ts";

/** Sends one prompt, and adds it and the reply to the transcript. */
export async function askOnce(spec: ModelSpec, content: string, context: ReplyContext): Promise<AgentResult> {
  const { models, emit } = context;
  emit({ type: "prompt", text: content });
  const model = await models.open(spec, context);
  const { text, reasoning, isCutOff } = await model.reply({ messages: [{ role: "user", content }] });
  if (reasoning) emit({ type: "reasoning", text: reasoning });
  emit({ type: "message", text });
  if (isCutOff)
    return { ending: { how: "output-limit", detail: "The reply ran past the model's limit on output." }, reply: text };
  return {
    ending: text.trim() ? { how: "finished" } : { how: "failed", detail: "The model's reply was empty." },
    reply: text,
  };
}

/** Estimates the usage of `calls` calls whose prompts are about `length` characters long. */
export function likelyCalls(calls: number, length: number, outputEach = 2000): Calls {
  return { ...NO_TOKENS, calls, input: calls * (100 + length / BYTES_PER_TOKEN), output: calls * outputEach };
}
