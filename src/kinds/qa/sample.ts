import { seeded } from "../../common/random.ts";
import { isInScope } from "../../execution/validation/tested-changes.ts";
import { centrality } from "../../repository/code/graph/centrality.ts";
import type { Element } from "../../repository/code/graph/element.ts";
import type { CodeIndex } from "../../repository/code/index/code-index.ts";
import type { Settings } from "../../settings/settings.ts";

export function nameOf({ file, fullName }: Element): string {
  return `${file.path}::${fullName}`;
}

/**
 * What may be asked about, within the part that is benchmarked, in a random order in which central ones tend to come
 * early. Each draws its own number, so an edit elsewhere hardly changes the order. The root of the rank is taken,
 * or a few helpers would be all that is asked about.
 */
export function subjectsOf(index: CodeIndex, { paths, qa: { seed } }: Settings): Element[] {
  return [...centrality(index)]
    .filter(([{ file }]) => isInScope(file.path, paths))
    .map(([element, rank]) => ({ element, turn: -Math.log(1 - seeded([seed, nameOf(element)])()) / Math.sqrt(rank) }))
    .sort((a, b) => a.turn - b.turn)
    .map(({ element }) => element);
}

/** The share of the two sets' members that are in both. */
export function likeness<Member>(a: Set<Member>, b: Set<Member>): number {
  const shared = [...a].filter((one) => b.has(one)).length;
  return shared / (a.size + b.size - shared || 1);
}
