import { Element, isOwn } from "../../../repository/code/graph/element.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { CONSTRUCTS, type ExactQuestion, mention, NESTED } from "./exact.ts";

const MIN_ANSWER_ITEMS = 3;
const MAX_ANSWER_ITEMS = 10;
const MAX_NAMESAKES = 3;

/** Questions on what a function relies on, two calls deep. No call on the way may be uncertain. */
export async function* reliesOn(index: CodeIndex, subjects: Element[]): AsyncGenerator<ExactQuestion> {
  const calleesOf = (units: Element[]) => {
    const calls = units.flatMap((unit) => index.graph.callsFrom(unit));
    return calls.some(({ doubtful }) => doubtful.some(isOwn))
      ? undefined
      : calls.flatMap(({ sure }) => sure.filter(isOwn));
  };
  for (const subject of subjects.filter(({ kind }) => kind === "function")) {
    const unitsOf = (callees: Element[] = []) => [
      ...new Set(callees.flatMap(({ unit }) => (unit && unit !== subject ? unit : []))),
    ];
    const direct = unitsOf(calleesOf([subject]));
    const callees =
      direct.length > 0 && direct.length <= MAX_ANSWER_ITEMS ? calleesOf([subject, ...direct]) : undefined;
    const wanted = unitsOf(callees);
    if (wanted.length < Math.max(MIN_ANSWER_ITEMS, direct.length + 1) || wanted.length > MAX_ANSWER_ITEMS) continue;
    const question = `${mention(subject)} is to be tested by itself. Which of this repository's functions does it rely on: those that it calls, and those that one of these calls? ${CONSTRUCTS} ${NESTED}`;
    const types = callees?.filter(({ isType }) => isType) ?? [];
    const callbacks = await Promise.all([subject, ...direct].map((unit) => callbacksIn(index, unit)));
    const optional = [...types, ...types.flatMap((type) => runOnConstruction(index, type)), ...callbacks.flat()];
    yield { type: "relies-on", question, wanted, given: [subject], optional, words: [subject.name], depth: 2 };
  }
}

/** What runs implicitly when an object is made: its bases' constructors, and what initialises its fields. */
function runOnConstruction({ graph }: CodeIndex, type: Element): Element[] {
  const hierarchy = graph.hierarchyOf(type);
  const lineage = hierarchy.lineage(type).filter((element) => element instanceof Element);
  return lineage.flatMap((element) => [
    ...hierarchy
      .ownFunctions(element)
      .filter(({ definition, name }) => definition.role === "constructor" || name.startsWith("~")),
    ...graph.callsIn(element.file).flatMap(({ from, sure }) => (from === element ? sure : [])),
  ]);
}

/** The functions that it names without calling them, as it does a callback. */
async function callbacksIn(index: CodeIndex, unit: Element): Promise<Element[]> {
  const { file, definition } = unit;
  const body = (await index.lines(file)).slice(definition.line, definition.end).join("\n");
  const names = new Set(body.match(/(?<=[(,=:.&'"] ?)[A-Za-z_]\w+(?=['"\]]* ?[,);\n])/g));
  return [...names].flatMap((name) => {
    const found = index.graph.named(name, file).filter((element) => element.unit === element && isOwn(element));
    return found.length <= MAX_NAMESAKES ? found : [];
  });
}
