import { join } from "node:path";
import { fieldsAt, listAt, numberAt, textAt, valueAt } from "../../common/json.ts";
import { litellm } from "./litellm.ts";
import { failedWith, type Program, type ProgramState, textEvents, textOf } from "./program.ts";

export const openhands: Program = {
  name: "openhands",
  commands: ["openhands"],
  install: "uv tool install --python 3.12 openhands",
  package: { registry: "pypi", name: "openhands", version: "1.16.0" },
  protocols: ["openai", "anthropic", "google"],

  start(setup) {
    const { prompt, args, home } = setup;
    const { name, base, key, variables } = litellm(setup);
    return {
      args: ["--headless", "--json", "--override-with-envs", "--file", join(home, "task.md"), ...args],
      variables: {
        ...variables,
        LLM_MODEL: name,
        LLM_BASE_URL: base,
        LLM_API_KEY: key,
        OPENHANDS_SUPPRESS_BANNER: "1",
      },
      files: { "task.md": prompt },
    };
  },

  read() {
    const state: ProgramState = { reply: "", usage: [] };
    return {
      state,
      event(event) {
        const id = textAt(event, "tool_call_id");
        if (event.kind === "ActionEvent") {
          const { kind: _kind, ...input } = fieldsAt(event, "action");
          if (event.tool_name === "finish") state.reply = textAt(input, "message");
          return [
            ...textEvents("reasoning", textAt(event, "reasoning_content")),
            ...textEvents("message", textOf(event.thought)),
            { type: "tool-call", id, name: textAt(event, "tool_name"), input },
          ];
        }
        if (event.kind === "ObservationEvent" || event.kind === "AgentErrorEvent") {
          const text = textOf(valueAt(event, "observation.content")) || textAt(event, "error");
          return [
            { type: "tool-result", id, text, failed: Boolean(event.error || valueAt(event, "observation.is_error")) },
          ];
        }
        if (event.kind === "MessageEvent" && event.source === "agent") {
          state.reply = textOf(valueAt(event, "llm_message.content"));
          return textEvents("message", state.reply);
        }
        if (event.kind !== "ConversationErrorEvent") return [];
        state.ending = failedWith(textAt(event, "detail"));
        return textEvents("note", textAt(event, "detail"));
      },
      poll(home) {
        const [saved] = home
          .find(".openhands/conversations", /^base_state\.json$/)
          .map((file) => home.changedJson(file));
        const calls = Object.values(fieldsAt(saved, "stats.usage_to_metrics")).flatMap((metrics) =>
          listAt(metrics, "token_usages"),
        );
        if (calls.length === 0) return [];
        state.usage = calls.map((call) => ({
          calls: 1,
          input: numberAt(call, "prompt_tokens"),
          cacheRead: numberAt(call, "cache_read_tokens"),
          cacheWrite: numberAt(call, "cache_write_tokens"),
          output: numberAt(call, "completion_tokens"),
          reasoning: numberAt(call, "reasoning_tokens"),
        }));
        return [];
      },
    };
  },
};
