import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { decompress } from "fzstd";
import { WIRES } from "./model-wire.ts";

export const KEY = "sk-scripted-0123456789abcdef";

const PATHS = {
  chat: /\/chat\/completions$/,
  responses: /\/responses$/,
  anthropic: /\/messages$/,
  google: /[gG]enerateContent$/,
  embeddings: /\/embeddings$|EmbedContents$|embedContent$/,
};
const RESULT =
  /"role":"tool"|"type":"(function_call_output|custom_tool_call_output|tool_result)"|"function(_r|R)esponse":/g;

/**
 * A scripted model on loopback that speaks every provider's protocol. `script(call)` returns, or resolves to, one of:
 * `{ text, tool, tokens }`, a reply, where `tokens: null` sends no counts; the same with `cut: true`, whose connection breaks
 * halfway, or with `pause`, a promise that a stream awaits halfway; `{ status, body, headers }`, sent as it is.
 */
export function scriptedModel(script) {
  const calls = [];
  const served = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, reasoning: 0 };

  async function handle(request, response) {
    const [path] = request.url.split("?");
    const text = await textOf(request);
    const wire = Object.keys(PATHS).find((name) => PATHS[name].test(path));
    const json = (status, body, headers) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(typeof body === "string" ? body : JSON.stringify(body));
    if (!wire || request.method !== "POST") return json(404, { error: { message: `No ${path} here.` } });

    const body = JSON.parse(text);
    const { headers } = request;
    const call = {
      wire,
      path,
      headers,
      body,
      text,
      index: calls.length,
      id: String(calls.length),
      at: performance.now(),
      model: body.model ?? /models\/([^:]+)/.exec(path)?.[1],
      key: headers["x-api-key"] ?? headers["x-goog-api-key"] ?? headers.authorization?.replace("Bearer ", ""),
      tools: toolNames([body.tools, body.request?.tools, ...[body.input ?? []].flat().map((item) => item.tools)]),
      results: text.match(RESULT)?.length ?? 0,
    };
    calls.push(call);
    const reply = await script(call);
    if (reply.status)
      return json(reply.status, reply.body ?? { error: { message: `Scripted ${reply.status}.` } }, reply.headers);

    if (!WIRES[wire]) return json(400, { error: { message: `A script answers ${wire} with a status and a body.` } });
    const usual = { input: 1000 + call.index, cacheRead: 300, cacheWrite: 0, output: 50, reasoning: 20 };
    const tokens =
      reply.tokens === null
        ? undefined
        : { ...usual, ...(wire === "anthropic" && { cacheWrite: 100, reasoning: 0 }), ...reply.tokens };
    const { whole, events } = WIRES[wire](reply, tokens, call);
    if (!reply.cut) for (const name of Object.keys(tokens ?? {})) served[name] += tokens[name];
    const isStream = body.stream || path.includes(":stream");
    const frame = (event) =>
      `${event.type ? `event: ${event.type}\n` : ""}data: ${event === "[DONE]" ? event : JSON.stringify(reply.wrap?.(event) ?? event)}\n\n`;
    const pieces = isStream ? events.map(frame) : JSON.stringify(reply.wrap?.(whole) ?? whole).split(/(?<=^.{20})/);
    response.writeHead(200, { "content-type": isStream ? "text/event-stream" : "application/json", ...reply.headers });
    await new Promise((written) => response.write(pieces[0], written));
    await reply.pause;
    if (reply.cut) response.socket.destroySoon();
    else response.end(pieces.slice(1).join(""));
  }
  return { calls, served, handle };
}

export async function modelServer(script, port = 0) {
  const model = scriptedModel(script);
  const server = await listen(createServer(model.handle), port);
  const { url } = server;
  const env = {
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: KEY,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: KEY,
  };
  return { ...model, ...server, env };
}

export async function listen(server, wantedPort = 0) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(wantedPort, "127.0.0.1"), "listening");
  const { port } = server.address();
  return {
    port,
    url: `http://127.0.0.1:${port}`,
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Sets variables until it is disposed of. */
export function withVariables(variables) {
  const before = { ...process.env };
  const set = (name, value) => {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  };
  for (const [name, value] of Object.entries(variables)) set(name, value);
  return { [Symbol.dispose]: () => Object.keys(variables).map((name) => set(name, before[name])) };
}

/** Codex compresses what it sends to its vendor. */
async function textOf(request) {
  const bytes = await buffer(request);
  return Buffer.from(request.headers["content-encoding"] === "zstd" ? decompress(bytes) : bytes).toString();
}

function toolNames(tools) {
  return [tools]
    .flat(2)
    .filter(Boolean)
    .flatMap((tool) => {
      const inner = tool.functionDeclarations ?? tool.function_declarations ?? tool.tools;
      return inner ? toolNames(inner) : (tool.name ?? tool.function?.name ?? tool.type);
    });
}
