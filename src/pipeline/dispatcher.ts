import { setTimeout as sleep } from "node:timers/promises";
import type { Budget } from "../core/budget.ts";
import { asFault, Fault } from "../core/errors.ts";
import { hashData } from "../core/hash.ts";
import { memo } from "../core/memo.ts";
import type { Progress } from "../core/progress.ts";
import type { Results } from "../store/results.ts";
import type { Job, JobLine } from "./jobs/job.ts";
import type { Queue } from "./queues/queue.ts";

export interface Done<Result> {
  result: Result;
  cached: boolean;
}

export interface RunJob<Result, Input = unknown> {
  /** Whether a stored result is to be replaced. */
  redo?: ((stored: Result) => boolean) | undefined;
  /** Awaited before the job is done, and not at all if its result is stored. It may fill in the input, under the same key. */
  first?: () => Promise<Partial<Input> | undefined>;
  /** Called each time that the job starts. What it returns takes that start's events. */
  follow?: () => JobLine["emit"];
  fresh?: boolean;
}

/** A limit that is still there after so many pauses will not lift by itself. */
const MOST_PAUSES = 24;

/** Does each job once: its result is stored the moment that it arrives, and an error never is. */
export class Dispatcher {
  private announcedPause = 0;
  private readonly running = new Map<string, Promise<Done<unknown>>>();

  constructor(
    private readonly results: Results,
    private readonly queue: Queue,
    private readonly stopper: AbortController,
    private readonly budget: Budget,
    private readonly progress: Progress,
  ) {}

  /** Throws a fault if the job failed twice, and anything else only if the whole command must stop. */
  async run<Input, Result>(
    job: Job<Input, Result>,
    input: Input,
    options: RunJob<Result, Input> = {},
  ): Promise<Done<Result>> {
    const key = keyOf(job, input);
    const stored = () => {
      const value = this.results.result(key);
      const result = value === undefined ? undefined : job.result.parse(value);
      return result === undefined || options.redo?.(result) ? undefined : result;
    };
    const known = stored();
    if (known !== undefined) return { result: known, cached: true };
    const filled = { ...input, ...(await options.first?.()) };
    const meanwhile = options.first && stored();
    if (meanwhile !== undefined) return { result: meanwhile, cached: false };
    return memo(this.running, key, async () => {
      try {
        const result = await this.persist(job, filled, options);
        if (job.lasts?.(result, input) ?? true) this.results.saveResult(key, job.name, result);
        return { result, cached: false };
      } finally {
        this.running.delete(key);
      }
    }) as Promise<Done<Result>>;
  }

  /**
   * Calls `work` on the items in order, as many at once as the queue is wide, for as long as `isWanted` holds.
   * On an error it stops the rest, and waits until they have cleaned up.
   */
  async each<Item>(
    items: Item[],
    work: (item: Item, index: number) => Promise<void>,
    isWanted = () => true,
  ): Promise<void> {
    const { signal } = this.stopper;
    const lanes: Promise<void>[] = [];
    let [next, active] = [0, 0];
    const hasMore = () => next < items.length && !signal.aborted && isWanted();
    const lane = async () => {
      active++;
      while (hasMore()) {
        const index = next++;
        await work(items[index] as Item, index).catch((error: unknown) => this.stopper.abort(error));
      }
      active--;
    };
    const widen = () => {
      while (active < this.queue.width && hasMore()) lanes.push(lane());
    };
    using _listening = this.queue.onWider?.(widen);
    widen();
    for (const one of lanes) await one;
    signal.throwIfAborted();
  }

  /** Tries twice, and waits out a limit that lifts by itself. */
  private async persist<Input, Result>(
    job: Job<Input, Result>,
    input: Input,
    options: RunJob<Result, Input>,
  ): Promise<Result> {
    for (let [failures, pauses] = [0, 0]; ; ) {
      try {
        const line = { budget: this.budget, emit: options.follow?.() ?? (() => {}), fresh: options.fresh ?? false };
        return await this.submit(job, input, line);
      } catch (error) {
        if (!isPassing(error)) throw error;
        if (error.resumeAt && ++pauses <= MOST_PAUSES) await this.pause(error.resumeAt, error.message);
        else if (!error.retry || ++failures === 2) throw error;
      }
    }
  }

  private async pause(until: number, why: string): Promise<void> {
    if (this.announcedPause <= Date.now()) {
      this.announcedPause = until;
      this.progress({ type: "note", text: `Paused until ${new Date(until).toLocaleString("sv-SE")}. ${why}` });
    }
    // By the clock and in short naps, since a timer stands still while the machine sleeps.
    const { signal } = this.stopper;
    while (Date.now() < until && !signal.aborted) await sleep(Math.min(until - Date.now(), 500));
    signal.throwIfAborted();
  }

  private async submit<Input, Result>(job: Job<Input, Result>, input: Input, line: JobLine): Promise<Result> {
    try {
      const result = await this.queue.submit(job, input, line);
      // A handler may have taken the interruption for a failure of its work.
      this.stopper.signal.throwIfAborted();
      return result;
    } catch (error) {
      this.stopper.signal.throwIfAborted();
      throw asFault(error);
    }
  }
}

/** Where a job's result is stored. */
export function keyOf<Input>({ name }: Pick<Job<Input, unknown>, "name">, input: Input): string {
  return hashData([name, input]);
}

/** Whether an error spoils one job only. */
export function isPassing(error: unknown): error is Fault {
  return error instanceof Fault && !error.fatal;
}
