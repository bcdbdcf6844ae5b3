import type { Element } from "../../../repository/code/graph/element.ts";
import type { Graph } from "../../../repository/code/graph/graph.ts";
import { CONSTRUCTS, type Exact, mention, NESTED } from "./exact.ts";

const [FEWEST, MOST] = [3, 10];

/** What a function relies on, two calls deep, where no call on the way is doubtful. */
export async function* reliesOn(graph: Graph, subjects: Element[]): AsyncGenerator<Exact> {
  const isOwn = ({ file }: Element) => file.role === "source";
  const endsOf = (units: Element[]) => {
    const calls = units.flatMap((unit) => graph.callsFrom(unit));
    return calls.some(({ doubtful }) => doubtful.some(isOwn))
      ? undefined
      : calls.flatMap(({ sure }) => sure.filter(isOwn));
  };
  for (const subject of subjects.filter(({ kind }) => kind === "function")) {
    const unitsOf = (ends: Element[] = []) => [
      ...new Set(ends.flatMap(({ unit }) => (unit && unit !== subject ? unit : []))),
    ];
    const direct = unitsOf(endsOf([subject]));
    const ends = direct.length > 0 && direct.length <= MOST ? endsOf([subject, ...direct]) : undefined;
    const wanted = unitsOf(ends);
    if (wanted.length < Math.max(FEWEST, direct.length + 1) || wanted.length > MOST) continue;
    const question = `${mention(subject)} is to be tested by itself. Which of this repository's functions does it rely on: those that it calls, and those that one of these calls? ${CONSTRUCTS} ${NESTED}`;
    const spared = ends?.filter(({ isType }) => isType) ?? [];
    yield { sort: "relies-on", question, wanted, given: [subject], spared, words: [subject.name], depth: 2 };
  }
}
