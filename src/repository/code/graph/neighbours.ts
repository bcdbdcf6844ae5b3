import type { Span } from "../index/code-index.ts";
import { Element } from "./element.ts";
import type { Graph } from "./graph.ts";

export interface Neighbour {
  element: Element;
  /** What it is to the element that it neighbours. */
  relation: "called by" | "calls" | "holds" | "is a base of" | "builds on" | "is a member of";
}

/** What an element is surely tied to, in the project's own code. The sorts of tie take turns, and other files come first. */
export function neighboursOf(graph: Graph, element: Element): Neighbour[] {
  const hierarchy = graph.hierarchyOf(element);
  const callers = graph.callsTo(element).sure.map(({ from }) => from?.unit);
  const sorts: [Neighbour["relation"], unknown[]][] = element.isType
    ? [
        ["is a member of", hierarchy.ownFunctions(element)],
        ["is a base of", hierarchy.basesOf(element)],
        ["builds on", hierarchy.heirsOf(element).sure],
        ["calls", callers],
      ]
    : [
        ["called by", graph.callsFrom(element).flatMap(({ sure }) => sure.at(-1) ?? [])],
        ["calls", callers],
        ["holds", [hierarchy.holderOf(element)]],
      ];
  const isWanted = (one: unknown): one is Element =>
    one instanceof Element && one !== element && one.file.role === "source" && (one.unit ?? one) === one;
  const seen = new Set<Element>();
  return sorts
    .flatMap(([relation, list]) =>
      [...new Set(list.filter(isWanted))]
        .sort((a, b) => Number(a.file === element.file) - Number(b.file === element.file))
        .map((one, turn) => ({ element: one, relation, turn })),
    )
    .sort((a, b) => a.turn - b.turn)
    .flatMap(({ element: one, relation }) => (!seen.has(one) && seen.add(one) ? { element: one, relation } : []));
}

/** Its lines, or the first of them. */
export function spanOf({ file, definition: { start, end } }: Element, most = Number.POSITIVE_INFINITY): Span {
  return { path: file.path, startLine: start, endLine: Math.min(end, start + most - 1) };
}
