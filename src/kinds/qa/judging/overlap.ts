import type { Check } from "../../../domain/grade.ts";
import { harmonicMean, ratio } from "../../../domain/metric.ts";
import { roleOf } from "../../../repository/code/index/code-file.ts";
import { itemText, type KeyItem, type QaKey, resultText } from "../key.ts";
import { canMean } from "./citations.ts";
import { type ListedItem, nameParts, readList } from "./read-list.ts";
import { statesResult } from "./read-result.ts";

/** A range may take in the comment above a function. */
const LINES_ABOVE = 30;
const MAX_SHOWN = 50;
/** What people call a constructor, whatever the language does. */
const CONSTRUCTOR_NAMES = /^(new|ctor|constructor)$/;

/** The sorts whose keys are chains of calls. `path` is no longer made, but is in stored benchmarks. */
const ORDERED_SORTS = ["flow", "path"];

/**
 * The F1 of an answer's list against the key's, so that a missing entry and an extra one both cost. A call's result
 * counts as one more entry. Prose also names variables, types and lines, so there only what `isFunction` can cost.
 */
export function overlap(
  { sort, wanted, given, result }: NonNullable<QaKey["exact"]>,
  answer: string,
  isFunction: (name: string) => boolean = () => true,
) {
  const { claims, hasMarker, isProse } = readList(answer);
  const listed = new Set<KeyItem>();
  const extra: ListedItem[] = [];
  for (const claim of claims) {
    const definition = wanted.find((item) => item.isDefinition && isDefinitionOf(claim, item));
    if (definition) listed.add(definition);
    const [best] = [...wanted, ...given]
      .filter(({ isDefinition }) => !isDefinition)
      .map((item) => ({ item, strength: matchStrength(claim, item) }))
      .filter(({ strength }) => strength > 0)
      .sort((a, b) => b.strength - a.strength);
    // The line of a definition does not also name the function around it.
    if (best && wanted.includes(best.item) && (claim.name || !definition)) listed.add(best.item);
    const name = claim.name?.at(-1);
    const isRemark = isProse && name !== undefined && !isFunction(name);
    if (!best && !definition && !isRemark && !isLeftOut(claim)) extra.push(claim);
  }
  const found = ORDERED_SORTS.includes(sort) ? longestInOrder([...listed], wanted) : [...listed];
  const checks = wanted.map((item): Check => {
    const label = itemText(item);
    if (found.includes(item)) return { label, result: "met", reason: "" };
    return {
      label,
      result: "missed",
      reason: listed.has(item) ? "It is out of order." : "The answer does not list it.",
    };
  });
  if (result) {
    const label = resultText(result);
    const isStated = statesResult(result, answer);
    checks.unshift(
      isStated
        ? { label, result: "met", reason: "" }
        : { label, result: "missed", reason: "The answer does not give it." },
    );
  }
  const right = checks.filter((check) => check.result === "met").length;
  const claimed = listed.size + extra.length + Number(result !== undefined);
  const score = harmonicMean(ratio(right, claimed), right / checks.length);
  const spurious = extra.slice(0, MAX_SHOWN).map(
    ({ path, name, lines }): Check => ({
      label: [path, name?.join(".") ?? lines?.join("-")].filter(Boolean).join("::"),
      result: "spurious",
      reason: "It is not in the key, or does not say which of several it means.",
    }),
  );
  return { score, checks: [...checks, ...spurious], hasMarker };
}

/** The most entries of a list that stand in the key's order. */
function longestInOrder(listed: KeyItem[], wanted: KeyItem[]): KeyItem[] {
  const runs: KeyItem[][] = [[]];
  const longest = (some: KeyItem[][]) => some.reduce((best, run) => (run.length > best.length ? run : best));
  for (const item of listed) {
    const before = runs.filter((run) => run.every((earlier) => wanted.indexOf(earlier) < wanted.indexOf(item)));
    runs.push([...longest(before), item]);
  }
  return longest(runs);
}

/** A definition is given by its lines, or by its file and a name that stands there. */
function isDefinitionOf({ path, name, lines }: ListedItem, item: KeyItem): boolean {
  if (path === undefined || !canMean(path, item.path)) return false;
  if (!lines) return [item.name, ...item.aliases].includes(name?.at(-1) ?? "");
  const [first, last] = lines;
  const isNear = first <= item.endLine + 1 && last >= item.startLine - 1;
  return isNear && last - first <= item.endLine - item.startLine + LINES_ABOVE;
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
