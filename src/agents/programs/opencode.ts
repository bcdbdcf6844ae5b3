import semver from "semver";
import { fieldsAt, numberAt, textAt } from "../../common/json.ts";
import type { ModelSpec } from "../../domain/model.ts";
import { likelyApi } from "../../models/openai-api.ts";
import type { GatewayApi } from "../hosting/connect.ts";
import { configOfServers, failedWith, type Program, type ProgramState, textEvents } from "./program.ts";

/** For a model whose limits neither it nor the settings know. */
const LIMITS = { context: 128_000, output: 32_000 };

export const opencode: Program = {
  name: "opencode",
  commands: ["opencode"],
  install: "npm install -g opencode-ai",
  package: { registry: "npm", name: "opencode-ai", version: "1.19.5" },
  companion: { command: "rg", install: "Install ripgrep." },
  protocols: ["openai", "anthropic", "google"],
  skillFolder: ".agents/skills",
  takesServers: true,

  start(setup) {
    const { prompt, model, args, version, servers } = setup;
    const { provider, definition } = providerOf(model, setup.api as GatewayApi);
    const name = `${provider}/${model.id}`;
    const config = {
      provider: { [provider]: definition },
      enabled_providers: [provider],
      small_model: name,
      mcp: configOfServers(servers, ({ command, args: words }) => ({ type: "local", command: [command, ...words] })),
      share: "disabled",
      autoupdate: false,
      permission: { "*": "allow", question: "deny", webfetch: "deny", websearch: "deny", codesearch: "deny" },
    };
    const unattended = semver.satisfies(version, ">=1.19") ? ["--auto"] : [];
    return {
      // With a title, it spends no call on making one up.
      args: ["run", "--format", "json", "--thinking", "--title", "task", ...unattended, "--model", name, ...args],
      stdin: prompt,
      variables: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      },
    };
  },

  read() {
    const state: ProgramState = { reply: "", usage: [] };
    return {
      state,
      event(event) {
        const part = fieldsAt(event, "part");
        if (event.type === "text") {
          state.reply = textAt(part, "text");
          return textEvents("message", state.reply);
        }
        if (event.type === "reasoning") return textEvents("reasoning", textAt(part, "text"));
        if (event.type === "tool_use") {
          const id = textAt(part, "callID");
          const { input, output, error, status } = fieldsAt(part, "state");
          return [
            { type: "tool-call", id, name: textAt(part, "tool"), input },
            { type: "tool-result", id, text: String(output ?? error ?? ""), failed: status === "error" },
          ];
        }
        if (event.type === "step_finish") {
          const cacheRead = numberAt(part, "tokens.cache.read");
          const cacheWrite = numberAt(part, "tokens.cache.write");
          const input = numberAt(part, "tokens.input") + cacheRead + cacheWrite;
          const reasoning = numberAt(part, "tokens.reasoning");
          state.usage.push({
            calls: 1,
            input,
            cacheRead,
            cacheWrite,
            output: numberAt(part, "tokens.output") + reasoning,
            reasoning,
          });
        }
        if (event.type !== "error") return [];
        const message = textAt(event, "error.data.message") || textAt(event, "error.name");
        state.ending = failedWith(message);
        return textEvents("note", message);
      },
    };
  },
};

/** Its own `openai` speaks Responses, which few other servers do. */
function providerOf(model: ModelSpec, api: GatewayApi): { provider: string; definition: object } {
  const isCompatible = api.protocol === "openai" && likelyApi(model, true) === "chat";
  const context = model.contextTokens ?? LIMITS.context;
  const output = model.maxOutputTokens ?? Math.min(LIMITS.output, Math.floor(context / 4));
  const definition = {
    ...(isCompatible && { npm: "@ai-sdk/openai-compatible" }),
    options: { baseURL: `${api.root}/${api.protocol === "google" ? "v1beta" : "v1"}`, apiKey: api.key },
    models: { [model.id]: isCompatible || model.contextTokens ? { limit: { context, output } } : {} },
  };
  return { provider: isCompatible ? "compatible" : api.protocol, definition };
}
