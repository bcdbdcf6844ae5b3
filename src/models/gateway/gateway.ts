import { randomBytes } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import type { Meter } from "../meter.ts";
import type { Relay } from "../relay/relay.ts";
import { HostProxy } from "./host-proxy.ts";
import { serveModel } from "./serve-model.ts";

export interface GatewayOptions {
  meter: Meter;
  /** The relay to the agent's model, if it has one. */
  relay: Relay | undefined;
  /** The hosts that the agent may reach through the gateway as a proxy. */
  hosts: string[];
  /** A Unix socket to listen on. Without one it takes a port on loopback. */
  socket: string | undefined;
}

export interface Gateway extends AsyncDisposable {
  port: number | undefined;
  /** The first part of every path to the model, and the proxy's password. Other users of the machine lack it. */
  token: string;
}

/** Opens one attempt's only route to the network. Disposing of it ends every call, and waits until each is metered. */
export async function openGateway({ meter, relay, hosts, socket }: GatewayOptions): Promise<Gateway> {
  const token = `gw${randomBytes(12).toString("hex")}`;
  const closer = new AbortController();
  setMaxListeners(0, closer.signal);
  const proxy = new HostProxy(hosts, meter.emit, closer.signal);
  const login = `Basic ${Buffer.from(`agent:${token}`).toString("base64")}`;
  const mayProxy = ({ headers }: IncomingMessage) => socket !== undefined || headers["proxy-authorization"] === login;
  const serving = new Set<Promise<unknown>>();

  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
    const url = request.url ?? "";
    if (relay && url.startsWith(`/${token}/`)) {
      const served = serveModel(
        { relay, meter, closing: closer.signal },
        url.slice(token.length + 1),
        request,
        response,
      );
      serving.add(served);
      void served.finally(() => serving.delete(served));
    } else if (url.startsWith("/") || !mayProxy(request)) {
      response.writeHead(404).end();
    } else {
      proxy.forward(request, response).catch(() => response.destroy());
    }
  });
  server.on("connect", (request, client, head) => {
    if (mayProxy(request)) void proxy.tunnel(request, client, head);
    else client.end('HTTP/1.1 407 Proxy Authentication Required\r\nproxy-authenticate: Basic realm="gateway"\r\n\r\n');
  });
  const connections = new Set<Socket>();
  server.on("connection", (connection) => {
    connections.add(connection);
    connection.on("error", () => {}).on("close", () => connections.delete(connection));
  });
  await once(server.listen(socket ? { path: socket } : { host: "127.0.0.1", port: 0 }), "listening");

  return {
    port: socket ? undefined : (server.address() as AddressInfo).port,
    token,
    async [Symbol.asyncDispose]() {
      closer.abort();
      server.close();
      for (const connection of connections) connection.destroy();
      await Promise.all(serving);
    },
  };
}
