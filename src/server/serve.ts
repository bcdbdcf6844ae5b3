import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import { codeOf, messageOf, UserError } from "../domain/errors.ts";
import type { Viewer } from "../index.ts";
import { routesFor } from "./routes.ts";

const DEFAULT_PORT = 4747;

export interface Served extends AsyncDisposable {
  url: string;
}

/** Serves the page on loopback. Without a port, it takes the default one, or else any that is free. */
export async function serve(viewer: Viewer, port?: number): Promise<Served> {
  const server = createAdaptorServer({ fetch: routesFor(viewer).fetch, overrideGlobalObjects: false }) as Server;
  const listen = (number: number) => once(server.listen(number, "127.0.0.1"), "listening");
  await listen(port ?? DEFAULT_PORT).catch((error: unknown) => {
    if (port === undefined && codeOf(error) === "EADDRINUSE") return listen(0);
    throw new UserError(
      "port-taken",
      `Cannot listen on port ${port}: ${messageOf(error)}`,
      "Name another with --port.",
    );
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    async [Symbol.asyncDispose]() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
