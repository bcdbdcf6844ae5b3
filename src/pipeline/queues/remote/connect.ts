import type { BackendFactory, Queue, Worker } from "bullmq";
import { codeOf, Fault, messageOf, UserError } from "../../../core/errors.ts";
import type { QueueAddress } from "./address.ts";

const CONNECT_MS = 10_000;

/** BullMQ on one server, with one connection or pool for all the queues of this process. */
export interface QueueServer {
  queue(name: string): Queue;
  consume(name: string, take: (data: unknown) => void): Worker;
  disconnect(): void;
}

interface Driver {
  connection: unknown;
  backend?: unknown;
  disconnect(): void;
}

/** BullMQ and its drivers are optional peers, and are loaded only here. */
export async function connect(address: QueueAddress): Promise<QueueServer> {
  try {
    const bullmq = await import("bullmq");
    const driver = await (address.protocol === "redis" ? redis(address.url) : postgres(address.url, bullmq));
    // BullMQ's types tie a connection to its backend, and which one it is shows only now.
    const [connection, backend] = [driver.connection as never, driver.backend as BackendFactory<never>];
    return {
      queue: (name) =>
        new bullmq.Queue(name, { connection, streams: { events: { maxLen: 1 } } }, backend).on("error", ignore),
      consume: (name, take) =>
        new bullmq.Worker(
          name,
          async ({ data }) => take(data),
          { connection, concurrency: 16, drainDelay: 1, runRetryDelay: 500, skipStalledCheck: true },
          backend,
        ).on("error", ignore),
      disconnect: driver.disconnect,
    };
  } catch (error) {
    if (codeOf(error) === "ERR_MODULE_NOT_FOUND") {
      const next = `Install them beside repotrial: npm install bullmq ${address.protocol === "redis" ? "ioredis" : "pg"}`;
      throw new UserError("no-queue-driver", "A queue needs BullMQ and its driver.", next);
    }
    const cause = messageOf(error) || codeOf(error);
    throw new Fault("queue-unreachable", `Cannot use the queue at ${address.shown}: ${cause}`, {
      next: "Check that the server runs, and the address and the password. NODE_EXTRA_CA_CERTS names a private certificate authority.",
      fatal: true,
    });
  }
}

/** The drivers connect again by themselves, and an outage is told by the silence that it causes. */
function ignore(): void {}

async function redis(url: string): Promise<Driver> {
  const { Redis } = await import("ioredis");
  const connection = new Redis(url, {
    lazyConnect: true,
    connectTimeout: CONNECT_MS,
    maxRetriesPerRequest: null,
    retryStrategy: () => 500,
  });
  const refused = new Promise<never>((_, reject) => {
    connection.on("error", reject).setMaxListeners(0);
    setTimeout(() => reject(new Error("It does not answer.")), CONNECT_MS).unref();
  });
  await Promise.race([refused, connection.connect().then(() => connection.ping())]).catch((error: unknown) => {
    connection.disconnect();
    throw error;
  });
  return { connection, disconnect: () => connection.disconnect() };
}

async function postgres(connectionString: string, bullmq: typeof import("bullmq")): Promise<Driver> {
  const { Pool } = (await import("pg")).default;
  const options = `-c search_path=${bullmq.DEFAULT_SCHEMA} -c synchronous_commit=off`;
  const connection = new Pool({ connectionString, options, max: 3, connectionTimeoutMillis: CONNECT_MS });
  connection.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  connection.setMaxListeners(0);
  const disconnect = () => void connection.end().catch(ignore);
  try {
    const client = await connection.connect();
    await bullmq.runMigrations(client).finally(() => client.release());
  } catch (error) {
    disconnect();
    throw error;
  }
  return { connection, backend: bullmq.createPostgresBackend, disconnect };
}
