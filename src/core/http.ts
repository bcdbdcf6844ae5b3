import { getProxyForUrl } from "proxy-from-env";
import { Agent, type Dispatcher, fetch, ProxyAgent, type RequestInit, type Response } from "undici";
import { memo } from "./memo.ts";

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
