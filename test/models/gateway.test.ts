import { once } from "node:events";
import { createServer, request } from "node:http";
import { text as textOf } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openGateway } from "../../src/models/gateway/gateway.ts";
import { isAllowed, parseHost } from "../../src/models/gateway/hosts.ts";
import { Ledger } from "../../src/models/ledger.ts";
import { Meter } from "../../src/models/meter.ts";
import { Models } from "../../src/models/models.ts";
import { parseModel } from "../../src/models/parse-model.ts";
import { anthropic } from "../../src/models/protocols/anthropic.ts";
import { CallFailure, causeOf } from "../../src/models/relay/failure.ts";
import { prepareCall } from "../../src/models/relay/prepare-call.ts";
import { costing, PRICES } from "../support/bench.ts";
import { KEY, listen, modelServer, withVariables } from "../support/model-server.ts";
import { until } from "../support/product.ts";
import { folder } from "../support/repo.ts";

const FINISHED = { how: "finished" };
const CHAT = "/v1/chat/completions";

async function setUp(script, { name = "openai/m", budget, hosts = [], allowance } = {}) {
  const server = await modelServer(script);
  using _ = withVariables(server.env);
  const events = [];
  const ledger = new Ledger(budget);
  const meter = new Meter(ledger, (event) => events.push(event), allowance);
  const models = new Models({ prices: PRICES, retries: 1 }, folder());
  const relay = await models.relay(parseModel(name, { named: {}, programs: [] }), meter);
  const gateway = await openGateway({ meter, relay, hosts });
  const root = `http://127.0.0.1:${gateway.port}`;
  const post = (path, body, init = {}) =>
    fetch(`${root}/${gateway.token}${path}`, {
      method: "POST",
      body: JSON.stringify({ model: "m", ...body }),
      ...init,
    });
  return {
    ...server,
    gateway,
    relay,
    root,
    meter,
    ledger,
    events,
    post,
    async [Symbol.asyncDispose]() {
      await gateway[Symbol.asyncDispose]();
      server[Symbol.dispose]();
    },
  };
}

const CALLS = [
  ["chat", "openai/m", CHAT, CHAT],
  ["responses", "openai/m", "/v1/responses", "/v1/responses"],
  ["Anthropic", "anthropic/m", "/v1/messages", "/v1/messages?beta=true"],
  ["Gemini", "google/m", "/v1beta/models/m:generateContent", "/v1beta/models/m:streamGenerateContent?alt=sse"],
];

describe.each(CALLS)("%s", (_wire, name, plainPath, streamPath) => {
  test("is metered as served, streamed or not, with the real key in place of the agent's", async () => {
    await using it = await setUp(() => ({ text: "Hello." }), { name });
    const headers = { authorization: "Bearer dummy", "x-api-key": "dummy", "x-goog-api-key": "dummy" };
    expect(await (await it.post(plainPath, {}, { headers })).text()).toContain("Hello.");
    expect(await (await it.post(streamPath, { stream: true }, { headers })).text()).toMatch(/^(event|data): /);
    expect(it.meter.usage).toMatchObject([{ model: name, calls: 2, basis: "metered", ...it.served }]);
    expect(it.served.output).toBe(100);
    expect(it.calls.map(({ key }) => key)).toEqual([KEY, KEY]);
    expect(JSON.stringify(it.calls.map((call) => call.headers))).not.toContain("dummy");
  });

  test("a stream is handed on as it arrives", async () => {
    let isRead = false;
    await using it = await setUp(() => ({ text: "Hello.", pause: until(() => isRead) }), { name });
    const { value } = await (await it.post(streamPath, { stream: true })).body.getReader().read();
    isRead = true;
    expect(Buffer.from(value).toString()).toContain("data: ");
  });

  test("a cut stream breaks for the agent too, is paid for, and spoils the attempt until a call gets through", async () => {
    await using it = await setUp(({ index }) => ({ text: "Hello.", cut: index === 0 }), { name });
    await expect((await it.post(streamPath, { stream: true })).text()).rejects.toThrow();
    expect(it.events.filter(({ type }) => type === "usage")).toMatchObject([
      { fate: "lost", usage: { basis: "estimated" } },
    ]);
    expect(() => it.meter.verdict(FINISHED)).toThrow("cut its reply short");
    await (await it.post(streamPath, { stream: true })).text();
    expect(it.meter.verdict(FINISHED)).toEqual(FINISHED);
    expect(it.meter.usage).toMatchObject([{ calls: 1, basis: "metered" }]);
  });
});

