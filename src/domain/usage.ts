import { z } from "zod";

export const Tokens = z.object({
  /** Cached tokens included. */
  input: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  /** Reasoning tokens included. */
  output: z.number(),
  reasoning: z.number(),
});
export type Tokens = z.infer<typeof Tokens>;

export const NO_TOKENS: Tokens = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, reasoning: 0 };

/** An estimate of calls and their tokens. */
export type Calls = Tokens & { calls: number };

/** The tokens and cost of one or more calls to one model. */
export const Usage = Tokens.extend({
  /** `provider/id`. */
  model: z.string(),
  calls: z.number(),
  /** In US dollars. Null where the price is unknown. */
  cost: z.number().nullable(),
  /** The amount that counts against the budget if the cost is unknown. */
  standIn: z.number().optional(),
  /**
   * `metered`: the provider's counts, as we saw them pass. `estimated`: it sent none, so they come from the text's length.
   * `reported`: the agent program's own counts. `subscription`: the same, and the cost is only a list-price equivalent.
   */
  basis: z.enum(["metered", "estimated", "reported", "subscription"]),
});
export type Usage = z.infer<typeof Usage>;

export function sumTokens(list: Partial<Tokens>[]): Tokens {
  const sum = (name: keyof Tokens) => list.reduce((total, tokens) => total + (tokens[name] ?? 0), 0);
  return {
    input: sum("input"),
    cacheRead: sum("cacheRead"),
    cacheWrite: sum("cacheWrite"),
    output: sum("output"),
    reasoning: sum("reasoning"),
  };
}

export function sumCalls(list: { calls: number }[]): number {
  return list.reduce((sum, { calls }) => sum + calls, 0);
}

/** One unknown cost makes the sum unknown. */
export function sumCosts(list: { cost: number | null }[]): number | null {
  return list.reduce<number | null>((sum, { cost }) => (sum === null || cost === null ? null : sum + cost), 0);
}

/** The total that counts against a budget. */
export function sumCharges(list: Pick<Usage, "cost" | "standIn">[]): number {
  return list.reduce((sum, { cost, standIn }) => sum + (cost ?? standIn ?? 0), 0);
}

/** Sums usage by model and basis, and drops the sums that are zero. */
export function mergeUsage(list: Usage[]): Usage[] {
  const merged = new Map<string, Usage>();
  for (const usage of list) {
    const { model, basis } = usage;
    const key = `${basis} ${model}`;
    const earlier = merged.get(key);
    const both = earlier ? [usage, earlier] : [usage];
    const calls = sumCalls(both);
    const cost = sumCosts(both);
    const total: Usage = { model, basis, calls, ...sumTokens(both), cost };
    if (cost === null && both.some(({ standIn }) => standIn !== undefined)) total.standIn = sumCharges(both);
    merged.set(key, total);
  }
  return [...merged.values()].filter(({ calls, input, output, cost }) => calls || input || output || cost !== 0);
}
