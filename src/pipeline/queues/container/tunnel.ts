import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { dial } from "../../../models/gateway/dial.ts";
import type { Peer } from "./peer.ts";

type TunnelHandlers = {
  dial(target: { id: string; host: string; port: number }): Promise<void>;
  /** The bytes are in Base64. */
  write(chunk: { id: string; bytes: string }): void;
  end(id: string): void;
};

/**
 * Carries the container's own connections to the host, which makes them. So a model on the host's loopback, or behind its
 * proxy, is reached as it is without a container. Each side has one of these.
 */
export class Tunnel {
  private readonly sockets = new Map<string, Duplex>();

  readonly handlers: TunnelHandlers = {
    dial: async ({ id, host, port }) => this.carry(id, await dial(host, port)),
    write: ({ id, bytes }) => void this.sockets.get(id)?.write(Buffer.from(bytes, "base64")),
    end: (id) => void this.sockets.get(id)?.end(),
  };

  constructor(private readonly peer: Pick<Peer<TunnelHandlers>, "call" | "tell" | "closed">) {
    void peer.closed.then(() => {
      for (const socket of this.sockets.values()) socket.destroy();
    });
  }

  /** Starts a proxy whose connections the other side makes, and returns its address. Others on the machine lack its password. */
  async listen(): Promise<string> {
    const password = randomUUID();
    const login = `Basic ${Buffer.from(`container:${password}`).toString("base64")}`;
    const server = createServer().on("connect", ({ url, headers }, client, head) => {
      client.on("error", () => {});
      const [, host, port = "80"] = /^(.+?)(?::(\d+))?$/.exec(url ?? "") ?? [];
      if (!host || headers["proxy-authorization"] !== login) return void client.end("HTTP/1.1 407 Refused\r\n\r\n");
      const id = randomUUID();
      client.unshift(head);
      // The other side may end the connection as soon as it is made.
      this.sockets.set(id, client);
      this.peer.call("dial", { id, host, port: Number(port) }).then(
        () => {
          client.write("HTTP/1.1 200 Connected\r\n\r\n");
          this.carry(id, client);
        },
        () => {
          this.sockets.delete(id);
          client.end("HTTP/1.1 502 Unreachable\r\n\r\n");
        },
      );
    });
    await once(server.listen({ host: "127.0.0.1", port: 0 }).unref(), "listening");
    return `http://container:${password}@127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  private carry(id: string, socket: Duplex): void {
    const end = () => {
      if (this.sockets.delete(id)) this.peer.tell("end", id);
      socket.end();
    };
    this.sockets.set(id, socket);
    socket.on("data", (chunk: Buffer) => this.peer.tell("write", { id, bytes: chunk.toString("base64") }));
    socket.on("error", end).on("end", end).on("close", end);
    if (socket.destroyed) end();
  }
}
