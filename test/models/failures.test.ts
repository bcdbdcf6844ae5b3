import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { httpJudge } from "../../src/formats/image/helper/http-judge.ts";
import { askedWait, causeOf } from "../../src/models/relay/failure.ts";
import { failedResponse, modelRig, PROTOCOLS, stopping, streamOf } from "../support/model-rig.ts";
import { KEY, modelServer, withVariables } from "../support/model-server.ts";

const FINISHED = { how: "finished" };
const ask = { prompt: "Greet me." };
const outage = expect.objectContaining({ code: "model-outage" });
const drain = (response) => response.text().catch(() => "");

describe("the cause of an error", () => {
  const ACCUSING = [
    "The content filter service is temporarily unavailable. Please retry.",
    "CUDA out of memory while loading the model (context size 32768)",
    "This model's maximum context length is 8192 tokens.",
    "error parsing tool call: unexpected end of input",
    "Your input was flagged.",
    "content_filter",
  ];

  test("no wording makes a server's error the agent's, as a status or inside a stream", () => {
    const statuses = fc.oneof(fc.integer({ min: 500, max: 599 }), fc.constantFrom(408, 409, 424, 429));
    const property = fc.property(statuses, fc.constantFrom(...ACCUSING), fc.string(), (status, words, noise) => {
      const message = `${words} ${noise}`;
      const causes = [
        causeOf(status, message),
        causeOf(status, JSON.stringify({ error: { message } })),
        causeOf(200, JSON.stringify({ error: { message, code: status } })),
        causeOf(200, JSON.stringify({ type: "error", error: { message, type: "api_error" } })),
        causeOf(200, JSON.stringify({ response: { error: { message, code: "server_error" } } })),
      ];
      for (const cause of causes) expect(["outage", "rate-limit"]).toContain(cause);
    });
    fc.assert(property, { seed: 1 });
  });

  test.each([
    ["request", 400, { message: ACCUSING[0] }],
    ["request", 400, { message: ACCUSING[1] }],
    ["outage", 200, { message: ACCUSING[1] }],
    ["request", 400, { message: "Unknown parameter: content_filter." }],
    ["request", 400, { message: "The context length must be a power of two." }],
    ["request", 400, { code: "invalid_prompt", message: "Invalid Responses API request" }],
    ["context", 400, { message: "Your input exceeds the context window of this model." }],
    ["context", 400, { message: "prompt is too long: 210000 tokens > 200000 maximum" }],
    ["context", 400, { message: "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000" }],
    ["context", 200, { code: "context_length_exceeded" }],
    ["context", 500, { type: "exceed_context_size_error" }],
    ["output", 400, { code: "tool_use_failed" }],
    ["refusal", 400, { code: "cyber_policy" }],
    ["refusal", 200, { code: "bio_policy" }],
    ["refusal", 400, { code: "content_filter" }],
    ["refusal", 400, { message: "Output blocked by content filtering policy" }],
    ["refusal", 400, { code: "invalid_prompt", message: "Invalid prompt: your prompt was flagged." }],
    ["quota", 429, { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } }],
    ["quota", 429, { code: "contract_spend_limit_reached" }],
    ["quota", 200, { code: "project_spend_limit_exceeded" }],
    ["rate-limit", 200, { code: "slow_down" }],
  ])("%s is that of %i %j", (cause, status, error) => {
    expect(causeOf(status, JSON.stringify({ error }))).toBe(cause);
  });
});

describe.each([
  ["chat", "insufficient_system_resource", "content_filter", "length"],
  ["responses", "interrupted", "content_filter", "max_output_tokens"],
  ["anthropic", "server_fault", "refusal", "max_tokens"],
  ["google", "OTHER", "PROHIBITED_CONTENT", "MAX_TOKENS"],
])("the reason to stop, in %s", (name, broken, refused, cutOff) => {
  const protocol = PROTOCOLS[name];

  test.each([
    [broken, "Half an ans"],
    [null, ""],
  ])("%s after %j is an outage, for us and for a program", async (reason, text) => {
    await using own = await modelRig(protocol, () => stopping(reason, { text }));
    await expect(own.model.text(ask)).rejects.toEqual(outage);
    await using program = await modelRig(protocol, () => stopping(reason, { text }));
    await drain(await program.post());
    expect(() => program.meter.verdict(FINISHED)).toThrow(outage);
  });

  test("a refusal is paid for once, and is no verdict even where it holds one", async () => {
    await using it = await modelRig(protocol, () => stopping(refused, { text: '{"passes": true}' }));
    for (const _time of [1, 2]) await expect(it.model.text(ask)).rejects.toMatchObject({ ending: { how: "refused" } });
    expect(it.meter.usage).toMatchObject([{ basis: "metered" }]);
    const verdict = it.model.structured(ask, z.object({ passes: z.boolean() }));
    await expect(verdict).rejects.toMatchObject({ code: "reply-refused", retry: false });
    expect(it.calls.length).toBe(2);
  });

  test("a program sees a refusal, may get past it, and is ended if it keeps asking", async () => {
    await using it = await modelRig(protocol, ({ index }) => (index === 1 ? { text: "Hi" } : stopping(refused)));
    expect(await drain(await it.post())).toContain(refused);
    expect(it.meter.verdict({ how: "failed" }).how).toBe("refused");
    await drain(await it.post());
    expect(it.meter.verdict(FINISHED)).toEqual(FINISHED);
    for (let call = 0; call < 10; call++) await drain(await it.post());
    expect(it.calls.length).toBe(5);
    expect(it.meter.verdict(FINISHED).how).toBe("refused");
  });

  test("a program that keeps getting empty replies is ended, and scored", async () => {
    await using it = await modelRig(protocol, () => ({ text: "" }));
    for (let call = 0; call < 10; call++) await drain(await it.post());
    expect(it.calls.length).toBe(6);
    expect(it.meter.verdict(FINISHED)).toEqual({ how: "failed", detail: expect.stringContaining("empty replies") });
  });

  test("the limit on output is the model's", async () => {
    await using it = await modelRig(protocol, () => stopping(cutOff, { text: "Hel" }));
    const reply = await it.model.reply({ messages: [{ role: "user", content: "Hi" }] });
    expect(reply).toMatchObject({ text: "Hel", isCutOff: true });
  });
});

