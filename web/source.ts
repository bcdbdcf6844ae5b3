import type { Page, TaskPage } from "../src/report/page.ts";

const embedded = (id: string) => document.getElementById(id)?.textContent;

/** A server is behind the page. Otherwise it is a file, which holds all that it shows. */
export const isLive = document.getElementById("page") === null;

type Query = Record<string, string>;

export const apiUrl = (path: string, query: Query = {}) => `api/${path}?${new URLSearchParams(query)}`;

async function call(path: string, query?: Query, init?: RequestInit): Promise<Response> {
  const response = await fetch(apiUrl(path, query), init);
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: { message: response.statusText } }));
  throw new Error([error.message, error.next].filter(Boolean).join(" "));
}

export async function get<Value>(path: string, query?: Query): Promise<Value> {
  return (await call(path, query)).json();
}

export async function post<Value>(path: string, query: Query, body: object): Promise<Value> {
  const isFile = body instanceof Blob;
  const headers = { "content-type": isFile ? "application/octet-stream" : "application/json" };
  const response = await call(path, query, { method: "POST", headers, body: isFile ? body : JSON.stringify(body) });
  dispatchEvent(new Event("written"));
  return response.json();
}

let packed: Record<string, string> | undefined;

async function unpack(name: string): Promise<string> {
  packed ??= JSON.parse(embedded("packed") ?? "{}") as Record<string, string>;
  if (!Object.hasOwn(packed, name)) throw new Error("This file does not hold that.");
  const bytes = Uint8Array.from(atob(packed[name] as string), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

export async function loadPage(): Promise<Page> {
  return isLive ? get("page") : JSON.parse(embedded("page") ?? "");
}

export async function loadTask(benchmark: string, task: string): Promise<TaskPage> {
  return isLive ? get("task", { benchmark, task }) : JSON.parse(await unpack(JSON.stringify([benchmark, task])));
}

export async function loadBlob(hash: string): Promise<string> {
  return isLive ? (await call("blob", { hash })).text() : unpack(hash);
}
