import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { CallLog } from "../../src/models/call-log.ts";
import { parseModel } from "../../src/models/parse-model.ts";
import { modelRig, PROTOCOLS, streamOf } from "../support/model-rig.ts";
import { WIRES } from "../support/model-wire.ts";
import { folder, writeFiles } from "../support/repo.ts";

const ask = { prompt: "Greet me." };
const TOKENS = { input: 10, cacheRead: 0, cacheWrite: 0, output: 5, reasoning: 0 };
const LOOK = { text: "I will look.", tool: { name: "look", input: { path: "a" } } };
const withTools = {
  messages: [{ role: "user", content: "Look." }],
  tools: { look: { description: "Looks.", input: { type: "object", properties: { path: { type: "string" } } } } },
};
const looked = { text: LOOK.text, toolCalls: [LOOK.tool] };
const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });

describe.each(Object.keys(PROTOCOLS))("our own call in %s", (name) => {
  test("streams, is made again if the stream breaks, and is cached", async () => {
    await using it = await modelRig(PROTOCOLS[name], ({ index }) => ({ ...LOOK, cut: index === 0 }), { retries: 1 });
    for (const _time of [1, 2]) expect(await it.model.reply(withTools)).toMatchObject(looked);
    expect(it.calls.map(({ body, path }) => body.stream ?? path.includes(":stream"))).toEqual([true, true]);
    expect(it.meter.usage).toMatchObject([{ basis: "metered" }]);
  });

  test("takes a whole reply from a server that ignores the request for a stream", async () => {
    const script = (call) => ({ status: 200, body: WIRES[name](LOOK, TOKENS, call).whole });
    await using it = await modelRig(PROTOCOLS[name], script);
    expect(await it.model.reply(withTools)).toMatchObject(looked);
    expect(it.calls.length).toBe(1);
    expect(it.meter.usage).toMatchObject([{ basis: "metered", ...TOKENS }]);
  });
});

describe("a server whose streams are unusual", () => {
  test("may give no counts, and name the wrong content type", async () => {
    const reply = { text: "x".repeat(400), tokens: null, headers: { "content-type": "application/json" } };
    await using it = await modelRig(PROTOCOLS.chat, () => reply);
    expect(await it.model.text(ask)).toBe(reply.text);
    expect(it.meter.usage).toMatchObject([{ basis: "estimated", output: 100 }]);
  });

  test.each(["Unknown field: stream_options", "Your organization must be verified to stream this model."])(
    "is called without one after it says: %s",
    async (message) => {
      const script = ({ body }) => (body.stream ? { status: 400, body: { error: { message } } } : { text: "Hi" });
      await using it = await modelRig(PROTOCOLS.chat, script);
      for (const prompt of ["1", "2"]) expect(await it.model.text({ prompt })).toBe("Hi");
      expect(it.calls.length).toBe(3);
      expect(it.meter.verdict({ how: "finished" })).toEqual({ how: "finished" });
    },
  );
});

describe("at the time limit", () => {
  const verdictAfter = async (trouble, how = "time-limit") => {
    const troubles = new CallLog();
    trouble(troubles.begin("main", 1));
    await sleep(1);
    return () => troubles.verdict({ how });
  };

  test("an open stream whose answer has not begun is a model that thinks, for up to five minutes", async () => {
    expect((await verdictAfter((call) => call.abandoned({ ms: 200_000, mayBeThinking: true })))().how).toBe(
      "time-limit",
    );
    expect(await verdictAfter((call) => call.abandoned({ ms: 400_000, mayBeThinking: true }))).toThrow("in time");
    expect(await verdictAfter((call) => call.abandoned({ ms: 200_000, mayBeThinking: false }))).toThrow("in time");
  });

  test("an attempt whose time went on failed calls is not scored, though one that finished is", async () => {
    expect(await verdictAfter((call) => call.lost(200_000))).toThrow("in time");
    expect((await verdictAfter((call) => call.lost(200_000), "finished"))().how).toBe("finished");
  });
});

