import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Queue as BullQueue } from "bullmq";
import { untilAborted, waitAtMost } from "../../../common/waiting.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Progress } from "../../../domain/progress.ts";
import type { AgentSpec } from "../../../domain/run.ts";
import { scratch } from "../../../system/scratch.ts";
import type { Job, JobChannel } from "../../jobs/job.ts";
import type { Queue } from "../queue.ts";
import type { QueueAddress } from "./address.ts";
import { answerCalls } from "./calls.ts";
import { connect, ignore, type QueueServer } from "./connect.ts";
import { Coordinator } from "./coordinator.ts";
import { HEARTBEAT_MS, JOB_QUEUE, STOP_MS, STOPPED, type Terms } from "./protocol.ts";
import { type Transferable, transferHandlers } from "./transfers.ts";

/** The server is waited for so many times as long as a worker is. */
const OUTAGE_PATIENCE = 20;
/** A worker throws to leave a job to another. It is the coordinator that says when a job is over. */
const RETRIES = { attempts: 2 ** 30, backoff: 500, stackTraceLimit: 0, removeOnComplete: true };

export interface RemoteOptions extends Transferable {
  queue: QueueAddress;
  /** Where packs are kept while they are sent. */
  packFolder: string;
  version: string;
  terms: Terms;
  footprintOf(agent: AgentSpec): Promise<string | undefined>;
  /** The most jobs at once, on all workers together. */
  most: number | undefined;
  silenceSeconds: number;
  progress: Progress;
  signal: AbortSignal;
}

/** Puts jobs on BullMQ's queue, and answers the workers that take them. It connects at the first job. */
export class RemoteQueue implements Queue {
  private readonly coordinator: Coordinator;
  private readonly callQueue = `repotrial-calls-${randomUUID()}`;
  private readonly note = (text: string) => this.options.progress({ type: "note", text });
  private readonly halt = (error: unknown) => this.coordinator.stopper.abort(error);
  private serving: Promise<void> | undefined;
  private jobQueue: BullQueue | undefined;

  constructor(private readonly options: RemoteOptions) {
    this.coordinator = new Coordinator(options.terms, options.silenceSeconds, this.note);
    setMaxListeners(0, this.coordinator.stopper.signal);
    options.signal.addEventListener("abort", () => this.halt(options.signal.reason), { once: true });
  }

  /** More than are running, so that a free worker always finds one. */
  get width(): number {
    return Math.min(this.options.most ?? Number.POSITIVE_INFINITY, 2 * this.coordinator.running + 1);
  }

  async submit<Input, Result>(job: Job<Input, Result>, input: Input, channel: JobChannel): Promise<Result> {
    const agent = job.agentOf?.(input);
    const footprint = agent && (await this.options.footprintOf(agent));
    const id = randomUUID();
    const result = this.coordinator.add(id, { job, input, channel, footprint });
    this.serving ??= this.serve().catch(this.halt);
    this.enqueue([id]);
    return job.result.parse(await untilAborted(this.coordinator.stopper.signal, result));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.halt(new Fault(STOPPED, "The queue is closed."));
    await this.serving;
  }

  private async serve(): Promise<void> {
    const { coordinator, options } = this;
    using server = await connect(options.queue);
    await using packs = await scratch(options.packFolder);
    const handlers = { ...coordinator.handlers, ...transferHandlers(options, packs.path) };
    const calls = server.worker(this.callQueue, answerCalls(handlers, this.halt), { concurrency: 1000 });
    const queue = server.queue(JOB_QUEUE);
    await this.watch(server, queue);

    // Jobs that are still running learn of the end by their next heartbeat, and then report what they spent.
    for (const id of coordinator.jobs.keys()) void queue.remove(id).catch(ignore);
    for (let waited = 0; coordinator.running > 0 && waited < STOP_MS; waited += 50) await sleep(50);
    await waitAtMost(STOP_MS, Promise.all([calls.close(), queue.close()]));
  }

  /** Each second until the end, looks which workers are connected, and puts back any job that the server has lost. */
  private async watch(server: QueueServer, queue: BullQueue): Promise<void> {
    const { signal } = this.coordinator.stopper;
    const problem = `The queue at ${this.options.queue.shown} does not answer.`;
    for (let downSeconds = 0; !signal.aborted; ) {
      const second = sleep(HEARTBEAT_MS, undefined, { signal }).catch(ignore);
      const workers = await Promise.race([second, server.workerNames(queue).catch(ignore)]);
      downSeconds = workers ? 0 : downSeconds + 1;
      if (downSeconds === 5) this.note(`${problem} Waiting for it.`);
      if (downSeconds >= OUTAGE_PATIENCE * this.options.silenceSeconds)
        this.halt(new Fault("queue-unreachable", problem, { fatal: true }));
      if (workers) {
        this.coordinator.tick(workers);
        this.jobQueue = queue;
        this.enqueue([...this.coordinator.jobs.keys()]);
      }
      await second;
    }
  }

  /** BullMQ ignores a job whose id it has. */
  private enqueue(ids: string[]): void {
    const { version, silenceSeconds } = this.options;
    const data = { callQueue: this.callQueue, version, silenceSeconds };
    void this.jobQueue?.addBulk(ids.map((jobId) => ({ name: "job", data, opts: { ...RETRIES, jobId } }))).catch(ignore);
  }
}
