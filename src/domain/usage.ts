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

/** What some calls are likely to take. */
export type Calls = Tokens & { calls: number };

/** What one or more calls to one model took. */
export const Usage = Tokens.extend({
  /** `provider/id`. */
  model: z.string(),
  calls: z.number(),
  /** In US dollars. Null where the price is unknown. */
  cost: z.number().nullable(),
  /** What counts against a budget in the place of an unknown cost, if anything can. */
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

/** What it counts for against a limit on money. */
export function sumCharges(list: Pick<Usage, "cost" | "standIn">[]): number {
  return list.reduce((sum, { cost, standIn }) => sum + (cost ?? standIn ?? 0), 0);
}

/** One entry for each model and basis, but for those that cancel out. */
export function mergeUsage(list: Usage[]): Usage[] {
  const merged = new Map<string, Usage>();
  for (const usage of list) {
    const { model, basis } = usage;
    const both = [usage, ...[merged.get(`${basis} ${model}`) ?? []].flat()];
    const calls = sumCalls(both);
    const cost = sumCosts(both);
    const standIn = cost === null && both.some((one) => one.standIn !== undefined) && { standIn: sumCharges(both) };
    merged.set(`${basis} ${model}`, { model, basis, calls, ...sumTokens(both), cost, ...standIn });
  }
  return [...merged.values()].filter(({ calls, input, output, cost }) => calls || input || output || cost !== 0);
}
