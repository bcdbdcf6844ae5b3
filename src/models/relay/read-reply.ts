import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Response } from "undici";
import { type Fields, isFields, parseJson, textAt, valueAt } from "../../common/json.ts";
import type { ApiRoute } from "../protocols/protocol.ts";
import { type Delivery, frameOf } from "./delivery.ts";
import type { Generation } from "./generation.ts";
import type { UsageTally } from "./tally.ts";

/** A reply that began well and is of no use. `body` is the provider's error, if it sent one. */
export class BrokenReply extends Error {
  constructor(
    message: string,
    readonly body = "",
    readonly isInStream = false,
  ) {
    super(message);
  }
}

export interface ReplyReading {
  route: ApiRoute;
  tally: UsageTally;
  generation: Generation;
  delivery: Delivery;
  /** Whether the server has said of other replies why they ended. */
  statesReasons: boolean;
  /** Recognises the events that we asked for and the caller did not. */
  isAdded: ((event: Fields) => boolean) | undefined;
  /** Called with each piece of a stream. `isWhole` is true once only counts can still follow. */
  onProgress(isWhole: boolean): void;
}

const FIELD_OF_EVENT = /^\s*(data|event|id|retry|error)?:/;
/** Enough of a reply to hold the name of any such field. */
const SNIFF_LENGTH = 8;

/**
 * Checks and counts a reply with a good status, and hands it on: a stream as it arrives, and anything else whole.
 * Its first characters tell which it is, since some servers ignore `stream` and some name the wrong content type.
 */
export async function readReply(response: Response, reading: ReplyReading): Promise<void> {
  const decoder = new TextDecoder();
  let stream: StreamReader | undefined;
  let text = "";
  let isSniffed = false;
  try {
    for await (const chunk of response.body ?? []) {
      const piece = decoder.decode(chunk, { stream: true });
      if (stream) {
        stream.feed(piece);
        continue;
      }
      text += piece;
      if (isSniffed) continue;
      isSniffed = text.trimStart().length >= SNIFF_LENGTH;
      if (FIELD_OF_EVENT.test(text)) stream = new StreamReader(reading);
      stream?.feed(text);
    }
    // Some servers leave out the blank line after their last event.
    stream?.feed("\n\n");
  } catch (error) {
    if (!stream?.isWhole) throw error;
  }
  if (!stream) return readWhole(response.status, text, reading);
  if (!stream.isWhole) throw new BrokenReply("cut its reply short");
}

function readWhole(status: number, text: string, reading: ReplyReading): void {
  const { route, tally, delivery } = reading;
  // Gemini's other way to stream is one array.
  const parts = [parseJson(text)].flat();
  if (parts.length === 0 || !parts.every(isFields)) throw new BrokenReply("sent a reply that is not JSON");
  for (const part of parts) tally.add(part);
  if (parts.some(isError)) throw new BrokenReply("failed", text);
  if (!parts.every(route.isReply)) throw new BrokenReply("sent JSON that is not a reply");
  for (const part of parts) readOutput(part, reading);
  checkEnding(reading);
  if (delivery.isBegun) throw new BrokenReply("did not go on with its stream");
  delivery.whole(status, text);
}

class StreamReader {
  isWhole = false;
  private readonly parser = createParser({
    onEvent: (message) => this.take(message),
    onComment: () => this.reading.delivery.keepAlive(),
    // Older releases of llama.cpp send an error in a field of its own.
    onError: ({ field, value }) => {
      if (field === "error") throw new BrokenReply("failed", `{"error":${value}}`, true);
    },
  });

  constructor(private readonly reading: ReplyReading) {}

  feed(text: string): void {
    this.parser.feed(text);
    this.reading.onProgress(this.isWhole);
  }

  private take({ event: name, data }: EventSourceMessage): void {
    const { route, tally, delivery, isAdded } = this.reading;
    if (data.trim() === "") return;
    if (data.trim() === "[DONE]") {
      this.end();
      delivery.event(frameOf(data, name));
      return;
    }
    const event = parseJson(data);
    if (!isFields(event)) throw new BrokenReply("sent an event that is not JSON");
    tally.add(event);
    if (name === "error" || isError(event)) throw new BrokenReply("failed", data, true);
    readOutput(event, this.reading);
    if (route.ends?.(event)) this.end();
    if (!isAdded?.(event)) delivery.event(frameOf(data, name), { isOpening: route.opens?.(event) });
  }

  private end(): void {
    checkEnding(this.reading);
    this.isWhole = true;
  }
}

/** OpenRouter and vLLM tell of a generation that broke inside its choice. */
function isError(event: Fields): boolean {
  const isChoiceBroken = valueAt(event, "choices.0.error") || textAt(event, "choices.0.finish_reason") === "error";
  const isNamedError = event.object === "error" || event.type === "error" || event.type === "response.failed";
  return Boolean(event.error || isChoiceBroken) || isNamedError;
}

function readOutput(event: Fields, { route, generation }: ReplyReading): void {
  if (route.output) generation.add(route.output(event));
  if (generation.kind === "failed") throw new BrokenReply(`broke off with the reason "${generation.reason}"`);
}

function checkEnding({ route, generation, statesReasons }: ReplyReading): void {
  if (route.output && generation.lacksEnding(statesReasons)) throw new BrokenReply("broke off without a reason");
}
