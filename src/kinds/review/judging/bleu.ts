import { groupBy } from "../../../common/grouping.ts";
import { sum } from "../../../domain/metric.ts";

const ORDERS = [1, 2, 3, 4];

/** Sentence BLEU-4 over lower-cased words, from 0 to 1. Orders above the first have one added to both counts (Lin and Och). */
export function bleu(candidate: string, reference: string): number {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
  const candidateWords = wordsOf(candidate);
  const referenceWords = wordsOf(reference);
  if (candidateWords.length === 0) return 0;
  const logs = ORDERS.map((order) => {
    const gramsOf = (words: string[]) =>
      words.slice(order - 1).map((_, start) => words.slice(start, start + order).join(" "));
    const grams = gramsOf(candidateWords);
    const allowed = groupBy(gramsOf(referenceWords), String);
    const shared = sum(
      [...groupBy(grams, String)].map(([gram, { length }]) => Math.min(length, allowed.get(gram)?.length ?? 0)),
    );
    const extra = order > 1 ? 1 : 0;
    return Math.log((shared + extra) / (grams.length + extra));
  });
  return Math.exp(Math.min(0, 1 - referenceWords.length / candidateWords.length) + sum(logs) / ORDERS.length);
}
