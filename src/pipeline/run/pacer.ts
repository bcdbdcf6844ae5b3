import { Condition } from "../../common/condition.ts";
import type { Attempt } from "../../domain/attempt.ts";
import { sum } from "../../domain/metric.ts";
import type { Run } from "../../domain/run.ts";
import { sumCharges } from "../../domain/usage.ts";
import type { Ledger } from "../../models/ledger.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import { Outages } from "../outages.ts";
import type { ListedRun } from "./list-attempts.ts";

export type StopReason = "budget" | "outage";

/** Money that is set aside for one attempt of a run. */
export interface BudgetClaim {
  run: Run;
  spent: number;
}

interface RunRecord {
  isAgent: boolean;
  /** What an attempt is taken to cost until one has been made. */
  estimatedCost: number;
  costs: number[];
  outages: Outages;
}

const ROUNDING_ERROR = 1e-9;

/**
 * Decides whether the runs start on another task. They start together or not at all, and only while the budget is
 * likely to last until they end: an attempt that is cut off is paid for and cannot be scored.
 */
export class Pacer {
  stopped: StopReason | undefined;
  private readonly records = new Map<Run, RunRecord>();
  private readonly claims = new Set<BudgetClaim>();
  private readonly claimReleased = new Condition();
  private hasStarted = false;
  private lastDecision: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly ledger: Ledger,
    private readonly signal: AbortSignal,
  ) {}

  /** Every run must be added before its first claim. Its stored attempts show what the next one will cost. */
  addRun({ run, isAgent, estimate }: ListedRun, stored: Attempt[]): void {
    const estimatedCost = estimate?.costPerAttempt ?? 0;
    this.records.set(run, { isAgent, estimatedCost, costs: [], outages: new Outages() });
    for (const attempt of stored) this.noteCost(run, attempt);
  }

  /** Returns a claim for each of the runs, or undefined if they may not start. Requests are decided in order. */
  admit(runs: Run[]): Promise<BudgetClaim[] | undefined> {
    const decision = this.lastDecision.then(() => this.decide(runs));
    this.lastDecision = decision;
    return decision;
  }

  release(claim: BudgetClaim): void {
    this.claims.delete(claim);
    this.claimReleased.notifyAll();
  }

  noteEnd(run: Run, attempt: Attempt): void {
    this.noteCost(run, attempt);
    if (this.recordOf(run).outages.note(attempt.error?.code)) this.stopped ??= "outage";
    if (attempt.error?.code === BUDGET_SPENT) this.stopped ??= "budget";
  }

  private noteCost(run: Run, { work, grades }: Attempt): void {
    if (!work) return;
    const record = this.recordOf(run);
    // The work of a stored attempt that only goes before another judge is not paid for again.
    const agentUsage = record.isAgent ? work.usage : [];
    const judgeUsage = grades.flatMap((grade) => grade.usage ?? []);
    record.costs.push(sumCharges([...agentUsage, ...judgeUsage]));
  }

  private async decide(runs: Run[]): Promise<BudgetClaim[] | undefined> {
    if (runs.length === 0) return [];
    const wanted = runs.map((run) => ({ run, spent: 0 }));
    while (!this.stopped && !this.isAffordable(wanted)) {
      if (this.claims.size === 0) this.stopped = "budget";
      else await this.claimReleased.wait(this.signal).catch(() => this.claims.clear());
    }
    if (this.stopped) return undefined;
    this.hasStarted = true;
    for (const claim of wanted) this.claims.add(claim);
    return wanted;
  }

  private isAffordable(wanted: BudgetClaim[]): boolean {
    if (this.ledger.left <= 0) return false;
    // The first task always starts, since an estimate may be far too high.
    if (!this.hasStarted) return true;
    const needed = sum([...this.claims, ...wanted].map((claim) => this.stillNeeded(claim)));
    return needed <= this.ledger.left + ROUNDING_ERROR;
  }

  private stillNeeded({ run, spent }: BudgetClaim): number {
    const { costs, estimatedCost } = this.recordOf(run);
    const expected = costs.length > 0 ? sum(costs) / costs.length : estimatedCost;
    return Math.max(0, expected - spent);
  }

  private recordOf(run: Run): RunRecord {
    return this.records.get(run) as RunRecord;
  }
}
