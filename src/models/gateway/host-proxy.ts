import { type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { messageOf } from "../../domain/errors.ts";
import type { Emit } from "../../domain/transcript.ts";
import { dial } from "./dial.ts";
import { isAllowed } from "./hosts.ts";

/** An HTTP proxy to some hosts and no others. Each host that is asked for goes into the transcript. */
export class HostProxy {
  private readonly noted = new Set<string>();

  constructor(
    private readonly hosts: string[],
    private readonly emit: Emit,
    private readonly signal: AbortSignal,
  ) {}

  async tunnel({ url }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const upstream = await this.open(URL.parse(`https://${url}`));
    if (typeof upstream === "number") return void client.end(`HTTP/1.1 ${upstream} Refused\r\n\r\n`);
    if (client.destroyed) return void upstream.destroy();
    client.write("HTTP/1.1 200 Connected\r\n\r\n");
    upstream.write(head);
    upstream.on("error", () => client.destroy());
    client.on("close", () => upstream.destroy());
    client.pipe(upstream).pipe(client);
  }

  async forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(incoming.url ?? "");
    const upstream = await this.open(url?.protocol === "http:" ? url : null);
    if (typeof upstream === "number" || !url) return void response.writeHead(Number(upstream)).end();
    const { "proxy-authorization": _login, "proxy-connection": _kept, ...headers } = incoming.headers;
    const options = { method: incoming.method, headers: { ...headers, host: url.host, connection: "close" } };
    const outgoing = request(url, { ...options, createConnection: () => upstream }, (reply) => {
      reply.on("error", () => response.destroy());
      response.writeHead(reply.statusCode ?? 502, reply.headers);
      reply.pipe(response);
    });
    outgoing.on("error", () => response.destroy());
    incoming.pipe(outgoing);
  }

  /** A connection, or the status to refuse with. */
  private async open(url: URL | null): Promise<Duplex | number> {
    if (!url) return 400;
    const port = Number(url.port || (url.protocol === "http:" ? 80 : 443));
    const target = `${url.hostname}:${port}`;
    if (!isAllowed(this.hosts, url.hostname, port)) {
      this.noteOnce(`The gateway refused ${target}.`);
      return 403;
    }
    try {
      const socket = await dial(url.hostname, port);
      socket.on("error", () => {});
      const end = () => socket.destroy();
      if (this.signal.aborted) end();
      this.signal.addEventListener("abort", end);
      socket.on("close", () => this.signal.removeEventListener("abort", end));
      this.noteOnce(`The agent reached ${target}.`);
      return socket;
    } catch (error) {
      this.noteOnce(`The gateway could not reach ${target}: ${messageOf(error)}.`);
      return 502;
    }
  }

  private noteOnce(text: string): void {
    if (!this.noted.has(text)) this.emit({ type: "note", text });
    this.noted.add(text);
  }
}