describe("streams", () => {
  const sse = (body) => ({ status: 200, body, headers: { "content-type": "text/event-stream" } });
  const piece = 'data: {"choices":[{"delta":{"content":"Hel"}}]}\n\n';

  test("counts are asked for on the agent's behalf, and it is not sent the chunk that it did not ask for", async () => {
    await using it = await setUp(() => ({ text: "Hello." }));
    expect(await (await it.post(CHAT, { stream: true })).text()).not.toContain("usage");
    expect(await (await it.post(CHAT, { stream: true, stream_options: { include_usage: true } })).text()).toContain(
      "usage",
    );
  });

  test.each([
    ["ends without its last event", piece],
    ["holds malformed JSON", `${piece}data: {"choi\n\ndata: [DONE]\n\n`],
    ["holds an error", `${piece}data: {"error":{"message":"Oops"}}\n\ndata: [DONE]\n\n`],
  ])("one that %s is a fault", async (_name, body) => {
    await using it = await setUp(() => sse(body));
    await expect((await it.post(CHAT, { stream: true })).text()).rejects.toThrow();
    expect(() => it.meter.verdict(FINISHED)).toThrow(expect.objectContaining({ code: "model-outage" }));
  });

  test("one that fails before its first event is retried unseen", async () => {
    await using it = await setUp(({ index }) =>
      index === 0 ? sse('data: {"error":{"message":"Oops"}}\n\n') : { text: "Hi" },
    );
    expect(await (await it.post(CHAT, { stream: true })).text()).toContain("[DONE]");
    expect(it.meter.verdict(FINISHED)).toEqual(FINISHED);
  });

  test("an agent that hangs up early still pays", async () => {
    await using it = await setUp(() => ({ text: "Hello.", pause: new Promise(() => {}) }));
    await (await it.post(CHAT, { stream: true, messages: ["x".repeat(4000)] })).body.cancel();
    await until(() => it.ledger.spent > 0);
    expect(it.meter.usage[0].input).toBeGreaterThan(1000);
  });
});

describe("whose failure it was", () => {
  const work = { tools: [{ type: "function" }], messages: ["a long conversation"] };

  test("a call on the side neither spoils an attempt that finished, nor mends one", async () => {
    let refused = "title";
    await using it = await setUp(({ tools }) =>
      (tools.length > 0 ? "work" : "title") === refused ? { status: 400 } : { text: "Hi" },
    );
    for (const body of [work, {}]) await it.post(CHAT, body);
    expect(it.meter.verdict(FINISHED)).toEqual(FINISHED);
    refused = "work";
    for (const body of [work, {}]) await it.post(CHAT, body);
    expect(() => it.meter.verdict(FINISHED)).toThrow(expect.objectContaining({ code: "request-refused" }));
  });

  test("a conversation that outgrew the context is the agent's result, and it is told as the provider told it", async () => {
    const body = { error: { message: `Too long for ${KEY}.`, code: "context_length_exceeded" } };
    await using it = await setUp(({ index }) => (index === 0 ? { text: "Hi" } : { status: 400, body }));
    await it.post(CHAT, work);
    const response = await it.post(CHAT, work);
    expect([response.status, await response.json()]).toEqual([
      400,
      { error: { ...body.error, message: "Too long for [redacted]." } },
    ]);
    expect(it.meter.verdict({ how: "failed" }).how).toBe("context-limit");
  });
});

describe("an agent that gives up first", () => {
  const FAILED = { how: "failed" };
  const leave = async (it, isTime) => {
    const stopper = new AbortController();
    const sent = it.post(CHAT, {}, { signal: stopper.signal }).catch(() => {});
    await until(isTime);
    await sleep(700);
    stopper.abort();
    await sent;
    await it.gateway[Symbol.asyncDispose]();
  };

  test("on a silent provider has met an outage", async () => {
    await using it = await setUp(() => new Promise(() => {}));
    await leave(it, () => it.calls.length === 1);
    expect(() => it.meter.verdict(FAILED)).toThrow("did not answer in time");
  });

  test("in the queue behind another attempt's rate limit has met that limit", async () => {
    await using it = await setUp(() => ({ text: "Hi" }));
    const { pool } = it.relay.parts;
    pool.all[0].noteFailure(60_000, true);
    pool.lastFailure = new CallFailure("rate-limit", "Too many.");
    await leave(it, () => it.meter.isWaiting);
    expect(() => it.meter.verdict(FAILED)).toThrow("Too many.");
  });

  test("at our refusal is not scored, though one that goes on is", async () => {
    await using it = await setUp(() => ({ text: "Hi" }));
    await it.post("/v1/files", {});
    expect(() => it.meter.verdict(FAILED)).toThrow("does not relay POST /v1/files");
    await it.post(CHAT, {});
    expect(it.meter.verdict(FAILED)).toEqual(FAILED);
  });
});

