import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { Prices } from "../../src/models/prices.ts";
import { askedWait } from "../../src/models/relay/failure.ts";
import { KEY, modelServer, scriptedModel, withVariables } from "../support/model-server.ts";
import { suite } from "../support/needs.ts";
import { library, ROOT, until } from "../support/product.ts";
import { folder } from "../support/repo.ts";
import { vendorProxy } from "../support/vendor.ts";

const HELLO = { text: "Hello." };
const ask = { prompt: "Greet me." };

async function setUp(script, settings = {}, variables = {}) {
  const server = await modelServer(script);
  const set = withVariables({ ...server.env, ...variables });
  const trial = library(settings, { cache: folder() });
  const dispose = () => [server, set].map((part) => part[Symbol.dispose]());
  return {
    ...server,
    trial,
    open: (name = "openai/gpt-5", options = {}) => trial.model(name, options),
    [Symbol.dispose]: dispose,
  };
}

/** Gives these replies in turn, and the last for ever. */
const inTurn =
  (...replies) =>
  ({ index }) =>
    replies[index] ?? replies.at(-1);

describe("providers", () => {
  // Each cost is worked out by hand from the provider's list prices.
  test.each([
    ["openai/gpt-5", "/v1/chat/completions", (700 * 1.25 + 300 * 0.125 + 50 * 10) / 1e6],
    ["anthropic/claude-sonnet-4-5", "/v1/messages", (600 * 3 + 300 * 0.3 + 100 * 3.75 + 50 * 15) / 1e6],
    [
      "google/gemini-2.5-pro",
      "/v1beta/models/gemini-2.5-pro:streamGenerateContent",
      (700 * 1.25 + 300 * 0.125 + 50 * 10) / 1e6,
    ],
  ])("%s is called with its key, and cached and reasoning tokens are priced", async (name, path, cost) => {
    using it = await setUp(() => HELLO);
    const model = await it.open(name);
    expect(await model.text(ask)).toBe("Hello.");
    expect(it.calls).toMatchObject([{ path, key: KEY }]);
    expect(model.usage()).toEqual([
      { model: name, calls: 1, basis: "metered", ...it.served, cost: expect.closeTo(cost, 9) },
    ]);
  });

  test("OPENAI_API_BASE, Ollama and OpenRouter are reached by their usual variables", async () => {
    using it = await setUp(() => HELLO);
    using _ = withVariables({
      OPENAI_BASE_URL: undefined,
      OPENAI_API_KEY: undefined,
      OPENAI_API_BASE: ` ${it.url}/v1/ `,
      OLLAMA_HOST: `127.0.0.1:${it.port}`,
      OPENROUTER_BASE_URL: `${it.url}/api/v1`,
      OPENROUTER_API_KEY: "router",
    });
    for (const name of ["openai/local", "ollama/qwen3:8b", "openrouter/qwen/qwen3"])
      await (await it.open(name)).text(ask);
    expect(it.calls.map(({ path, model, key }) => [path, model, key])).toEqual([
      ["/v1/chat/completions", "local", undefined],
      ["/v1/chat/completions", "qwen3:8b", undefined],
      ["/api/v1/chat/completions", "qwen/qwen3", "router"],
    ]);
  });

  test("a named model has its own endpoint, key and settings", async () => {
    using other = await modelServer(() => HELLO);
    const tuning = { temperature: 0.3, maxOutputTokens: 2000 };
    const own = { endpoint: other.url, keyVariable: "JUDGE_KEY", ...tuning };
    const models = {
      a: { model: "openai/m", ...own, reasoningEffort: "low" },
      b: { model: "anthropic/claude-sonnet-4-5", ...own, reasoningEffort: 1024 },
      c: { model: "google/gemini-3", ...own, reasoningEffort: "high" },
    };
    using it = await setUp(() => HELLO, { models }, { JUDGE_KEY: "other" });
    for (const name of Object.keys(models)) await (await it.open(name)).text(ask);
    expect(it.calls).toEqual([]);
    expect(other.calls).toMatchObject([
      { key: "other", body: { temperature: 0.3, max_tokens: 2000, reasoning_effort: "low" } },
      { key: "other", body: { temperature: 0.3, max_tokens: 2000, thinking: { budget_tokens: 1024 } } },
      { key: "other", body: { generationConfig: { ...tuning, thinkingConfig: { thinkingLevel: "high" } } } },
    ]);
  });

  test("lists of endpoints and keys are paired, share the calls, and get past one that is down", async () => {
    let isDown = false;
    using second = await modelServer(() => (isDown ? { status: 503 } : HELLO));
    using it = await setUp(() => HELLO);
    using _ = withVariables({ OPENAI_BASE_URL: `${it.url}/v1, ${second.url}/v1,`, OPENAI_API_KEY: "one,two" });
    const model = await it.open();
    for (const sample of [1, 2, 3, 4]) await model.text(ask, { sample });
    expect([it, second].map(({ calls }) => calls.map(({ key }) => key))).toEqual([
      ["one", "one"],
      ["two", "two"],
    ]);
    isDown = true;
    for (const sample of [5, 6]) expect(await model.text(ask, { sample })).toBe("Hello.");
    expect([it.calls.length, second.calls.length]).toEqual([4, 3]);
  });

  test.each([
    ["gpt-5", {}, "unknown-model"],
    ["openai/", {}, "unknown-model"],
    ["openai/a,openai/b", {}, "unknown-model"],
    ["openai/m", { OPENAI_BASE_URL: undefined, OPENAI_API_KEY: undefined }, "no-key"],
    [
      "openai/m",
      { OPENAI_BASE_URL: "http://127.0.0.1:1,http://127.0.0.1:2", OPENAI_API_KEY: "a,b,c" },
      "unpaired-keys",
    ],
    ["openai/m", { OPENAI_BASE_URL: "http://me:hunter22@127.0.0.1:1/v1" }, "bad-endpoint"],
    ["openai/m", { OPENAI_API_KEY: "hunter22\nx" }, "no-key"],
  ])("%s with %j is refused before any call, without showing a key", async (name, variables, code) => {
    using it = await setUp(() => HELLO, {}, variables);
    const error = await it.open(name).catch((thrown) => thrown);
    expect(error).toMatchObject({ name: "UserError", code, message: expect.not.stringContaining("hunter22") });
  });

  test("embeddings come in order, and each text is paid for once", async () => {
    using it = await setUp(({ body: { input } }) => ({
      status: 200,
      body: {
        data: input.map((text, index) => ({ index, embedding: [text.length] })),
        usage: { prompt_tokens: 10 * input.length },
      },
    }));
    const model = await it.open("openai/text-embedding-3-small");
    expect(await model.embed(["a", "bbb", "a"])).toEqual([[1], [3], [1]]);
    expect(await model.embed(["cc", "bbb"])).toEqual([[2], [3]]);
    expect(it.calls.map(({ body }) => body.input)).toEqual([["a", "bbb"], ["cc"]]);
    expect(model.usage()).toMatchObject([{ input: 30, cost: expect.closeTo(30 * 0.02e-6, 12) }]);
    await expect((await it.open("anthropic/claude-sonnet-4-5")).embed(["a"])).rejects.toMatchObject({
      code: "bad-model",
    });
  });
});

