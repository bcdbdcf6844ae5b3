import { homedir } from "node:os";
import { join } from "node:path";
import { fieldsAt, numberAt, textAt, valueAt } from "../../common/json.ts";
import { type Program, type ProgramState, refusalReason, textEvents, textOf } from "./program.ts";

/** Its protocol is its own, so the gateway cannot hold its key or count its tokens. */
export const cursor: Program = {
  name: "cursor",
  commands: ["cursor-agent"],
  install: "curl -fsS https://cursor.com/install | bash",
  needsItsFolder: true,
  protocols: [],
  vendor: "cursor",
  login: {
    hosts: ["*.cursor.sh"],
    variable: "CURSOR_API_KEY",
    file: {
      path: () => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "cursor/auth.json"),
      inHome: ".config/cursor/auth.json",
      fields: ["accessToken", "refreshToken"],
      tokens: ["accessToken", "refreshToken"],
    },
    isPaidByUse: true,
    help: "Export CURSOR_API_KEY, or on Linux run `cursor-agent login`.",
  },

  start({ prompt, model, args }) {
    const config = {
      version: 1,
      editor: { vimMode: false },
      permissions: { allow: [], deny: ["WebFetch(*)"] },
      // Its HTTP/2 client does not use a proxy.
      network: { useHttp1ForAgent: true },
    };
    return {
      args: [
        "--print",
        "--force",
        "--trust",
        "--output-format",
        "stream-json",
        ...(model.id ? ["--model", model.id] : []),
        ...args,
      ],
      stdin: prompt,
      variables: { NODE_USE_ENV_PROXY: "1" },
      files: { ".cursor/cli-config.json": JSON.stringify(config) },
    };
  },

  read() {
    const state: ProgramState = { reply: "", usage: [] };
    return {
      state,
      event(event) {
        if (event.type === "assistant") {
          state.reply = textOf(valueAt(event, "message.content"));
          return textEvents("message", state.reply);
        }
        if (event.type === "tool_call") {
          const [kind = "", call] = Object.entries(fieldsAt(event, "tool_call"))[0] ?? [];
          const id = textAt(event, "call_id");
          const name = kind.replace(/ToolCall$/, "");
          const result = fieldsAt(call, "result");
          if (event.subtype === "started") return [{ type: "tool-call", id, name, input: fieldsAt(call, "args") }];
          if (/^web(Search|Fetch)/.test(name) && result.success) state.usedWeb = true;
          return [{ type: "tool-result", id, text: JSON.stringify(result.success ?? result), failed: !result.success }];
        }
        if (event.type === "result") {
          const cacheRead = numberAt(event, "usage.cacheReadTokens");
          const cacheWrite = numberAt(event, "usage.cacheWriteTokens");
          const input = numberAt(event, "usage.inputTokens") + cacheRead + cacheWrite;
          if (input > 0)
            state.usage = [{ calls: 1, input, cacheRead, cacheWrite, output: numberAt(event, "usage.outputTokens") }];
          if (event.is_error) state.refusal = refusalOf(textAt(event, "result"));
          else state.reply ||= textAt(event, "result");
        }
        return [];
      },
      // When it fails, it prints no JSON.
      onFailure(errors) {
        state.refusal ??= refusalOf(errors);
      },
    };
  },
};

function refusalOf(message: string): NonNullable<ProgramState["refusal"]> {
  const isLoginError = /authenticat|api key|not logged in/i.test(message);
  return { why: refusalReason(isLoginError, /usage limit/i.test(message)), message };
}
