import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { calling, FIX, scriptedBench } from "../support/bench.ts";
import { failedResponse, stopping, streamOf } from "../support/model-rig.ts";
import { WIRES } from "../support/model-wire.ts";
import { agentProgram, suite } from "../support/needs.ts";
import { AGENT_PATH, solving } from "../support/program-script.ts";

const open = scriptedBench();
const FIXING = { tool: { name: "shell", input: { command: FIX } } };

describe("a model that gives loop nothing to do", () => {
  test.each([
    ["refused", stopping("content_filter"), 2],
    ["failed", { text: "" }, 4],
    ["output-limit", { text: "Hm", isCutOff: true }, 4],
  ])("ends the attempt as %s, and what it left is graded", async (how, reply, calls) => {
    using it = await open(({ index }) => (index === 0 ? FIXING : reply));
    expect(await it.attempt("loop:openai/m")).toMatchObject({ score: 1, ending: { how } });
    expect(it.model.calls.length).toBe(calls);
  });
});

test("a bare model whose first request a policy declines is scored", async () => {
  using it = await open(() => ({ status: 400, body: { error: { code: "cyber_policy", message: "Flagged." } } }));
  expect(await it.attempt("openai/m")).toMatchObject({ score: 0, ending: { how: "refused" } });
  expect(it.model.calls.length).toBe(1);
});

test("a model that thinks past the time limit is scored and paid for, even after a retry", async () => {
  const thought = { choices: [{ delta: { reasoning_content: "Hm. ".repeat(100) } }] };
  const thinking = { wrap: () => thought, pause: new Promise(() => {}) };
  using it = await open(({ index }) => (index === 0 ? { status: 429 } : thinking), { limits: { seconds: 4 } });
  const attempt = await it.attempt("openai/m");
  expect(attempt).toMatchObject({ score: 0, ending: { how: "time-limit" }, usage: [{ calls: 1, output: 100 }] });
  expect(attempt.cost).toBeGreaterThan(0);
});

test("loop goes on after making room, where reasoning is bound to the messages before it", async () => {
  const withoutMarks = (name, value) => (name === "cache_control" ? undefined : value);
  const sign = (messages) => createHash("sha256").update(JSON.stringify(messages, withoutMarks)).digest("hex");
  const isStale = ({ content }, place, messages) =>
    content.some(({ signature }) => signature && signature !== sign(messages.slice(0, place)));
  const long = ["shell", { command: "seq 1000" }];
  const script = calling(long, long, long, ["shell", { command: FIX }]);
  const tokens = { input: 10, cacheRead: 0, cacheWrite: 0, output: 5 };
  const server = (call) => {
    const { messages } = call.body;
    if (messages.some(isStale)) return { status: 400, body: { error: { message: "Invalid `signature` in block." } } };
    const [start, ...rest] = WIRES.anthropic(script(call), tokens, call).events;
    return streamOf(
      start,
      { type: "content_block_start", index: 9, content_block: { type: "thinking", thinking: "" } },
      { type: "content_block_delta", index: 9, delta: { type: "signature_delta", signature: sign(messages) } },
      { type: "content_block_stop", index: 9 },
      ...rest,
    );
  };
  using it = await open(server, { models: { small: { model: "anthropic/m", contextTokens: 5000 } } });
  expect(await it.attempt("loop:small")).toMatchObject({ score: 1, ending: { how: "finished" } });
  expect(it.model.calls.at(-1).text).toContain("dropped to make room");
  expect(it.model.calls.at(-1).text).toContain("signature");
});

suite("the real codex with its default model", ["bubblewrap", agentProgram("codex")], () => {
  test("keeps its lite form, and gets past a rate limit inside a stream at no cost", async () => {
    const limited = failedResponse("rate_limit_exceeded", "Please try again in 20ms.");
    using it = await open((call) => (call.index < 6 ? limited : solving(call)), { retries: 6 }, { PATH: AGENT_PATH });
    const attempt = await it.attempt("codex");
    expect(attempt).toMatchObject({ score: 1, tokens: it.model.served, cost: expect.any(Number) });
    expect(attempt.run.spent).toBe(attempt.run.cost);
    expect(it.model.calls.length).toBe(8);
    expect(it.model.calls[0].headers).toHaveProperty("x-openai-internal-codex-responses-lite");
  });

  test.each([
    ["context_length_exceeded", "context-limit"],
    ["cyber_policy", "refused"],
  ])("does not ask again after %s", async (code, how) => {
    const script = (call) => (call.index === 0 ? solving(call) : failedResponse(code, "No."));
    using it = await open(script, {}, { PATH: AGENT_PATH });
    expect(await it.attempt("codex")).toMatchObject({ score: 1, ending: { how } });
    expect(it.model.calls.length).toBe(2);
  });
});

suite("the real claude-code with its default model", ["bubblewrap", agentProgram("claude")], () => {
  test("is scored when its model refuses, and has a cost", async () => {
    using it = await open(() => stopping("refusal"), {}, { PATH: AGENT_PATH });
    const attempt = await it.attempt("claude-code");
    expect(attempt).toMatchObject({ score: 0, ending: { how: "refused" }, cost: expect.any(Number) });
    expect(it.model.calls.length).toBeLessThanOrEqual(3);
  });
});
