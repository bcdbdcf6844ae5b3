import { UserError } from "../core/errors.ts";
import { Ledger } from "../models/ledger.ts";

export function openLedger(budget: number | undefined): Ledger {
  if (budget === undefined || (budget >= 0 && Number.isFinite(budget))) return new Ledger(budget);
  throw new UserError("bad-budget", `${budget} cannot be a budget.`, "Give an amount in US dollars.");
}
