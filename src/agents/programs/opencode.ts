import semver from "semver";
import { fieldsAt, numberAt, textAt } from "../../common/json.ts";
import { likelyApi } from "../../models/openai-api.ts";
import type { Api } from "../hosting/connect.ts";
import { type Account, failedWith, type Program, type ProgramSetup, said } from "./program.ts";

/** For a model whose limits neither it nor the settings know. */
const LIMITS = { context: 128_000, output: 32_000 };

export const opencode: Program = {
  name: "opencode",
  commands: ["opencode"],
  install: "npm install -g opencode-ai",
  protocols: ["openai", "anthropic", "google"],

  start(setup) {
    const { prompt, model, args, version } = setup;
    const [provider, definition] = providerOf(setup);
    const name = `${provider}/${model.id}`;
    const config = {
      provider: { [provider]: definition },
      enabled_providers: [provider],
      small_model: name,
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
        ...Object.fromEntries(
          ["MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"].map((what) => [
            `OPENCODE_DISABLE_${what}`,
            "1",
          ]),
        ),
      },
    };
  },

  read() {
    const account: Account = { reply: "", usage: [] };
    return {
      account,
      event(event) {
        const part = fieldsAt(event, "part");
        if (event.type === "text") account.reply = textAt(part, "text");
        if (event.type === "text" || event.type === "reasoning")
          return said(event.type === "text" ? "message" : "reasoning", textAt(part, "text"));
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
          account.usage.push({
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
        account.ending = failedWith(message);
        return said("note", message);
      },
    };
  },
};

/** Its own `openai` speaks Responses, which few other servers do. */
function providerOf({ model, api: given }: ProgramSetup): [string, object] {
  const api = given as Api;
  const isCompatible = api.protocol === "openai" && likelyApi(model, true) === "chat";
  const { contextTokens: context = LIMITS.context, maxOutputTokens: output = Math.min(LIMITS.output, context >> 2) } =
    model;
  const definition = {
    ...(isCompatible && { npm: "@ai-sdk/openai-compatible" }),
    options: { baseURL: `${api.root}/${api.protocol === "google" ? "v1beta" : "v1"}`, apiKey: api.key },
    models: { [model.id]: isCompatible || model.contextTokens ? { limit: { context, output } } : {} },
  };
  return [isCompatible ? "compatible" : api.protocol, definition];
}
