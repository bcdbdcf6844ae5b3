import { memo } from "../../common/memo.ts";
import { type ModelSpec, modelName } from "../../domain/model.ts";
import { mergeUsage, NO_TOKENS, sumCharges, sumTokens, type Tokens, type Usage } from "../../domain/usage.ts";
import type { Prices } from "../../models/prices.ts";
import type { ReportedUsage } from "../programs/program.ts";

const AMOUNTS = [...(Object.keys(NO_TOKENS) as (keyof Tokens)[]), "calls" as const];

/** Turns a program's running count of its own usage into additions for a meter. */
export class SelfReportedUsage {
  /** A model for which there is not even an estimated price. */
  unpriced: string | undefined;
  private reported: Usage[] = [];
  private readonly pricedUsages = new Map<ReportedUsage, Usage>();

  constructor(
    private readonly prices: Prices,
    private readonly model: ModelSpec,
    private readonly basis: Usage["basis"],
  ) {}

  /**
   * Returns how the count differs from that of the last call, which is negative if the program corrected itself. A
   * program may state a price only at its end, so until `isFinal` an estimate is used as the cost. An unknown cost
   * would make the sum unknown for good.
   */
  additions(counted: ReportedUsage[], isFinal: boolean): Usage[] {
    const priced = counted.map((usage) => memo(this.pricedUsages, usage, () => this.priced(usage)));
    const totals = mergeUsage(priced.map((usage) => (isFinal ? usage : { ...usage, cost: sumCharges([usage]) })));
    const retractions = this.reported.map((before) => {
      const negated = AMOUNTS.map((name) => [name, -before[name]]);
      return { ...before, ...Object.fromEntries(negated), cost: -(before.cost ?? 0) };
    });
    this.reported = totals;
    return mergeUsage([...totals, ...retractions]);
  }

  /** Looks for the prices that are still unknown in the latest list. */
  async lookUpPrices(counted: ReportedUsage[]): Promise<void> {
    const { provider, id } = this.model;
    for (const { model, cost } of counted) {
      if (!cost) await this.prices.lookUp({ provider, id: model || id });
    }
    this.pricedUsages.clear();
  }

  private priced({ model: id, calls, cost: charged, ...counts }: ReportedUsage): Usage {
    const model = { provider: this.model.provider, id: id || this.model.id };
    const tokens = sumTokens([counts]);
    const charge = this.prices.charge(model, tokens, charged ? { charged } : {});
    if (charge.cost === null && charge.standIn === undefined) this.unpriced = modelName(model);
    return { model: modelName(model), calls, ...tokens, ...charge, basis: this.basis };
  }
}
