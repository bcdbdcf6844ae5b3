import { homedir } from "node:os";
import { join } from "node:path";
import { type Fields, fieldsAt, listAt, numberAt, textAt } from "../../common/json.ts";
import type { TranscriptEvent } from "../../domain/transcript.ts";
import {
  configOfServers,
  failedWith,
  type Program,
  type ProgramState,
  type ReportedUsage,
  refusalReason,
  textEvents,
  textOf,
} from "./program.ts";

/** Without these variables it asks for Claude's models by name, which another server does not have. */
const MODEL_VARIABLES = ["OPUS", "SONNET", "HAIKU"].map((size) => `ANTHROPIC_DEFAULT_${size}_MODEL`);

export const claudeCode: Program = {
  name: "claude-code",
  commands: ["claude"],
  install: "npm install -g @anthropic-ai/claude-code",
  package: { registry: "npm", name: "@anthropic-ai/claude-code", version: "2.1.358" },
  protocols: ["anthropic"],
  vendor: "anthropic",
  servesAsModel: true,
  skillFolder: ".claude/skills",
  takesServers: true,
  aliases: { "": "claude-opus-5-6", opus: "claude-opus-5-6", sonnet: "claude-sonnet-5-6", haiku: "claude-haiku-5-5" },
  login: {
    hosts: ["api.anthropic.com", "platform.claude.com", "console.anthropic.com"],
    variable: "CLAUDE_CODE_OAUTH_TOKEN",
    file: {
      path: () => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), ".credentials.json"),
      inHome: ".claude/.credentials.json",
      fields: ["claudeAiOauth"],
      tokens: ["claudeAiOauth.accessToken", "claudeAiOauth.refreshToken"],
      expiresAt: (login) => numberAt(login, "claudeAiOauth.expiresAt"),
    },
    help: "Run `claude auth login`, or on macOS export the token from `claude setup-token` as CLAUDE_CODE_OAUTH_TOKEN.",
  },

  start({ prompt, model, api, args, asModel, home, servers }) {
    const mcpServers = configOfServers(servers, ({ command, args: words }) => ({ command, args: words }));
    const isOtherVendor = model.endpoints.length > 0 && /\d/.test(model.id) && !model.id.includes("claude");
    return {
      args: [
        ...(servers.length > 0 ? ["--mcp-config", join(home, "mcp.json")] : []),
        "--print",
        "--output-format",
        "stream-json",
        "--verbose",
        "--no-session-persistence",
        ...(asModel
          ? [
              "--tools",
              "",
              "--system-prompt-file",
              join(home, "system.txt"),
              "--strict-mcp-config",
              "--disable-slash-commands",
            ]
          : ["--disallowedTools", "WebSearch,WebFetch", "--dangerously-skip-permissions"]),
        ...(model.id ? ["--model", model.id] : []),
        // Only the last piece of a reply tells how long it was.
        ...(api ? [] : ["--include-partial-messages"]),
        ...(!api && model.reasoningEffort ? ["--effort", String(model.reasoningEffort)] : []),
        ...args,
      ],
      stdin: prompt,
      files: { ...(asModel && { "system.txt": asModel.system }), "mcp.json": JSON.stringify({ mcpServers }) },
      variables: {
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        // The connectors of a subscription are the user's own servers.
        ENABLE_CLAUDEAI_MCP_SERVERS: "false",
        // Without this it will not skip its permission prompts as root.
        IS_SANDBOX: "1",
        ...(api && { ANTHROPIC_BASE_URL: api.root, ANTHROPIC_API_KEY: api.key }),
        ...(model.contextTokens && { CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(model.contextTokens) }),
        ...Object.fromEntries(isOtherVendor ? MODEL_VARIABLES.map((name) => [name, model.id]) : []),
      },
    };
  },

  read() {
    const state: ProgramState = { reply: "", usage: [] };
    const calls = new Map<string, ReportedUsage>();
    const replying = new Map<string, Fields>();
    const count = (message: Fields) => {
      calls.set(textAt(message, "id"), countsOf(message));
      state.usage = [...calls.values()];
    };
    // These counts are used until the result comes. After a timeout, none comes.
    const countStreamed = (event: Fields) => {
      const piece = fieldsAt(event, "event");
      const thread = String(event.parent_tool_use_id);
      if (piece.type === "message_start") replying.set(thread, fieldsAt(piece, "message"));
      const message = replying.get(thread);
      if (!message || !/^message_(start|delta)$/.test(String(piece.type))) return;
      const usage = { ...fieldsAt(message, "usage"), output_tokens: numberAt(piece, "usage.output_tokens") };
      count({ ...message, usage });
    };
    let error = "";
    let resetsAt = 0;
    return {
      state,
      event(event) {
        if (event.type === "rate_limit_event") {
          const isRejected = textAt(event, "rate_limit_info.status") === "rejected";
          resetsAt = isRejected ? 1000 * numberAt(event, "rate_limit_info.resetsAt") : 0;
        } else if (event.type === "assistant" && event.error) {
          error = String(event.error);
        } else if (event.subtype === "init") {
          const failed = listAt(event, "mcp_servers").filter((server) => textAt(server, "status") === "failed");
          state.failedServers = failed.map((server) => textAt(server, "name"));
        } else if (event.subtype === "api_retry") {
          state.retrying = `Its vendor failed with ${event.error_status ?? event.error}.`;
        } else if (event.type === "stream_event") {
          countStreamed(event);
        } else if (event.type === "assistant") {
          state.retrying = undefined;
          if (!calls.has(textAt(event, "message.id"))) count(fieldsAt(event, "message"));
        } else if (event.type === "result") {
          readResult(event, state, [...calls.values()], { error, resetsAt });
        }
        if (event.type !== "assistant" && event.type !== "user") return [];
        return listAt(event, "message.content").flatMap((block) => eventsOf(block, event.type));
      },
    };
  },
};

