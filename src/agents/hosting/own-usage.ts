import { type ModelSpec, modelName } from "../../core/model.ts";
import { mergeUsage, NO_TOKENS, sumTokens, type Tokens, type Usage } from "../../core/usage.ts";
import type { Prices } from "../../models/prices.ts";
import type { Counted } from "../programs/program.ts";

/** Turns a program's running count of its own usage into additions for a meter. */
export class OwnUsage {
  private told: Usage[] = [];

  constructor(
    private readonly prices: Prices,
    private readonly model: ModelSpec,
    private readonly basis: Usage["basis"],
  ) {}

  /** What the count has grown by since the last call. */
  additions(counted: Counted[]): Usage[] {
    const totals = mergeUsage(counted.map((one) => this.priced(one)));
    const additions = totals.flatMap((total) => {
      const before = this.told.find(({ model }) => model === total.model) ?? { ...NO_TOKENS, calls: 0, cost: 0 };
      const names = [...(Object.keys(NO_TOKENS) as (keyof Tokens)[]), "calls" as const];
      const grown = Object.fromEntries(names.map((name) => [name, Math.max(0, total[name] - before[name])]));
      const cost = total.cost === null ? null : total.cost - (before.cost ?? 0);
      return Object.values(grown).some(Boolean) ? [{ ...total, ...grown, cost }] : [];
    });
    this.told = mergeUsage([...this.told, ...additions]);
    return additions;
  }

  private priced({ model: id, calls, cost: charged, ...counts }: Counted): Usage {
    const model = { provider: this.model.provider, id: id || this.model.id };
    const tokens = sumTokens([counts]);
    const cost = this.prices.cost(model, tokens, charged ? { charged } : {});
    return { model: modelName(model), calls, ...tokens, cost, basis: this.basis };
  }
}