suite("OpenAI's own address", ["openssl"], () => {
  test("is spoken to in Responses, through the user's proxy", async () => {
    const { handle, calls } = scriptedModel(() => HELLO);
    using vendor = await vendorProxy(["api.openai.com"], handle);
    using _ = withVariables({ ...vendor.env, OPENAI_API_KEY: KEY });
    const program = `const trial = new (await import(process.argv[1])).Repotrial();
      console.log(await (await trial.model("openai/gpt-5")).text({ prompt: "Hi" }));`;
    const { stdout } = await promisify(execFile)(process.execPath, [
      "--input-type=module",
      "-e",
      program,
      join(ROOT, "dist/index.js"),
    ]);
    expect(stdout).toBe("Hello.\n");
    expect(calls).toMatchObject([{ path: "/v1/responses", key: KEY, body: { store: false } }]);
  });
});

describe("prices", () => {
  test("an unknown price is unknown, stops a budget before any call, and can be set", async () => {
    using it = await setUp(() => HELLO, { prices: { "openai/set": { input: 2, output: 10, cacheRead: 1 } } });
    await expect((await it.open("openai/mystery", { budget: 1 })).text(ask)).rejects.toMatchObject({
      code: "unknown-price",
    });
    expect(it.calls).toEqual([]);
    const models = [await it.open("openai/set"), await it.open("openai/mystery")];
    for (const model of models) await model.text(ask);
    expect(models.map((model) => model.usage()[0].cost)).toEqual([(700 * 2 + 300 + 50 * 10) / 1e6, null]);
  });

  test("a model that is too new for the list has an unknown cost, and counts against a budget at twice its sibling's", async () => {
    using it = await setUp(() => HELLO);
    const sibling = (await Prices.load({})).sibling({ provider: "anthropic", id: "claude-sonnet-99" });
    const known = await it.open(`anthropic/${sibling}`);
    const fresh = await it.open("anthropic/claude-sonnet-99", { budget: 1e-9 });
    expect(sibling).toMatch(/^claude-sonnet-[5-9]/);
    expect(await fresh.text(ask)).toBe("Hello.");
    await expect(fresh.text(ask, { sample: 2 })).rejects.toMatchObject({ code: "budget-spent" });
    expect(fresh.usage()).toMatchObject([{ cost: null, standIn: expect.any(Number) }]);
    await known.text(ask);
    expect(fresh.usage()[0].standIn).toBeCloseTo(2 * known.usage()[0].cost, 4);
  });

  test("an open model on a server of one's own has no list price", async () => {
    using it = await setUp(() => HELLO);
    await expect((await it.open("openai/gpt-oss-120b", { budget: 1 })).text(ask)).rejects.toMatchObject({
      code: "unknown-price",
    });
  });

  test("a call that a proxy timed out may have been billed, and counts against the budget", async () => {
    using it = await setUp(() => ({ status: 504 }));
    await expect((await it.open("openai/gpt-5", { budget: 1e-6 })).text(ask)).rejects.toMatchObject({
      code: "budget-spent",
    });
    expect(it.calls.length).toBe(1);
  });

  test("a reply without counts is estimated, and not free", async () => {
    using it = await setUp(() => ({ text: "x".repeat(400), tokens: null }));
    const model = await it.open();
    await model.text(ask);
    expect(model.usage()).toMatchObject([{ basis: "estimated", output: 100 }]);
    expect(model.usage()[0].cost).toBeGreaterThan(0.001);
  });
});

