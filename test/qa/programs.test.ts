import { expect, test } from "vitest";
import { agentProgram, suite } from "../support/needs.ts";
import { AGENT_PATH, ANSWER, solving } from "../support/program-script.ts";
import { qaBench } from "../support/qa-bench.ts";

const open = qaBench();

for (const [command, agent] of [
  ["claude", "claude-code:anthropic/claude-sonnet-4-5"],
  ["codex", "codex:openai/gpt-5"],
  ["gemini", "gemini-cli:google/gemini-2.5-pro"],
  ["opencode", "opencode:openai/gpt-5"],
  ["aider", "aider:openai/gpt-5"],
  ["mini", "mini-swe-agent:openai/gpt-5"],
  ["openhands", "openhands:anthropic/claude-sonnet-4-5"],
]) {
  suite(
    `the real ${command}`,
    ["bubblewrap", agentProgram(command), ...(command === "opencode" ? ["ripgrep"] : [])],
    () => {
      test("answers a question in a read-only workspace", async () => {
        const answering = (answer) => (call) => {
          const reply = solving(call, "cat shop/cart.py");
          return reply.tool && reply.text !== ANSWER ? reply : { ...reply, text: answer };
        };
        using it = await open((call) => answering(task.key.answer)(call), { variables: { PATH: AGENT_PATH } });
        const [{ id }] = (await it.trial.tasks("qa")).tasks;
        const [task] = (await it.trial.task("qa", id)).tasks;
        const [attempt] = (await it.run(agent, { ids: [id] })).runs[0].attempts;
        expect(attempt).toMatchObject({ score: 1, ending: { how: "finished" }, message: null });
        expect(it.model.calls.map(({ text }) => text).join()).toContain("add_up");
      });
    },
  );
}
