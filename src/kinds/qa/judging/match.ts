import type { KeyItem } from "../key.ts";
import { canMean } from "./citations.ts";
import { type ListedItem, nameParts } from "./read-list.ts";

/** A range may take in the comment above a function. */
const LINES_ABOVE = 30;
/** What people call a constructor, whatever the language does. */
const CONSTRUCTOR_NAMES = /^(new|ctor|constructor)$/;

export function isConstructor({ name, aliases }: KeyItem): boolean {
  const owner = nameParts(name).at(-2);
  return owner !== undefined && aliases[0] === owner;
}

/** A definition is given by its lines, or by its file and a name that stands there. */
export function isDefinitionOf({ path, name, lines, near = [], isDefining }: ListedItem, item: KeyItem): boolean {
  if (near.some((place) => !place.lines && isDefinitionOf({ path: place.path, name }, item))) return true;
  if (path === undefined || !canMean(path, item.path)) return false;
  if (!lines) return isDefining === true || [item.name, ...item.aliases].includes(name?.at(-1) ?? "");
  const [first, last] = lines;
  const isNear = first <= item.endLine + 1 && last >= item.startLine - 1;
  return isNear && last - first <= item.endLine - item.startLine + LINES_ABOVE;
}

/** 2 if the claim gives the item's own name, 1 if it means the item in another way, and 0 if it does not single it out. */
export function matchStrength(
  { path: writtenPath, name: written, lines, near = [] }: ListedItem,
  item: KeyItem,
): number {
  // The line beside a name may be where it is called.
  const path = written && lines && writtenPath && !canMean(writtenPath, item.path) ? undefined : writtenPath;
  const itemParts = nameParts(item.name);
  const last = itemParts.at(-1) as string;
  const owner = itemParts.at(-2);
  const namesConstructor =
    isConstructor(item) && written?.at(-2) === owner && CONSTRUCTOR_NAMES.test(written?.at(-1) ?? "");
  const name = namesConstructor ? written?.with(-1, last) : written;
  if (path !== undefined && !canMean(path, item.path)) return 0;
  if (!name) {
    const [first = 0, end = 0] = lines ?? [];
    return Number(
      first >= item.startLine - LINES_ABOVE &&
        end >= item.startLine &&
        end <= item.endLine + 2 &&
        first <= item.endLine,
    );
  }
  // Only one part of a name can earn credit, or a long one would be many guesses at the price of one.
  const index = name.length - (name.at(-1) !== last && item.aliases.includes(name.at(-1) as string) ? 2 : 1);
  if (name[index] !== last) {
    const claimed = name.at(-1) as string;
    if (path !== undefined && item.isOnlyIn !== "holder") return Number(item.aliases.includes(claimed));
    return Number(claimed === owner && item.aliases[0] === owner);
  }
  const qualifier = name[index - 1];
  const isQualified =
    qualifier?.toLowerCase() === owner?.toLowerCase() ||
    (owner === undefined && item.path.split(/[/.]/).includes(qualifier as string));
  const isNearItsFile = near.some((place) => canMean(place.path ?? "", item.path));
  const isUnambiguous =
    item.isOnlyIn === "repository" ||
    (item.isOnlyIn === "file" && isNearItsFile && !/^\p{Lu}/u.test(qualifier ?? "")) ||
    (path === undefined ? isQualified && qualifier !== undefined : isQualified || item.isOnlyIn === "file");
  if (!isUnambiguous) return 0;
  return index === name.length - 1 ? 2 : 1;
}
