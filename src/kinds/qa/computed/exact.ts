import { harmonicMean, ratio } from "../../../domain/metric.ts";
import { type Element, elementAt, elementsOf, isOwn } from "../../../repository/code/graph/element.ts";
import { spanOf } from "../../../repository/code/graph/neighbours.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { termsOf } from "../../../repository/code/search/terms.ts";
import { type KeyItem, listText, type QaKey } from "../key.ts";
import { nameOf } from "../sample.ts";
import type { Category } from "../taxonomy.ts";

/** A question whose answer is a set of elements. */
export interface Exact {
  sort: "breaks" | "relies-on" | "path" | "implementations" | "history";
  question: string;
  wanted: Element[];
  /** Those that the question names. */
  given: Element[];
  /** Others that an answer may name at no cost, since the question could be read to want them. */
  spared?: Element[];
  /** What one might grep for. */
  words: string[];
  depth: number;
}

export const SCOPE = "Leave out tests, examples, benchmarks and generated code.";
export const CONSTRUCTS = "Making an object calls its constructor.";
export const NESTED = "A nested function counts as part of the outermost function or method around it.";

/** An answer from one grep that scores more than this makes the question too easy. */
const MOST_FROM_GREP = 0.7;

const SORTS: Record<Exact["sort"], [Category, string]> = {
  breaks: ["what", "rela-depend"],
  "relies-on": ["what", "rela-depend"],
  path: ["where", "data-control-flow"],
  implementations: ["what", "architecture"],
  history: ["where", "funct-loca"],
};

export function mention({ fullName, file }: Element): string {
  return `\`${fullName}\` in ${file.path}`;
}

export function filesOf({ wanted, given }: Exact): string[] {
  return [...new Set([...given, ...wanted].map(({ file }) => file.path))].sort();
}

/** False also where a reader could take its file for a test's or a benchmark's, and so leave it out. */
export function isSurelyOwn(element: Element): boolean {
  const words = element.file.path.replace(/([a-z])([A-Z])/g, "$1 $2");
  return isOwn(element) && !/(?<![a-z])(test(s|utils?|helpers?)?|bench(marks?)?|mocks?)(?![a-z])/i.test(words);
}

/** Whether a name and a path tell it from every other element, as they do not for an overload. */
export function isNameable(element: Element): boolean {
  const twins = elementsOf(element.file).filter(
    (one) => one.name === element.name && one.fullName === element.fullName,
  );
  const isPlain = /^[#$\p{L}_][\p{L}\p{N}_$]*[?!]?$/u.test(element.name) && element.name !== "default";
  return (
    isPlain &&
    twins.filter(({ definition, kind }) => definition.role !== "overload" && kind !== "extension").length === 1
  );
}

/** Whether listing what holds the lines that one of its words is on, or those on which it is called, would nearly do. */
export async function isOneGrep(index: CodeIndex, { wanted, given, words }: Exact): Promise<boolean> {
  for (const word of words) {
    const terms = termsOf(word);
    const pattern = new RegExp(`(?<![\\w$])${word.replace(/\W/g, "\\$&")}(?![\\w$])(\\s*[(<])?`);
    const named = new Set<Element>();
    const called = new Set<Element>();
    for (const file of index.files.values()) {
      if (file.role !== "source" || !file.language || !terms.every((term) => file.record.has(term))) continue;
      for (const [at, line] of (await index.lines(file)).entries()) {
        const match = pattern.exec(line);
        const holder = match && elementAt(file, at + 1);
        const found = wanted[0]?.isType
          ? holder?.definition.line === at + 1 && holder.unit !== holder && holder
          : holder?.unit;
        if (!found || !isOwn(found) || given.includes(found)) continue;
        named.add(found);
        if (match?.[1]) called.add(found);
      }
    }
    const score = (found: Set<Element>) => {
      const right = wanted.filter((one) => [...found].some((other) => nameOf(other) === nameOf(one))).length;
      return harmonicMean(ratio(right, found.size), right / wanted.length);
    };
    if (Math.max(score(named), score(called)) > MOST_FROM_GREP) return true;
  }
  return false;
}

export function keyOfExact({ graph }: CodeIndex, exact: Exact, repository: string): QaKey {
  const itemOf = (element: Element): KeyItem => {
    const { file, name, fullName, definition } = element;
    const others = graph
      .named(name, file)
      .filter((one) => isOwn(one) && nameOf(one) !== nameOf(element) && (one.unit ?? one) === one);
    const inside = elementsOf(file).filter((one) => one !== element && one.unit === element && one.name);
    const holder = definition.role === "constructor" ? fullName.split(".").slice(-2, -1) : [];
    return {
      ...spanOf(element),
      name: fullName,
      aliases: [...new Set([...holder, ...inside.map((one) => one.name)])],
      isOnlyIn: others.length === 0 ? "repository" : others.some((one) => one.file === file) ? "holder" : "file",
    };
  };
  const { sort, question, depth } = exact;
  const spared = [...new Set(exact.spared)].filter((one) => !exact.wanted.includes(one));
  const wanted = exact.wanted.map(itemOf);
  const given = [...exact.given, ...spared].map(itemOf);
  const [category, intent] = SORTS[sort];
  const functions = [...exact.given, ...exact.wanted].map(nameOf);
  return {
    question,
    answer: listText(wanted),
    source: "computed",
    repository,
    category,
    intent,
    facts: [],
    exact: { sort, wanted, given },
    needs: { files: filesOf(exact), functions, depth },
  };
}