test.each([
  ["chat", { choices: [{ message: { content: null, refusal: "I cannot help." }, finish_reason: "stop" }] }],
  ["chat", { choices: [{ message: { content: "" }, finish_reason: "stop", native_finish_reason: "refusal" }] }],
  ["google", { promptFeedback: { blockReason: "OTHER" } }],
  [
    "responses",
    {
      created_at: 1,
      output: [{ type: "message", role: "assistant", id: "msg", content: [{ type: "refusal", refusal: "No." }] }],
    },
  ],
])("a refusal that no reason to stop tells of is found in %s: %j", async (name, body) => {
  await using it = await modelRig(PROTOCOLS[name], () => ({ status: 200, body }));
  await expect(it.model.text(ask)).rejects.toMatchObject({ code: "reply-refused" });
});

test("a failure that a proxy reports as a plain stop is an outage", async () => {
  const choice = { delta: { content: "" }, finish_reason: "stop", native_finish_reason: "network_error" };
  await using it = await modelRig(PROTOCOLS.chat, () => streamOf({ choices: [choice] }, "[DONE]"));
  await expect(it.model.text(ask)).rejects.toEqual(outage);
});

test.each([
  ["content_filter", "reply-refused"],
  ["insufficient_system_resource", "unreadable-reply"],
])("the judge of an exported task takes no verdict from a reply that stops with %s", async (reason, code) => {
  using server = await modelServer(() => stopping(reason, { text: '{"passes": true}' }));
  using _ = withVariables({ JUDGE_BASE_URL: `${server.url}/v1`, JUDGE_API_KEY: KEY });
  const judge = await httpJudge({ id: "m" });
  await expect(judge.structured(ask, z.object({ passes: z.boolean() }))).rejects.toMatchObject({ code });
});

test("text without a reason to stop is whole, unless the server gives reasons at other times", async () => {
  const script = ({ index }) => (index === 1 ? { text: "Hi" } : stopping(null, { text: "Hel" }));
  await using it = await modelRig(PROTOCOLS.chat, script);
  expect(await it.model.text({ prompt: "1" })).toBe("Hel");
  expect(await it.model.text({ prompt: "2" })).toBe("Hi");
  await expect(it.model.text({ prompt: "3" })).rejects.toEqual(outage);
});

describe("an error inside a program's stream", () => {
  const rateLimit = failedResponse("rate_limit_exceeded", "Rate limit reached. Please try again in 20ms.");

  test("says how long to wait", () => {
    expect(askedWait(new Headers(), "Please try again in 1.5s.")).toBe(1500);
    expect(askedWait(new Headers(), rateLimit.body)).toBe(20);
  });

  test("is retried unseen before the model has written anything, and costs nothing", async () => {
    const script = ({ index }) => (index < 2 ? rateLimit : { text: "Hi" });
    await using it = await modelRig(PROTOCOLS.responses, script, { retries: 2 });
    const text = await (await it.post()).text();
    const events = text.match(/"response\.(created|failed|completed)"/g);
    expect(events).toEqual(['"response.created"', '"response.completed"']);
    expect(it.ledger.spent).toBe(it.meter.usage[0].cost);
    expect(it.meter.verdict(FINISHED)).toEqual(FINISHED);
  });

  test("reaches the program as the provider sent it, where another try cannot help", async () => {
    const script = ({ index }) => (index === 0 ? { text: "Hi" } : failedResponse("context_length_exceeded", "Long."));
    await using it = await modelRig(PROTOCOLS.responses, script, { retries: 2 });
    await drain(await it.post());
    expect(await (await it.post()).text()).toMatch(/event: response.failed\n.*context_length_exceeded/);
    expect(it.calls.length).toBe(2);
    expect(it.meter.verdict({ how: "failed" }).how).toBe("context-limit");
  });

  test("reaches the program once it has seen a part of the answer, and spoils the attempt", async () => {
    const broken = streamOf(
      { type: "message_start", message: { usage: { input_tokens: 10 } } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Hel" } },
      { type: "error", error: { type: "api_error", message: "The content filter is down." } },
    );
    await using it = await modelRig(PROTOCOLS.anthropic, () => broken, { retries: 2 });
    expect(await (await it.post()).text()).toContain("api_error");
    expect(it.calls.length).toBe(1);
    expect(() => it.meter.verdict(FINISHED)).toThrow(outage);
  });
});

test("a spent quota is not waited for, but another key is tried", async () => {
  const spent = { status: 429, body: { error: { details: { error_code: "enforced_spend_limit_reached" } } } };
  const options = { retries: 6, variables: { ANTHROPIC_API_KEY: "one,two" } };
  await using it = await modelRig(PROTOCOLS.anthropic, () => spent, options);
  await expect(it.model.text(ask)).rejects.toMatchObject({ code: "quota-spent" });
  expect(it.calls.map(({ key }) => key)).toEqual(["one", "two"]);
});
