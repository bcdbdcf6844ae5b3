import { join } from "node:path";
import { numberAt } from "../../common/json.ts";
import { litellm } from "./litellm.ts";
import { type Program, type ProgramState, textEvents } from "./program.ts";

const DISABLED_FEATURES = [
  "auto-commits",
  "dirty-commits",
  "gitignore",
  "pretty",
  "stream",
  "check-update",
  "show-release-notes",
  "show-model-warnings",
  "detect-urls",
  "analytics",
  "fancy-input",
];

/** In its log of the traffic, each line of a reply starts with the role. */
const REPLY = /^LLM RESPONSE \S+\n((?:ASSISTANT .*\n)*)/gm;

export const aider: Program = {
  name: "aider",
  commands: ["aider"],
  install: "uv tool install --python 3.12 aider-chat",
  package: { registry: "pypi", name: "aider-chat", version: "0.86.2" },
  protocols: ["openai", "anthropic", "google"],

  start(setup) {
    const { prompt, model, args, home } = setup;
    const { name, variables } = litellm(setup);
    const logs = {
      "message-file": "task.md",
      "analytics-log": "usage.jsonl",
      "llm-history-file": "traffic.log",
      "chat-history-file": "chat.md",
      "input-history-file": "input.log",
    };
    const metadata = { [name]: { max_input_tokens: model.contextTokens, max_output_tokens: model.maxOutputTokens } };
    return {
      args: [
        "--model",
        name,
        "--yes-always",
        ...DISABLED_FEATURES.map((feature) => `--no-${feature}`),
        ...Object.entries(logs).flatMap(([flag, file]) => [`--${flag}`, join(home, file)]),
        ...args,
      ],
      variables,
      files: {
        "task.md": prompt,
        // With any list in its cache, it does not try to download one, and reads LiteLLM's.
        ".aider/caches/model_prices_and_context_window.json": '{ "none": {} }',

        ...(model.contextTokens && { ".aider.model.metadata.json": JSON.stringify(metadata) }),
      },
    };
  },
  litter: /^\.aider/,

  read() {
    const state: ProgramState = { reply: "", usage: [] };
    let repliesSeen = 0;
    return {
      state,
      poll(home) {
        for (const { event, properties: sent } of home.newLines("usage.jsonl")) {
          if (event !== "message_send") continue;
          state.usage.push({
            calls: 1,
            input: numberAt(sent, "prompt_tokens"),
            output: numberAt(sent, "completion_tokens"),
          });
        }
        // A reply is written whole before its call is counted.
        if (repliesSeen >= state.usage.length) return [];
        const replies = [...home.text("traffic.log").matchAll(REPLY)].map(([, lines = ""]) =>
          lines.replace(/^ASSISTANT /gm, "").trimEnd(),
        );
        const newReplies = replies.slice(repliesSeen);
        repliesSeen = replies.length;
        state.reply = replies.findLast(Boolean) ?? "";
        return newReplies.flatMap((text) => textEvents("message", text));
      },
    };
  },
};
