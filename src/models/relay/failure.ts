import { listAt, parseJson, textAt, valueAt } from "../../common/json.ts";
import type { Ending } from "../../domain/attempt.ts";
import { Fault } from "../../domain/errors.ts";
import { MALFORMED_CALL, stopKindOf } from "../protocols/stop-reasons.ts";

/**
 * Why a call got no answer. Three causes are the agent's result: `context`, a conversation that grew too long; `output`,
 * a tool call that the server could not parse; and `refusal`, a request that the model or a policy declined.
 */
export type Cause = "outage" | "rate-limit" | "quota" | "key" | "address" | "request" | AgentCause;
type AgentCause = "context" | "output" | "refusal";

const CODES: Record<Cause, string> = {
  outage: "model-outage",
  "rate-limit": "rate-limited",
  quota: "quota-spent",
  key: "bad-key",
  address: "no-such-model",
  request: "request-refused",
  context: "context-limit",
  output: "malformed-reply",
  refusal: "reply-refused",
};

const ENDINGS: Partial<Record<Cause, Ending["how"]>> = {
  context: "context-limit",
  output: "failed",
  refusal: "refused",
};

/** A provider's error without keys, to hand on to an agent program. */
export interface ErrorReply {
  status: number;
  body: string;
  /** The body was an event of a stream. */
  isEvent?: boolean;
}

export class CallFailure extends Fault {
  constructor(
    readonly why: Cause,
    message: string,
    readonly reply: ErrorReply | undefined,
    details: { next?: string; fatal?: boolean } = {},
  ) {
    super(CODES[why], message, { ...details, log: reply?.body ?? "", retry: why !== "refusal" });
  }

  /** How the attempt ends, if this was the agent's doing. */
  get ending(): Ending | undefined {
    const how = ENDINGS[this.why];
    return how && { how, detail: this.message };
  }

  get isWorthRetrying(): boolean {
    return this.why === "outage" || this.why === "rate-limit" || this.why === "quota";
  }
}

/** For a refusal that came as a reply, and not as an error. */
export function refusedBy(model: string, words: string): CallFailure {
  return new CallFailure("refusal", `${model} refused the request: ${words}`, undefined);
}

/** Whether a model was reached, and gave no answer to a question: it refused, or did not keep to the form. */
export function isNoAnswer(error: unknown): boolean {
  return error instanceof Fault && ["unreadable-reply", CODES.output, CODES.refusal].includes(error.code);
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "i");
}

const KEY = anyOf(
  /API_KEY_INVALID/,
  /API key (not valid|expired)/,
  /invalid[_ ](x-)?api[_ -]key/,
  /authentication_error/,
);
const QUOTA = anyOf(
  /insufficient[_ ](quota|credits|balance)/,
  /credit[_ ]balance[_ ](is too low|exhausted)/,
  /billing_hard_limit/,
  /specified .*usage limits/,
  /spend_limit_(reached|exceeded)/,
);
const RATE_LIMIT = anyOf(/rate.?limit/, /overloaded/, /slow_down/);

/** Words for a failure of the server itself. They outweigh whatever else the message mentions. */
const SERVER_FAILURE = anyOf(
  /unavailable|unreachable|overloaded|is down\b/,
  /out of memory|\bOOM\b|failed to (load|allocate)|crashed/,
  /timed out|\btimeout\b/,
  /internal (server )?error|content_filter_error/,
  // llama.cpp says this to every request in flight when their shared cache is full.
  /context size has been exceeded/,
);
const SERVER_ERROR_CODE = /^((internal_)?server_error|api_error|internal(_error)?|unavailable|deadline_exceeded)$/i;
/** Statuses below 500 that ask for another try, or tell of a server behind the one that answered. */
const TRANSIENT_STATUSES = [408, 409, 423, 424, 425, 498, 499];

const CONTEXT_CODES = ["context_length_exceeded", "exceed_context_size_error", "request_too_large"];
/** Each pattern states that the request was at fault. To name the context or a filter is not enough. */
const WORDING: Record<AgentCause, RegExp> = {
  context: anyOf(
    /(exceed|longer than|(larg|great)er than|too (long|large)).{0,80}context[_ ]?(length|window|size|limit)/,
    /context[_ ]?(length|window|size|limit).{0,40}(exceed|overflow|is full|is only)/,
    /maximum (context|prompt|model) length/,
    /(prompt|input) is too long|input token count.*exceeds|context (the )?overflow/,
  ),
  output: anyOf(
    /(pars(e|ing)|decod(e|ing)).{0,40}(tool.?call|input at pos)/,
    /does not match the expected.{0,30}format/,
  ),
  refusal: anyOf(
    /(input|prompt|request|content|message|chat) (was|has been) flagged|invalid prompt:/,
    /(blocked|rejected|filtered|refused).{0,60}(content|safety|usage)[_ ](filter|polic|management|system)/,
    /violat.{0,40}(content|usage)[_ ]polic|(content|misalignment)[_ ]?policy[_ ]?violation/,
  ),
};

