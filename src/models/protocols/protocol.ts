import { type Fields, isFields, textAt } from "../../common/json.ts";
import type { ModelSpec } from "../../domain/model.ts";
import type { Tokens } from "../../domain/usage.ts";
import type { Billing } from "../prices.ts";

export type ReplyUsage = Partial<Tokens> & Billing;

/** What a reply, or one event of a stream, holds of the model's answer. Reasoning is left out. */
export interface ReplyOutput {
  text: string;
  hasToolCall: boolean;
  /** Words that the provider marks as a refusal. */
  refusal: string;
  /** The provider's word for why the model stopped, or empty. */
  reason: string;
}

/** A kind of request that costs money. */
export interface ApiRoute {
  /** Its first group is the model, where the body does not name it. */
  path: RegExp;
  /** Whether a whole, unstreamed reply has this route's shape. */
  isReply(reply: Fields): boolean;
  /** The counts in a reply or in one event of a stream. They are running totals. */
  counts(reply: Fields): ReplyUsage | undefined;
  /** Absent where the reply is not a model's turn, as for embeddings. */
  output?(reply: Fields): ReplyOutput;
  /** Whether an event only opens a stream or keeps it open, and holds nothing that the model wrote. */
  opens?(event: Fields): boolean;
  /** Whether a stream is whole once this event has come. */
  ends?(event: Fields): boolean;
  /** Returns the request with the user's model settings applied. */
  applySettings?(body: Fields, model: ModelSpec): Fields;
  /**
   * For streams that report usage only on request. Returns a request that asks for it, and a test for the added event.
   */
  askForCounts?(body: Fields): { body: Fields; isAdded(event: Fields): boolean } | undefined;
}

/** One provider's HTTP API. Paths start at its root, and only those named here are relayed. */
export interface WireProtocol {
  name: "openai" | "anthropic" | "google";
  routes: ApiRoute[];
  /** `METHOD path` of the requests that cost nothing. */
  free: RegExp;
  /** The request headers that are passed on, beside the usual ones. */
  headers: RegExp;
  url(endpoint: string, path: string): string;
  authorize(key: string): Record<string, string>;
  /** Names the part of a request that would make the provider reach the web or run unmetered, if there is one. */
  forbidden(body: Fields, model: string): string | undefined;
  errorBody(status: number, message: string): Fields;
}

/** Returns `fields` without those that are undefined. */
export function definedFields(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** The texts at one path in each of some parts, joined. */
export function textsAt(parts: unknown[], path: string): string {
  return parts.map((part) => textAt(part, path)).join("");
}

export function isWebAddress(value: unknown): boolean {
  return typeof value === "string" && /^\s*(https?|gs):/i.test(value);
}

/** The parts of a conversation's messages, and the parts within those. A tool call's arguments are not entered. */
export function partsOf(value: unknown, depth = 0): Fields[] {
  if (depth > 8) return [];
  if (Array.isArray(value)) return value.flatMap((item) => partsOf(item, depth + 1));
  if (!isFields(value)) return [];
  return [value, ...[value.content, value.parts, value.output].flatMap((inner) => partsOf(inner, depth + 1))];
}
