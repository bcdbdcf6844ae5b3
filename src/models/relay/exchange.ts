import { codeOf, messageOf } from "../../domain/errors.ts";
import { modelName } from "../../domain/model.ts";
import type { Usage } from "../../domain/usage.ts";
import { send } from "../../system/http.ts";
import { withoutSecrets } from "../../system/redact.ts";
import type { Access } from "../access.ts";
import type { Silence } from "../call-log.ts";
import type { Prices } from "../prices.ts";
import type { WireProtocol } from "../protocols/protocol.ts";
import type { Delivery } from "./delivery.ts";
import type { Endpoint } from "./endpoint-pool.ts";
import { askedWait, CallFailure, causeOf, type ErrorReply, errorMessageIn } from "./failure.ts";
import { Generation } from "./generation.ts";
import type { PreparedCall } from "./prepare-call.ts";
import { BrokenReply, readReply } from "./read-reply.ts";
import { UsageTally } from "./tally.ts";

/** How long to wait for the usage counts at the end of a stream, which some servers never close. */
const LINGER_MS = 5000;
/** Errors of a connection that carried the request, so that the provider may have worked on it and charged. */
const AFTER_SENDING = ["UND_ERR_SOCKET", "UND_ERR_HEADERS_TIMEOUT", "ECONNRESET"];
const PROXY_TIMEOUTS = [504, 524];

export type ExchangeOutcome =
  | { is: "answered"; usage: Usage; generation: Generation }
  /** The caller left first. */
  | { is: "abandoned"; usage: Usage; silence: Silence }
  /** `usage` is set if the provider may have charged, and `canRepeat` if the caller would not notice another try. */
  | { is: "failed"; usage: Usage | undefined; failure: CallFailure; waitMs: number | undefined; canRepeat: boolean };

export interface Exchange {
  call: PreparedCall & Required<Pick<PreparedCall, "paid">>;
  protocol: WireProtocol;
  prices: Prices;
  endpoint: Pick<Endpoint, "access" | "statesReasons">;
  delivery: Delivery;
  signal: AbortSignal;
}

/** Sends one paid request once. It never throws. */
export async function exchange({
  call,
  protocol,
  prices,
  endpoint,
  delivery,
  signal,
}: Exchange): Promise<ExchangeOutcome> {
  const { method, path, headers, body, paid } = call;
  const { access, statesReasons } = endpoint;
  const target = `${modelName(paid.model)} at ${new URL(access.endpoint).host}`;
  const tally = new UsageTally(paid.route, prices, paid.model, Buffer.byteLength(body ?? ""));
  const generation = new Generation();
  const failure = (status: number, raw: string, isEvent = false) =>
    describe(target, access, { status, body: withoutSecrets(raw, [access.key]), isEvent });
  let isAccepted = false;
  let isStreaming = false;
  let lastDataAt = performance.now();

  const upstream = new AbortController();
  let linger: NodeJS.Timeout | undefined;
  const onProgress = (isWhole: boolean) => {
    isStreaming = true;
    lastDataAt = performance.now();
    if (isWhole) linger ??= setTimeout(() => upstream.abort(), LINGER_MS);
  };
  // Once the reply is whole, its counts are still waited for.
  const onCallerAbort = () => {
    if (!linger) upstream.abort();
  };
  signal.addEventListener("abort", onCallerAbort);
  delivery.startTry();
  try {
    const init = { method, headers: { ...headers, ...access.headers }, body, signal: upstream.signal };
    const response = await send(protocol.url(access.endpoint, path), init);
    if (!response.ok) {
      const text = await response.text().catch(() => "");
      const waitMs = askedWait(response.headers, text);
      const usage = PROXY_TIMEOUTS.includes(response.status) ? tally.usage(false) : undefined;
      return { is: "failed", usage, failure: failure(response.status, text), waitMs, canRepeat: true };
    }
    isAccepted = true;
    await readReply(response, { ...paid, tally, generation, delivery, statesReasons, onProgress });
    return { is: "answered", usage: tally.usage(true), generation };
  } catch (error) {
    if (signal.aborted) {
      const silence = {
        ms: performance.now() - lastDataAt,
        hasStreamed: isStreaming,
        mayBeThinking: isStreaming && generation.isEmpty,
      };
      return { is: "abandoned", usage: tally.usage(false), silence };
    }
    if (error instanceof BrokenReply && error.body) {
      return {
        is: "failed",
        usage: tally.showsWork ? tally.usage(false) : undefined,
        failure: failure(200, error.body, error.isInStream),
        waitMs: askedWait(new Headers(), error.body),
        canRepeat: !delivery.isCommitted,
      };
    }
    const cause = (error instanceof Error && error.cause) || error;
    const loss = isAccepted ? "cut its reply short" : "cannot be reached";
    const what = error instanceof BrokenReply ? error.message : `${loss} (${messageOf(cause)})`;
    const mayBeCharged = isAccepted || AFTER_SENDING.includes(codeOf(cause) ?? "");
    return {
      is: "failed",
      usage: mayBeCharged ? tally.usage(false) : undefined,
      failure: new CallFailure("outage", withoutSecrets(`${target} ${what}.`, [access.key]), undefined),
      waitMs: undefined,
      canRepeat: !delivery.isBegun,
    };
  } finally {
    clearTimeout(linger);
    signal.removeEventListener("abort", onCallerAbort);
    upstream.abort();
  }
}

function describe(target: string, { key, keyName }: Access, { status, body, isEvent }: ErrorReply): CallFailure {
  const why = causeOf(status, body);
  const reply = { status: status === 200 ? 400 : status, body, isEvent };
  if (why === "key") {
    // Providers quote the ends of a wrong key.
    const complaint = errorMessageIn(body).replace(/\S*\*{3,}\S*/g, "[redacted]");
    const message = `${target} ${key ? `refused ${keyName}` : "wants a key"} (${status}): ${complaint}`;
    const next = `Correct ${keyName}, and run the same command again. Finished work is saved.`;
    return new CallFailure(why, message, undefined, { next, fatal: true });
  }
  return new CallFailure(
    why,
    `${target} ${status === 200 ? "failed" : `answered ${status}`}: ${errorMessageIn(body)}`,
    reply,
  );
}
