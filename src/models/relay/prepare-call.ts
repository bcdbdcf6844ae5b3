import { type Fields, isFields, listAt, parseJson, textAt, valueAt } from "../../common/json.ts";
import type { ModelSpec } from "../../domain/model.ts";
import type { ApiRoute, WireProtocol } from "../protocols/protocol.ts";
import type { BilledModel } from "./tally.ts";

export interface ModelCall {
  method: string;
  /** From the API's root, with any query. */
  path: string;
  headers: Record<string, string | string[] | undefined>;
  body: string;
  /** The caller has another route to try, so a server that lacks this one does not end the job. */
  hasFallback?: boolean;
}

/** A request that is not passed on. The attempt goes on. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface PreparedCall {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: string | null;
  /** Absent for a request that costs nothing. */
  paid?: { route: ApiRoute; model: BilledModel; thread: string; isAdded: ((event: Fields) => boolean) | undefined };
}

/** Decides whether a request may be sent, and writes it anew, so that only what was checked is sent. */
export function prepareCall(call: ModelCall, protocol: WireProtocol, model: ModelSpec): PreparedCall {
  const { method } = call;
  const { pathname, searchParams } = new URL(`http://relay${call.path}`);
  const query = new URLSearchParams([...searchParams].filter(([name]) => name === "alt" || name === "beta"));
  const path = query.size > 0 ? `${pathname}?${query}` : pathname;
  const passed = Object.entries(call.headers).filter(
    ([name]) => /^(accept|user-agent)$/.test(name) || protocol.headers.test(name),
  );
  const headers = {
    ...Object.fromEntries(passed.map(([name, value]) => [name, String(value)])),
    "content-type": "application/json",
  };

  const isFree = protocol.free.test(`${method} ${pathname}`);
  if (isFree && method === "GET") return { method, path, headers, body: null };
  const route = method === "POST" ? protocol.routes.find((candidate) => candidate.path.test(pathname)) : undefined;
  if (!route && !isFree) throw new Refusal(404, `The gateway does not relay ${method} ${pathname}.`);
  const asked = parseJson(call.body);
  if (!isFields(asked)) throw new Refusal(400, "The request is not a JSON object.");

  const id = route?.path.exec(pathname)?.[1] ?? (textAt(asked, "model") || model.id);
  const forbidden = protocol.forbidden(asked, id);
  if (forbidden) throw new Refusal(400, `The gateway refuses ${forbidden}: a benchmark's agent may not reach the web.`);
  if (!route) return { method, path, headers, body: JSON.stringify(asked) };

  // Codex's lite form of request lists its tools in an item of the input.
  const hasTools = [asked, ...listAt(asked, "input")].some(
    (holder) => [valueAt(holder, "tools") ?? []].flat().length > 0,
  );
  const tuned = isModelUnderTest(id, model.id, hasTools)
    ? (route.applySettings?.(asked, { ...model, id }) ?? asked)
    : asked;
  const counting = route.askForCounts?.(tuned);
  const billed = { provider: model.provider, id, endpoints: model.endpoints };
  return {
    method,
    path,
    headers,
    body: JSON.stringify(counting?.body ?? tuned),
    paid: { route, model: billed, thread: `${hasTools} ${id}`, isAdded: counting?.isAdded },
  };
}

/** Whether a call is to the model that the user named. A program may spell that out, or be left to choose. */
function isModelUnderTest(called: string, named: string, hasTools: boolean): boolean {
  const id = named.replace(/\[\w+\]$/, "");
  if (/\d/.test(id))
    return called === id || called.replace(/-\d{8}$/, "") === id || (hasTools && called.startsWith(id));
  return called.includes(id) || (hasTools && /^(auto|default|best|opusplan)$/.test(id));
}
