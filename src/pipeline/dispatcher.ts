import { setTimeout as sleep } from "node:timers/promises";
import { hashData } from "../common/hash.ts";
import { memo } from "../common/memo.ts";
import type { Budget } from "../domain/budget.ts";
import { asFault, Fault } from "../domain/errors.ts";
import type { Progress } from "../domain/progress.ts";
import type { TimedEvent } from "../domain/transcript.ts";
import type { FreshScope } from "../store/fresh-round.ts";
import { freshKey, type Results } from "../store/results.ts";
import type { KeyLocks } from "../system/key-locks.ts";
import { type Job, type JobChannel, type JobEvent, MODEL_JOBS_AT_ONCE, titleOf } from "./jobs/job.ts";
import type { Queue } from "./queues/queue.ts";

export interface JobOutcome<Result> {
  result: Result;
  cached: boolean;
}

export interface JobOptions<Result, Input = unknown> {
  /** Whether a stored result is to be replaced. */
  redo?: ((stored: Result) => boolean) | undefined;
  /** Fields that the handler gets in place of the input's. They are not in the key. */
  unkeyed?: Partial<Input>;
  /** Called each time that the job starts. The function that it returns gets the events of that start. */
  follow?: () => (event: TimedEvent) => void;
  /** The job is part of a round of `--fresh`, and only a result of that round will do. */
  fresh?: FreshScope | undefined;
  /** Another command's result will not do, so there is no use in waiting for it. */
  skipsLock?: boolean;
  /** The job spends its time waiting for a model. */
  onlyWaits?: boolean | undefined;
}

/** A limit that is still there after so many pauses will not lift by itself. */
const MAX_PAUSES = 24;
/** How often to look whether there is room for more jobs. */
const WIDEN_MS = 50;

const WAITING_NOTE =
  "Another command on this store is doing some of the same work. This one waits for those results, and does not pay for them again.";

/**
 * Does each job once, also among commands that share a store and its `locks`.
 * A result is stored the moment that it arrives, and an error never is.
 */
export class Dispatcher {
  private announcedPause = 0;
  private hasAnnouncedWait = false;
  private starts = 0;
  /** How many jobs are waiting for other commands. */
  private waiting = 0;
  private readonly running = new Map<string, Promise<JobOutcome<unknown>>>();

  constructor(
    private readonly results: Results,
    private readonly queue: Queue,
    private readonly stopper: AbortController,
    private readonly budget: Budget,
    private readonly progress: Progress,
    private readonly locks?: KeyLocks,
  ) {}

  /** The job's result, if it is stored. It runs nothing. */
  stored<Input, Result>(
    job: Job<Input, Result>,
    input: Input,
    { fresh, redo }: Pick<JobOptions<Result>, "fresh" | "redo"> = {},
  ): Result | undefined {
    fresh?.keys.add(keyOf(job, input));
    const result = storedResult(this.results, job, input, fresh?.salt);
    return result === undefined || redo?.(result) ? undefined : result;
  }

  /** Throws a fault if the job failed twice, and anything else only if the whole command must stop. */
  async run<Input, Result>(
    job: Job<Input, Result>,
    input: Input,
    options: JobOptions<Result, Input> = {},
  ): Promise<JobOutcome<Result>> {
    const stored = this.stored(job, input, options);
    if (stored !== undefined) return { result: stored, cached: true };
    const key = keyInRound(job, input, options.fresh?.salt);
    const start = () => this.runAndSave(job, input, key, options).finally(() => this.running.delete(key));
    return memo(this.running, key, start) as Promise<JobOutcome<Result>>;
  }

  /**
   * Calls `work` on the items in order, as many at once as the queue is wide, for as long as `isWanted` holds.
   * Where every item is wanted, one that waits for another command makes room for the next.
   * On an error it stops the rest, and waits until they have cleaned up.
   */
  async each<Item>(
    items: Item[],
    work: (item: Item, index: number) => Promise<void>,
    isWanted?: () => boolean,
    leastWidth = 0,
  ): Promise<void> {
    const { signal } = this.stopper;
    const loops: Promise<void>[] = [];
    let next = 0;
    let active = 0;
    const width = () => Math.max(this.queue.width, leastWidth) + (isWanted ? 0 : this.waiting);
    const hasMore = () => next < items.length && !signal.aborted && (isWanted?.() ?? true);
    const takeItems = async () => {
      active++;
      while (hasMore() && active <= Math.max(1, width())) {
        const index = next++;
        await work(items[index] as Item, index).catch((error: unknown) => this.stopper.abort(error));
      }
      active--;
    };
    const widen = () => {
      while (active < width() && hasMore()) loops.push(takeItems());
    };
    const widening = setInterval(widen, WIDEN_MS);
    widen();
    // The list grows while it is awaited, which `Promise.all` would miss.
    for (const loop of loops) await loop;
    clearInterval(widening);
    signal.throwIfAborted();
  }