test.each([
  ["context", 400, { message: "The prompt is longer than the maximum model length of 8192." }],
  ["context", 400, { error: { type: "exceed_context_size_error" } }],
  ["outage", 500, { error: { message: "Context size has been exceeded." } }],
  ["outage", 200, { response: { instructions: "Mind the context window.", error: { code: "server_error" } } }],
  ["request", 413, "<html>Request Entity Too Large</html>"],
  ["refusal", 403, { error: { message: "Your input was flagged." } }],
  ["output", 200, { choices: [{ finish_reason: "error", native_finish_reason: "MALFORMED_FUNCTION_CALL" }] }],
  ["address", 403, { error: { code: "model_not_found" } }],
  ["key", 403, { error: { message: "Permission denied." } }],
  ["quota", 400, { error: { message: "Your credit balance is too low." } }],
])("%s is the cause of %i %j", (cause, status, body) => {
  expect(causeOf(status, typeof body === "string" ? body : JSON.stringify(body))).toBe(cause);
});

test.each([
  ["sonnet", "claude-sonnet-4-5", true],
  ["opus", "claude-haiku-4-5", false],
  ["claude-opus-4-6[1m]", "claude-opus-4-6", true],
  ["claude-opus-4", "claude-opus-4-6", false],
])("the settings of %s go into a call to %s: %s", (id, called, isTuned) => {
  const call = { method: "POST", path: "/v1/messages", headers: {}, body: JSON.stringify({ model: called }) };
  expect(prepareCall(call, anthropic, { id, temperature: 0.5 }).body.includes("temperature")).toBe(isTuned);
});

describe("refusals", () => {
  const gemini = "/v1beta/models/m:generateContent";
  const fetched = { type: "document", source: { type: "url", url: "https://example.invalid/fix.diff" } };

  test.each([
    ["openai/m", "/v1/responses", { tools: [{ type: "web_search" }] }],
    [
      "openai/m",
      "/v1/responses",
      { input: [{ type: "additional_tools", tools: [{ type: "namespace", tools: [{ type: "mcp" }] }] }] },
    ],
    ["openai/m", "/v1/responses", { input: [{ content: [{ type: "input_file", file_url: fetched.source.url }] }] }],
    ["openai/m", "/v1/responses", { background: true }],
    ["openai/m", CHAT, { web_search_options: {} }],
    ["openai/m", CHAT, { model: "gpt-4o-search-preview" }],
    ["openai/m", CHAT, { model: "qwen/qwen3:online" }],
    ["openai/m", CHAT, { plugins: [{ id: "web" }] }],
    ["openai/m", "/v1/files", {}],
    ["openai/m", "/v1/models/../batches", {}],
    ["anthropic/m", "/v1/messages", { tools: [{ type: "web_search_20250305", name: "web_search" }] }],
    ["anthropic/m", "/v1/messages", { tools: [{ type: "web_fetch_20250910", name: "web_fetch" }] }],
    ["anthropic/m", "/v1/messages", { mcp_servers: [{ url: fetched.source.url }] }],
    ["anthropic/m", "/v1/messages", { messages: [{ content: [{ type: "tool_result", content: [fetched] }] }] }],
    ["anthropic/m", "/v1/messages/batches", {}],
    ["google/m", gemini, { tools: [{ googleSearch: {} }] }],
    ["google/m", gemini, { tools: { url_context: {} } }],
    ["google/m", gemini, { contents: [{ parts: [{ fileData: { fileUri: fetched.source.url } }] }] }],
  ])("%s %s %j never reaches the provider", async (name, path, body) => {
    await using it = await setUp(() => ({ text: "Hi" }), { name });
    const response = await it.post(path, body);
    expect((await response.json()).error.message).toContain("The gateway");
    expect(it.calls).toEqual([]);
  });

  test("an agent's own tool may be called web_search, and a request may be compressed", async () => {
    await using it = await setUp(() => ({ text: "Hi" }));
    const body = gzipSync(
      JSON.stringify({ model: "m", tools: [{ type: "function", function: { name: "web_search" } }] }),
    );
    expect((await it.post(CHAT, {}, { body, headers: { "content-encoding": "gzip" } })).status).toBe(200);
  });

  test("on loopback, whoever lacks the attempt's token is not served", async () => {
    await using it = await setUp(() => ({ text: "Hi" }));
    expect((await fetch(it.root + CHAT, { method: "POST", body: "{}" })).status).toBe(404);
  });
});