/** OpenAI's words for a model, or a use of one, that Chat Completions does not serve. Azure's come last. */
export const WANTS_RESPONSES = anyOf(
  /v1\/responses|responses (API|endpoint)/,
  /OperationNotSupported|requested operation is unsupported/,
);

/** `status` is 200 for an error inside a reply or a stream. */
export function causeOf(httpStatus: number, body: string): Cause {
  const error = errorIn(body);
  const text = typeof error === "string" ? error : JSON.stringify(error);
  const codes = ["", "code", "type", "status"].map((path) => textAt(error, path).toLowerCase());
  const status = httpStatus === 200 ? statusIn(error, codes) : httpStatus;

  if (status === 401 || (status !== 429 && status < 500 && KEY.test(text))) return "key";
  if (status === 402 || QUOTA.test(text)) return "quota";
  if (status === 429 || status === 529 || (httpStatus === 200 && RATE_LIMIT.test(text))) return "rate-limit";
  // Some proxies wrap any error in a 500, but this code can mean only one thing.
  if (status <= 500 && codes.some((code) => CONTEXT_CODES.includes(code))) return "context";
  if (status >= 500 || TRANSIENT_STATUSES.includes(status)) return "outage";

  const agentCause = SERVER_FAILURE.test(text) ? undefined : agentCauseIn(text, codes);
  if (agentCause) return agentCause;
  if (WANTS_RESPONSES.test(text) && /chat.?completion/i.test(text)) return "request";
  if (status === 404 || status === 405 || (status >= 300 && status < 400) || /model_not_found/.test(text))
    return "address";
  if (status === 403) return "key";
  return status >= 400 ? "request" : "outage";
}

function agentCauseIn(text: string, codes: string[]): AgentCause | undefined {
  if (codes.some((code) => stopKindOf(code) === "refused")) return "refusal";
  if (codes.some((code) => MALFORMED_CALL.includes(code))) return "output";
  return (Object.keys(WORDING) as AgentCause[]).find((cause) => WORDING[cause].test(text));
}

/** The status that an error inside a reply would have had by itself, or 200 where it does not say. */
function statusIn(error: unknown, codes: string[]): number {
  const numbers = ["code", "status", "status_code"].map((path) => Number(valueAt(error, path)));
  const stated = numbers.find((number) => number >= 400 && number < 600);
  if (stated) return stated;
  if (codes.some((code) => SERVER_ERROR_CODE.test(code))) return 500;
  return codes.includes("invalid_request_error") ? 400 : 200;
}

/** The error by itself. The event around it may repeat the request, whose words must not be taken for the error's. */
function errorIn(body: string): unknown {
  // Gemini wraps an error in an array.
  const json = [parseJson(body)].flat().at(-1);
  const places = [
    "error",
    "response.error",
    "choices.0.error",
    "choices.0.native_finish_reason",
    "choices.0.finish_reason",
  ];
  const error = places.map((path) => valueAt(json, path)).find(Boolean);
  if (error) return error;
  return valueAt(json, "response") ? "" : (json ?? body);
}

/** The sentence in a provider's error. */
export function errorMessageIn(body: string): string {
  const error = errorIn(body);
  const found = ["message", "detail", ""].map((path) => textAt(error, path)).find(Boolean);
  return (found ?? JSON.stringify(error)).replace(/\s+/g, " ").trim().slice(0, 300);
}

/** How long the provider asks us to wait, in milliseconds. Inside a stream, only its message can say. */
export function askedWait(headers: Pick<Headers, "get">, body: string): number | undefined {
  const after = headers.get("retry-after")?.trim() ?? "";
  const delays = listAt(parseJson(body), "error.details").map((detail) => textAt(detail, "retryDelay"));
  const [, amount, unit] = /try again in (\d+(?:\.\d+)?) ?(ms|s)/i.exec(body) ?? [];
  const waits = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Math.max(0, Date.parse(after) - Date.now()),
    ...delays.map((delay) => Number.parseFloat(delay) * 1000),
    Number(amount) * (unit === "ms" ? 1 : 1000),
  ];
  return waits.find((wait) => wait >= 0);
}
