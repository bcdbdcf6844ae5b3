import { fieldsAt, isFields, listAt, numberAt, textAt } from "../../common/json.ts";
import { type ApiRoute, definedFields, partsOf, textsAt, type WireProtocol } from "./protocol.ts";

const messages: ApiRoute = {
  path: /^\/v1\/messages$/,
  isReply: (reply) => Array.isArray(reply.content),
  counts(reply) {
    const usage = reply.usage ?? fieldsAt(reply, "message").usage;
    if (!isFields(usage)) return undefined;
    // A server-side compaction is billed beside the turn itself, and is listed only here.
    const parts = listAt(usage, "iterations").length > 0 ? listAt(usage, "iterations") : [usage];
    const sum = (path: string) => parts.reduce<number>((total, part) => total + numberAt(part, path), 0);
    const cacheRead = sum("cache_read_input_tokens");
    const cacheWrite = sum("cache_creation_input_tokens");
    return {
      input: sum("input_tokens") + cacheRead + cacheWrite,
      cacheRead,
      cacheWrite,
      longCacheWrite: sum("cache_creation.ephemeral_1h_input_tokens"),
      output: sum("output_tokens"),
      reasoning: numberAt(usage, "output_tokens_details.thinking_tokens"),
    };
  },
  output(reply) {
    const blocks = [...listAt(reply, "content"), reply.content_block, reply.delta];
    const stop = isFields(reply.delta) ? reply.delta : reply;
    const reason = textAt(stop, "stop_reason");
    return {
      text: textsAt(blocks, "text"),
      hasToolCall: blocks.some((block) => textAt(block, "type") === "tool_use"),
      refusal: reason === "refusal" ? textAt(stop, "stop_details.explanation") : "",
      reason,
    };
  },
  opens: ({ type }) => type === "message_start" || type === "ping",
  ends: ({ type }) => type === "message_stop",
  applySettings(body, { temperature, maxOutputTokens, reasoningEffort: effort }) {
    const tuned = { ...body, ...definedFields({ temperature, max_tokens: maxOutputTokens }) };
    if (typeof effort === "string") return { ...tuned, output_config: { ...fieldsAt(body, "output_config"), effort } };
    if (effort === undefined) return tuned;
    return { ...tuned, thinking: effort > 0 ? { type: "enabled", budget_tokens: effort } : { type: "disabled" } };
  },
};

/** Tools that the client runs. Any other is run by the provider. */
const CLIENT_TOOL = /^(custom$|(bash|text_editor|computer|memory|tool_search_tool)_)/;

/** The Messages API. An endpoint is its root, without `/v1`. */
export const anthropic: WireProtocol = {
  name: "anthropic",
  routes: [messages],
  free: /^GET \/v1\/models(\/[\w.-]+)?$|^POST \/v1\/messages\/count_tokens$/,
  headers: /^(anthropic-(version|beta)|x-app)$/,
  url: (endpoint, path) => endpoint + path,
  authorize: (key) => ({ "x-api-key": key }),
  forbidden(body) {
    const types = listAt(body, "tools").map((tool) => textAt(tool, "type") || "custom");
    const tool = types.find((type) => !CLIENT_TOOL.test(type));
    if (tool) return `the hosted tool ${tool}`;
    if (listAt(body, "mcp_servers").length > 0) return "a remote MCP server";
    const fetches = partsOf(body.messages).some((part) => textAt(part, "source.type") === "url");
    return fetches ? "a file by its web address" : undefined;
  },
  errorBody: (_status, message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
};
