import { Condition } from "../common/condition.ts";
import type { Budget, BudgetReservation } from "../domain/budget.ts";

/**
 * A budget that is kept in this process. No call starts once the limit is reached. A job's concurrent calls reserve the
 * most that they could cost, so the limit is exceeded by at most one call for each running job.
 */
export class Ledger implements Budget {
  spent = 0;
  private readonly reserved = new Set<{ ceiling: number }>();
  private readonly settled = new Condition();

  constructor(readonly limit = Number.POSITIVE_INFINITY) {}

  get isLimited(): boolean {
    return Number.isFinite(this.limit);
  }

  /** Rounded, so that ten calls of ten cents leave nothing of a dollar. */
  get left(): number {
    return Math.round((this.limit - this.spent) * 1e9) / 1e9;
  }

  async admit(): Promise<BudgetReservation | undefined> {
    while (this.left > 0 && this.unreserved <= 0) await this.settled.wait();
    return this.left > 0 ? { settle: (cost) => this.charge(cost) } : undefined;
  }

  async reserve(ceiling: number): Promise<BudgetReservation | undefined> {
    if (ceiling >= this.unreserved) return undefined;
    const reservation = { ceiling };
    this.reserved.add(reservation);
    return {
      settle: (cost) => {
        this.reserved.delete(reservation);
        this.charge(cost);
      },
    };
  }

  charge(cost: number): void {
    this.spent += cost;
    this.settled.notifyAll();
  }

  private get unreserved(): number {
    return [...this.reserved].reduce((left, { ceiling }) => left - ceiling, this.left);
  }
}
