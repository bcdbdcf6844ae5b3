import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { proxyFor } from "../../system/http.ts";

/** A connection to a host, through the user's own proxy if they have one. */
export async function dial(host: string, port: number): Promise<Duplex> {
  const proxy = proxyFor(`${port === 80 ? "http" : "https"}://${host}:${port}`);
  if (!proxy) {
    const socket = connect({ host: host.replace(/^\[|\]$/g, ""), port, allowHalfOpen: true });
    await once(socket, "connect");
    return socket;
  }
  const { origin, username, password } = new URL(proxy);
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  const path = `${host}:${port}`;
  const headers = { host: path, ...(username && { "proxy-authorization": `Basic ${login}` }) };
  const { Client } = await import("undici");
  const client = new Client(origin);
  try {
    const { statusCode, socket } = await client.connect({ path, headers });
    if (statusCode === 200) return socket;
    socket.on("error", () => {}).destroy();
    throw new Error(`the proxy answered ${statusCode}`);
  } finally {
    void client.close();
  }
}
