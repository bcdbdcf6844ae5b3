import { type ModelSpec, modelName } from "../../core/model.ts";
import { mergeUsage, NO_TOKENS, sumTokens, type Tokens, type Usage } from "../../core/usage.ts";
import type { Prices } from "../../models/prices.ts";
import type { Counted } from "../programs/program.ts";

const AMOUNTS = [...(Object.keys(NO_TOKENS) as (keyof Tokens)[]), "calls" as const];

/** Turns a program's running count of its own usage into additions for a meter. */
export class OwnUsage {
  private told: Usage[] = [];

  constructor(
    private readonly prices: Prices,
    private readonly model: ModelSpec,
    private readonly basis: Usage["basis"],
  ) {}

  /**
   * How the count differs from that of the last call. A program may correct itself, and may name a price that we lack
   * only at its end. Until then, just the calls of such a model are counted.
   */
  additions(counted: Counted[], isFinal: boolean): Usage[] {
    const totals = mergeUsage(counted.map((one) => this.priced(one))).map((total) =>
      total.cost === null && !isFinal ? { ...total, ...NO_TOKENS, cost: 0 } : total,
    );
    const taken = this.told.map((before) => {
      const negated = AMOUNTS.map((name) => [name, -before[name]]);
      return { ...before, ...Object.fromEntries(negated), cost: -(before.cost ?? 0) };
    });
    this.told = totals;
    return mergeUsage([...totals, ...taken]);
  }

  private priced({ model: id, calls, cost: charged, ...counts }: Counted): Usage {
    const model = { provider: this.model.provider, id: id || this.model.id };
    const tokens = sumTokens([counts]);
    const cost = this.prices.cost(model, tokens, charged ? { charged } : {});
    return { model: modelName(model), calls, ...tokens, cost, basis: this.basis };
  }
}
