import { type Fields, fieldsAt, isFields, listAt, numberAt, textAt, valueAt } from "../../common/json.ts";
import {
  type ApiRoute,
  definedFields,
  isWebAddress,
  partsOf,
  type ReplyOutput,
  type ReplyUsage,
  textsAt,
  type WireProtocol,
} from "./protocol.ts";
import { stopKindOf } from "./stop-reasons.ts";

function countsOf(reply: Fields, input: string, output: string): ReplyUsage | undefined {
  const { usage } = reply;
  if (!isFields(usage)) return undefined;
  const counts = {
    input: numberAt(usage, input),
    cacheRead: numberAt(usage, `${input}_details.cached_tokens`) || numberAt(usage, "prompt_cache_hit_tokens"),
    cacheWrite: numberAt(usage, `${input}_details.cache_write_tokens`),
    output: numberAt(usage, output),
    reasoning: numberAt(usage, `${output}_details.reasoning_tokens`),
  };
  // Some compatible servers count reasoning in the total alone.
  const uncounted = numberAt(usage, "total_tokens") - counts.input - counts.output;
  if (uncounted > 0 && counts.input > 0) {
    counts.output += uncounted;
    counts.reasoning ||= uncounted;
  }
  return {
    ...counts,
    ...definedFields({ serviceTier: textAt(reply, "service_tier") || undefined, charged: chargeOf(usage) }),
  };
}

/** The charge that OpenRouter reports. With the user's own provider key, `cost` is only its fee. */
function chargeOf(usage: Fields): number | undefined {
  if (typeof usage.cost !== "number") return undefined;
  return numberAt(usage, "cost") + (usage.is_byok ? numberAt(usage, "cost_details.upstream_inference_cost") : 0);
}

function chatOutput(reply: Fields): ReplyOutput {
  const choice = fieldsAt(reply, "choices.0");
  const message = fieldsAt(choice, isFields(choice.delta) ? "delta" : "message");
  // OpenRouter can turn the reason for a refusal or a failure into a plain `stop`.
  const nativeReason = textAt(choice, "native_finish_reason");
  const isMasked = stopKindOf(nativeReason) === "refused" || /error|fail|abort|timeout/i.test(nativeReason);
  return {
    text: textAt(choice, "text") + textAt(message, "content") + textsAt(listAt(message, "content"), "text"),
    hasToolCall: listAt(message, "tool_calls").length > 0 || isFields(message.function_call),
    refusal: textAt(message, "refusal"),
    reason: isMasked ? nativeReason : textAt(choice, "finish_reason"),
  };
}

/** Whether a chunk says no more than whose turn it is. */
function opensChat(event: Fields): boolean {
  return listAt(event, "choices").every((choice) => {
    const written = Object.entries(fieldsAt(choice, "delta")).filter(([name, value]) => name !== "role" && value);
    return written.length === 0 && !textAt(choice, "text") && !textAt(choice, "finish_reason");
  });
}

