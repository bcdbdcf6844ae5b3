import { type Element, elementAt } from "../../repository/code/graph/element.ts";
import { neighboursOf, spanOf } from "../../repository/code/graph/neighbours.ts";
import type { CodeIndex, Span } from "../../repository/code/index/code-index.ts";
import { quoted } from "../../settings/prompts.ts";

/** Some code to put before a model, and why it is there. */
export interface Passage extends Span {
  why?: string;
}

const NEIGHBOUR_LINES = { function: 80, type: 30 };

/** The neighbours of these elements in the code graph. The elements take turns, each with its next neighbour. */
export function dependencies({ graph }: CodeIndex, elements: Element[], limit: number): Passage[] {
  const all = elements
    .flatMap((centre) => neighboursOf(graph, centre).map((neighbour, turn) => ({ ...neighbour, centre, turn })))
    .sort((a, b) => a.turn - b.turn);
  const seen = new Set(elements);
  return all
    .filter(({ element }) => !seen.has(element) && seen.add(element))
    .slice(0, limit)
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

/** The passages as numbered text, in order, within `room` characters. One that lies inside an earlier one is left out. */
export async function showPassages(
  index: CodeIndex,
  passages: Passage[],
  room: number,
): Promise<(Passage & { text: string })[]> {
  const shown: (Passage & { text: string })[] = [];
  let left = room;
  for (const passage of passages) {
    const { path, startLine, why } = passage;
    if (
      shown.some(
        (earlier) => earlier.path === path && earlier.startLine <= startLine && passage.endLine <= earlier.endLine,
      )
    )
      continue;
    const whole = await index.numbered(passage);
    const fitting = whole.length > left ? whole.slice(0, Math.max(0, whole.lastIndexOf("\n", left))) : whole;
    const lines = fitting.split("\n");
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
export function characterBudget(
  {
    contextTokens,
    maxOutputTokens = 2000,
  }: { contextTokens?: number | undefined; maxOutputTokens?: number | undefined },
  limit: number,
): number {
  return Math.min(limit, Math.max(1000, 2.5 * ((contextTokens ?? Number.POSITIVE_INFINITY) - maxOutputTokens - 1000)));
}
