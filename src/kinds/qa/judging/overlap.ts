import type { Check } from "../../../domain/grade.ts";
import { harmonicMean, ratio } from "../../../domain/metric.ts";
import { roleOf } from "../../../repository/code/index/code-file.ts";
import { itemText, type KeyItem, type QaKey, resultText } from "../key.ts";
import { canMean } from "./citations.ts";
import { partsOf, readingsOf } from "./read-answer.ts";
import { type ListedItem, nameParts } from "./read-list.ts";
import { statesResult } from "./read-result.ts";
import { type Asked, isOrdered } from "./sorts.ts";

type Exact = NonNullable<QaKey["exact"]>;

/** A range may take in the comment above a function. */
const LINES_ABOVE = 30;
const MAX_SHOWN = 50;
/** What people call a constructor, whatever the language does. */
const CONSTRUCTOR_NAMES = /^(new|ctor|constructor)$/;

/** The brief asks for sources, so this many lines that prose cites cost nothing. */
const MAX_SOURCES = 20;

/**
 * The F1 of an answer's list against the key's, so that a missing entry and an extra one both cost. A call's result
 * counts as one more entry. Prose also names variables and lines, so there only what `isAnswerable` can cost.
 */
export function overlap(exact: Exact, answer: string, isAnswerable: (name: string) => boolean = () => true) {
  const { sort, wanted, given, result } = exact;
  const parts = partsOf(answer, sort);
  const asked: Asked = {
    sort,
    isAnswerable: (name) =>
      isAnswerable(name.at(-1) as string) ||
      wanted.some((item) => !item.isDefinition && matchStrength({ name }, item) > 0),
    isGiven: (claim) => given.some((item) => matchStrength(claim, item) > 0),
  };
  const isResultStated = result !== undefined && statesResult(result, answer, given[0]?.name.split(".").at(-1));
  const graded = readingsOf(parts, asked)
    .flatMap((claims) => talliesOf(exact, claims, asked))
    .map((tally) => gradeOf(exact, tally, isResultStated));
  return { ...graded.reduce((best, one) => (one.score > best.score ? one : best)), hasMarker: parts.hasMarker };
}

/** The key's entries that an answer lists, in its order, and its claims that are none of them. */
interface Tally {
  listed: Set<KeyItem>;
  extra: ListedItem[];
}

/**
 * What prose names by the way is either passed over, or counts. If it counts, each entry that was put forward rightly
 * excuses one such remark, so that a heap of remarks is no way to guess.
 */
function talliesOf(exact: Exact, claims: ListedItem[], { isAnswerable }: Asked): Tally[] {
  const isSource = ({ isAside, name }: ListedItem) => isAside && !(name && isAnswerable(name));
  const sources = claims.filter(isSource);
  const cited = sources.filter(({ lines }) => lines);
  const definition = exact.wanted.find(({ isDefinition }) => isDefinition);
  const defining = definition ? (sources.find((claim) => isDefinitionOf(claim, definition)) ?? cited[0] ?? []) : [];
  const place = [defining, cited.length > MAX_SOURCES ? cited : []].flat();

  const forward = tallyOf(exact, [...claims.filter(({ isAside }) => !isAside), ...place]);
  const all = tallyOf(exact, [...claims.filter((claim) => !isSource(claim)), ...place]);
  const right = [...forward.listed].filter(({ isDefinition }) => !isDefinition).length;
  const excused = all.extra.filter((claim) => claim.isAside && !isSource(claim)).slice(0, right);
  const byLines = tallyOf(exact, [...claims.filter((claim) => !isSource(claim) || claim.lines), ...place]);
  return [forward, { ...all, extra: all.extra.filter((claim) => !excused.includes(claim)) }, byLines];
}

function tallyOf({ wanted, given }: Exact, claims: ListedItem[]): Tally {
  const listed = new Set<KeyItem>();
  const extra = new Map<string, ListedItem>();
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
    const label = labelOf(claim);
    if (!best && !definition && !isLeftOut(claim) && extra.get(label)?.isAside !== false)
      extra.set(label, claim.isAside ? claim : { ...claim, isAside: false });
  }
  return { listed, extra: [...extra.values()] };
}

function labelOf({ path, name, lines }: ListedItem): string {
  return [path, name?.join(".") ?? lines?.join("-")].filter(Boolean).join("::");
}

function gradeOf({ sort, wanted, result }: Exact, { listed, extra }: Tally, isResultStated: boolean) {
  const found = isOrdered(sort) ? longestInOrder([...listed], wanted) : [...listed];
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
    checks.unshift(
      isResultStated
        ? { label, result: "met", reason: "" }
        : { label, result: "missed", reason: "The answer does not give it." },
    );
  }
  const right = checks.filter((check) => check.result === "met").length;
  const claimed = listed.size + extra.length + Number(result !== undefined);
  const score = harmonicMean(ratio(right, claimed), right / checks.length);
  const spurious = extra.slice(0, MAX_SHOWN).map(
    (claim): Check => ({
      label: labelOf(claim),
      result: "spurious",
      reason: "It is not in the key, or does not say which of several it means.",
    }),
  );
  return { score, checks: [...checks, ...spurious] };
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
function isDefinitionOf({ path, name, lines, near = [], isDefining }: ListedItem, item: KeyItem): boolean {
  if (near.some((place) => !place.lines && isDefinitionOf({ path: place.path, name }, item))) return true;
  if (path === undefined || !canMean(path, item.path)) return false;
  if (!lines) return isDefining === true || [item.name, ...item.aliases].includes(name?.at(-1) ?? "");
  const [first, last] = lines;
  const isNear = first <= item.endLine + 1 && last >= item.startLine - 1;
  return isNear && last - first <= item.endLine - item.startLine + LINES_ABOVE;
}

/** 2 if the claim gives the item's own name, 1 if it means the item in another way, and 0 if it does not single it out. */
function matchStrength({ path: writtenPath, name: written, lines, near = [] }: ListedItem, item: KeyItem): number {
  // The line beside a name may be where it is called.
  const path = written && lines && writtenPath && !canMean(writtenPath, item.path) ? undefined : writtenPath;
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

/** The question says to leave these out. One that names them all the same has said nothing false. */
function isLeftOut({ path, name }: ListedItem): boolean {
  return path === undefined
    ? /^(test_|Test[A-Z])/.test(name?.at(-1) ?? "")
    : /^(test|aside)$/.test(roleOf(path.replace(/^(\.\/|\/work\/repo\/)/, "")));
}
