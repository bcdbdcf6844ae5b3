import { codeOf, messageOf } from "../../core/errors.ts";
import { send } from "../../core/http.ts";
import { modelName } from "../../core/model.ts";
import { withoutSecrets } from "../../core/redact.ts";
import type { Usage } from "../../core/usage.ts";
import type { Access } from "../access.ts";
import type { Prices } from "../prices.ts";
import type { Protocol } from "../protocols/protocol.ts";
import { askedWait, CallFailure, causeOf, complaintIn } from "./failure.ts";
import type { Prepared } from "./prepare-call.ts";
import { BrokenReply, readReply, type Sink } from "./read-reply.ts";
import { Tally } from "./tally.ts";

/** How long the counts at the end of a stream are waited for, once its reader has left. */
const LINGER_MS = 5000;
/** Errors of a connection that carried the request, so that the provider may have worked on it and charged. */
const AFTER_SENDING = ["UND_ERR_SOCKET", "UND_ERR_HEADERS_TIMEOUT", "ECONNRESET"];
const PROXY_TIMEOUTS = [504, 524];

export type Outcome =
  | { is: "answered"; usage: Usage }
  /** The caller left first, after hearing nothing for `silentMs`. */
  | { is: "abandoned"; usage: Usage; silentMs: number }
  /** `usage` is set if the provider may have charged, and `isBegun` if the caller has seen a part of the reply. */
  | { is: "failed"; usage: Usage | undefined; failure: CallFailure; waitMs: number | undefined; isBegun: boolean };

export interface Exchange {
  call: Prepared & Required<Pick<Prepared, "paid">>;
  protocol: Protocol;
  prices: Prices;
  access: Access;
  sink: Sink;
  signal: AbortSignal;
}

/** Sends one paid request once. It never throws. */
export async function exchange({ call, protocol, prices, access, sink, signal }: Exchange): Promise<Outcome> {
  const { method, path, headers, body, paid } = call;
  const who = `${modelName(paid.model)} at ${new URL(access.endpoint).host}`;
  const tally = new Tally(paid.route, prices, paid.model, Buffer.byteLength(body ?? ""));
  const failure = (status: number, raw: string) => describe(who, access, status, withoutSecrets(raw, [access.key]));
  let [isAccepted, isBegun, isWhole, heard] = [false, false, false, performance.now()];

  const upstream = new AbortController();
  const leave = () => (isWhole ? setTimeout(() => upstream.abort(), LINGER_MS).unref() : upstream.abort());
  signal.addEventListener("abort", leave);
  try {
    const init = { method, headers: { ...headers, ...access.headers }, body, signal: upstream.signal };
    const response = await send(protocol.url(access.endpoint, path), init);
    if (!response.ok) {
      const text = await response.text().catch(() => "");
      const waitMs = askedWait(response.headers, text);
      const usage = PROXY_TIMEOUTS.includes(response.status) ? tally.usage(false) : undefined;
      return { is: "failed", usage, failure: failure(response.status, text), waitMs, isBegun };
    }
    isAccepted = true;
    const begin: Sink["begin"] = (status, type) => {
      isBegun = true;
      sink.begin(status, type);
    };
    const onProgress = (whole: boolean) => {
      [isWhole, heard] = [whole, performance.now()];
    };
    await readReply(response, { ...paid, tally, sink: { begin, write: sink.write }, onProgress });
    return { is: "answered", usage: tally.usage(true) };
  } catch (error) {
    if (signal.aborted) return { is: "abandoned", usage: tally.usage(false), silentMs: performance.now() - heard };
    const cause = (error instanceof Error && error.cause) || error;
    const reason = messageOf(cause);
    const what =
      error instanceof BrokenReply ? reason : `${isAccepted ? "cut its reply short" : "cannot be reached"} (${reason})`;
    const told = error instanceof BrokenReply && error.body ? failure(200, error.body) : undefined;
    const mayBeCharged = told ? isBegun || tally.hasCounts : isAccepted || AFTER_SENDING.includes(codeOf(cause) ?? "");
    return {
      is: "failed",
      usage: mayBeCharged ? tally.usage(false) : undefined,
      failure: told ?? new CallFailure("outage", withoutSecrets(`${who} ${what}.`, [access.key]), undefined),
      waitMs: undefined,
      isBegun,
    };
  } finally {
    signal.removeEventListener("abort", leave);
    upstream.abort();
  }
}

function describe(who: string, { key, keyName }: Access, status: number, body: string): CallFailure {
  const why = causeOf(status, body);
  const reply = { status: status === 200 ? 400 : status, body };
  if (why === "key") {
    // Providers quote the ends of a wrong key.
    const complaint = complaintIn(body).replace(/\S*\*{3,}\S*/g, "[redacted]");
    const message = `${who} ${key ? `refused ${keyName}` : "wants a key"} (${status}): ${complaint}`;
    const next = `Correct ${keyName}, and run the same command again. Finished work is saved.`;
    return new CallFailure(why, message, undefined, { next, fatal: true });
  }
  return new CallFailure(
    why,
    `${who} ${status === 200 ? "failed" : `answered ${status}`}: ${complaintIn(body)}`,
    reply,
  );
}
