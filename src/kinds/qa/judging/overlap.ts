import { basename } from "node:path/posix";
import type { Check } from "../../../domain/grade.ts";
import { harmonicMean, ratio } from "../../../domain/metric.ts";
import { roleOf } from "../../../repository/code/index/code-file.ts";
import { type Exact, itemText, type KeyItem, resultText } from "../key.ts";
import { askedOf } from "./asked.ts";
import type { Codebase } from "./codebase.ts";
import { isDefinitionOf, matchStrength } from "./match.ts";
import { partsOf, readingsOf } from "./read-answer.ts";
import { type ListedItem, nameParts } from "./read-list.ts";
import { statesResult } from "./read-result.ts";
import { type Asked, isOrdered } from "./sorts.ts";

const MAX_SHOWN = 50;

/** The brief asks for sources, so this many lines that prose cites cost nothing. */
const MAX_SOURCES = 20;

/**
 * The F1 of an answer's list against the key's, so that a missing entry and an extra one both cost. A call's result
 * counts as one more entry. Prose also names variables and lines, so there only what `code` has can cost.
 */
export function overlap(exact: Exact, answer: string, code?: Codebase) {
  const { sort, given, result } = exact;
  const parts = partsOf(answer, sort);
  const asked = askedOf(exact, code);
  const isResultStated = result !== undefined && statesResult(result, answer, given[0]?.name.split(".").at(-1));
  const graded = readingsOf(parts, asked)
    .flatMap((claims) => talliesOf(exact, claims, asked))
    .map((tally) => gradeOf(exact, tally, isResultStated));
  const best = graded.reduce((best, one) => (one.score > best.score ? one : best));
  return { ...best, atMost: parts.prose ? Math.max(best.score, mostForProse(exact, answer)) : best.score };
}

/** The most that any reading could give: for each entry whose name or file the text has, and with nothing wrong. */
function mostForProse({ wanted, result }: Exact, answer: string): number {
  const words = new Set(answer.split(/[^\p{L}\p{N}_$]+/u));
  const named = wanted.filter(
    ({ path, name, aliases }) =>
      answer.includes(basename(path)) || [...nameParts(name), ...aliases].some((word) => words.has(word)),
  );
  const results = Number(result !== undefined);
  const right = named.length + Number(result !== undefined && answer.toLowerCase().includes(result.text.toLowerCase()));
  return harmonicMean(ratio(right, named.length + results), right / (wanted.length + results));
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
  const defining = definition ? (claims.find((claim) => isDefinitionOf(claim, definition)) ?? cited[0] ?? []) : [];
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

/** The question says to leave these out. One that names them all the same has said nothing false. */
function isLeftOut({ path, name }: ListedItem): boolean {
  return path === undefined
    ? /^(test_|Test[A-Z])/.test(name?.at(-1) ?? "")
    : /^(test|aside)$/.test(roleOf(path.replace(/^(\.\/|\/work\/repo\/)/, "")));
}
