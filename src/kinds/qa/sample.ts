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
 * The elements that may be asked about, in a random order in which central ones tend to come early. Each element draws
 * its own number, so an edit elsewhere hardly changes the order. The weight is the square root of the rank, since
 * otherwise all questions would be about a few helpers.
 */
export function subjectsOf(index: CodeIndex, { paths, qa: { seed } }: Settings): Element[] {
  return [...centrality(index)]
    .filter(([{ file }]) => isInScope(file.path, paths))
    .map(([element, rank]) => ({ element, order: -Math.log(1 - seeded([seed, nameOf(element)])()) / Math.sqrt(rank) }))
    .sort((a, b) => a.order - b.order)
    .map(({ element }) => element);
}

/** The share of the two sets' members that are in both. */
export function jaccard<Member>(a: Set<Member>, b: Set<Member>): number {
  const shared = [...a].filter((member) => b.has(member)).length;
  return shared / (a.size + b.size - shared || 1);
}
