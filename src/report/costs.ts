import type { Attempt } from "../domain/attempt.ts";
import { type Price, repriced } from "../domain/price.ts";
import { isControl, type Run } from "../domain/run.ts";
import { mergeUsage, sumCosts, sumTokens, type Tokens, type Usage } from "../domain/usage.ts";

export type PriceOverrides = Record<string, Price>;

export interface Costs {
  /** In US dollars. Null where a price is unknown, or nothing was metered. */
  cost: number | null;
  tokens: Tokens;
  /** By model. */
  usage: Usage[];
}

/** `cost`, `tokens` and `usage` are those of the graded attempts. */
export interface RunCosts extends Costs {
  costPerAttempt: number | null;
  /** All that was ever paid for this run: also for attempts that ended in an error, and not for replies from the cache. */
  spent: number | null;
}

export function costsOf({ spec }: Run, usages: Usage[], prices: PriceOverrides): Costs {
  const usage = mergeUsage(usages).map((entry) => repriced(entry, prices));
  const isUnmetered = usage.length === 0 && !isControl(spec.scaffold);
  return { cost: isUnmetered ? null : sumCosts(usage), tokens: sumTokens(usage), usage };
}

export function runCosts(run: Run, attempts: Attempt[], spending: Usage[], prices: PriceOverrides): RunCosts {
  const graded = attempts.filter(({ grades }) => grades.length > 0);
  const costs = costsOf(
    run,
    graded.flatMap(({ work }) => work?.usage ?? []),
    prices,
  );
  return {
    ...costs,
    costPerAttempt: costs.cost === null || graded.length === 0 ? null : costs.cost / graded.length,
    spent: run.spec.model && spending.length === 0 ? 0 : costsOf(run, spending, prices).cost,
  };
}
