import { memo } from "../../common/memo.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import { mergeUsage, NO_TOKENS, sumCharges, sumTokens, type Tokens, type Usage } from "../../domain/usage.ts";
import type { Prices } from "../../models/prices.ts";
import type { ReportedUsage } from "../programs/program.ts";

const AMOUNTS = [...(Object.keys(NO_TOKENS) as (keyof Tokens)[]), "calls" as const];

/** Turns a program's running count of its own usage into additions for a meter. */
export class OwnUsage {
  /** A model for which there is not even a stand-in price. */
  unpriced: string | undefined;
  private told: Usage[] = [];
  private readonly known = new Map<ReportedUsage, Usage>();

  constructor(
    private readonly prices: Prices,
    private readonly model: ModelSpec,
    private readonly basis: Usage["basis"],
  ) {}

  /**
   * How the count differs from that of the last call; a program may correct itself. It may also name a price that we
   * lack only at its end. Until `isFinal`, a stand-in is told as the cost, so that the sum can still become known.
   */
  additions(counted: ReportedUsage[], isFinal: boolean): Usage[] {
    const priced = counted.map((one) => memo(this.known, one, () => this.priced(one)));
    const totals = mergeUsage(priced.map((usage) => (isFinal ? usage : { ...usage, cost: sumCharges([usage]) })));
    const taken = this.told.map((before) => {
      const negated = AMOUNTS.map((name) => [name, -before[name]]);
      return { ...before, ...Object.fromEntries(negated), cost: -(before.cost ?? 0) };
    });
    this.told = totals;
    return mergeUsage([...totals, ...taken]);
  }

  /** Looks for the prices that are still unknown in the latest list. */
  async lookUpPrices(counted: ReportedUsage[]): Promise<void> {
    const { provider, id } = this.model;
    for (const { model, cost } of counted) {
      if (!cost) await this.prices.lookUp({ provider, id: model || id });
    }
    this.known.clear();
  }

  private priced({ model: id, calls, cost: charged, ...counts }: ReportedUsage): Usage {
    const model = { provider: this.model.provider, id: id || this.model.id };
    const tokens = sumTokens([counts]);
    const charge = this.prices.charge(model, tokens, charged ? { charged } : {});
    if (charge.cost === null && charge.standIn === undefined) this.unpriced = modelName(model);
    return { model: modelName(model), calls, ...tokens, ...charge, basis: this.basis };
  }
}
