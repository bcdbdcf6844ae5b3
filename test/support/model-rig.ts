import { openGateway } from "../../src/models/gateway/gateway.ts";
import { Ledger } from "../../src/models/ledger.ts";
import { Meter } from "../../src/models/meter.ts";
import { Models } from "../../src/models/models.ts";
import { parseModel } from "../../src/models/parse-model.ts";
import { modelServer, withVariables } from "./model-server.ts";
import { folder } from "./repo.ts";

/** For each protocol: the model's settings, and the path on which a program asks for a stream. */
export const PROTOCOLS = {
  chat: { model: "openai/m", path: "/v1/chat/completions" },
  responses: { model: "openai/m", api: "responses", path: "/v1/responses" },
  anthropic: { model: "anthropic/m", path: "/v1/messages" },
  google: { model: "google/m", path: "/v1beta/models/m:streamGenerateContent?alt=sse" },
};

const PRICE = { input: 1, output: 1 };
const prices = { "openai/m": PRICE, "anthropic/m": PRICE, "google/m": PRICE };

/** One job's two ways to a scripted model: `model` for our own calls, and `post` for a program's through the gateway. */
export async function modelRig({ path, ...settings }, script, { retries = 0, variables = {}, cache = folder() } = {}) {
  const server = await modelServer(script);
  using _ = withVariables({ ...server.env, OPENROUTER_BASE_URL: `${server.url}/v1`, ...variables });
  const ledger = new Ledger();
  const meter = new Meter(ledger, () => {});
  const models = new Models({ prices, retries }, cache);
  const spec = parseModel("it", { named: { it: settings }, programs: [] });
  const stopper = new AbortController();
  const model = await models.open(spec, { meter, sample: 1, fresh: false, signal: stopper.signal });
  const gateway = await openGateway({ meter, relay: await models.relay(spec, meter), hosts: [] });
  const post = (body = {}, headers = {}) =>
    fetch(`http://127.0.0.1:${gateway.port}/${gateway.token}${path}`, {
      method: "POST",
      headers,
      body: JSON.stringify({ model: "m", stream: true, ...body }),
    });
  return {
    calls: server.calls,
    ledger,
    meter,
    model,
    post,
    stopper,
    async [Symbol.asyncDispose]() {
      await gateway[Symbol.asyncDispose]();
      server[Symbol.dispose]();
    },
  };
}

/** A scripted reply that is this stream. */
export function streamOf(...events) {
  const frames = events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
  return { status: 200, body: frames.join(""), headers: { "content-type": "text/event-stream" } };
}

/** A Responses stream that opens and then fails. */
export function failedResponse(code, message) {
  const response = { id: "resp_0", object: "response", created_at: 1, model: "m", output: [], usage: null };
  return streamOf(
    { type: "response.created", response: { ...response, status: "in_progress" } },
    { type: "response.failed", response: { ...response, status: "failed", error: { code, message } } },
  );
}

/** A scripted reply that stops for this reason, in whichever protocol it is sent. */
export function stopping(reason, reply = { text: "" }) {
  const replace = (name, value) => {
    if (value && /^(finish_reason|stop_reason|finishReason)$/.test(name)) return reason;
    if (value?.type !== "response.completed") return value;
    const response = { ...value.response, status: "incomplete", incomplete_details: reason && { reason } };
    return { type: "response.incomplete", response };
  };
  return { ...reply, wrap: (event) => JSON.parse(JSON.stringify(event, replace)) };
}