const chat: ApiRoute = {
  path: /^\/v1\/(?:chat\/)?completions$/,
  isReply: (reply) => listAt(reply, "choices").length > 0,
  counts: (reply) => countsOf(reply, "prompt_tokens", "completion_tokens"),
  output: chatOutput,
  opens: opensChat,
  ends: (event) => listAt(event, "choices").some((choice) => textAt(choice, "finish_reason") !== ""),
  applySettings(body, { id, temperature, maxOutputTokens, reasoningEffort }) {
    const isNewStyle = "max_completion_tokens" in body || /^(gpt-([5-9]|\d\d\b)|o\d)/.test(id);
    const limits = { max_tokens: undefined, [isNewStyle ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens };
    return {
      ...body,
      ...definedFields({ temperature, reasoning_effort: reasoningEffort }),
      ...(maxOutputTokens && limits),
    };
  },
  askForCounts(body) {
    if (!body.stream || valueAt(body, "stream_options.include_usage")) return undefined;
    return {
      body: { ...body, stream_options: { ...fieldsAt(body, "stream_options"), include_usage: true } },
      isAdded: (event) => isFields(event.usage) && listAt(event, "choices").length === 0,
    };
  },
};

const responseCounts = (reply: Fields) =>
  countsOf(isFields(reply.response) ? reply.response : reply, "input_tokens", "output_tokens");

/** The status that each of the last events of a stream stands for. */
const LAST_EVENTS: Record<string, string> = { "response.completed": "completed", "response.incomplete": "incomplete" };

function responseOutput(reply: Fields): ReplyOutput {
  const type = textAt(reply, "type");
  const response = isFields(reply.response) ? reply.response : reply;
  const items = [...listAt(response, "output"), reply.item].filter(isFields);
  const parts = items.filter((item) => item.type === "message").flatMap((item) => listAt(item, "content"));
  const status = type ? (LAST_EVENTS[type] ?? "") : textAt(response, "status") || "completed";
  return {
    text: type === "response.output_text.delta" ? textAt(reply, "delta") : textsAt(parts, "text"),
    hasToolCall: items.some((item) => textAt(item, "type").endsWith("_call")),
    refusal: textsAt(status ? parts : [], "refusal") || textAt(reply, "refusal"),
    reason: (status && textAt(response, "incomplete_details.reason")) || status,
  };
}

const responses: ApiRoute = {
  path: /^\/v1\/responses$/,
  isReply: (reply) => Array.isArray(reply.output),
  counts: responseCounts,
  output: responseOutput,
  opens: (event) => /^(response\.(created|queued|in_progress|metadata)|keepalive)$/.test(textAt(event, "type")),
  ends: (event) => Object.hasOwn(LAST_EVENTS, textAt(event, "type")),
  applySettings: (body, { temperature, maxOutputTokens, reasoningEffort: effort }) => ({
    ...body,
    ...definedFields({ temperature, max_output_tokens: maxOutputTokens }),
    ...(effort !== undefined && { reasoning: { ...fieldsAt(body, "reasoning"), effort } }),
  }),
};

const compaction: ApiRoute = { path: /^\/v1\/responses\/compact$/, isReply: responses.isReply, counts: responseCounts };

const embeddings: ApiRoute = {
  path: /^\/v1\/embeddings$/,
  isReply: (reply) => Array.isArray(reply.data),
  counts: (reply) => countsOf(reply, "prompt_tokens", "completion_tokens"),
};

/** Tools that the client runs. Any other is run by the provider. */
const CLIENT_TOOL = /^(function|custom|namespace|local_shell|shell|apply_patch|tool_search|computer(_use_preview)?)$/;
const PASSED_HEADERS = [
  "openai-beta",
  "originator",
  "(session|thread)[-_]id",
  "x-client-request-id",
  "x-(codex|openai)-.*",
  "http-referer",
  "x-title",
];
const SEARCHING_MODEL = /-search(-|$)|deep-research|:online\b|(^|\/)(sonar|compound)\b/;

function hostedTool(tools: unknown[]): string | undefined {
  for (const tool of tools) {
    const type = textAt(tool, "type") || "function";
    const isHosted = !CLIENT_TOOL.test(type) || textAt(tool, "environment.type").startsWith("container");
    const found = isHosted ? type : hostedTool(listAt(tool, "tools"));
    if (found) return found;
  }
  return undefined;
}

/** Chat Completions, Responses and embeddings. An endpoint ends where OpenAI's ends in `/v1`. */
export const openai: WireProtocol = {
  name: "openai",
  routes: [chat, responses, compaction, embeddings],
  free: /^GET \/v1\/models(\/[\w.:/-]+)?$|^POST \/v1\/responses\/input_tokens$/,
  headers: new RegExp(`^(${PASSED_HEADERS.join("|")})$`),
  url: (endpoint, path) => endpoint + path.slice("/v1".length),
  authorize: (key) => ({ authorization: `Bearer ${key}` }),
  forbidden(body, model) {
    const parts = partsOf([body.messages, body.input]);
    const tool = hostedTool([body, ...parts].flatMap((holder) => listAt(holder, "tools")));
    if (tool) return `the hosted tool ${tool}`;
    const option = ["web_search_options", "search_parameters", "enable_search", "background"].find(
      (name) => body[name],
    );
    if (option) return `the option ${option}`;
    if (listAt(body, "plugins").some((plugin) => textAt(plugin, "id") === "web")) return "the web plugin";
    const models = [model, ...listAt(body, "models").map(String)];
    if (models.some((name) => SEARCHING_MODEL.test(name))) return "a model that searches the web";
    const addresses = ["file_url", "file.file_data", "image_url", "image_url.url"];
    const fetches = parts.some((part) => addresses.some((path) => isWebAddress(valueAt(part, path))));
    return fetches ? "a file by its web address" : undefined;
  },
  errorBody: (_status, message) => ({ error: { message, type: "invalid_request_error", param: null, code: null } }),
};
