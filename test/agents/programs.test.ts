import { expect, test } from "vitest";
import { z } from "zod";
import { aider } from "../../src/agents/programs/aider.ts";
import { claudeCode } from "../../src/agents/programs/claude-code.ts";
import { codex } from "../../src/agents/programs/codex.ts";
import { geminiCli } from "../../src/agents/programs/gemini-cli.ts";
import { miniSweAgent } from "../../src/agents/programs/mini-swe-agent.ts";
import { opencode } from "../../src/agents/programs/opencode.ts";
import { openhands } from "../../src/agents/programs/openhands.ts";
import { sumTokens } from "../../src/domain/usage.ts";
import { exportedAtif } from "../support/atif.ts";
import { everythingIn, FIX, scriptedBench } from "../support/bench.ts";
import { KEY } from "../support/model-server.ts";
import { agentProgram, suite } from "../support/needs.ts";
import { AGENT_PATH, ANSWER, solving } from "../support/program-script.ts";

const bench = scriptedBench();
const open = (script, settings) => bench(script, settings, { PATH: AGENT_PATH });
const needs = ({ commands, companion }) => [
  "bubblewrap",
  agentProgram(commands.at(-1)),
  ...(companion ? ["ripgrep"] : []),
];

/** Notes what the program's reader makes of it, beside what the gateway saw. */
function watch(program) {
  const { read } = program;
  const seen = { [Symbol.dispose]: () => (program.read = read) };
  program.read = () => (seen.reader = read());
  return seen;
}

for (const [program, models] of [
  [claudeCode, ["anthropic/claude-sonnet-4-5"]],
  [codex, ["openai/gpt-5"]],
  [geminiCli, ["google/gemini-2.5-pro"]],
  [opencode, ["openai/gpt-5", "anthropic/claude-sonnet-4-5", "google/gemini-2.5-pro"]],
  [aider, ["openai/gpt-5"]],
  [miniSweAgent, ["google/gemini-2.5-pro"]],
  [openhands, ["anthropic/claude-sonnet-4-5"]],
]) {
  suite(`the real ${program.name}`, needs(program), () => {
    test.each(models)(
      "resolves a task in the sandbox with %s, and the tokens are those that were served",
      async (model) => {
        using it = await open((call) => solving(call));
        using seen = watch(program);
        const attempt = await it.attempt(`${program.name}:${model}`);
        const { served, calls } = it.model;
        expect(attempt).toMatchObject({ score: 1, ending: { how: "finished" }, tokens: served, warnings: [] });
        expect(attempt.run).toMatchObject({ isolation: "sandbox", version: expect.stringMatching(/^\d+\.\d+/) });
        expect(attempt.cost).toBeGreaterThan(0);
        expect(attempt.submission.match(/^diff .*/gm)).toEqual(["diff --git a/src/add.js b/src/add.js"]);

        expect(calls[0].text).toContain("Make add add");
        expect(new Set(calls.map(({ key }) => key))).toEqual(new Set([KEY]));
        expect(calls.flatMap(({ tools }) => tools).filter((name) => /web|browser/i.test(name))).toEqual([]);
        expect(await everythingIn(it.store)).not.toContain(KEY);

        const { reply, usage } = seen.reader.state;
        expect(reply).toContain(ANSWER);
        expect(sumTokens(usage)).toMatchObject({ input: served.input, output: served.output });
        const [{ steps }] = await exportedAtif(it);
        expect(steps.filter(({ source }) => source === "agent").map(({ metrics }) => metrics?.prompt_tokens)).toEqual([
          1000, 1001,
        ]);
        if (program !== aider)
          expect(steps.find(({ observation }) => observation).observation.results[0].content).toContain("mended");
      },
    );
  });
}

for (const [program, model] of [
  [claudeCode, "claude-sonnet-4-5"],
  [codex, "gpt-5"],
]) {
  const agent = `${program.name}:${model}`;

  suite(`the real ${program.name} under faults`, needs(program), () => {
    test("it gets past a 429, a 500, malformed JSON and a cut stream", async () => {
      const faults = [{ status: 429 }, { status: 500 }, { status: 200, body: "{" }, { text: "Hm", cut: true }];
      using it = await open((call) => faults[call.index] ?? solving(call), { retries: 4 });
      const attempt = await it.attempt(agent);
      expect(attempt).toMatchObject({ score: 1, tokens: it.model.served });
      expect(attempt.run.spent).toBeGreaterThan(attempt.run.cost);
    });

    test("an outage after its first edit is an error, and no score", async () => {
      using it = await open((call) => (call.results > 0 ? { status: 500 } : solving(call)), { retries: 0 });
      expect(await it.attempt(agent)).toMatchObject({ outcome: "error", reason: "model-outage" });
    });

    test("at a step limit, what it left is graded", async () => {
      using it = await open((call) => solving(call), { limits: { steps: 1 } });
      expect(await it.attempt(agent)).toMatchObject({ score: 1, ending: { how: "step-limit" }, usage: [{ calls: 1 }] });
    });

    test("an argument that it does not know is an error, and no score", async () => {
      using it = await open((call) => solving(call), {
        agents: { mine: { scaffold: program.name, model, args: ["--no-such-flag"] } },
      });
      expect(await it.attempt("mine")).toMatchObject({
        reason: "agent-not-started",
        message: expect.stringContaining("no-such-flag"),
      });
    });
  });

  suite(`the real ${program.name} as a model`, needs(program), () => {
    test("it gives a structured reply, with no tool that runs a command", async () => {
      using it = await open(() => ({ text: 'I find {"passes": true}' }));
      const judge = await it.trial.model(`${program.name}/${model}`);
      expect(
        await judge.structured({ system: "You judge.", prompt: "Well?" }, z.object({ passes: z.boolean() })),
      ).toEqual({ passes: true });
      expect(it.model.calls).toMatchObject([{ model, text: expect.stringContaining("You judge.") }]);
      expect(it.model.calls[0].tools.filter((name) => /bash|shell|command|agent/i.test(name))).toEqual([]);
      expect(judge.usage()).toMatchObject([it.model.served]);
    });

    test("it drives loop", async () => {
      const step = JSON.stringify({ tool: "shell", input: { command: FIX } });
      using it = await open(({ text }) => ({ text: text.includes("tool-result") ? ANSWER : step }));
      expect(await it.attempt("loop", { models: [`${program.name}/${model}`] })).toMatchObject({
        score: 1,
        usage: [{ calls: 2 }],
      });
    });
  });
}
