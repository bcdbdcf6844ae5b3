import { UserError } from "../domain/errors.ts";
import type { ModelSpec } from "../domain/model.ts";
import { NO_TOKENS } from "../domain/usage.ts";
import { Ledger } from "../models/ledger.ts";
import type { Context } from "./context.ts";
import { costOfCalls } from "./cost-of-calls.ts";

export function openLedger(budget: number | undefined): Ledger {
  if (budget === undefined || (budget >= 0 && Number.isFinite(budget))) return new Ledger(budget);
  throw new UserError("bad-budget", `${budget} cannot be a budget.`, "Give an amount in US dollars.");
}

/** `spent` is null if the model's price is unknown, and `stopped` is `budget` if that ended the work. */
export interface Spending {
  budget: number | null;
  spent: number | null;
  stopped: "budget" | null;
}

export async function spendingOf(
  context: Context,
  model: ModelSpec,
  ledger: Ledger,
  isSpent: boolean,
): Promise<Spending> {
  const isPriced = (await costOfCalls(context, model, [{ ...NO_TOKENS, calls: 1 }])) !== null;
  return {
    budget: ledger.isLimited ? ledger.limit : null,
    spent: isPriced ? ledger.spent : null,
    stopped: isSpent ? "budget" : null,
  };
}
