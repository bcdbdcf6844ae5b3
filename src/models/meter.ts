import { Condition } from "../common/condition.ts";
import { count, dollars } from "../common/words.ts";
import type { Ending } from "../domain/attempt.ts";
import type { Budget, Hold } from "../domain/budget.ts";
import { Fault, type UserError } from "../domain/errors.ts";
import type { Allowance } from "../domain/run.ts";
import type { Emit } from "../domain/transcript.ts";
import { mergeUsage, sumCalls, sumCharges, type Usage } from "../domain/usage.ts";
import { Troubles } from "./troubles.ts";

/** An attempt has used up its own allowance, which is the agent's result. */
export class LimitReached extends Error {
  constructor(readonly ending: Ending) {
    super(ending.detail);
  }
}

export const BUDGET_SPENT = "budget-spent";

/** Leave for one call. It is settled once, with what the call took, if anything. */
export type CallPermit = (usage?: Usage, fate?: "used" | "lost") => void;

/** All of one job's calls to models: whether another may start, what they took, and what went wrong. */
export class Meter {
  readonly troubles = new Troubles();
  /** Why the job must end now, if it must. */
  halted: LimitReached | Fault | UserError | undefined;
  /** Time spent waiting out a provider, or for leave to spend, which is not the agent's. */
  waitedSeconds = 0;
  /** The time that cached replies took when they were made, which is the agent's. */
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

  /** Ends the job. The first reason stands. */
  halt(reason: LimitReached | Fault | UserError): never {
    this.halted ??= reason;
    throw this.halted;
  }

  /** Waits until a call that costs at most `ceiling` dollars may start, or ends the job. */
  async admit(ceiling: number, signal: AbortSignal): Promise<CallPermit> {
    for (;;) {
      if (this.halted) throw this.halted;
      const isAlone = this.inFlight++ === 0;
      const reached = this.limitReached(this.inFlight - 1);
      let hold: Hold | undefined;
      if (!reached) hold = await this.waitOut(isAlone ? this.budget.admit() : this.budget.reserve(ceiling));
      if (hold) return this.ticket(hold);
      this.inFlight--;
      if (!isAlone) {
        if (this.inFlight > 0) await this.settled.wait(signal, 100);
      } else this.halt(reached ?? new Fault(BUDGET_SPENT, "The budget ran out during this attempt.", { retry: false }));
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

  /** Takes a program's word for what its calls to a model cost, if we have no price for that model. */
  adoptCost(model: string, cost: number): void {
    const unpriced = this.used.filter((usage) => usage.model === model && usage.cost === null);
    for (const usage of unpriced) {
      const { standIn: _standIn, ...counts } = usage;
      this.used[this.used.indexOf(usage)] = { ...counts, cost: cost / unpriced.length, basis: "reported" };
    }
  }

  /** For calls that do not pass through us: ends the job if it could not be given another. */
  async checkLimits(signal: AbortSignal): Promise<void> {
    (await this.admit(0, signal))();
  }

  async waitOut<Result>(wait: Promise<Result>): Promise<Result> {
    if (this.waiters++ === 0) this.waitingSince = performance.now();
    try {
      return await wait;
    } finally {
      if (--this.waiters === 0) this.waitedSeconds += (performance.now() - this.waitingSince) / 1000;
    }
  }

  /** How the attempt really ended, given how the agent says it did. Throws if that was our doing. */
  verdict(ending: Ending): Ending {
    if (this.halted && !(this.halted instanceof LimitReached)) throw this.halted;
    const verdict = this.halted?.ending ?? this.troubles.verdict(ending);
    // Nothing that the agent did can have made its first request too long.
    if (verdict.how === "context-limit" && !this.troubles.isMainAnswered && !this.hasUnrelayedCalls) {
      const advice = "Give the server a larger context, or set the model's contextTokens and maxOutputTokens.";
      throw new Fault("context-too-small", `The first request does not fit. ${advice} ${verdict.detail}`, {
        retry: false,
      });
    }
    return verdict;
  }

  private ticket(hold: Hold): CallPermit {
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
    const { steps, dollars: most } = this.allowance;
    if (steps !== undefined && sumCalls(this.used) + pending >= steps) {
      return new LimitReached({ how: "step-limit", detail: `The agent used up its ${count(steps, "step")}.` });
    }
    if (most !== undefined && sumCharges(this.used) >= most) {
      return new LimitReached({ how: "cost-limit", detail: `The agent used up its ${dollars(most)}.` });
    }
    return undefined;
  }
}
