import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Queue } from "bullmq";
import type { Budget } from "../../../domain/budget.ts";
import { Fault, messageOf } from "../../../domain/errors.ts";
import { named } from "../../../domain/named.ts";
import type { Progress } from "../../../domain/progress.ts";
import type { AgentSpec } from "../../../domain/run.ts";
import { type Job, type JobEvent, titleOf } from "../../jobs/job.ts";
import type { Queue as JobQueue } from "../queue.ts";
import { CallClient } from "./calls.ts";
import { ignore } from "./connect.ts";
import type { Coordinator } from "./coordinator.ts";
import { errorToData, HEARTBEAT_MS, type JobTicket, STOP_MS, STOPPED, type Terms, type Update } from "./protocol.ts";
import { Downloads, type transferHandlers } from "./transfers.ts";

/** A session without a job has nothing to lose, so it ends soon after its command. */
const IDLE_SILENCE_SECONDS = 3;

type Order = Exclude<ReturnType<Coordinator["handlers"]["start"]>, boolean>;

/** What a worker does one command's jobs with. */
export interface WorkerContext {
  queue: JobQueue;
  /** Throws unless the agent is here what it is on the coordinator, and can reach its model. */
  checkAgent(agent: AgentSpec, footprint: string | undefined): Promise<void>;
}

export interface SessionOptions {
  version: string;
  jobs: Job<unknown, unknown>[];
  /** Throws if this machine cannot meet the terms. */
  open(terms: Terms, downloads: Downloads, signal: AbortSignal): Promise<WorkerContext>;
  progress: Progress;
  signal: AbortSignal;
}

/** A worker's side of one command. It lasts until the coordinator says to stop, or falls silent. */
export class Session {
  readonly ended: Promise<void>;
  private readonly jobStopper = new AbortController();
  private readonly callStopper = new AbortController();
  private readonly client: CallClient<Coordinator["handlers"] & ReturnType<typeof transferHandlers>>;
  private readonly running = new Set<Promise<unknown>>();
  private readonly updates: Update[] = [];
  private lastHeartbeat = Promise.resolve(true);
  private opened: Promise<WorkerContext> | undefined;

  constructor(
    queue: Queue,
    private readonly ticket: JobTicket,
    worker: string,
    private readonly counts: { done: number },
    private readonly options: SessionOptions,
  ) {
    setMaxListeners(0, this.jobStopper.signal, this.callStopper.signal);
    for (const signal of [options.signal, this.callStopper.signal])
      signal.addEventListener("abort", () => this.stopJobs(), { signal: this.jobStopper.signal });
    const silenceSeconds = () => (this.running.size > 0 ? ticket.silenceSeconds : IDLE_SILENCE_SECONDS);
    this.client = new CallClient(queue, { session: randomUUID(), worker }, silenceSeconds, this.callStopper);
    this.ended = this.keepAlive(queue)
      .catch(ignore)
      .then(() => this.close())
      .finally(() => queue.close().catch(ignore));
  }

  /** Does a job if the coordinator allows it, and tells whether BullMQ is to offer it again. */
  async run(id: string): Promise<boolean> {
    if (this.jobStopper.signal.aborted) return false;
    // Where a call fails, the session ends and the job is dropped. A coordinator that still wants it adds it again.
    const work = this.startAndFinish(id).catch(() => {
      this.callStopper.abort();
      return false;
    });
    this.running.add(work);
    return work.finally(() => this.running.delete(work));
  }

  /** Resolves once its jobs have cleaned up. */
  async close(): Promise<void> {
    this.callStopper.abort();
    await Promise.allSettled(this.running);
    await this.opened?.then(({ queue }) => queue[Symbol.asyncDispose](), ignore);
  }

  private stopJobs(): void {
    if (this.running.size > 0 && !this.jobStopper.signal.aborted)
      this.options.progress({ type: "note", text: "The running jobs of a command are ended." });
    this.jobStopper.abort(new Fault(STOPPED, "The job was stopped."));
  }

  private async keepAlive(queue: Queue): Promise<void> {
    await queue.waitUntilReady();
    while (await this.heartbeat()) await sleep(HEARTBEAT_MS, undefined, { signal: this.callStopper.signal });
    // The jobs get a moment to report what they spent.
    this.stopJobs();
    await sleep(STOP_MS, undefined, { signal: this.callStopper.signal });
  }

  /** Sends the updates so far, after the earlier ones have arrived. */
  private heartbeat(): Promise<boolean> {
    this.lastHeartbeat = this.lastHeartbeat
      .catch(ignore)
      .then(() => this.client.call("heartbeat", this.updates.splice(0)));
    return this.lastHeartbeat;
  }

  private async startAndFinish(id: string): Promise<boolean> {
    const order = await this.client.call("start", id);
    if (typeof order === "boolean") return order;
    const ending = await this.handle(id, order).then(
      (result) => ({ result }),
      (error: unknown) => ({ error: errorToData(error) }),
    );
    await this.heartbeat();
    return this.client.call("finish", { id, ...ending });
  }

  private async handle(id: string, order: Order): Promise<unknown> {
    const { signal } = this.jobStopper;
    const { jobs, version, open, progress } = this.options;
    const began = performance.now();
    if (version !== this.ticket.version) {
      const message = `The worker runs repotrial ${version}, and the coordinator ${this.ticket.version}.`;
      throw new Fault("other-version", message, { next: "Install the same version on every machine.", fatal: true });
    }
    const job = named(jobs, order.job, "job");
    const input = job.input.parse(order.input);
    const agent = job.agentOf?.(input);
    try {
      this.opened ??= open(order.terms, new Downloads(this.client), signal);
      const { queue, checkAgent } = await this.opened;
      if (agent) await checkAgent(agent, order.footprint);
      const emit = (event: JobEvent) => void this.updates.push({ id, event });
      const result = await queue.submit(job, input, {
        budget: this.budget(id, order.isLimited),
        emit,
        fresh: order.fresh,
      });
      signal.throwIfAborted();
      const title = titleOf(job, input);
      progress({ type: "note", text: `${title}: done in ${((performance.now() - began) / 1000).toFixed(1)} s` });
      this.counts.done++;
      return result;
    } catch (error) {
      signal.throwIfAborted();
      progress({ type: "note", text: messageOf(error) });
      throw error;
    }
  }

  /** The command's one budget. Without a limit, no call to a model waits for the coordinator. */
  private budget(id: string, isLimited: boolean): Budget {
    const settle = (cost: number, hold?: string) => {
      this.updates.push({ id, cost, hold });
      this.heartbeat().catch(ignore);
    };
    const request = async (ceiling?: number) => {
      if (!isLimited) return { settle };
      await this.heartbeat();
      const hold = await this.client.call("hold", { id, ceiling });
      return hold ? { settle: (cost: number) => settle(cost, hold) } : undefined;
    };
    return { isLimited, charge: settle, admit: () => request(), reserve: request };
  }
}
