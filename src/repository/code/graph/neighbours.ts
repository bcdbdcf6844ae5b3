import type { Span } from "../index/code-index.ts";
import { Element } from "./element.ts";
import type { Graph } from "./graph.ts";

export interface Neighbour {
  element: Element;
  /** What it is to the element that it neighbours. */
  relation: "called by" | "calls" | "holds" | "is a base of" | "builds on" | "is a member of";
}

/** What an element is surely tied to, in the project's own code. The relations take turns, and other files come first. */
export function neighboursOf(graph: Graph, element: Element): Neighbour[] {
  const hierarchy = graph.hierarchyOf(element);
  const callers = graph.callsTo(element).sure.map(({ from }) => from?.unit);
  const byRelation: [Neighbour["relation"], unknown[]][] = element.isType
    ? [
        ["is a member of", hierarchy.ownFunctions(element)],
        ["is a base of", hierarchy.basesOf(element)],
        ["builds on", hierarchy.subtypesOf(element).sure],
        ["calls", callers],
      ]
    : [
        ["called by", graph.callsFrom(element).flatMap(({ sure }) => sure.at(-1) ?? [])],
        ["calls", callers],
        ["holds", [hierarchy.holderOf(element)]],
      ];
  const isWanted = (other: unknown): other is Element =>
    other instanceof Element && other !== element && other.file.role === "source" && (other.unit ?? other) === other;
  const seen = new Set<Element>();
  const interleaved = byRelation
    .flatMap(([relation, list]) =>
      [...new Set(list.filter(isWanted))]
        .sort((a, b) => Number(a.file === element.file) - Number(b.file === element.file))
        .map((other, turn) => ({ element: other, relation, turn })),
    )
    .sort((a, b) => a.turn - b.turn);
  const neighbours: Neighbour[] = [];
  for (const { element: other, relation } of interleaved) {
    if (!seen.has(other)) neighbours.push({ element: other, relation });
    seen.add(other);
  }
  return neighbours;
}

/** The element's lines, or the first `most` of them. */
export function spanOf({ file, definition: { start, end } }: Element, most = Number.POSITIVE_INFINITY): Span {
  return { path: file.path, startLine: start, endLine: Math.min(end, start + most - 1) };
}
