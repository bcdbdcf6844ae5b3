import { generateText, type JSONValue, jsonSchema, Output, type StepResult, streamText, type ToolSet } from "ai";
import { type Fields, isFields, listAt, textAt } from "../../common/json.ts";
import type { Prompt, Reply } from "../backend.ts";
import type { SdkClient } from "./clients.ts";
import { NotStreamed } from "./relay-fetch.ts";

/** A reply as the SDK reads it. The relay decides why it ended. */
export type Completion = Omit<Reply, "isCutOff" | "refusal">;

/** Has the SDK write one request and read its reply. */
export async function complete(client: SdkClient, prompt: Prompt, streams: boolean): Promise<Completion> {
  const request = requestOf(client, prompt);
  if (streams) {
    try {
      return await readStream(request);
    } catch (error) {
      if (!(error instanceof NotStreamed)) throw error;
    }
  }
  const result = await generateText(request);
  return completionOf(result, [result.response.body]);
}

function requestOf(
  { model, maxOutputTokens, providerOptions }: SdkClient,
  { system, messages, tools = {}, schema }: Prompt,
) {
  const offered = Object.entries(tools).map(([name, { description, input }]) => [
    name,
    { description, inputSchema: jsonSchema(input) },
  ]);
  const last = messages.at(-1);
  // Anthropic caches a conversation only up to a mark.
  const withCacheMark = last &&
    offered.length > 0 && { ...last, providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } } };
  return {
    model,
    maxOutputTokens,
    ...(system && { system }),
    messages: withCacheMark ? [...messages.slice(0, -1), withCacheMark] : messages,
    tools: Object.fromEntries(offered) as ToolSet,
    // The server is given the schema, and the reply stays text: reading it is the caller's job.
    ...(schema && { output: { ...Output.text(), responseFormat: Promise.resolve({ type: "json" as const, schema }) } }),
    providerOptions,
    maxRetries: 0,
  };
}

async function readStream(request: ReturnType<typeof requestOf>): Promise<Completion> {
  // Errors are parts of the stream too, and the SDK would also print them.
  const result = streamText({ ...request, includeRawChunks: true, onError() {} });
  const chunks: unknown[] = [];
  for await (const part of result.fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "raw") chunks.push(part.rawValue);
  }
  const [step] = await result.steps;
  return completionOf(step as StepResult<ToolSet>, chunks);
}

type Result = Pick<StepResult<ToolSet>, "text" | "reasoningText" | "toolCalls" | "response">;

function completionOf({ text, reasoningText, toolCalls, response }: Result, chunks: unknown[]): Completion {
  const details = reasoningDetails(chunks) as JSONValue[];
  const signed = details.length > 0 && { providerOptions: { openaiCompatible: { reasoning_details: details } } };
  return {
    text,
    reasoning: reasoningText ?? "",
    toolCalls: toolCalls.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input })),
    messages: response.messages
      .filter(({ role }) => role === "assistant")
      .map((message) => ({ ...message, ...signed })),
  };
}

/** The field that holds the words, for each type of detail that is streamed in pieces. */
const STREAMED_FIELD: Record<string, string> = { "reasoning.text": "text", "reasoning.summary": "summary" };

/** OpenRouter's form of signed reasoning, without which some models refuse the next turn. */
function reasoningDetails(chunks: unknown[]): unknown[] {
  const details: Fields[] = [];
  for (const piece of chunks.flatMap((chunk) => listAt(chunk, "choices.0.delta.reasoning_details")).filter(isFields)) {
    const previous = details.at(-1);
    const field = STREAMED_FIELD[textAt(piece, "type")];
    if (field && previous && previous.type === piece.type && previous.index === piece.index && !previous.signature) {
      const words = textAt(previous, field) + textAt(piece, field);
      const stated = Object.entries(piece).filter(([, value]) => value !== null && value !== "");
      Object.assign(previous, Object.fromEntries(stated), { [field]: words });
    } else details.push({ ...piece });
  }
  if (details.length > 0) return details;
  const wholes = chunks.map((chunk) => listAt(chunk, "choices.0.message.reasoning_details"));
  return wholes.findLast((whole) => whole.length > 0) ?? [];
}
