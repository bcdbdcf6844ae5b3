import { sum } from "../../../domain/metric.ts";
import { CATEGORIES, type Intent } from "../taxonomy.ts";

/** A share of the questions, and the intents that can fill it. */
export interface Quota<Item extends Intent = Intent> {
  name: string;
  wanted: number;
  intents: Item[];
}

/** Whole numbers in the proportion of the weights, by the largest remainders. */
export function apportion(weights: number[], total: number): number[] {
  const exact = weights.map((weight) => (total * weight) / sum(weights));
  const whole = exact.map(Math.floor);
  const byRemainder = [...exact.keys()].sort((a, b) => ((exact[b] as number) % 1) - ((exact[a] as number) % 1));
  for (const index of byRemainder.slice(0, total - sum(whole))) (whole[index] as number)++;
  return whole;
}

/** The same number for each category, or with `weightOf`, for each intent its share. */
export function quotasOf<Item extends Intent>(
  intents: Item[],
  total: number,
  weightOf?: (intent: Item) => number,
): Quota<Item>[] {
  const groups = weightOf
    ? intents.map((intent) => ({ name: intent.name, intents: [intent], weight: weightOf(intent) }))
    : CATEGORIES.map((name) => ({ name, intents: intents.filter(({ category }) => category === name), weight: 1 }));
  const numbers = apportion(
    groups.map(({ weight }) => weight),
    total,
  );
  return groups.map(({ name, intents: members }, index) => ({
    name,
    intents: members,
    wanted: numbers[index] as number,
  }));
}
