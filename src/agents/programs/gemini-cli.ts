import { homedir } from "node:os";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { type Fields, fieldsAt, numberAt, textAt } from "../../common/json.ts";
import type { TranscriptEvent } from "../../domain/transcript.ts";
import { sumTokens, type Tokens } from "../../domain/usage.ts";
import {
  configOfServers,
  failedWith,
  type Program,
  type ProgramState,
  type ReportedUsage,
  textEvents,
} from "./program.ts";

const NO_WEB = { toolName: ["google_web_search", "web_fetch"], decision: "deny", priority: 999 };

export const geminiCli: Program = {
  name: "gemini-cli",
  commands: ["gemini"],
  install: "npm install -g @google/gemini-cli",
  package: { registry: "npm", name: "@google/gemini-cli", version: "0.72.0" },
  protocols: ["google"],
  vendor: "google",
  skillFolder: ".gemini/skills",
  takesServers: true,
  aliases: { "": "gemini-3.1-pro-preview" },
  login: {
    hosts: ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com"],
    furtherVariables: ["GOOGLE_CLOUD_PROJECT"],
    file: {
      path: () => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini/oauth_creds.json"),
      inHome: ".gemini/oauth_creds.json",
      fields: ["access_token", "refresh_token", "id_token", "scope", "token_type", "expiry_date"],
      tokens: ["access_token", "refresh_token"],
      identity: ["refresh_token"],
    },
    help: "Its login needs a Gemini Code Assist Standard or Enterprise licence: with one, export GOOGLE_CLOUD_PROJECT, run `gemini` and sign in. Otherwise use GEMINI_API_KEY.",
  },

  start({ prompt, model, api, args, servers }) {
    const settings = {
      mcpServers: configOfServers(servers, ({ command, args: words, variables }) => ({
        command,
        args: words,
        env: Object.fromEntries(variables.map((name) => [name, `$${name}`])),
      })),
      security: { auth: { selectedType: api ? "gemini-api-key" : "oauth-personal" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    };
    const project = process.env.GOOGLE_CLOUD_PROJECT;
    return {
      args: [
        "--approval-mode",
        "yolo",
        "--skip-trust",
        "--output-format",
        "stream-json",
        ...(model.id ? ["--model", model.id] : []),
        ...args,
      ],
      stdin: prompt,
      files: {
        ".gemini/settings.json": JSON.stringify(settings),
        ".gemini/policies/no-web.toml": stringify({ rule: [NO_WEB] }),
      },
      variables: {
        NO_BROWSER: "true",
        ...(api
          ? { GOOGLE_GEMINI_BASE_URL: api.root, GEMINI_API_KEY: api.key }
          : project && { GOOGLE_CLOUD_PROJECT: project }),
      },
    };
  },

  read() {
    const state: ProgramState = { reply: "", usage: [] };
    const calls = new Map<string, ReportedUsage>();
    let totals: ReportedUsage[] = [];
    /** Its messages come in pieces. */
    let pieces = "";
    const flush = (): TranscriptEvent[] => {
      const text = pieces;
      pieces = "";
      state.reply = text || state.reply;
      return textEvents("message", text);
    };
    return {
      state,
      event(event) {
        const id = textAt(event, "tool_id");
        if (event.type === "message") {
          if (event.role === "assistant") pieces += textAt(event, "content");
          return [];
        }
        if (event.type === "tool_use")
          return [...flush(), { type: "tool-call", id, name: textAt(event, "tool_name"), input: event.parameters }];
        if (event.type === "tool_result") {
          const text = textAt(event, "output") || textAt(event, "error.message");
          return [{ type: "tool-result", id, text, failed: event.status !== "success" }];
        }
        if (event.type === "result") {
          totals = totalsIn(event);
          if (event.status === "error")
            Object.assign(state, failureOf(textAt(event, "error.type"), textAt(event, "error.message")));
        }
        return [...flush(), ...textEvents("note", textAt(event, "message"))];
      },
      // Its record of the chat counts each call, which is all there is after a timeout.
      poll(home) {
        for (const line of home.find(".gemini/tmp", /^session-.*\.jsonl$/).flatMap((file) => home.newLines(file))) {
          const input = numberAt(line, "tokens.input");
          const reasoning = numberAt(line, "tokens.thoughts");
          const counts = {
            input,
            cacheRead: numberAt(line, "tokens.cached"),
            output: numberAt(line, "tokens.output") + reasoning,
            reasoning,
          };
          if (input > 0) calls.set(textAt(line, "id"), { model: textAt(line, "model"), calls: 1, ...counts });
        }
        const seen = [...calls.values()];
        state.usage = [...seen, ...totals.flatMap((total) => remainderOf(total, seen))];
        return [];
      },
      onFailure(errors) {
        const message = /Manual authorization is required|Error authenticating.*/.exec(errors)?.[0];
        if (message) state.refusal ??= { why: "login", message };
      },
    };
  },
};

function totalsIn(result: Fields): ReportedUsage[] {
  return Object.entries(fieldsAt(result, "stats.models")).flatMap(([model, stats]) => {
    const input = numberAt(stats, "input_tokens");
    // `output_tokens` leaves out the thinking, which the total has.
    const output = Math.max(numberAt(stats, "total_tokens") - input, numberAt(stats, "output_tokens"));
    const reasoning = output - numberAt(stats, "output_tokens");
    return input > 0 ? [{ model, calls: 1, input, cacheRead: numberAt(stats, "cached"), output, reasoning }] : [];
  });
}

/** The part of a total that the `seen` calls lack. Prices rise with a request's length, so single calls are preferred. */
function remainderOf({ model, ...total }: ReportedUsage, seen: ReportedUsage[]): ReportedUsage[] {
  const counted = sumTokens(seen.filter((call) => call.model === model));
  const rest = (name: keyof Tokens) => Math.max(0, (total[name] ?? 0) - counted[name]);
  const tokens = {
    input: rest("input"),
    cacheRead: rest("cacheRead"),
    output: rest("output"),
    reasoning: rest("reasoning"),
  };
  return tokens.input > 0 ? [{ model, calls: 1, ...tokens }] : [];
}

function failureOf(type: string, message: string): Pick<ProgramState, "ending" | "refusal"> {
  if (type === "FatalTurnLimitedError")
    return { ending: { how: "step-limit", detail: "The agent used up its turns." } };
  const ending = failedWith(message);
  if (/quota|reset after/i.test(type + message)) {
    const [, hours = 0, minutes = 0, seconds = 0] = /reset after (?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?/.exec(message) ?? [];
    const wait = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
    return { ending, refusal: { why: "usage-limit", message, resetsAt: wait && Date.now() + (wait + 1) * 1000 } };
  }
  if (/authenticat|invalid_grant/i.test(type + message)) return { ending, refusal: { why: "login", message } };
  return /API Error/.test(message) ? { ending, refusal: { why: "other", message } } : { ending };
}
