import { Condition } from "../../common/condition.ts";
import { memo } from "../../common/memo.ts";
import type { Attempt } from "../../domain/attempt.ts";
import { sumCharges } from "../../domain/usage.ts";
import type { Ledger } from "../../models/ledger.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import { Outages } from "../outages.ts";
import type { Entrant } from "./entrants.ts";

/** Money that is set aside for one attempt. */
export interface BudgetClaim {
  entrant: Entrant;
  spent: number;
}

/**
 * Decides whether the agents start on another task. They start together or not at all, and only while the budget is
 * likely to see them through: an attempt that is cut off is paid for and cannot be scored.
 */
export class Pacer {
  stopped: "budget" | "outage" | undefined;
  private readonly records = new Map<Entrant, { costs: number[]; outages: Outages }>();
  private readonly claims = new Set<BudgetClaim>();
  private readonly ended = new Condition();
  private hasStarted = false;
  private decided: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly ledger: Ledger,
    private readonly signal: AbortSignal,
  ) {}

  /** A claim for each of the entrants, or undefined if they may not start. Requests are decided in order. */
  admit(entrants: Entrant[]): Promise<BudgetClaim[] | undefined> {
    const decision = this.decided.then(() => this.decide(entrants));
    this.decided = decision;
    return decision;
  }

  release(claim: BudgetClaim): void {
    this.claims.delete(claim);
    this.ended.notifyAll();
  }

  /** Takes an attempt that was stored before, or has just ended. */
  learn(entrant: Entrant, { work, grades }: Attempt): void {
    const usage = [...(entrant.isToDo ? (work?.usage ?? []) : []), ...grades.flatMap((grade) => grade.usage ?? [])];
    if (work) this.recordOf(entrant).costs.push(sumCharges(usage));
  }

  noteEnd(entrant: Entrant, attempt: Attempt): void {
    this.learn(entrant, attempt);
    if (this.recordOf(entrant).outages.note(attempt.error?.code)) this.stopped ??= "outage";
    if (attempt.error?.code === BUDGET_SPENT) this.stopped ??= "budget";
  }

  private async decide(entrants: Entrant[]): Promise<BudgetClaim[] | undefined> {
    if (entrants.length === 0) return [];
    const wanted = entrants.map((entrant) => ({ entrant, spent: 0 }));
    const isAffordable = () => {
      const needed = [...this.claims, ...wanted].reduce((sum, claim) => sum + this.stillNeeded(claim), 0);
      return this.ledger.left > 0 && (!this.hasStarted || needed <= this.ledger.left + 1e-9);
    };
    while (!this.stopped && !isAffordable()) {
      if (this.claims.size === 0) this.stopped = "budget";
      else await this.ended.wait(this.signal).catch(() => this.claims.clear());
    }
    if (this.stopped) return undefined;
    this.hasStarted = true;
    for (const claim of wanted) this.claims.add(claim);
    return wanted;
  }

  private stillNeeded({ entrant, spent }: BudgetClaim): number {
    const { costs } = this.recordOf(entrant);
    const mean = costs.reduce((sum, cost) => sum + cost / costs.length, 0);
    return Math.max(0, (costs.length > 0 ? mean : (entrant.likelyCost ?? 0)) - spent);
  }

  private recordOf(entrant: Entrant) {
    return memo(this.records, entrant, () => ({ costs: [] as number[], outages: new Outages() }));
  }
}
