import { Condition } from "../../common/condition.ts";
import type { Access } from "../access.ts";
import type { CallFailure } from "./failure.ts";

/** An endpoint with its key, and how much it may be asked just now. */
export class Lane {
  active = 0;
  /** How many calls may be in flight: halved by a rate limit, and raised by one for each round of answers. */
  width = Number.POSITIVE_INFINITY;
  restsUntil = 0;
  taken = 0;
  answered = 0;
  /** Its server has said of some reply why it ended. */
  statesReasons = false;

  constructor(readonly access: Access) {}

  noteAnswer(): void {
    this.answered++;
    this.width += 1 / this.width;
  }

  noteFailure(restMs: number, isRateLimit: boolean): void {
    // Calls that were refused together count as one refusal.
    if (isRateLimit && this.restsUntil <= Date.now()) this.width = Math.max(1, Math.min(this.width, this.active) / 2);
    this.restsUntil = Math.max(this.restsUntil, Date.now() + restMs);
  }
}

/** Spreads calls over a model's endpoints and keys. All the jobs of a process share it. */
export class Lanes {
  readonly all: Lane[];
  /** Why calls have to queue, if they do. */
  lastFailure: CallFailure | undefined;
  private readonly freed = new Condition();

  constructor(accesses: Access[]) {
    this.all = accesses.map((access) => new Lane(access));
  }

  get answered(): number {
    return this.all.reduce((sum, { answered }) => sum + answered, 0);
  }

  /** A lane that is free now. A conversation stays on its `usual` one if it can, since its prompt is cached there. */
  tryTake(usual: Lane | undefined): Lane | undefined {
    const free = this.all.filter((lane) => lane.restsUntil <= Date.now() && lane.active + 1 <= lane.width);
    const lane = free.find((one) => one === usual) ?? free.sort((a, b) => a.active - b.active || a.taken - b.taken)[0];
    if (lane) lane.active++;
    if (lane && lane !== usual) lane.taken++;
    return lane;
  }

  /** Undefined if every lane rests for longer than `patienceMs`. */
  async take(usual: Lane | undefined, patienceMs: number, signal: AbortSignal): Promise<Lane | undefined> {
    for (;;) {
      const lane = this.tryTake(usual);
      if (lane) return lane;
      const rests = this.all.map(({ restsUntil }) => restsUntil - Date.now()).filter((rest) => rest > 0);
      if (rests.filter((rest) => rest > patienceMs).length === this.all.length) return undefined;
      await this.freed.wait(signal, Math.min(1000, ...rests));
    }
  }

  release(lane: Lane): void {
    lane.active--;
    this.freed.notifyAll();
  }
}
