import { getProxyForUrl } from "proxy-from-env";
import type { Dispatcher, RequestInit, Response } from "undici";
import { memo } from "../common/memo.ts";

/** A model may think for many minutes before its first byte. */
const TIMEOUTS = { headersTimeout: 900_000, bodyTimeout: 900_000 };

const dispatchers = new Map<string, Dispatcher>();

let tunnel: string | undefined;

/** For a process in a container: all its connections, also those to loopback, are to be made by this proxy. */
export function sendAllThrough(proxy: string): void {
  tunnel = proxy;
}

/** The user's proxy for an address, or the empty string. Loopback never has one. */
export function proxyFor(url: string): string {
  if (tunnel) return tunnel;
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname) ? "" : getProxyForUrl(url);
}

/** Redirects are not followed: they would carry the key to another host. */
export async function send(url: string, init: RequestInit): Promise<Response> {
  // Most commands send nothing, and need not wait for the client to load.
  const { Agent, fetch, ProxyAgent } = await import("undici");
  const uri = proxyFor(url);
  const dispatcher = memo(dispatchers, uri, () => (uri ? new ProxyAgent({ uri, ...TIMEOUTS }) : new Agent(TIMEOUTS)));
  return fetch(url, { ...init, dispatcher, redirect: "manual" });
}

const MOST_REDIRECTS = 5;

/** Gets a URL and follows redirects. The headers are sent only to the original server. */
export async function follow(
  url: string,
  { headers, signal }: Pick<RequestInit, "headers" | "signal">,
): Promise<Response> {
  let target = new URL(url);
  const { origin } = target;
  for (let redirects = 0; ; redirects++) {
    const response = await send(target.href, { signal, ...(target.origin === origin && { headers }) });
    const isRedirect = response.status >= 300 && response.status < 400;
    const location = response.headers.get("location");
    if (!isRedirect || !location || redirects === MOST_REDIRECTS) return response;
    await response.body?.cancel();
    target = new URL(location, target);
  }
}