  /**
   * Like `each`, for work that mostly waits for a model. Each running job can pass a budget by one call, so no more run
   * at once under a budget than otherwise.
   */
  eachWithModel<Item>(items: Item[], work: (item: Item) => Promise<void>): Promise<void> {
    return this.each(items, work, undefined, this.budget.isLimited ? 0 : MODEL_JOBS_AT_ONCE);
  }

  private async runAndSave<Input, Result>(
    job: Job<Input, Result>,
    input: Input,
    key: string,
    options: JobOptions<Result, Input>,
  ): Promise<JobOutcome<Result>> {
    // A job runs no other job, so the holder of a lock never waits for another lock.
    using _lock = options.skipsLock ? undefined : await this.lock(key);
    const fromOtherCommand = options.skipsLock ? undefined : this.stored(job, input, options);
    if (fromOtherCommand !== undefined) return { result: fromOtherCommand, cached: true };

    const result = await this.submitWithRetries(job, { ...input, ...options.unkeyed }, options);
    if (job.shouldStore?.(result, input) ?? true) {
      this.results.saveResult(key, job.name, result);
      // A fresh result that replaces no other serves every command at once.
      const usualKey = keyOf(job, input);
      const isFirst = options.fresh && this.results.result(usualKey) === undefined;
      if (isFirst) this.results.saveResult(usualKey, job.name, result);
    }
    return { result, cached: false };
  }

  /** Waits until no other command is doing the job. */
  private async lock(key: string): Promise<Disposable | undefined> {
    let hasWaited = false;
    const onWait = () => {
      hasWaited = true;
      this.waiting++;
      if (!this.hasAnnouncedWait) this.progress({ type: "note", text: WAITING_NOTE });
      this.hasAnnouncedWait = true;
    };
    try {
      return await this.locks?.acquire(key, { signal: this.stopper.signal, onWait });
    } finally {
      if (hasWaited) this.waiting--;
    }
  }

  /** Tries twice, and waits out a limit that lifts by itself. */
  private async submitWithRetries<Input, Result>(
    job: Job<Input, Result>,
    input: Input,
    options: JobOptions<Result, Input>,
  ): Promise<Result> {
    let failures = 0;
    let pauses = 0;
    while (true) {
      try {
        using listener = this.listen(titleOf(job, input), options.follow?.());
        const channel = {
          budget: this.budget,
          emit: listener.emit,
          fresh: options.fresh?.salt ?? false,
          onlyWaits: options.onlyWaits ?? false,
        };
        return await this.submit(job, input, channel);
      } catch (error) {
        if (!isRecoverable(error)) throw error;
        if (error.resumeAt && ++pauses <= MAX_PAUSES) await this.pause(error.resumeAt, error.message);
        else if (!error.retry || ++failures === 2) throw error;
      }
    }
  }

  /** Takes the events of one start of a job. Its activities are shown as progress, and the rest go to `follow`. */
  private listen(title: string, follow: ((event: TimedEvent) => void) | undefined) {
    const job = ++this.starts;
    let isShown = false;
    return {
      emit: (event: JobEvent) => {
        if (event.type !== "activity") return follow?.(event);
        isShown = true;
        this.progress({ type: "activity", job, title, text: event.text });
      },
      [Symbol.dispose]: () => {
        if (isShown) this.progress({ type: "job-end", job });
      },
    };
  }

  private async pause(until: number, why: string): Promise<void> {
    if (this.announcedPause <= Date.now()) {
      this.announcedPause = until;
      this.progress({ type: "note", text: `Paused until ${new Date(until).toLocaleString("sv-SE")}. ${why}` });
    }
    // It checks the clock often, since a timer stands still while the machine sleeps.
    const { signal } = this.stopper;
    while (Date.now() < until && !signal.aborted) await sleep(Math.min(until - Date.now(), 500));
    signal.throwIfAborted();
  }

  private async submit<Input, Result>(job: Job<Input, Result>, input: Input, channel: JobChannel): Promise<Result> {
    try {
      const result = await this.queue.submit(job, input, channel);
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

function keyInRound<Input>(job: Pick<Job<Input, unknown>, "name">, input: Input, salt: string | undefined): string {
  const key = keyOf(job, input);
  return salt === undefined ? key : freshKey(key, salt);
}

/** A job's result, if it is stored. With a salt, only the result of that round of `--fresh` counts. */
export function storedResult<Input, Result>(
  results: Pick<Results, "result">,
  job: Job<Input, Result>,
  input: Input,
  salt?: string,
): Result | undefined {
  const value = results.result(keyInRound(job, input, salt));
  return value === undefined ? undefined : job.result.parse(value);
}

/** Whether an error spoils one job only. */
export function isRecoverable(error: unknown): error is Fault {
  return error instanceof Fault && !error.fatal;
}
