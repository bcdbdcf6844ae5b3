import { parseJson, valueAt } from "../../common/json.ts";
import { EVENT_STREAM, frameOf } from "../relay/delivery.ts";
import type { Relay, RelayResponse } from "../relay/relay.ts";

/** Never looked up: the relay takes every request, and adds the address and the key. */
export const ROOT = "http://relay.invalid";

/** The server ignored `stream`. Its reply is kept for the same call in the SDK's unstreamed form. */
export class NotStreamed extends Error {}

/** The SDK rejects a Chat Completions stream without a finish reason, which the relay has found to be whole. */
const LAST_CHUNK = frameOf(JSON.stringify({ choices: [{ delta: {}, finish_reason: "stop" }] }));

/**
 * The `fetch` that the SDK uses for one call. It gives the SDK only whole replies, so the relay can retry any break.
 */
export class RelayFetch {
  readonly answers: RelayResponse[] = [];
  /** What the relay threw, which the SDK may wrap. Any other error is the SDK's own. */
  failure: unknown;
  private kept: string | undefined;

  constructor(
    private readonly relay: Relay,
    private readonly signal: AbortSignal,
    private readonly hasFallback = false,
  ) {}

  readonly fetch: typeof fetch = async (url, init) => {
    const { kept } = this;
    this.kept = undefined;
    if (kept !== undefined) return responseOf(kept, "application/json");

    const call = {
      method: init?.method ?? "GET",
      path: String(url).slice(ROOT.length),
      headers: Object.fromEntries(new Headers(init?.headers)),
      body: String(init?.body ?? ""),
      hasFallback: this.hasFallback,
    };
    let type = "";
    let body = "";
    const sink = {
      isBuffered: true,
      begin(_status: number, contentType: string) {
        type = contentType;
        body = "";
      },
      write(text: string) {
        body += text;
      },
    };
    const answer = await this.relay.send(call, sink, this.signal).catch((error: unknown) => {
      this.failure = error;
      throw error;
    });
    if (answer) this.answers.push(answer);

    if (type === EVENT_STREAM) {
      const lacksReason = call.path.endsWith("/chat/completions") && !answer?.generation.reason;
      return responseOf(lacksReason ? body + LAST_CHUNK : body, type);
    }
    // The events of a Gemini stream have the form of its whole replies.
    if (call.path.includes(":streamGenerateContent")) {
      const frames = [parseJson(body)].flat().map((part) => frameOf(JSON.stringify(part)));
      return responseOf(frames.join(""), EVENT_STREAM);
    }
    if (valueAt(parseJson(call.body), "stream") !== true) return responseOf(body, type);
    this.kept = body;
    throw new NotStreamed();
  };
}

function responseOf(body: string, type: string): Response {
  return new Response(body, { headers: { "content-type": type } });
}
