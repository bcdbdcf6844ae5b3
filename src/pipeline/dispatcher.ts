import { codeOf, diskFull, Fault, messageOf, UserError } from "../core/errors.ts";
import { hashData } from "../core/hash.ts";
import { memo } from "../core/memo.ts";
import type { Store } from "../store/store.ts";
import type { Job } from "./jobs/job.ts";
import type { Queue } from "./queues/queue.ts";

export interface Done<Result> {
  result: Result;
  cached: boolean;
}

export interface RunJob<Result> {
  /** Whether a stored result is to be replaced. */
  redo?: ((stored: Result) => boolean) | undefined;
  /** Awaited before the job is done, and not at all if its result is stored. */
  first?: () => Promise<void>;
}

/** Does each job once: its result is stored the moment that it arrives, and an error never is. */
export class Dispatcher {
  private readonly running = new Map<string, Promise<Done<unknown>>>();

  constructor(
    private readonly store: Store,
    private readonly queue: Queue,
    private readonly stopper: AbortController,
  ) {}

  /** Throws a fault if the job failed twice, and anything else only if the whole command must stop. */
  async run<Input, Result>(job: Job<Input, Result>, input: Input, options: RunJob<Result> = {}): Promise<Done<Result>> {
    const key = hashData([job.name, input]);
    const stored = () => {
      const value = this.store.result(key);
      const result = value === undefined ? undefined : job.result.parse(value);
      return result === undefined || options.redo?.(result) ? undefined : result;
    };
    const known = stored();
    if (known !== undefined) return { result: known, cached: true };
    await options.first?.();
    const meanwhile = options.first && stored();
    if (meanwhile !== undefined) return { result: meanwhile, cached: false };
    return memo(this.running, key, async () => {
      try {
        const result = await this.submit(job, input).catch((error: unknown) => {
          if (!isPassing(error)) throw error;
          return this.submit(job, input);
        });
        if (job.lasts?.(result, input) ?? true) this.store.saveResult(key, job.name, result);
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
    let next = 0;
    const lane = async () => {
      while (next < items.length && !signal.aborted && isWanted()) {
        const index = next++;
        await work(items[index] as Item, index).catch((error: unknown) => this.stopper.abort(error));
      }
    };
    await Promise.all(Array.from({ length: Math.min(this.queue.width, items.length) }, lane));
    signal.throwIfAborted();
  }

  private async submit<Input, Result>(job: Job<Input, Result>, input: Input): Promise<Result> {
    try {
      const result = await this.queue.submit(job, input);
      // A handler may have taken the interruption for a failure of its work.
      this.stopper.signal.throwIfAborted();
      return result;
    } catch (error) {
      this.stopper.signal.throwIfAborted();
      if (error instanceof UserError || error instanceof Fault) throw error;
      if (codeOf(error) === "ENOSPC" || codeOf(error) === "SQLITE_FULL") throw diskFull();
      throw new Fault("internal-error", messageOf(error), { log: (error instanceof Error && error.stack) || "" });
    }
  }
}

/** Whether an error spoils one job only. */
export function isPassing(error: unknown): error is Fault {
  return error instanceof Fault && !error.fatal;
}