describe("faults", () => {
  test.each([
    ["a 429", { status: 429 }],
    ["a 500", { status: 500, body: "<html>Oops</html>" }],
    ["a cut reply", { ...HELLO, cut: true }],
    ["malformed JSON", { status: 200, body: '{"choices": [' }],
    ["JSON that is no reply", { status: 200, body: {} }],
    [
      "an error inside a choice",
      { status: 200, body: { choices: [{ message: { content: "Hel" }, finish_reason: "error" }] } },
    ],
    ["an error under status 200", { status: 200, body: { error: { message: "Upstream is down." } } }],
  ])("%s is retried, and never cached", async (_name, fault) => {
    using it = await setUp(inTurn(fault, fault, fault, HELLO), { retries: 1 });
    const model = await it.open();
    await expect(model.text(ask)).rejects.toMatchObject({ name: "Fault", fatal: false });
    expect(await model.text(ask)).toBe("Hello.");
    expect(it.calls.length).toBe(4);
  });

  test("no retry comes before Retry-After", async () => {
    using it = await setUp(inTurn({ status: 429, headers: { "retry-after": "2" } }, HELLO));
    await (await it.open()).text(ask);
    expect(it.calls[1].at - it.calls[0].at).toBeGreaterThan(1990);
  });

  test("a wait is read from a date, from milliseconds, and from Google's details", () => {
    const wait = (headers, body = {}) => askedWait(new Headers(headers), JSON.stringify(body));
    expect(wait({ "retry-after": new Date(Date.now() + 3_600_000).toUTCString() }) / 3_600_000).toBeCloseTo(1, 1);
    expect(wait({ "retry-after-ms": "250", "retry-after": "1" })).toBe(250);
    expect(wait({}, { error: { details: [{}, { retryDelay: "7.5s" }] } })).toBe(7500);
    expect(wait({ "retry-after": "soon" })).toBeUndefined();
  });

  test("a wait of hours is a spent quota, and nothing more is sent", async () => {
    using it = await setUp(() => ({ status: 429, headers: { "retry-after": "7200" } }));
    const model = await it.open();
    for (const sample of [1, 2])
      await expect(model.text(ask, { sample })).rejects.toMatchObject({ code: "quota-spent" });
    expect(it.calls.length).toBe(1);
  });

  test("after a rate limit, fewer calls are in flight", async () => {
    let active = 0;
    let most = 0;
    using it = await setUp(async ({ index }) => {
      if (index < 8) {
        await until(() => it.calls.length >= 8);
        return { status: 429, headers: { "retry-after": "1" } };
      }
      most = Math.max(most, ++active);
      await sleep(100);
      active--;
      return HELLO;
    });
    const model = await it.open();
    await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map((sample) => model.text(ask, { sample })));
    expect(most).toBeLessThanOrEqual(5);
  });

  test.each([
    ["openai/gpt-5", 401, { error: { message: `Incorrect API key provided: ${KEY}` } }],
    [
      "google/gemini-2.5-pro",
      400,
      { error: { message: "API key not valid.", details: [{ reason: "API_KEY_INVALID" }] } },
    ],
  ])("a bad key for %s is fatal at once, and is not repeated in the message", async (name, status, body) => {
    using it = await setUp(() => ({ status, body }));
    const error = await (await it.open(name)).text(ask).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "bad-key", fatal: true, message: expect.stringContaining("_API_KEY") });
    expect(error.message + error.log).not.toContain(KEY);
    expect(it.calls.length).toBe(1);
  });

  test("a redirect is not followed, since the key would go with it", async () => {
    using elsewhere = await modelServer(() => HELLO);
    using it = await setUp(() => ({ status: 307, headers: { location: `${elsewhere.url}/v1/messages` } }));
    await expect((await it.open("anthropic/claude-sonnet-4-5")).text(ask)).rejects.toMatchObject({ fatal: true });
    expect(elsewhere.calls).toEqual([]);
  });
});

