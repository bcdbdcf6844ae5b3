import { Element, isOwn } from "../../../repository/code/graph/element.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { CONSTRUCTS, type Exact, mention, NESTED } from "./exact.ts";

const FEWEST = 3;
const MOST = 10;
const MOST_NAMESAKES = 3;

/** What a function relies on, two calls deep, where no call on the way is doubtful. */
export async function* reliesOn(index: CodeIndex, subjects: Element[]): AsyncGenerator<Exact> {
  const endsOf = (units: Element[]) => {
    const calls = units.flatMap((unit) => index.graph.callsFrom(unit));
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
    const types = ends?.filter(({ isType }) => isType) ?? [];
    const handed = await Promise.all([subject, ...direct].map((unit) => handedOn(index, unit)));
    const spared = [...types, ...types.flatMap((type) => runInMaking(index, type)), ...handed.flat()];
    yield { sort: "relies-on", question, wanted, given: [subject], spared, words: [subject.name], depth: 2 };
  }
}

/** What can run unwritten when an object is made: its bases' constructors, and what initialises its fields. */
function runInMaking({ graph }: CodeIndex, type: Element): Element[] {
  const hierarchy = graph.hierarchyOf(type);
  const lineage = hierarchy.lineage(type).filter((one) => one instanceof Element);
  return lineage.flatMap((one) => [
    ...hierarchy
      .ownFunctions(one)
      .filter(({ definition, name }) => definition.role === "constructor" || name.startsWith("~")),
    ...graph.callsIn(one.file).flatMap(({ from, sure }) => (from === one ? sure : [])),
  ]);
}

/** The functions that it names without calling them, as it does a callback. */
async function handedOn(index: CodeIndex, unit: Element): Promise<Element[]> {
  const { file, definition } = unit;
  const body = (await index.lines(file)).slice(definition.line, definition.end).join("\n");
  const names = new Set(body.match(/(?<=[(,=:.&'"] ?)[A-Za-z_]\w+(?=['"\]]* ?[,);\n])/g));
  return [...names].flatMap((name) => {
    const found = index.graph.named(name, file).filter((one) => one.unit === one && isOwn(one));
    return found.length <= MOST_NAMESAKES ? found : [];
  });
}
