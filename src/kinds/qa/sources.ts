import { type Element, elementAt } from "../../repository/code/graph/element.ts";
import { neighboursOf, spanOf } from "../../repository/code/graph/neighbours.ts";
import type { CodeIndex, Span } from "../../repository/code/index/code-index.ts";
import { quoted } from "../../settings/protocol.ts";

/** Some code to put before a model, and why it is there. */
export interface Passage extends Span {
  why?: string;
}

const NEIGHBOUR_LINES = { function: 80, type: 30 };

/** The functions and types that are tied to these, taken in turns. */
export function dependencies({ graph }: CodeIndex, elements: Element[], most: number): Passage[] {
  const all = elements
    .flatMap((centre) => neighboursOf(graph, centre).map((neighbour, turn) => ({ ...neighbour, centre, turn })))
    .sort((a, b) => a.turn - b.turn);
  const seen = new Set(elements);
  return all
    .filter(({ element }) => !seen.has(element) && seen.add(element))
    .slice(0, most)
    .map(({ element, relation, centre }) => ({
      ...spanOf(element, element.isType ? NEIGHBOUR_LINES.type : NEIGHBOUR_LINES.function),
      why: `${element.fullName}, which ${relation === "called by" ? "is called by" : relation} ${centre.fullName}`,
    }));
}

/** The function, or else the type, that a span is mostly of. */
export function elementOf({ files }: CodeIndex, { path, startLine, endLine }: Span): Element | undefined {
  const file = files.get(path);
  const elements = [(startLine + endLine) >> 1, endLine, startLine].flatMap(
    (line) => (file && elementAt(file, line)) ?? [],
  );
  return elements.find(({ unit }) => unit)?.unit ?? elements.find(({ isType, name }) => isType && name);
}

/** Each as numbered text, in order, as far as they fit into so many characters. One that an earlier one holds is left out. */
export async function showPassages(
  index: CodeIndex,
  passages: Passage[],
  room: number,
): Promise<(Passage & { text: string })[]> {
  const shown: (Passage & { text: string })[] = [];
  let left = room;
  for (const passage of passages) {
    const { path, startLine, why } = passage;
    if (shown.some((one) => one.path === path && one.startLine <= startLine && passage.endLine <= one.endLine))
      continue;
    const whole = await index.numbered(passage);
    const lines = (whole.length > left ? whole.slice(0, Math.max(0, whole.lastIndexOf("\n", left))) : whole).split(
      "\n",
    );
    if (lines[0] === "") continue;
    const endLine = startLine + lines.length - 1;
    const text = quoted("source", [`${path}:${startLine}-${endLine}${why ? ` (${why})` : ""}`, ...lines].join("\n"));
    shown.push({ ...passage, endLine, text });
    left -= text.length;
  }
  return shown;
}

export function textOf(shown: { text: string }[]): string {
  return shown.map(({ text }) => text).join("\n\n");
}

/** How many characters of code a model can be given, beside a question and its reply. */
export function roomIn(
  {
    contextTokens,
    maxOutputTokens = 2000,
  }: { contextTokens?: number | undefined; maxOutputTokens?: number | undefined },
  usual: number,
): number {
  return Math.min(usual, Math.max(1000, 2.5 * ((contextTokens ?? Number.POSITIVE_INFINITY) - maxOutputTokens - 1000)));
}
