import type { Check } from "../../../domain/grade.ts";
import { harmonicMean, ratio } from "../../../domain/metric.ts";
import { roleOf } from "../../../repository/code/index/code-file.ts";
import { itemText, type KeyItem, type QaKey } from "../key.ts";
import { canMean } from "./citations.ts";
import { type ListedItem, nameParts, readList } from "./read-list.ts";

/** A range may take in the comment above a function. */
const LINES_ABOVE = 30;
const MAX_SHOWN = 50;
/** What people call a constructor, whatever the language does. */
const CONSTRUCTOR_NAMES = /^(new|ctor|constructor)$/;

/** The F1 of an answer's list against the key's, so that a missing entry and an extra one both cost. */
export function overlap({ wanted, given }: NonNullable<QaKey["exact"]>, answer: string) {
  const { claims, hasMarker } = readList(answer);
  const found = new Set<KeyItem>();
  const extra: ListedItem[] = [];
  for (const claim of claims) {
    const [best] = [...wanted, ...given]
      .map((item) => ({ item, strength: matchStrength(claim, item) }))
      .filter(({ strength }) => strength > 0)
      .sort((a, b) => b.strength - a.strength);
    if (!best && !isLeftOut(claim)) extra.push(claim);
    else if (best && wanted.includes(best.item)) found.add(best.item);
  }
  const checks: Check[] = [
    ...wanted.map(
      (item): Check => ({
        label: itemText(item),
        ...(found.has(item)
          ? { result: "met", reason: "" }
          : { result: "missed", reason: "The answer does not list it." }),
      }),
    ),
    ...extra.slice(0, MAX_SHOWN).map(
      ({ path, name, lines }): Check => ({
        label: [path, name?.join(".") ?? lines?.join("-")].filter(Boolean).join("::"),
        result: "spurious",
        reason: "It is not in the key, or does not say which of several it means.",
      }),
    ),
  ];
  const score = harmonicMean(ratio(found.size, found.size + extra.length), found.size / wanted.length);
  return { score, checks, hasMarker };
}

/** 2 if the claim gives the item's own name, 1 if it means the item in another way, and 0 if it does not single it out. */
function matchStrength({ path, name: written, lines }: ListedItem, item: KeyItem): number {
  const itemParts = nameParts(item.name);
  const last = itemParts.at(-1) as string;
  const owner = itemParts.at(-2);
  const namesConstructor =
    owner !== undefined &&
    item.aliases[0] === owner &&
    written?.at(-2) === owner &&
    CONSTRUCTOR_NAMES.test(written.at(-1) ?? "");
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
    qualifier === owner || (owner === undefined && item.path.split(/[/.]/).includes(qualifier as string));
  const isUnambiguous =
    item.isOnlyIn === "repository" ||
    (path === undefined ? isQualified && qualifier !== undefined : isQualified || item.isOnlyIn === "file");
  if (!isUnambiguous) return 0;
  return index === name.length - 1 ? 2 : 1;
}

/** The question says to leave these out. One that names them all the same has said nothing false. */
function isLeftOut({ path, name }: ListedItem): boolean {
  return path === undefined
    ? /^(test_|Test[A-Z])/.test(name?.at(-1) ?? "")
    : /^(test|aside)$/.test(roleOf(path.replace(/^(\.\/|\/work\/repo\/)/, "")));
}
