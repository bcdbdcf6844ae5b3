import { harmonicMean, ratio } from "../../../domain/metric.ts";
import { type Element, elementAt, elementsOf, isOwn } from "../../../repository/code/graph/element.ts";
import { spanOf } from "../../../repository/code/graph/neighbours.ts";
import type { CodeFile } from "../../../repository/code/index/code-file.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { termsOf } from "../../../repository/code/search/terms.ts";
import { type ExpectedResult, type KeyItem, listText, type QaKey } from "../key.ts";
import type { TestName } from "../observed/trace.ts";
import { nameOf } from "../sample.ts";
import type { Category } from "../taxonomy.ts";

/** A question whose answer is a set of elements. */
export interface ExactQuestion {
  type: "flow" | "outcome" | "setting" | "variable" | "route" | "history" | "breaks" | "implementations";
  question: string;
  wanted: Element[];
  /** Those that the question names. */
  given: Element[];
  /** Others that an answer may name at no cost, since the question could be read to want them. */
  optional?: Element[];
  /** The lines that define the setting or the route that it is about, which the answer must give too. */
  definition?: { file: CodeFile; name: string; aliases: string[]; startLine: number; endLine: number };
  result?: ExpectedResult;
  /** The test whose run it rests on. */
  test?: TestName;
  /** One search for a word of the question shows the whole answer. */
  isObvious?: boolean;
  /** What one might grep for. */
  words?: string[];
  depth: number;
}

export const SCOPE = "Leave out tests, examples, benchmarks and generated code.";
export const CONSTRUCTS = "Making an object calls its constructor.";
export const NESTED = "A nested function counts as part of the outermost function or method around it.";

/** An answer from one grep that scores more than this makes the question too easy. */
const MAX_GREP_SCORE = 0.7;

const TAXONOMY_BY_TYPE: Record<ExactQuestion["type"], [Category, string]> = {
  breaks: ["what", "rela-depend"],
  flow: ["how", "system-design"],
  outcome: ["what", "concept-defi"],
  setting: ["where", "iden-loca"],
  variable: ["where", "iden-loca"],
  route: ["where", "funct-loca"],
  implementations: ["what", "architecture"],
  history: ["where", "funct-loca"],
};

export function mention({ fullName, file }: Element): string {
  return `\`${fullName}\` in ${file.path}`;
}

export function filesOf({ wanted, given, definition }: ExactQuestion): string[] {
  return [...new Set([...given, ...wanted, ...(definition ? [definition] : [])].map(({ file }) => file.path))].sort();
}

/** Whether an element is product code, in a file that no reader could take for a test's or a benchmark's. */
export function isClearlyProductCode(element: Element): boolean {
  const words = element.file.path.replace(/([a-z])([A-Z])/g, "$1 $2");
  return (
    isOwn(element) &&
    !/(?<![a-z])(test(s|utils?|helpers?)?|bench(marks?)?|mocks?|fakes?|fixtures?)(?![a-z])/i.test(words)
  );
}

/** Whether a name and a path tell it from every other element, as they do not for an overload. */
export function hasUniqueName(element: Element): boolean {
  const namesakes = elementsOf(element.file).filter(
    (other) => other.name === element.name && other.fullName === element.fullName,
  );
  const isPlain = /^[#$\p{L}_][\p{L}\p{N}_$]*[?!]?$/u.test(element.name) && element.name !== "default";
  return (
    isPlain &&
    namesakes.filter(({ definition, kind }) => definition.role !== "overload" && kind !== "extension").length === 1
  );
}

/** Whether one grep would nearly answer the question, by listing the elements in which a word appears or is called. */
export async function isSolvedByGrep(index: CodeIndex, { wanted, given, words = [] }: ExactQuestion): Promise<boolean> {
  for (const word of words) {
    const terms = termsOf(word);
    const pattern = new RegExp(`(?<![\\w$])${word.replace(/\W/g, "\\$&")}(?![\\w$])(\\s*[(<])?`);
    const named = new Set<Element>();
    const called = new Set<Element>();
    for (const file of index.files.values()) {
      if (file.role !== "source" || !file.language || !terms.every((term) => file.record.has(term))) continue;
      for (const [position, line] of (await index.lines(file)).entries()) {
        const match = pattern.exec(line);
        const holder = match && elementAt(file, position + 1);
        const startsType = holder?.definition.line === position + 1 && holder.unit !== holder;
        const found = wanted[0]?.isType ? startsType && holder : holder?.unit;
        if (!found || !isOwn(found) || given.includes(found)) continue;
        named.add(found);
        if (match?.[1]) called.add(found);
      }
    }
    const score = (found: Set<Element>) => {
      const right = wanted.filter((element) => [...found].some((other) => nameOf(other) === nameOf(element))).length;
      return harmonicMean(ratio(right, found.size), right / wanted.length);
    };
    if (Math.max(score(named), score(called)) > MAX_GREP_SCORE) return true;
  }
  return false;
}

export function keyOfExact({ graph }: CodeIndex, exact: ExactQuestion, repository: string): QaKey {
  const itemOf = (element: Element): KeyItem => {
    const { file, name, fullName, definition } = element;
    const others = graph
      .named(name, file)
      .filter((other) => isOwn(other) && nameOf(other) !== nameOf(element) && (other.unit ?? other) === other);
    const inside = elementsOf(file).filter((other) => other !== element && other.unit === element && other.name);
    const holder = definition.role === "constructor" ? fullName.split(".").slice(-2, -1) : [];
    let isOnlyIn: KeyItem["isOnlyIn"] = "repository";
    if (others.length > 0) isOnlyIn = others.some((other) => other.file === file) ? "holder" : "file";
    return {
      ...spanOf(element),
      name: fullName,
      aliases: [...new Set([...holder, ...inside.map((nested) => nested.name)])],
      isOnlyIn,
    };
  };
  const { type, question, depth, result } = exact;
  const optional = [...new Set(exact.optional)].filter(
    (element) => !exact.wanted.includes(element) && !exact.given.includes(element),
  );
  const wanted = [...definitionItems(exact), ...exact.wanted.map(itemOf)];
  const given = [...exact.given, ...optional].map(itemOf);
  const [category, intent] = TAXONOMY_BY_TYPE[type];
  const functions = [...exact.given, ...exact.wanted].map(nameOf);
  return {
    question,
    answer: listText(wanted, result),
    source: "computed",
    repository,
    category,
    intent,
    facts: [],
    exact: { sort: type, wanted, given, ...(result && { result }) },
    needs: { files: filesOf(exact), functions, depth },
  };
}

function definitionItems({ definition }: ExactQuestion): KeyItem[] {
  if (!definition) return [];
  const { file, ...place } = definition;
  const holder = elementAt(file, place.startLine)?.name;
  const aliases = [...place.aliases, ...(holder ? [holder] : [])];
  return [{ ...place, path: file.path, aliases, isOnlyIn: "file", isDefinition: true }];
}
