import { z } from "zod";
import type { Tokens, Usage } from "./usage.ts";

const rate = z.number().min(0);

/** US dollars for a million tokens. */
export const Price = z.strictObject({
  input: rate,
  output: rate,
  cacheRead: rate.optional().describe("The default is the input price."),
  cacheWrite: rate.optional().describe("The default is the input price."),
});
export type Price = z.infer<typeof Price>;

export function costAt(price: Price, { input, cacheRead, cacheWrite, output }: Tokens): number {
  const fresh = Math.max(0, input - cacheRead - cacheWrite) * price.input;
  const cached = cacheRead * (price.cacheRead ?? price.input) + cacheWrite * (price.cacheWrite ?? price.input);
  return (fresh + cached + output * price.output) / 1e6;
}

/** A price in the settings also holds for calls that were made before it was set. */
export function repriced(usage: Usage, prices: Record<string, Price>): Usage {
  const price = prices[usage.model];
  return price ? { ...usage, cost: costAt(price, usage) } : usage;
}
