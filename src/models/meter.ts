import { Condition } from "../common/condition.ts";
import { count, dollars } from "../common/words.ts";
import type { Ending } from "../domain/attempt.ts";
import type { Budget, BudgetReservation } from "../domain/budget.ts";
import { Fault, type UserError } from "../domain/errors.ts";
import type { Allowance } from "../domain/run.ts";
import type { Emit } from "../domain/transcript.ts";
import { mergeUsage, sumCalls, sumCharges, type Usage } from "../domain/usage.ts";
import { CallLog } from "./call-log.ts";

/** An attempt has used up its own allowance, which is the agent's result. */
export class LimitReached extends Error {
  constructor(readonly ending: Ending) {
    super(ending.detail);
  }
}

export const BUDGET_SPENT = "budget-spent";

/** Permission for one call. Call it once when the call ends, with the call's usage if there was any. */
export type CallPermit = (usage?: Usage, fate?: "used" | "lost") => void;

/** Tracks one job's calls to models: whether another may start, what they used, and what went wrong. */
export class Meter {
  readonly callLog = new CallLog();
  /** Why the job must end now, if it must. */
  halted: LimitReached | Fault | UserError | undefined;
  /** Time spent waiting for a provider or for the budget. It does not count as the agent's time. */
  waitedSeconds = 0;
  /** The time that cached replies took when they were made. It counts as the agent's time. */
  replayedSeconds = 0;
  private hasUnrelayedCalls = false;
  private readonly used: Usage[] = [];
  private readonly settled = new Condition();
  private inFlight = 0;
  private waiters = 0;
  private waitingSince = 0;

  constructor(
    private readonly budget: Budget,
    readonly emit: Emit,
    readonly allowance: Allowance = {},
  ) {}

  get usage(): Usage[] {
    return mergeUsage(this.used);
  }

  /** Whether a call whose price is unknown could break a limit. */
  get needsPrices(): boolean {
    return this.budget.isLimited || this.allowance.dollars !== undefined;
  }

  /** Whether the agent's clock stands still. */
  get isWaiting(): boolean {
    return this.waiters > 0;
  }

  mark(): { usageSince(): Usage[] } {
    const start = this.used.length;
    return { usageSince: () => mergeUsage(this.used.slice(start)) };
  }

  /** Ends the job. If it has been ended before, the first reason is kept. */
  halt(reason: LimitReached | Fault | UserError): never {
    this.halted ??= reason;
    throw this.halted;
  }

  /** Waits until a call that costs at most `ceiling` dollars may start, or ends the job. */
  async admit(ceiling: number, signal: AbortSignal): Promise<CallPermit> {
    for (;;) {
      if (this.halted) throw this.halted;
      const others = this.inFlight;
      this.inFlight++;
      const reached = this.limitReached(others);
      let hold: BudgetReservation | undefined;
      if (!reached)
        hold = await this.withClockPaused(others === 0 ? this.budget.admit() : this.budget.reserve(ceiling));
      if (hold) return this.permitFor(hold);
      this.inFlight--;
      if (others === 0)
        this.halt(reached ?? new Fault(BUDGET_SPENT, "The budget ran out during this attempt.", { retry: false }));
      // The calls in flight may use less than was reserved for them.
      if (this.inFlight > 0) await this.settled.wait(signal, 100);
    }
  }

  /** Counts calls that were answered from the cache. They are the agent's cost, and not this command's. */
  replay(usages: Usage[], seconds: number): void {
    const reached = this.limitReached(0);
    if (reached) this.halt(reached);
    this.hasUnrelayedCalls = true;
    this.replayedSeconds += seconds;
    this.used.push(...usages);
    for (const usage of usages) this.emit({ type: "usage", usage, fate: "replayed" });
  }

  /** Counts calls that did not pass through us. */
  report(usage: Usage): void {
    this.hasUnrelayedCalls = true;
    this.budget.charge(sumCharges([usage]));
    this.record(usage, "used");
  }

  /** Uses the cost that a program reports for its calls to a model, if we have no price for that model. */
  adoptCost(model: string, cost: number): void {
    const unpriced = this.used.filter((usage) => usage.model === model && usage.cost === null);
    for (const usage of unpriced) {
      const { standIn: _standIn, ...counts } = usage;
      this.used[this.used.indexOf(usage)] = { ...counts, cost: cost / unpriced.length, basis: "reported" };
    }
  }

  /** Ends the job if another call would not be admitted. It is for calls that do not pass through the gateway. */
  async checkLimits(signal: AbortSignal): Promise<void> {
    const settle = await this.admit(0, signal);
    settle();
  }

  /** Stops the agent's clock until `wait` settles. */
  async withClockPaused<Result>(wait: Promise<Result>): Promise<Result> {
    if (this.waiters === 0) this.waitingSince = performance.now();
    this.waiters++;
    try {
      return await wait;
    } finally {
      this.waiters--;
      if (this.waiters === 0) this.waitedSeconds += (performance.now() - this.waitingSince) / 1000;
    }
  }

  /** Returns how the attempt really ended, given how the agent says it did. Throws if a failure of ours ended it. */
  verdict(ending: Ending): Ending {
    if (this.halted && !(this.halted instanceof LimitReached)) throw this.halted;
    const verdict = this.halted?.ending ?? this.callLog.verdict(ending);
    // Nothing that the agent did can have made its first request too long.
    if (verdict.how === "context-limit" && !this.callLog.isMainAnswered && !this.hasUnrelayedCalls) {
      const advice = "Give the server a larger context, or set the model's contextTokens and maxOutputTokens.";
      throw new Fault("context-too-small", `The first request does not fit. ${advice} ${verdict.detail}`, {
        retry: false,
      });
    }
    return verdict;
  }

  private permitFor(hold: BudgetReservation): CallPermit {
    return (usage, fate = "used") => {
      this.inFlight--;
      hold.settle(sumCharges(usage ? [usage] : []));
      if (usage) this.record(usage, fate);
      this.settled.notifyAll();
    };
  }

  private record(usage: Usage, fate: "used" | "lost"): void {
    if (fate === "used") this.used.push(usage);
    this.emit({ type: "usage", usage, fate });
  }

  private limitReached(pending: number): LimitReached | undefined {
    const { steps, dollars: maxDollars } = this.allowance;
    if (steps !== undefined && sumCalls(this.used) + pending >= steps) {
      return new LimitReached({ how: "step-limit", detail: `The agent used up its ${count(steps, "step")}.` });
    }
    if (maxDollars !== undefined && sumCharges(this.used) >= maxDollars) {
      return new LimitReached({ how: "cost-limit", detail: `The agent used up its ${dollars(maxDollars)}.` });
    }
    return undefined;
  }
}
