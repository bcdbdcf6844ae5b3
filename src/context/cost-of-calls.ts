import type { ModelSpec } from "../domain/model.ts";
import { type Calls, NO_TOKENS, sumCosts, type Tokens } from "../domain/usage.ts";
import { Prices } from "../models/prices.ts";
import type { Context } from "./context.ts";
import { likelyModel } from "./models.ts";

/** The cost of some calls to a model, each priced by itself. Null where the model's price is unknown. */
export async function costOfCalls(context: Context, model: ModelSpec, list: Calls[]): Promise<number | null> {
  const prices = await Prices.load(context.settings.prices);
  const costs = list.map(({ calls, ...tokens }) => {
    const { cost, standIn = null } = prices.charge(likelyModel(context, model), scaleTokens(tokens, 1 / calls));
    const perCall = cost ?? standIn;
    return { cost: perCall === null ? null : perCall * calls };
  });
  return sumCosts(costs);
}

export function scaleTokens(tokens: Tokens, factor: number): Tokens {
  const names = Object.keys(NO_TOKENS) as (keyof Tokens)[];
  return Object.fromEntries(names.map((name) => [name, tokens[name] * factor])) as Tokens;
}
