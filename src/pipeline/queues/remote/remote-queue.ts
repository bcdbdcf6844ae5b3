import { asFault, Fault, UserError } from "../../../core/errors.ts";
import { hashData } from "../../../core/hash.ts";
import { memo } from "../../../core/memo.ts";
import { sum } from "../../../core/metric.ts";
import type { Progress } from "../../../core/progress.ts";
import type { AgentSpec } from "../../../core/run.ts";
import { atMost } from "../../../core/waiting.ts";
import type { Job, JobLine } from "../../jobs/job.ts";
import type { Queue } from "../queue.ts";
import type { QueueAddress } from "./address.ts";
import { assign, type Waiting } from "./assign.ts";
import { LINK_LOST } from "./calls.ts";
import { Exchange } from "./exchange.ts";
import { HiredWorker, type Order } from "./hired-worker.ts";
import { STOPPED, type Terms } from "./protocol.ts";
import { type Stock, suppliesOf } from "./supplies.ts";

/** A job that takes down so many workers may be the cause. */
const MOST_LOSSES = 3;
const STOP_MS = 5000;

export interface RemoteOptions {
  queue: QueueAddress;
  version: string;
  terms: Terms;
  stock: Stock;
  footprintOf(agent: AgentSpec): Promise<string | undefined>;
  /** The most jobs at once, on all workers together. */
  most: number | undefined;
  silenceSeconds: number;
  progress: Progress;
  signal: AbortSignal;
}

interface Answer {
  result: unknown;
  /** The worker that gave it. */
  address: string;
}

interface Entry extends Waiting {
  order: Order;
  failedOn: Set<string>;
  losses: number;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/** Sends jobs to workers through BullMQ. It connects at the first job, and alone knows which job is where. */
export class RemoteQueue implements Queue {
  private exchange: Promise<Exchange> | undefined;
  private readonly workers = new Map<string, HiredWorker>();
  /** Why a worker gets no more of this command's jobs. */
  private readonly refusals = new Map<string, Fault | UserError>();
  private readonly waiting: Entry[] = [];
  private readonly unfinished = new Set<Entry>();
  private readonly failures = new Map<string, Set<string>>();
  private readonly suspects = new Set<string>();
  private readonly listeners = new Set<() => void>();
  private readonly supplies: ReturnType<typeof suppliesOf>;
  private halted: { error: unknown } | undefined;
  private isLonely = false;

  constructor(private readonly options: RemoteOptions) {
    this.supplies = suppliesOf(options.stock);
    options.signal.addEventListener("abort", () => this.halt(options.signal.reason), { once: true });
  }

  /** Beyond the slots, so that a worker that comes free has jobs to choose from. */
  get width(): number {
    const slots = sum(this.hired.map((worker) => worker.slots));
    return Math.min(this.options.most ?? Number.POSITIVE_INFINITY, Math.max(1, 2 * slots));
  }

  onWider(listener: () => void): Disposable {
    this.listeners.add(listener);
    return { [Symbol.dispose]: () => void this.listeners.delete(listener) };
  }

  async submit<Input, Result>(job: Job<Input, Result>, input: Input, line: JobLine): Promise<Result> {
    const { agent, wants = [] } = job.needs?.(input) ?? {};
    const order = { job: job.name, input, line, footprint: agent && (await this.options.footprintOf(agent)) };
    await this.connect();
    const key = hashData([job.name, input]);
    const failedOn = memo(this.failures, key, () => new Set<string>());
    const send = async () => {
      const { result, address } = await this.enqueue({ order, wants, failedOn });
      const parsed = job.result.parse(result);
      return { parsed, address, isDoubtful: job.isDoubtful?.(parsed, input) };
    };
    let done = await send();
    const first = done.address;
    if (done.isDoubtful && this.hired.some(({ address }) => address !== first)) {
      failedOn.add(first);
      done = await send();
      if (!done.isDoubtful) this.suspect(first, "Tests that pass on another worker do not pass there.");
    }
    this.failures.delete(key);
    return done.parsed;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.halt(new Fault(STOPPED, "The queue is closed."));
    const exchange = await this.exchange?.catch(() => {});
    exchange?.withdraw();
    const busy = [...this.workers.values()].filter((worker) => worker.busy > 0);
    await atMost(STOP_MS, Promise.all(busy.map((worker) => worker.stop())));
    await exchange?.[Symbol.asyncDispose]();
    await this.supplies[Symbol.asyncDispose]();
  }

  /** Those that take jobs. */
  private get hired(): HiredWorker[] {
    return [...this.workers.values()].filter(({ slots }) => slots > 0);
  }

