import { Element, elementsOf, isOwn } from "../../../repository/code/graph/element.ts";
import type { Graph } from "../../../repository/code/graph/graph.ts";
import { neighboursOf, spanOf } from "../../../repository/code/graph/neighbours.ts";
import type { CodeIndex, Span } from "../../../repository/code/index/code-index.ts";
import { quoted } from "../../../settings/prompts.ts";
import { elementOf, type Passage, showPassages } from "../sources.ts";

export type Excerpt = Passage & { text: string };

const MAX_NAMESAKES = 4;

/** It only declares one form of the function after it. */
export function isOverload({ definition }: Element): boolean {
  return definition.role === "overload";
}

/** A function whole. Of a type, what stands before its first method, and then its constructor. */
export function passagesOf(element: Element, why = element.fullName): Passage[] {
  if (isOverload(element)) return [];
  const whole = { ...spanOf(element), why };
  const methods = elementsOf(element.file).filter(({ parent, kind }) => parent === element && kind === "function");
  const [first] = methods;
  if (!element.isType || !first || first.definition.start <= whole.startLine) return [whole];
  const constructors = methods.filter(({ definition }) => definition.role === "constructor");
  return [
    { ...whole, endLine: first.definition.start - 1, why: `${why}; its methods are apart` },
    ...constructors.flatMap((method) => passagesOf(method)),
  ];
}

/** A search's hit, widened to the function that it is part of. */
export function passagesAt(index: CodeIndex, hit: Span): Passage[] {
  const element = elementOf(index, hit);
  if (!element || element.isType) return [hit];
  return passagesOf(element).map((whole) => ({ ...whole, startLine: Math.min(whole.startLine, hit.startLine) }));
}

/**
 * What these elements are tied to, the nearest first. Beyond the first step, only what they run is followed: the functions
 * that they call, and the implementations of those.
 */
export function surroundings({ graph }: CodeIndex, centres: Element[], limit: number): Passage[] {
  const reasons = new Map<Element, string>();
  const running = new Set(centres);
  const add = (element: Element, why: string) => {
    if (!centres.includes(element) && !reasons.has(element)) reasons.set(element, `${element.fullName}, which ${why}`);
  };
  for (const from of running) {
    if (reasons.size >= limit) break;
    const neighbours = neighboursOf(graph, from).filter(({ element }) => !isOverload(element));
    // The callers of a helper that is used everywhere must not fill the room.
    const callers = neighbours.filter(({ relation }) => relation === "calls").slice(0, Math.ceil(limit / 4));
    for (const neighbour of neighbours) {
      const { element, relation } = neighbour;
      const isRun = relation === "called by" || (relation === "is a member of" && centres.includes(from));
      const isBeside = centres.includes(from) && (relation !== "calls" || callers.includes(neighbour));
      if (isRun) running.add(element);
      if (isRun || isBeside) add(element, `${relation === "called by" ? "is called by" : relation} ${from.fullName}`);
    }
    for (const method of implementationsOf(graph, from)) {
      running.add(method);
      add(method, `implements ${from.fullName}`);
    }
  }
  return [...reasons].slice(0, limit).flatMap(([element, why]) => passagesOf(element, why));
}

/** The methods that override this one or, in a language such as Go, whose types have all that its interface names. */
function implementationsOf(graph: Graph, method: Element): Element[] {
  const hierarchy = graph.hierarchyOf(method);
  const contract = method.kind === "function" && hierarchy.holderOf(method);
  if (!contract) return [];
  const methodNames = (type: Element) =>
    hierarchy
      .lineage(type)
      .flatMap((base) => (base instanceof Element ? hierarchy.ownFunctions(base) : []))
      .map(({ name }) => name);
  const isStructural = method.file.language?.isStructural && contract.kind === "interface";
  const fulfils = (type: Element) =>
    isStructural
      ? type.kind !== "interface" && methodNames(contract).every((name) => methodNames(type).includes(name))
      : type !== contract && hierarchy.lineage(type).includes(contract);
  return graph
    .named(method.name, method.file)
    .filter((other) => {
      const type = hierarchy.holderOf(other);
      return isOwn(other) && !isOverload(other) && type !== undefined && fulfils(type);
    })
    .slice(0, MAX_NAMESAKES);
}

/** The project's own definitions of a name such as `parse`, `Parser.parse()` or `lib/parser.py::parse`. */
export function definitionsNamed({ files, graph }: CodeIndex, written: string): Element[] {
  const steps = written.replace(/\(.*/, "").split(/::|[.#]/);
  const namesakes = [...files.values()]
    .filter(({ role }) => role === "source")
    .flatMap(elementsOf)
    .filter((element) => element.name !== "" && element.name === steps.at(-1) && !isOverload(element));
  const qualified = namesakes.filter(({ fullName }) => fullName === steps.slice(-2).join("."));
  const inFile = namesakes.filter(({ file }) => written.startsWith(file.path));
  const closest = [qualified, inFile].find((found) => found.length > 0) ?? namesakes;
  return closest.slice(0, MAX_NAMESAKES).flatMap((element) => [element, ...implementationsOf(graph, element)]);
}

/**
 * The passages as numbered text, in order, within `room` characters. No line is shown twice. A passage that does not fit
 * is left out, unless it is the first: that one is cut, and says so.
 */
export async function excerptsOf(index: CodeIndex, passages: Passage[], room: number): Promise<Excerpt[]> {
  const shown: Excerpt[] = [];
  let left = room;
  for (const passage of passages) {
    const parts: Excerpt[] = [];
    for (const part of partsNotIn(passage, shown)) {
      const code = await index.numbered(part);
      const heading = `${part.path}:${part.startLine}-${part.endLine}${part.why ? ` (${part.why})` : ""}`;
      const isBlank = !/\t.*\S/.test(code);
      if (!isBlank) parts.push({ ...part, text: quoted("source", `${heading}\n${code}`) });
    }
    const size = parts.reduce((total, { text }) => total + text.length, 0);
    if (size <= left) {
      shown.push(...parts);
      left -= size;
    } else if (shown.length === 0) {
      const why = `${passage.why ?? "it"}; cut short, it goes on to line ${passage.endLine}`;
      shown.push(...(await showPassages(index, [{ ...passage, why }], room / 2)));
      left = room / 2;
    }
  }
  return shown;
}

function partsNotIn(passage: Passage, shown: Span[]): Passage[] {
  let parts = [passage];
  for (const earlier of shown.filter(({ path }) => path === passage.path))
    parts = parts
      .flatMap((part) => [
        { ...part, endLine: Math.min(part.endLine, earlier.startLine - 1) },
        { ...part, startLine: Math.max(part.startLine, earlier.endLine + 1) },
      ])
      .filter(({ startLine, endLine }) => startLine <= endLine);
  return parts;
}
