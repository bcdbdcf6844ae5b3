import type { IncomingMessage, ServerResponse } from "node:http";
import { promisify } from "node:util";
import { unzip } from "node:zlib";
import { parseJson, textAt } from "../../common/json.ts";
import { messageOf } from "../../domain/errors.ts";
import { LimitReached, type Meter } from "../meter.ts";
import { EVENT_STREAM, frameOf } from "../relay/delivery.ts";
import { CallFailure } from "../relay/failure.ts";
import { Refusal } from "../relay/prepare-call.ts";
import type { Relay } from "../relay/relay.ts";

const LARGEST_REQUEST = 64 * 2 ** 20;

/** Answers one request of an agent to its model, in the provider's own form. `path` starts at the API's root. */
export async function serveModel(
  { relay, meter, closing }: { relay: Relay; meter: Meter; closing: AbortSignal },
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const disconnected = new AbortController();
  response.on("close", () => disconnected.abort());
  const sink = {
    begin: (status: number, type: string) => void response.writeHead(status, { "content-type": type }),
    write: (text: string) => void response.write(text),
  };
  try {
    const call = { method: request.method ?? "", path, headers: request.headers, body: await bodyOf(request) };
    const ending = meter.callLog.stuckEnding;
    if (ending) meter.halt(new LimitReached(ending));
    await relay.send(call, sink, AbortSignal.any([disconnected.signal, closing]));
    response.end();
  } catch (error) {
    const providerError = error instanceof CallFailure && !meter.halted ? error.reply : undefined;
    if (providerError?.isEvent && !disconnected.signal.aborted && passOnErrorEvent(providerError.body, response))
      return;
    // A stream that broke must not look whole. What was written goes out first.
    if (response.headersSent || disconnected.signal.aborted) return void response.socket?.destroySoon();
    // Programs probe the address with HEAD and GET.
    if (error instanceof Refusal && request.method === "POST") {
      meter.emit({ type: "note", text: error.message });
      meter.callLog.refused(error.message);
    }
    const status = providerError?.status ?? statusOf(error, meter);
    const body = providerError?.body ?? JSON.stringify(relay.protocol.errorBody(status, messageOf(error)));
    response.writeHead(status, { "content-type": "application/json", "x-should-retry": "false" }).end(body);
  }
}

function statusOf(error: unknown, meter: Meter): number {
  if (error instanceof Refusal) return error.status;
  return meter.halted ? 402 : 502;
}

/**
 * Tells the program of an error in a stream as the provider did, so that it can wait, make room or give up.
 * Returns true if that ended the response, as it does where the protocol has a type of event for errors.
 */
function passOnErrorEvent(data: string, response: ServerResponse): boolean {
  const type = textAt(parseJson(data), "type");
  if (type !== "error" && type !== "response.failed") {
    if (response.headersSent) response.write(frameOf(data));
    return false;
  }
  if (!response.headersSent) response.writeHead(200, { "content-type": EVENT_STREAM });
  response.end(frameOf(data, type));
  return true;
}

async function bodyOf(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes <= LARGEST_REQUEST) chunks.push(chunk);
  }
  if (bytes > LARGEST_REQUEST) throw new Refusal(413, `The request is larger than ${LARGEST_REQUEST / 2 ** 20} MB.`);
  const encoding = request.headers["content-encoding"] ?? "identity";
  if (encoding === "identity") return Buffer.concat(chunks).toString();
  const unzipped = await promisify(unzip)(Buffer.concat(chunks), { maxOutputLength: LARGEST_REQUEST }).catch(() => {
    throw new Refusal(415, `The gateway cannot read this request, whose encoding is ${encoding}.`);
  });
  return unzipped.toString();
}