  private enqueue(job: Pick<Entry, "order" | "wants" | "failedOn">): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.halted) throw this.halted.error;
      const entry = { ...job, passed: 0, losses: 0, resolve, reject };
      this.unfinished.add(entry);
      this.waiting.push(entry);
      this.deal();
    });
  }

  private connect(): Promise<Exchange> {
    const { queue, silenceSeconds, progress } = this.options;
    this.exchange ??= Exchange.open({
      ...{ queue, silenceSeconds, progress },
      onWorkers: (addresses) => void this.exchange?.then((exchange) => this.hire(exchange, addresses)),
      onOutage: (message) => this.halt(new Fault("queue-unreachable", message, { fatal: true })),
    });
    return this.exchange;
  }

  private hire(exchange: Exchange, addresses: string[]): void {
    const { version, terms, queue } = this.options;
    for (const address of addresses.filter((one) => !this.workers.has(one) && !this.refusals.has(one))) {
      const peer = exchange.linkTo(address);
      const worker = new HiredWorker(peer, this.supplies.handlers, (error) => this.halt(asFatal(error)));
      this.workers.set(address, worker);
      peer.onEnd = (why) => {
        if (worker.busy > 0) this.note(`The worker ${address} ${why}. Its jobs go to the others.`);
        if (this.workers.get(address) === worker) this.workers.delete(address);
        worker.end(why);
        this.deal();
      };
      worker.greet(version, terms).then(
        () => {
          for (const listener of this.listeners) listener();
          this.deal();
        },
        (error: unknown) => isLoss(error) || this.dismiss(worker, asFault(error)),
      );
    }
    if (this.workers.size === 0 && !this.isLonely)
      this.note(`Waiting for a worker on ${queue.shown}. Start \`repotrial worker\` with the same --queue.`);
    this.isLonely = this.workers.size === 0;
  }

  private deal(): void {
    const workers = this.hired;
    for (let pair = assign(this.waiting, workers); pair; pair = assign(this.waiting, workers)) {
      const place = this.waiting.indexOf(pair[0]);
      for (const earlier of this.waiting.slice(0, place)) earlier.passed++;
      this.waiting.splice(place, 1);
      void this.start(...pair);
    }
    const [refusal] = [...this.refusals.values()].slice(-1);
    const isHopeless = this.workers.size > 0 && [...this.workers.keys()].every((one) => this.refusals.has(one));
    if (refusal && isHopeless && this.waiting.length > 0) this.halt(asFatal(refusal));
  }

  private async start(entry: Entry, worker: HiredWorker): Promise<void> {
    for (const one of entry.wants) worker.holds.add(one);
    try {
      const result = await worker.work(entry.order, this.options.stock.clones.revision);
      entry.resolve({ result, address: worker.address });
    } catch (thrown) {
      const error = asFault(thrown);
      const isUnfit = error instanceof UserError || error.fatal;
      const isAgain = isUnfit || error.code === STOPPED || (error.code === LINK_LOST && ++entry.losses < MOST_LOSSES);
      if (error.code === STOPPED) worker.slots = 0;
      if (isAgain && !this.halted) {
        this.waiting.unshift(entry);
        return isUnfit ? this.dismiss(worker, error) : this.deal();
      }
      entry.failedOn.add(worker.address);
      this.suspect(worker.address, error.message);
      entry.reject(error);
    }
    this.unfinished.delete(entry);
    this.deal();
  }

  /** What would stop the command on one machine may be that machine's alone, so it stops only once no worker is left. */
  private dismiss(worker: HiredWorker, error: Fault | UserError): void {
    if (!this.refusals.has(worker.address)) this.note(`The worker ${worker.address} is left out. ${error.message}`);
    worker.slots = 0;
    this.refusals.set(worker.address, error);
    this.deal();
  }

  /** Tells of the first job that fails on each worker. */
  private suspect(address: string, why: string): void {
    if (!this.suspects.has(address)) this.note(`A job failed on the worker ${address}. ${why}`);
    this.suspects.add(address);
  }

  private halt(error: unknown): void {
    this.halted ??= { error };
    this.waiting.length = 0;
    for (const entry of this.unfinished) entry.reject(this.halted.error);
    this.unfinished.clear();
  }

  private note(text: string): void {
    if (!this.halted) this.options.progress({ type: "note", text });
  }
}

const isLoss = (error: unknown) => error instanceof Fault && [LINK_LOST, STOPPED].includes(error.code);

function asFatal(error: Fault | UserError): Fault | UserError {
  return error instanceof UserError ? error : new Fault(error.code, error.message, { ...error, fatal: true });
}