describe("OpenAI's two APIs behind an endpoint", () => {
  const wantsResponses = "Function tools are not supported in /v1/chat/completions. Use /v1/responses.";
  const refusing = (wire, status, message) => (call) =>
    call.wire === wire ? { status, body: { error: { message } } } : LOOK;

  test.each([
    [{ model: "openai/qwen3-coder" }, () => LOOK, ["chat", "chat"]],
    [{ model: "openai/gpt-35-turbo" }, () => LOOK, ["chat", "chat"]],
    [{ model: "openai/gpt-6.1-sol" }, () => LOOK, ["responses", "responses"]],
    [{ model: "openai/gpt-6.1-sol", api: "chat" }, () => LOOK, ["chat", "chat"]],
    [{ model: "openai/gpt-6.1-sol" }, refusing("responses", 404, "Not found"), ["responses", "chat", "chat"]],
    [{ model: "openai/deployment" }, refusing("chat", 400, wantsResponses), ["chat", "responses", "responses"]],
    [{ model: "openai/deployment" }, refusing("chat", 404, wantsResponses), ["chat", "responses", "responses"]],
  ])("%j finds the one that takes tools (%#)", async (settings, script, wires) => {
    await using it = await modelRig(settings, script);
    for (const system of ["1", "2"]) expect(await it.model.reply({ ...withTools, system })).toMatchObject(looked);
    expect(it.calls.map(({ wire }) => wire)).toEqual(wires);
    expect(it.meter.verdict({ how: "finished" })).toEqual({ how: "finished" });
  });

  test("a model that neither serves is a wrong name", async () => {
    await using it = await modelRig({ model: "openai/gpt-6-typo" }, () => ({ status: 404 }));
    await expect(it.model.reply(withTools)).rejects.toMatchObject({ code: "no-such-model", fatal: true });
  });
});

test("Codex's lite form keeps its headers, and counts as a request with tools", async () => {
  const headers = { "x-openai-internal-codex-responses-lite": "true", "thread-id": "t", "x-client-request-id": "r" };
  const work = { input: [{ type: "additional_tools", tools: [{ type: "function", name: "exec" }] }] };
  await using it = await modelRig(PROTOCOLS.responses, ({ tools }) => (tools[0] ? { status: 400 } : { text: "Hi" }));
  await (await it.post(work, headers)).text();
  await (await it.post()).text();
  expect(it.calls[0].headers).toMatchObject(headers);
  expect(() => it.meter.verdict({ how: "finished" })).toThrow(expect.objectContaining({ code: "request-refused" }));
});

describe("OpenRouter", () => {
  test.each([
    ["anthropic/claude-sonnet-5.5", withTools, { type: "ephemeral" }],
    ["anthropic/claude-sonnet-5.5", { messages: withTools.messages }, undefined],
    ["qwen/qwen3", withTools, undefined],
  ])("is asked to cache only a conversation with one of Anthropic's models: %s (%#)", async (id, prompt, control) => {
    await using it = await modelRig({ model: `openrouter/${id}` }, () => ({ text: "Hi" }));
    await it.model.reply(prompt);
    expect(it.calls[0].body.cache_control).toEqual(control);
  });

  test("gets back whole the signed reasoning that it streamed in pieces", async () => {
    const piece = (detail) => chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, ...detail }] });
    const pieces = [piece({ text: "Let me " }), piece({ text: "think." }), piece({ signature: "signed" })];
    const reply = streamOf(...pieces, chunk({ content: "Hi" }, "stop"), "[DONE]");
    await using it = await modelRig({ model: "openrouter/a/b" }, () => reply);
    const { messages } = await it.model.reply(withTools);
    await it.model.reply({ messages: [...withTools.messages, ...messages, ...withTools.messages] });
    expect(it.calls[1].body.messages[1].reasoning_details).toEqual([
      { type: "reasoning.text", index: 0, text: "Let me think.", signature: "signed" },
    ]);
  });
});

test("a reply is used even where the cache cannot be written", async () => {
  const file = join(writeFiles(folder(), { taken: "" }), "taken");
  await using it = await modelRig(PROTOCOLS.chat, () => ({ text: "Hi" }), { cache: file });
  expect(await it.model.text(ask)).toBe("Hi");
});

test("Gemini is asked for its thoughts, so that its stream shows it at work", async () => {
  await using it = await modelRig({ model: "google/gemini-3.5-flash", reasoningEffort: "high" }, () => ({
    text: "Hi",
  }));
  await it.model.text(ask);
  expect(it.calls[0].body.generationConfig.thinkingConfig).toEqual({ includeThoughts: true, thinkingLevel: "high" });
});

describe("a number of thinking tokens", () => {
  const parse = (model, reasoningEffort) =>
    parseModel("it", { named: { it: { model, reasoningEffort } }, programs: ["claude-code"] });

  test.each([
    ["anthropic/claude-opus-5-5", 2048],
    ["anthropic/claude-sonnet-5-6", 0],
    ["anthropic/claude-haiku-5-5", 2048],
    ["anthropic/claude-fable-5", 2048],
    ["claude-code/claude-opus-6", 2048],
  ])("is refused before any call for %s with %i", (model, effort) => {
    expect(() => parse(model, effort)).toThrow(expect.objectContaining({ code: "bad-model" }));
  });

  test.each([
    ["anthropic/claude-opus-5-5", "high"],
    ["anthropic/claude-haiku-5-5", 0],
    ["anthropic/claude-opus-5-20260724", 2048],
    ["anthropic/claude-haiku-4-5-20251001", 2048],
  ])("or a word is taken for %s with %j", (model, effort) => {
    expect(parse(model, effort).reasoningEffort).toBe(effort);
  });
});
