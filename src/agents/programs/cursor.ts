import { homedir } from "node:os";
import { join } from "node:path";
import { fieldsAt, numberAt, textAt, valueAt } from "../../common/json.ts";
import { type Account, type Program, said, textOf } from "./program.ts";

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
    const account: Account = { reply: "", usage: [] };
    return {
      account,
      event(event) {
        if (event.type === "assistant") {
          account.reply = textOf(valueAt(event, "message.content"));
          return said("message", account.reply);
        }
        if (event.type === "tool_call") {
          const [kind = "", call] = Object.entries(fieldsAt(event, "tool_call"))[0] ?? [];
          const id = textAt(event, "call_id");
          const name = kind.replace(/ToolCall$/, "");
          const result = fieldsAt(call, "result");
          if (event.subtype === "started") return [{ type: "tool-call", id, name, input: fieldsAt(call, "args") }];
          if (/^web(Search|Fetch)/.test(name) && result.success) account.usedWeb = true;
          return [{ type: "tool-result", id, text: JSON.stringify(result.success ?? result), failed: !result.success }];
        }
        if (event.type === "result") {
          const cacheRead = numberAt(event, "usage.cacheReadTokens");
          const cacheWrite = numberAt(event, "usage.cacheWriteTokens");
          const input = numberAt(event, "usage.inputTokens") + cacheRead + cacheWrite;
          if (input > 0)
            account.usage = [{ calls: 1, input, cacheRead, cacheWrite, output: numberAt(event, "usage.outputTokens") }];
          if (event.is_error) account.refusal = refusalOf(textAt(event, "result"));
          else account.reply ||= textAt(event, "result");
        }
        return [];
      },
      // When it fails, it prints no JSON.
      failed(errors) {
        account.refusal ??= refusalOf(errors);
      },
    };
  },
};

function refusalOf(message: string): NonNullable<Account["refusal"]> {
  const isLogin = /authenticat|api key|not logged in/i.test(message);
  return { why: isLogin ? "login" : /usage limit/i.test(message) ? "usage-limit" : "other", message };
}
