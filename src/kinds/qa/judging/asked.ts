import type { Span } from "../../../repository/code/index/code-index.ts";
import type { Exact, KeyItem } from "../key.ts";
import { canMean } from "./citations.ts";
import type { Codebase } from "./codebase.ts";
import { isConstructor, matchStrength } from "./match.ts";
import { type ListedItem, nameParts } from "./read-list.ts";
import { type Asked, isOrdered } from "./sorts.ts";

/** Without the code, any name may be a function's, and no call is known. */
export function askedOf({ sort, wanted, given }: Exact, code: Codebase | undefined): Asked {
  const sought = wanted.filter(({ isDefinition }) => !isDefinition);
  const functions = [...sought, ...given];
  const isAmong = (items: KeyItem[], claim: ListedItem) => items.some((item) => matchStrength(claim, item) > 0);
  const neighbours = new Set(
    isOrdered(sort)
      ? functions.flatMap((item) => code?.calleesOf(item) ?? [])
      : sought.flatMap((item) => (code ? [...code.calleesOf(item), ...code.callersOf(item)] : [])),
  );
  return {
    sort,
    isAnswerable: (name) => !code || code.named(name.at(-1) as string).length > 0 || isAmong(sought, { name }),
    isGiven: (claim) => isAmong(given, claim),
    isDefinedAt: (word, place) => (code?.named(word) ?? []).some((span) => liesIn(place, span)),
    isNeighbour: (claim) => neighbours.has(claim.name?.at(-1) ?? "") && !isAmong(functions, claim),
    resolve(claim) {
      const item = itemMeantBy(claim, functions, given);
      return item && { path: item.path, name: nameParts(item.name), near: claim.near };
    },
  };
}

function liesIn({ path, lines }: ListedItem, span: Span): boolean {
  if (path === undefined || !canMean(path, span.path)) return false;
  return !lines || (span.startLine <= lines[1] && lines[0] <= span.endLine);
}

/**
 * A short name, or "the constructor", means the function in which the lines beside it lie. Lines in another function of
 * the key are where it is called. With no such lines, it can still mean one that the question names.
 */
function itemMeantBy(claim: ListedItem, functions: KeyItem[], given: KeyItem[]): KeyItem | undefined {
  const { name = [], path, lines, near = [] } = claim;
  const isSaidOfConstructor = name.join() === "constructor";
  // A qualifier in lower case is a variable or a module, and says little of the function's class.
  if (/^\p{Lu}/u.test(name.at(-2) ?? "") || (path && !lines)) return undefined;
  const namesakes = functions.filter((item) =>
    isSaidOfConstructor ? isConstructor(item) : nameParts(item.name).at(-1) === name.at(-1),
  );
  const cited = path ? [claim] : near.filter((place) => place.lines);
  const isCited = (item: KeyItem) => cited.some((place) => liesIn(place, item));
  const holding = namesakes.find(isCited);
  if (holding || isSaidOfConstructor || namesakes.length !== 1) return holding;
  return functions.some(isCited) || given.includes(namesakes[0] as KeyItem) ? namesakes[0] : undefined;
}
