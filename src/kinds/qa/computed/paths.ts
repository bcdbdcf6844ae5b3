import { memo } from "../../../common/memo.ts";
import { type Element, isOwn } from "../../../repository/code/graph/element.ts";
import type { Graph } from "../../../repository/code/graph/graph.ts";
import { CONSTRUCTS, type Exact, mention, NESTED } from "./exact.ts";

const FEWEST_CALLS = 3;
const MOST_CALLS = 5;
const MOST_REACHED = 3000;
const PER_ENTRY = 4;
const SHORTEST_TARGET = 4;

/** The way from an entry point to a function, where one is shorter than all others, doubtful calls counted in. */
export async function* paths(graph: Graph, subjects: Element[]): AsyncGenerator<Exact> {
  const place = new Map(subjects.map((subject, at) => [subject, at]));
  const steps = new Map<Element, Map<Element, boolean>>();
  const stepsFrom = (unit: Element) => memo(steps, unit, () => calleesOf(graph, unit));
  const ways: Element[][][] = [];
  const exactOf = (way: Element[]): Exact => {
    const entry = way[0] as Element;
    const target = way.at(-1) as Element;
    const question = `How does a call of ${mention(entry)} reach ${mention(target)}? Name the functions between the two on the shortest chain of direct calls. ${CONSTRUCTS} ${NESTED}`;
    const words = [entry.name, target.name];
    return { sort: "path", question, wanted: way.slice(1, -1), given: [entry, target], words, depth: way.length - 1 };
  };

  for (const entry of subjects.filter((one) => isEntry(graph, one))) {
    const turnOf = (way: Element[]) => place.get(way.at(-1) as Element) ?? subjects.length;
    const own = onlyWays(entry, stepsFrom).sort((a, b) => turnOf(a) - turnOf(b));
    ways.push(own.slice(1, PER_ENTRY));
    if (own[0]) yield exactOf(own[0]);
  }
  for (let turn = 0; turn < PER_ENTRY; turn++)
    for (const own of ways) if (own[turn]) yield exactOf(own[turn] as Element[]);
}

/** It has a public name, and nothing in the project's own code surely calls it. */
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

function onlyWays(entry: Element, stepsFrom: (unit: Element) => Map<Element, boolean>): Element[][] {
  const reached = new Set([entry]);
  const found = [] as Element[][];
  // Undefined for a function that is reached in several ways, or in a doubtful one.
  let front = new Map<Element, Element[] | undefined>([[entry, [entry]]]);
  for (let calls = 1; calls <= MOST_CALLS && reached.size < MOST_REACHED; calls++) {
    const next = new Map<Element, Element[] | undefined>();
    for (const [unit, way] of front) {
      for (const [callee, isSure] of stepsFrom(unit))
        if (!reached.has(callee)) next.set(callee, way && isSure && !next.has(callee) ? [...way, callee] : undefined);
    }
    for (const [unit, way] of next) {
      reached.add(unit);
      if (way && calls >= FEWEST_CALLS && unit.definition.end - unit.definition.start >= SHORTEST_TARGET)
        found.push(way);
    }
    if (![...next.values()].some(Boolean)) break;
    front = next;
  }
  return found;
}
