import { homedir } from "node:os";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { type Fields, fieldsAt, numberAt, parseJson, textAt } from "../../common/json.ts";
import { memo } from "../../common/memo.ts";
import type { TranscriptEvent } from "../../domain/transcript.ts";
import { definedFields } from "../../models/protocols/protocol.ts";
import {
  configOfServers,
  failedWith,
  type Program,
  type ProgramSetup,
  type ProgramState,
  type ReportedUsage,
  refusalReason,
  textEvents,
} from "./program.ts";

/** The features that run at OpenAI, or come with the user's account. */
const HOSTED = ["apps", "plugins", "remote_plugin", "image_generation", "browser_use", "computer_use", "tool_suggest"];
const TOOLS = ["shell_tool", "unified_exec", "code_mode", "code_mode_only", "view_image", "goals", "sleep_tool"];

const SERVER_START_SECONDS = 60;

export const codex: Program = {
  name: "codex",
  commands: ["codex"],
  install: "npm install -g @openai/codex",
  package: { registry: "npm", name: "@openai/codex", version: "0.177.3" },
  protocols: ["openai"],
  vendor: "openai",
  servesAsModel: true,
  skillFolder: ".agents/skills",
  takesServers: true,
  aliases: { "": "gpt-6.3-astra" },
  login: {
    hosts: ["chatgpt.com", "*.chatgpt.com", "auth.openai.com"],
    file: {
      path: () => join(process.env.CODEX_HOME || join(homedir(), ".codex"), "auth.json"),
      inHome: ".codex/auth.json",
      fields: ["auth_mode", "tokens", "last_refresh"],
      tokens: ["tokens.access_token", "tokens.refresh_token"],
      identity: ["tokens.account_id"],
      expiresAt(login) {
        const [, claims = ""] = textAt(login, "tokens.access_token").split(".");
        return 1000 * numberAt(parseJson(Buffer.from(claims, "base64url").toString()), "exp");
      },
    },
    help: "Run `codex login`, with its credentials kept in a file.",
  },

  start(setup) {
    const { prompt, api, args, asModel } = setup;
    // Its own sandbox cannot start inside ours.
    const access = asModel ? ["--sandbox", "read-only"] : ["--dangerously-bypass-approvals-and-sandbox"];
    return {
      args: ["exec", "--json", "--skip-git-repo-check", ...access, ...args, "-"],
      stdin: prompt,
      variables: { ...(api && { GATEWAY_KEY: api.key }) },
      files: { ".codex/config.toml": stringify(configOf(setup)), ...(asModel && { "system.txt": asModel.system }) },
    };
  },

  read() {
    const state: ProgramState = { reply: "", usage: [] };
    const sessions = new Map<string, { model: string; total: number }>();
    const calls: ReportedUsage[] = [];
    let resetsAt = 0;
    return {
      state,
      event(event) {
        const item = fieldsAt(event, "item");
        if (event.type === "item.completed" && item.type === "agent_message") state.reply = textAt(item, "text");
        if (event.type === "error") state.retrying = textAt(event, "message");
        else if (item.type !== "error") state.retrying = undefined;
        if (event.type === "turn.completed" && calls.length === 0) state.usage = [countsOf(event.usage, "")];
        if (event.type === "turn.failed") {
          const message = textAt(event, "error.message");
          state.ending = failedWith(message);
          const isLimit = /usage limit/i.test(message);
          const isLoginError = !isLimit && /\b401\b|sign in again|log in again|refresh token/i.test(message);
          state.refusal = { why: refusalReason(isLoginError, isLimit), message, resetsAt };
        }
        return event.type === "error"
          ? textEvents("note", textAt(event, "message"))
          : eventsOf(String(event.type), item);
      },
      // Its session files name the model and count each call, also those of a turn that failed or of a subagent.
      poll(home) {
        for (const file of home.find(".codex/sessions", /\.jsonl$/)) {
          const session = memo(sessions, file, () => ({ model: "", total: 0 }));
          for (const { type, payload } of home.newLines(file)) {
            if (type === "turn_context") session.model = textAt(payload, "model");
            const total = numberAt(payload, "info.total_token_usage.total_tokens");
            if (total > session.total) calls.push(countsOf(fieldsAt(payload, "info.last_token_usage"), session.model));
            session.total = Math.max(session.total, total);
            for (const window of Object.values(fieldsAt(payload, "rate_limits"))) {
              if (numberAt(window, "used_percent") >= 100)
                resetsAt = Math.max(resetsAt, 1000 * numberAt(window, "resets_at"));
            }
          }
        }
        if (calls.length > 0) state.usage = calls;
        if (state.refusal) state.refusal.resetsAt = resetsAt;
        return [];
      },
    };
  },
};

function configOf({ model, api, asModel, home, servers }: ProgramSetup): Fields {
  const gateway = api && { name: "gateway", base_url: `${api.root}/v1`, env_key: "GATEWAY_KEY", wire_api: "responses" };
  return definedFields({
    model: model.id || undefined,
    model_reasoning_effort: model.reasoningEffort,
    model_context_window: model.contextTokens,
    model_instructions_file: asModel && join(home, "system.txt"),
    model_provider: gateway && "gateway",
    model_providers: gateway && { gateway },
    mcp_servers: configOfServers(servers, ({ command, args, variables }) => ({
      command,
      args,
      env_vars: variables,
      required: true,
      startup_timeout_sec: SERVER_START_SECONDS,
    })),
    web_search: "disabled",
    // A login shell would put the system's Python and Node before the project's.
    allow_login_shell: false,
    check_for_update_on_startup: false,
    cli_auth_credentials_store: "file",
    agents: asModel && { enabled: false },
    analytics: { enabled: false },
    features: Object.fromEntries([...HOSTED, ...(asModel ? TOOLS : [])].map((name) => [name, false])),
  });
}

function countsOf(usage: unknown, model: string): ReportedUsage {
  return {
    model,
    calls: 1,
    input: numberAt(usage, "input_tokens"),
    cacheRead: numberAt(usage, "cached_input_tokens"),
    cacheWrite: numberAt(usage, "cache_write_input_tokens"),
    output: numberAt(usage, "output_tokens"),
    reasoning: numberAt(usage, "reasoning_output_tokens"),
  };
}

function eventsOf(
  stage: string,
  { id, type, text, status, aggregated_output: output, exit_code, ...input }: Fields,
): TranscriptEvent[] {
  const isDone = stage === "item.completed";
  if (type === "agent_message") return isDone ? textEvents("message", String(text)) : [];
  if (type === "reasoning") return isDone ? textEvents("reasoning", String(text)) : [];
  if (type === "error") return textEvents("note", textAt(input, "message"));
  if (stage === "item.started") return [{ type: "tool-call", id: String(id), name: String(type), input }];
  if (!isDone) return [];
  const failed = status === "failed" || Boolean(exit_code);
  return [{ type: "tool-result", id: String(id), text: String(output ?? status ?? ""), failed }];
}
