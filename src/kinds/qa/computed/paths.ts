import { memo } from "../../../common/memo.ts";
import { type Element, isOwn } from "../../../repository/code/graph/element.ts";
import type { Graph } from "../../../repository/code/graph/graph.ts";
import { CONSTRUCTS, type ExactQuestion, mention, NESTED } from "./exact.ts";

const MIN_CALLS = 3;
const MAX_CALLS = 5;
const MAX_REACHED = 3000;
const PER_ENTRY = 4;
const MIN_TARGET_LINES = 4;

/** Questions on the chain of calls from an entry point to a function. It must be the one shortest, uncertain calls included. */
export async function* paths(graph: Graph, subjects: Element[]): AsyncGenerator<ExactQuestion> {
  const rank = new Map(subjects.map((subject, index) => [subject, index]));
  const steps = new Map<Element, Map<Element, boolean>>();
  const stepsFrom = (unit: Element) => memo(steps, unit, () => calleesOf(graph, unit));
  const laterChains: Element[][][] = [];
  const questionOf = (chain: Element[]): ExactQuestion => {
    const entry = chain[0] as Element;
    const target = chain.at(-1) as Element;
    const question = `How does a call of ${mention(entry)} reach ${mention(target)}? Name the functions between the two on the shortest chain of direct calls. ${CONSTRUCTS} ${NESTED}`;
    const words = [entry.name, target.name];
    return {
      type: "path",
      question,
      wanted: chain.slice(1, -1),
      given: [entry, target],
      words,
      depth: chain.length - 1,
    };
  };

  for (const entry of subjects.filter((element) => isEntry(graph, element))) {
    const turnOf = (chain: Element[]) => rank.get(chain.at(-1) as Element) ?? subjects.length;
    const chains = uniqueShortestChains(entry, stepsFrom).sort((a, b) => turnOf(a) - turnOf(b));
    laterChains.push(chains.slice(1, PER_ENTRY));
    if (chains[0]) yield questionOf(chains[0]);
  }
  for (let turn = 0; turn < PER_ENTRY; turn++)
    for (const chains of laterChains) if (chains[turn]) yield questionOf(chains[turn] as Element[]);
}

/** An entry point has a public name, and no certain caller in the project's own code. */
function isEntry(graph: Graph, element: Element): boolean {
  const { kind, name, file, definition } = element;
  const isHidden = /^(_(?!_)|#)/.test(name) || (file.language?.hidesLowerCase && /^(?!main$)[a-z]/.test(name));
  if (kind !== "function" || isHidden || definition.role === "private" || definition.role === "overload") return false;
  return !graph.callsTo(element).sure.some(isOwn);
}

/** For each function that it may call, whether it surely does. */
function calleesOf(graph: Graph, unit: Element): Map<Element, boolean> {
  const calls = graph.callsFrom(unit);
  const ends = [
    ...[...new Set(calls.map(({ doubtful }) => doubtful))].flat().map((end) => [end, false] as const),
    ...calls.flatMap(({ sure }) => sure.map((end) => [end, true] as const)),
  ];
  return new Map(ends.flatMap(([end, isSure]) => (end.unit && isOwn(end) ? [[end.unit, isSure] as const] : [])));
}

function uniqueShortestChains(entry: Element, stepsFrom: (unit: Element) => Map<Element, boolean>): Element[][] {
  const reached = new Set([entry]);
  const found: Element[][] = [];
  // Undefined for a function that is reached in several ways, or in a doubtful one.
  let frontier = new Map<Element, Element[] | undefined>([[entry, [entry]]]);
  for (let calls = 1; calls <= MAX_CALLS && reached.size < MAX_REACHED; calls++) {
    const next = new Map<Element, Element[] | undefined>();
    for (const [unit, chain] of frontier) {
      for (const [callee, isSure] of stepsFrom(unit))
        if (!reached.has(callee))
          next.set(callee, chain && isSure && !next.has(callee) ? [...chain, callee] : undefined);
    }
    for (const [unit, chain] of next) {
      reached.add(unit);
      if (chain && calls >= MIN_CALLS && unit.definition.end - unit.definition.start >= MIN_TARGET_LINES)
        found.push(chain);
    }
    if (![...next.values()].some(Boolean)) break;
    frontier = next;
  }
  return found;
}
