import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Response } from "undici";
import { type Fields, isFields, parseJson, textAt, valueAt } from "../../core/json.ts";
import type { Route } from "../protocols/protocol.ts";
import type { Tally } from "./tally.ts";

/** A reply that began well and is of no use. `body` is the provider's error, if it sent one. */
export class BrokenReply extends Error {
  constructor(
    message: string,
    readonly body = "",
  ) {
    super(message);
  }
}

/** Where a reply goes. Once it has been written to, the call cannot be repeated behind the caller's back. */
export interface Sink {
  begin(status: number, contentType: string): void;
  write(text: string): void;
}

export interface Reading {
  route: Route;
  tally: Tally;
  sink: Sink;
  /** Tells the events that we asked for and the caller did not. */
  isAdded: ((event: Fields) => boolean) | undefined;
  /** Called with each piece that arrives. `isWhole` is true once only counts can still follow. */
  onProgress(isWhole: boolean): void;
}

/** OpenRouter and vLLM tell of a generation that broke inside its choice. */
function isError(event: Fields): boolean {
  const isChoiceBroken =
    valueAt(event, "choices.0.error") || /^(error|abort)$/.test(textAt(event, "choices.0.finish_reason"));
  return Boolean(event.error || isChoiceBroken) || event.type === "error" || event.type === "response.failed";
}

/** Checks and counts a reply with a good status, and hands it on: a stream as it arrives, and anything else whole. */
export async function readReply(response: Response, reading: Reading): Promise<void> {
  const type = response.headers.get("content-type") ?? "application/json";
  if (type.includes("event-stream")) return readStream(response, reading);
  const { route, tally, sink } = reading;
  const text = await response.text();
  // Gemini's other way to stream is one array.
  const parts = [parseJson(text)].flat();
  if (parts.length === 0 || !parts.every(isFields)) throw new BrokenReply("sent a reply that is not JSON");
  for (const part of parts) tally.add(part);
  if (parts.some(isError)) throw new BrokenReply("failed", text);
  if (!parts.every(route.isReply)) throw new BrokenReply("sent JSON that is not a reply");
  sink.begin(response.status, "application/json");
  sink.write(text);
}

async function readStream(response: Response, { route, tally, sink, isAdded, onProgress }: Reading): Promise<void> {
  let [isBegun, isWhole] = [false, false];
  const onEvent = ({ event: name, data }: EventSourceMessage) => {
    if (data.trim() === "") return;
    if (data.trim() === "[DONE]") isWhole ||= isBegun;
    else {
      const event = parseJson(data);
      if (!isFields(event)) throw new BrokenReply("sent an event that is not JSON");
      tally.add(event);
      if (isError(event)) throw new BrokenReply("failed", data);
      isWhole ||= route.ends?.(event) ?? false;
      if (isAdded?.(event)) return;
      if (!isBegun) sink.begin(response.status, "text/event-stream");
      isBegun = true;
    }
    if (isBegun) sink.write(`${name ? `event: ${name}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`);
  };
  const parser = createParser({ onEvent, onComment: () => isBegun && sink.write(":\n\n") });
  const decoder = new TextDecoder();
  try {
    for await (const chunk of response.body ?? []) {
      parser.feed(decoder.decode(chunk, { stream: true }));
      onProgress(isWhole);
    }
    // Some servers leave out the blank line after their last event.
    parser.feed("\n\n");
  } catch (error) {
    if (!isWhole) throw error;
  }
  if (!isWhole) throw new BrokenReply("cut its reply short");
}
