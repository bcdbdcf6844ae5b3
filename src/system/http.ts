import { getProxyForUrl } from "proxy-from-env";
import { Agent, type Dispatcher, fetch, ProxyAgent, type RequestInit, type Response } from "undici";
import { memo } from "../common/memo.ts";

/** A model may think for many minutes before its first byte. */
const PATIENCE = { headersTimeout: 900_000, bodyTimeout: 900_000 };

const dispatchers = new Map<string, Dispatcher>();

/** The user's proxy for an address, or the empty string. Loopback never has one. */
export function proxyFor(url: string): string {
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname) ? "" : getProxyForUrl(url);
}

/** Redirects are not followed: they would carry the key to another host. */
export function send(url: string, init: RequestInit): Promise<Response> {
  const uri = proxyFor(url);
  const dispatcher = memo(dispatchers, uri, () => (uri ? new ProxyAgent({ uri, ...PATIENCE }) : new Agent(PATIENCE)));
  return fetch(url, { ...init, dispatcher, redirect: "manual" });
}

const MOST_REDIRECTS = 5;

/** Gets an address wherever it leads. Only its own server is sent the headers. */
export async function follow(
  url: string,
  { headers, signal }: Pick<RequestInit, "headers" | "signal">,
): Promise<Response> {
  for (let place = new URL(url), turn = 0; ; turn++) {
    const response = await send(place.href, { signal, ...(place.origin === new URL(url).origin && { headers }) });
    const next = response.status >= 300 && response.status < 400 && response.headers.get("location");
    if (!next || turn === MOST_REDIRECTS) return response;
    await response.body?.cancel();
    place = new URL(next, place);
  }
}