function eventsOf(block: unknown, from: unknown): TranscriptEvent[] {
  const { type, name, input, content, is_error: failed } = fieldsAt(block, "");
  if (type === "tool_use") return [{ type: "tool-call", id: textAt(block, "id"), name: String(name), input }];
  if (type === "tool_result")
    return [{ type: "tool-result", id: textAt(block, "tool_use_id"), text: textOf(content), failed: failed === true }];
  return from === "assistant"
    ? [...textEvents("reasoning", textAt(block, "thinking")), ...textEvents("message", textAt(block, "text"))]
    : [];
}

/** It names one model with and without its date, and with its context size. */
const plainName = (model: string) => model.replace(/(-\d{8})?(\[\w+\])?$/, "");

function countsOf(message: Fields): ReportedUsage {
  const cacheRead = numberAt(message, "usage.cache_read_input_tokens");
  const cacheWrite = numberAt(message, "usage.cache_creation_input_tokens");
  const input = numberAt(message, "usage.input_tokens") + cacheRead + cacheWrite;
  return {
    model: plainName(textAt(message, "model")),
    calls: 1,
    input,
    cacheRead,
    cacheWrite,
    output: numberAt(message, "usage.output_tokens"),
  };
}

/** `modelUsage` has the subagents' calls, which `usage` leaves out. A result after a crash may have zeros. */
function readResult(
  result: Fields,
  state: ProgramState,
  calls: ReportedUsage[],
  { error, resetsAt }: { error: string; resetsAt: number },
) {
  const totals = Object.entries(fieldsAt(result, "modelUsage")).map(([name, usage]): ReportedUsage => {
    const model = plainName(name);
    const cacheRead = numberAt(usage, "cacheReadInputTokens");
    const cacheWrite = numberAt(usage, "cacheCreationInputTokens");
    return {
      model,
      calls: Math.max(1, calls.filter((call) => call.model === model).length),
      input: numberAt(usage, "inputTokens") + cacheRead + cacheWrite,
      cacheRead,
      cacheWrite,
      output: numberAt(usage, "outputTokens"),
      cost: numberAt(usage, "costUSD"),
      isListPrice: textAt(usage, "costBasis") === "list",
    };
  });
  if (totals.some(({ input }) => input)) state.usage = totals;

  const text = textAt(result, "result") || listAt(result, "errors").join(" ");
  const status = numberAt(result, "api_error_status");
  if (result.subtype === "error_max_turns")
    state.ending = { how: "step-limit", detail: "The agent used up its turns." };
  else if (result.subtype === "error_max_budget_usd")
    state.ending = { how: "cost-limit", detail: "The agent used up its own budget." };
  else if (result.stop_reason === "refusal") {
    state.ending = { how: "refused", detail: `The model refused the request. ${text.slice(0, 300)}` };
    state.refusal = { why: "policy", message: text || "The model refused the request." };
  } else if (result.is_error) {
    const isLoginError = error === "authentication_failed" || status === 401 || status === 403;
    const isLimit = resetsAt > 0 || ((error === "rate_limit" || status === 429) && /limit/i.test(text));
    state.ending = failedWith(text);
    const why = refusalReason(isLoginError, isLimit);
    if (error || status) state.refusal = { why, message: text, resetsAt };
  } else state.reply = text;
}
