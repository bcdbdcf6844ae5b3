import { join } from "node:path";
import { stringify } from "yaml";
import { fieldsAt, listAt, numberAt, textAt } from "../../common/json.ts";
import type { TranscriptEvent } from "../../domain/transcript.ts";
import { litellm } from "./litellm.ts";
import { type Program, type ProgramState, textEvents, textOf } from "./program.ts";

export const miniSweAgent: Program = {
  name: "mini-swe-agent",
  commands: ["mini-swe-agent", "mini"],
  install: "uv tool install mini-swe-agent",
  package: { registry: "pypi", name: "mini-swe-agent", version: "2.4.6" },
  versionArgs: ["--help"],
  protocols: ["openai", "anthropic", "google"],
  isStdoutRedundant: true,

  start(setup) {
    const { prompt, args, home } = setup;
    const { name, variables } = litellm(setup);
    return {
      // Naming any configuration replaces the default one. Its own limit of $3 is lifted: the attempt's limits hold.
      args: [
        "--model",
        name,
        "--yolo",
        "--exit-immediately",
        "--cost-limit",
        "0",
        "--output",
        join(home, "trajectory.json"),
        "--config",
        "mini.yaml",
        "--config",
        join(home, "task.yaml"),
        ...args,
      ],
      variables: {
        ...variables,
        MSWEA_CONFIGURED: "true",
        MSWEA_COST_TRACKING: "ignore_errors",
        MSWEA_SILENT_STARTUP: "1",
      },
      files: {
        "task.yaml": stringify({ run: { task: prompt } }, { version: "1.1", defaultStringType: "QUOTE_DOUBLE" }),
      },
    };
  },

  read() {
    const state: ProgramState = { reply: "", usage: [] };
    let messagesSeen = 0;
    return {
      state,
      poll(home) {
        const messages = listAt(home.changedJson("trajectory.json"), "messages").slice(messagesSeen);
        messagesSeen += messages.length;
        return messages.flatMap((message) => readMessage(message, state));
      },
    };
  },
};

function readMessage(message: unknown, state: ProgramState): TranscriptEvent[] {
  const { role, content, extra } = fieldsAt(message, "");
  const text = textOf(content);
  const usage = fieldsAt(extra, "response.usage");
  if ("prompt_tokens" in usage) {
    state.usage.push({
      calls: 1,
      input: numberAt(usage, "prompt_tokens"),
      cacheRead: numberAt(usage, "prompt_tokens_details.cached_tokens"),
      output: numberAt(usage, "completion_tokens"),
    });
  }
  // The command that ends the work is recorded as one that was not run.
  if (role === "tool" && textAt(extra, "exception_info") !== "action was not executed") {
    return [
      { type: "tool-result", id: textAt(message, "tool_call_id"), text, failed: fieldsAt(extra, "").returncode !== 0 },
    ];
  }
  if (role === "exit") {
    const status = textAt(extra, "exit_status");
    if (status === "Submitted") state.reply = text.trim() || state.reply;
    else
      state.ending = {
        how: status === "LimitsExceeded" ? "step-limit" : "failed",
        detail: `The agent stopped: ${status}.`,
      };
  }
  if (role !== "assistant") return [];
  state.reply = text.trim() || state.reply;
  const calls = listAt(extra, "actions").map(
    (action): TranscriptEvent => ({
      type: "tool-call",
      id: textAt(action, "tool_call_id"),
      name: "bash",
      input: { command: textAt(action, "command") },
    }),
  );
  return [...textEvents("reasoning", textAt(message, "reasoning_content")), ...textEvents("message", text), ...calls];
}
