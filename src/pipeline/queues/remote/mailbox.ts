import type { Queue, Worker } from "bullmq";
import { memo } from "../../../core/memo.ts";
import { atMost } from "../../../core/waiting.ts";
import type { QueueServer } from "./connect.ts";

/** Nothing takes from this queue: it lists the workers. */
const LOBBY = "workers";
const CLOSE_MS = 2000;

/** A process's own BullMQ queue, and its way to the others'. Letters may be lost, doubled or swapped. */
export class Mailbox implements AsyncDisposable {
  private readonly queues = new Map<string, Queue>();
  private readonly consumer: Worker;
  private isClosed = false;

  constructor(
    private readonly server: QueueServer,
    readonly address: string,
    take: (letter: unknown) => void,
  ) {
    this.consumer = server.consume(nameOf(address), take);
  }

  async post(to: string, letter: object): Promise<void> {
    await this.use(to, (queue) => queue.add("letter", letter, { removeOnComplete: true, removeOnFail: true }));
  }

  async enlist(): Promise<void> {
    await this.use(LOBBY, (queue) => queue.add("worker", {}, { jobId: this.address }));
  }

  async workers(): Promise<string[]> {
    const entries = (await this.use(LOBBY, (queue) => queue.getJobs(["waiting"]))) ?? [];
    return entries.flatMap((entry) => entry?.id ?? []);
  }

  /** Clears away after a process. One that was only silent may still be there, and then enlists again. */
  async forget(address: string, how: "gone" | "silent" | "stays"): Promise<void> {
    if (how !== "stays") {
      await this.use(LOBBY, (queue) => queue.remove(address));
      await this.use(address, (queue) => (how === "gone" ? queue.obliterate({ force: true }) : queue.drain()));
    }
    await this.release(address);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await atMost(CLOSE_MS, Promise.all([this.consumer.close(true), this.forget(this.address, "gone")]));
    this.isClosed = true;
    await atMost(CLOSE_MS, Promise.all([...this.queues.keys()].map((address) => this.release(address))));
    this.server.disconnect();
  }

  /** Undefined if the server is away. */
  private async use<Result>(address: string, work: (queue: Queue) => Promise<Result>): Promise<Result | undefined> {
    if (this.isClosed) return undefined;
    try {
      return await work(memo(this.queues, address, () => this.server.queue(nameOf(address))));
    } catch {
      // One that was made during an outage never gets ready.
      void this.release(address);
      return undefined;
    }
  }

  private async release(address: string): Promise<void> {
    const queue = this.queues.get(address);
    this.queues.delete(address);
    await queue?.close().catch(() => {});
  }
}

const nameOf = (address: string) => `repotrial-${address}`;
