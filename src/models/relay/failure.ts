import type { Ending } from "../../core/attempt.ts";
import { Fault } from "../../core/errors.ts";
import { listAt, parseJson, textAt, valueAt } from "../../core/json.ts";

/**
 * Why a call got no answer. `context` and `output` are the agent's doing: a conversation that grew too long, and
 * a reply that the server could not parse or would not give. All the others are ours.
 */
export type Cause = "outage" | "rate-limit" | "quota" | "key" | "address" | "request" | "context" | "output";

const CODES: Record<Cause, string> = {
  outage: "model-outage",
  "rate-limit": "rate-limited",
  quota: "quota-spent",
  key: "bad-key",
  address: "no-such-model",
  request: "request-refused",
  context: "context-limit",
  output: "reply-refused",
};

export class CallFailure extends Fault {
  constructor(
    readonly why: Cause,
    message: string,
    /** The provider's reply, without keys, to hand on to an agent program. */
    readonly reply: { status: number; body: string } | undefined,
    details: { next?: string; fatal?: boolean } = {},
  ) {
    super(CODES[why], message, { ...details, log: reply?.body ?? "" });
  }

  /** How the attempt ends, if this was the agent's doing. */
  get ending(): Ending | undefined {
    if (this.why === "context") return { how: "context-limit", detail: this.message };
    return this.why === "output" ? { how: "failed", detail: this.message } : undefined;
  }

  get isWorthRetrying(): boolean {
    return this.why === "outage" || this.why === "rate-limit" || this.why === "quota";
  }
}

const CONTEXT =
  /context[_ ](length|window|size|limit)|prompt is too long|input is too long|input token count.*exceeds|maximum (prompt|model) length|request_too_large/i;
const OUTPUT =
  /(pars(e|ing)|decod(e|ing)).{0,40}(tool.?call|input at pos)|tool_use_failed|does not match the expected.{0,30}format|content[_ ](filter|policy)|invalid_prompt|input was flagged|MALFORMED_FUNCTION_CALL/i;
const QUOTA =
  /insufficient[_ ](quota|credits|balance)|credit balance is too low|billing_hard_limit|specified .*usage limits/i;
const KEY = /API_KEY_INVALID|API key (not valid|expired)|invalid[_ ](x-)?api[_ -]key|authentication_error/i;

/** llama.cpp says this to every request in flight when their shared cache is full. */
const CROWDED = /context size has been exceeded/i;

/** `status` is 200 for an error inside a reply or a stream. */
export function causeOf(status: number, body: string): Cause {
  const error = errorIn(body);
  const text = typeof error === "string" ? error : JSON.stringify(error);
  if (status === 401 || (status !== 429 && status < 500 && KEY.test(text))) return "key";
  if (status === 402 || QUOTA.test(text)) return "quota";
  if (status === 429 || status === 529 || (status === 200 && /rate.?limit|overloaded/i.test(text))) return "rate-limit";
  if (CROWDED.test(text)) return "outage";
  if (CONTEXT.test(text)) return "context";
  if (OUTPUT.test(text)) return "output";
  if (status === 404 || status === 405 || (status >= 300 && status < 400) || /model_not_found/.test(text))
    return "address";
  if (status === 403) return "key";
  return status >= 400 && status < 500 && ![408, 409, 425, 499].includes(status) ? "request" : "outage";
}

/** The error by itself. The event around it may repeat the request, whose words must not be taken for the error's. */
function errorIn(body: string): unknown {
  const json = [parseJson(body)].flat().at(-1);
  const places = [
    "error",
    "response.error",
    "choices.0.error",
    "choices.0.native_finish_reason",
    "choices.0.finish_reason",
  ];
  return places.map((path) => valueAt(json, path)).find(Boolean) ?? (valueAt(json, "response") ? "" : (json ?? body));
}

/** The sentence in a provider's error. */
export function complaintIn(body: string): string {
  const error = errorIn(body);
  const found = ["message", "detail", ""].map((path) => textAt(error, path)).find(Boolean);
  return (found ?? JSON.stringify(error)).replace(/\s+/g, " ").trim().slice(0, 300);
}

/** How long the provider asks us to wait, in milliseconds. */
export function askedWait(headers: Pick<Headers, "get">, body: string): number | undefined {
  const after = headers.get("retry-after")?.trim() ?? "";
  const delays = listAt(parseJson(body), "error.details").map((detail) => textAt(detail, "retryDelay"));
  const waits = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Math.max(0, Date.parse(after) - Date.now()),
    ...delays.map((delay) => Number.parseFloat(delay) * 1000),
  ];
  return waits.find((wait) => wait >= 0);
}