describe("the reply cache", () => {
  test("gives a reply again only for the same model, settings, prompt and sample", async () => {
    using it = await setUp(({ index }) => ({ text: `${index}` }), {
      models: { warm: { model: "openai/gpt-5", temperature: 1 } },
    });
    const [model, warm, other] = await Promise.all([it.open(), it.open("warm"), it.open("openai/gpt-5-mini")]);
    const replies = [
      await model.text(ask),
      await (await it.open()).text(ask),
      await model.text(ask, { sample: 2 }),
      await model.text({ ...ask, system: "Be brief." }),
      await warm.text(ask),
      await other.text(ask),
    ];
    expect(replies).toEqual(["0", "0", "1", "2", "3", "4"]);
  });
});

describe("structured replies", () => {
  const Verdict = z.object({ passes: z.boolean() });

  test("the schema goes to the server, and a reply without the verdict is asked for again", async () => {
    using it = await setUp(inTurn({ text: '{"reason": "fine"}' }, { text: "```json\n{passes: false,}\n```" }));
    expect(await (await it.open()).structured(ask, Verdict)).toEqual({ passes: false });
    expect(it.calls[0].body.response_format.json_schema.schema.required).toEqual(["passes"]);
    expect(it.calls[1].body.messages.at(-1).content).toContain("expected boolean");
  });

  test("a server that refuses schemas is asked without one", async () => {
    using it = await setUp(({ body }) => (body.response_format ? { status: 400 } : { text: 'Sure: {"passes": true}' }));
    expect(await (await it.open()).structured(ask, Verdict)).toEqual({ passes: true });
  });

  test("replies that stay unreadable give no verdict, and are not cached", async () => {
    const cutOff = { text: '{"passes": true}', isCutOff: true };
    using it = await setUp(inTurn({ text: "Looks good!" }, cutOff, { text: "" }, { text: '{"passes": true}' }));
    const model = await it.open();
    await expect(model.structured(ask, Verdict)).rejects.toMatchObject({ code: "unreadable-reply" });
    for (const _time of [1, 2]) expect(await model.structured(ask, Verdict)).toEqual({ passes: true });
    expect(it.calls.length).toBe(4);
  });

  test("a schema with a default is refused", async () => {
    using it = await setUp(() => ({ text: "{}" }));
    for (const passes of [z.boolean().default(true), z.boolean().catch(true)]) {
      await expect((await it.open()).structured(ask, z.object({ passes }))).rejects.toThrow("no default");
    }
  });
});
