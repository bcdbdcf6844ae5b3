import type { BackendFactory, Processor, Queue, Worker, WorkerOptions } from "bullmq";
import { codeOf, Fault, messageOf, UserError } from "../../../domain/errors.ts";
import type { QueueAddress } from "./address.ts";

const CONNECT_MS = 10_000;
/** Locks are short, and stalls unlimited: the coordinator lets a job start again only once its worker is gone. */
const STALL_RECOVERY = { lockDuration: 5000, stalledInterval: 2000, maxStalledCount: 2 ** 30 };

/** BullMQ on one server, with one connection or pool for all the queues of this process. */
export interface QueueServer extends Disposable {
  queue(name: string): Queue;
  workerNames(queue: Queue): Promise<string[]>;
  worker(name: string, process: Processor, options: Pick<WorkerOptions, "name" | "concurrency">): Worker;
}

/** BullMQ and its drivers are optional peers, and are loaded only here. */
export async function connect(address: QueueAddress): Promise<QueueServer> {
  try {
    const bullmq = await import("bullmq");
    const isRedis = address.protocol === "redis";
    const driver = await (isRedis ? connectRedis(address.url) : connectPostgres(address.url, bullmq));
    // BullMQ's types tie a connection to its backend, and which one it is shows only now.
    const connection = driver.connection as never;
    const backend = (isRedis ? undefined : bullmq.createPostgresBackend) as BackendFactory<never>;
    const forQueues = { connection, streams: { events: { maxLen: 1 } } };
    const forWorkers = { connection, drainDelay: 1, runRetryDelay: 500, ...STALL_RECOVERY };
    return {
      queue: (name) => new bullmq.Queue(name, forQueues, backend).on("error", ignore),
      // Valkey lists the clients of all its databases.
      workerNames: async (queue) =>
        (await queue.getWorkers())
          .filter(({ db }) => db === driver.db)
          .flatMap(({ rawname }) => rawname?.split(":w:")[1] ?? []),
      worker: (name, process, options) =>
        new bullmq.Worker(name, process, { ...forWorkers, ...options }, backend).on("error", ignore),
      [Symbol.dispose]: driver.disconnect,
    };
  } catch (error) {
    if (codeOf(error) === "ERR_MODULE_NOT_FOUND") {
      const next = `Install them beside repotrial: npm install bullmq ${address.protocol === "redis" ? "ioredis" : "pg"}`;
      throw new UserError("no-queue-driver", "A queue needs BullMQ and its driver.", next);
    }
    throw new Fault(
      "queue-unreachable",
      `Cannot use the queue at ${address.shown}: ${messageOf(error) || codeOf(error)}`,
      {
        next: "Check that the server runs, and the address and the password. NODE_EXTRA_CA_CERTS names a private certificate authority.",
        fatal: true,
      },
    );
  }
}

/** For errors of the connection. The drivers connect again by themselves, and the coordinator reports an outage. */
export function ignore(): void {}

async function connectRedis(url: string) {
  const { Redis } = await import("ioredis");
  const connection = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null, retryStrategy: () => 500 });
  const refused = new Promise<never>((_, reject) => {
    connection.on("error", reject).setMaxListeners(0);
    setTimeout(() => reject(new Error("It does not answer.")), CONNECT_MS).unref();
  });
  await Promise.race([refused, connection.connect().then(() => connection.ping())]).catch((error: unknown) => {
    connection.disconnect();
    throw error;
  });
  return { connection, db: String(connection.options.db), disconnect: () => connection.disconnect() };
}

async function connectPostgres(connectionString: string, bullmq: typeof import("bullmq")) {
  const { Pool } = (await import("pg")).default;
  const options = `-c search_path=${bullmq.DEFAULT_SCHEMA} -c synchronous_commit=off`;
  const connection = new Pool({
    connectionString,
    options,
    max: 3,
    keepAlive: true,
    connectionTimeoutMillis: CONNECT_MS,
  });
  connection.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  connection.setMaxListeners(0);
  const client = await connection.connect();
  await bullmq.runMigrations(client).finally(() => client.release(true));
  return { connection, db: undefined, disconnect: () => void connection.end().catch(ignore) };
}
