import { Condition } from "../../common/condition.ts";
import type { Access } from "../access.ts";
import type { CallFailure } from "./failure.ts";

/** An endpoint with its key, and how many calls it may be sent at the moment. */
export class Endpoint {
  active = 0;
  /** How many calls may be in flight: halved by a rate limit, and raised by one for each round of answers. */
  maxActive = Number.POSITIVE_INFINITY;
  pausedUntil = 0;
  taken = 0;
  answered = 0;
  /** Its server has said of some reply why it ended. */
  statesReasons = false;

  constructor(readonly access: Access) {}

  noteAnswer(): void {
    this.answered++;
    this.maxActive += 1 / this.maxActive;
  }

  noteFailure(pauseMs: number, isRateLimit: boolean): void {
    // Calls that were refused together count as one refusal.
    if (isRateLimit && this.pausedUntil <= Date.now())
      this.maxActive = Math.max(1, Math.min(this.maxActive, this.active) / 2);
    this.pausedUntil = Math.max(this.pausedUntil, Date.now() + pauseMs);
  }
}

/** Spreads calls over a model's endpoints and keys. All the jobs of a process share one pool for each model. */
export class EndpointPool {
  readonly all: Endpoint[];
  /** Why calls have to queue, if they do. */
  lastFailure: CallFailure | undefined;
  private readonly freed = new Condition();

  constructor(accesses: Access[]) {
    this.all = accesses.map((access) => new Endpoint(access));
  }

  get answered(): number {
    return this.all.reduce((sum, { answered }) => sum + answered, 0);
  }

  /**
   * Takes an endpoint that is free now. A conversation stays on its `preferred` one if it can, where its prompt is
   * cached.
   */
  tryTake(preferred: Endpoint | undefined): Endpoint | undefined {
    const free = this.all.filter(
      (endpoint) => endpoint.pausedUntil <= Date.now() && endpoint.active + 1 <= endpoint.maxActive,
    );
    const leastBusy = free.toSorted((a, b) => a.active - b.active || a.taken - b.taken)[0];
    const endpoint = preferred && free.includes(preferred) ? preferred : leastBusy;
    if (!endpoint) return undefined;
    endpoint.active++;
    if (endpoint !== preferred) endpoint.taken++;
    return endpoint;
  }

  /** Waits for a free endpoint. Returns undefined if every one is paused for longer than `maxWaitMs`. */
  async take(preferred: Endpoint | undefined, maxWaitMs: number, signal: AbortSignal): Promise<Endpoint | undefined> {
    for (;;) {
      const endpoint = this.tryTake(preferred);
      if (endpoint) return endpoint;
      const pauses = this.all.map(({ pausedUntil }) => pausedUntil - Date.now()).filter((pause) => pause > 0);
      if (pauses.filter((pause) => pause > maxWaitMs).length === this.all.length) return undefined;
      await this.freed.wait(signal, Math.min(1000, ...pauses));
    }
  }

  release(endpoint: Endpoint): void {
    endpoint.active--;
    this.freed.notifyAll();
  }
}