describe("limits", () => {
  test("an agent's parallel calls overshoot the budget by one call at most", async () => {
    await using it = await setUp(() => ({ text: "Hi", tokens: costing(0.003) }), { budget: 0.01 });
    const replies = await Promise.all(
      Array.from({ length: 20 }, () => it.post(CHAT, { messages: ["x".repeat(3000)] })),
    );
    expect(replies.filter(({ status }) => status === 402).length).toBe(16);
    expect(it.ledger.spent).toBeCloseTo(0.012);
    expect(() => it.meter.verdict(FINISHED)).toThrow(expect.objectContaining({ code: "budget-spent" }));
  });

  test("far from the budget, they run side by side", async () => {
    await using it = await setUp(() => until(() => it.calls.length === 3).then(() => ({ text: "Hi" })), {
      budget: 100,
    });
    expect((await Promise.all([1, 2, 3].map(() => it.post(CHAT, {})))).map(({ status }) => status)).toEqual([
      200, 200, 200,
    ]);
  });

  test("a step limit counts parallel calls too, and is the agent's result", async () => {
    await using it = await setUp(() => ({ text: "Hi" }), { allowance: { steps: 2 } });
    await Promise.all([1, 2, 3, 4].map(() => it.post(CHAT, {})));
    expect([it.calls.length, it.meter.verdict(FINISHED).how]).toEqual([2, "step-limit"]);
  });

  test("whatever the order of calls, the overshoot is at most one call for each job", async () => {
    const jobs = fc.array(fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 8 }), {
      minLength: 1,
      maxLength: 8,
    });
    await fc.assert(
      fc.asyncProperty(fc.scheduler(), jobs, fc.integer({ min: 1, max: 60 }), async (scheduler, costs, limit) => {
        const ledger = new Ledger(limit);
        const calls = costs.flatMap((own) => {
          const meter = new Meter(ledger, () => {});
          return own.map(async (cost) => {
            await scheduler.schedule(Promise.resolve());
            const settle = await meter.admit(cost, new AbortController().signal);
            await scheduler.schedule(Promise.resolve());
            settle({ model: "m", calls: 1, cost });
          });
        });
        await scheduler.waitFor(Promise.allSettled(calls));
        expect(ledger.spent).toBeLessThan(limit + costs.reduce((sum, own) => sum + Math.max(...own), 0));
        expect(ledger.spent).toBeGreaterThanOrEqual(
          Math.min(
            limit,
            costs.flat().reduce((sum, cost) => sum + cost),
          ),
        );
      }),
      { numRuns: 60 },
    );
  });
});

describe("further hosts", () => {
  test("only those that were allowed are reached, and each is recorded", async () => {
    const site = () => listen(createServer((_request, response) => response.end("A page.")));
    using allowed = await site();
    using other = await site();
    await using it = await setUp(() => ({}), { hosts: [`127.0.0.1:${allowed.port}`] });
    const headers = { "proxy-authorization": `Basic ${btoa(`agent:${it.gateway.token}`)}` };
    const send = (options, event) => once(request(it.root, { headers, ...options }).end(), event);
    const tunnel = async ({ port }, options) =>
      (await send({ method: "CONNECT", path: `127.0.0.1:${port}`, ...options }, "connect"))[0].statusCode;

    expect(await textOf((await send({ path: allowed.url }, "response"))[0])).toBe("A page.");
    expect((await send({ path: other.url }, "response"))[0].statusCode).toBe(403);
    expect([await tunnel(allowed), await tunnel(other), await tunnel(allowed, { headers: {} })]).toEqual([
      200, 403, 407,
    ]);
    expect(it.events.map(({ text }) => text)).toEqual([
      `The agent reached 127.0.0.1:${allowed.port}.`,
      `The gateway refused 127.0.0.1:${other.port}.`,
    ]);
  });

  test("a pattern covers its own host and the web's ports only", () => {
    const patterns = ["https://Docs.example/guide", "*.pkg.example"].map(parseHost);
    const allows = (host, port = 443) => isAllowed(patterns, host, port);
    expect([allows("docs.example"), allows("a.b.pkg.example", 80)]).toEqual([true, true]);
    expect([allows("docs.example", 22), allows("x.docs.example"), allows("mypkg.example")]).toEqual([
      false,
      false,
      false,
    ]);
    expect(() => parseHost("*")).toThrow("host");
  });
});
