import { Element, elementsOf, isOwn } from "../../../repository/code/graph/element.ts";
import type { Graph } from "../../../repository/code/graph/graph.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { type ExactQuestion, mention, SCOPE } from "./exact.ts";

const MIN_ANSWER_ITEMS = 2;
const MAX_ANSWER_ITEMS = 15;

/** Questions on which types extend a type or, in a language such as Go, have all its methods. */
export async function* implementations(
  { graph, files }: CodeIndex,
  subjects: Element[],
): AsyncGenerator<ExactQuestion> {
  for (const subject of subjects.filter(
    (element) => element.isType && graph.hierarchyOf(element).whole(element) === element,
  )) {
    const isStructural = subject.file.language?.isStructural;
    const wanted = isStructural ? conforming(graph, subject) : descendants(graph, subject);
    if (!wanted || wanted.length < MIN_ANSWER_ITEMS || wanted.length > MAX_ANSWER_ITEMS) continue;
    const hierarchy = graph.hierarchyOf(subject);
    const depthOf = (type: Element, seen: Element[]): number => {
      const bases = wanted.filter((base) => !seen.includes(base) && hierarchy.basesOf(type).includes(base));
      return 1 + Math.max(0, ...bases.map((base) => depthOf(base, [...seen, base])));
    };
    const which = isStructural
      ? "Which concrete types implement it"
      : "Which types are declared to extend or implement it, directly or through others";
    const question = `${mention(subject)} is to get a new method that each implementation must have. ${which}? ${SCOPE}`;
    const depth = Math.max(...wanted.map((element) => depthOf(element, [element])));
    // In Go, a type that embeds one from elsewhere may have any method.
    const optional = isStructural
      ? [...files.values()]
          .filter(({ language }) => language === subject.file.language)
          .flatMap(elementsOf)
          .filter(
            (element) =>
              element.kind === "class" &&
              isOwn(element) &&
              hierarchy.lineage(element).some((base) => !(base instanceof Element)),
          )
      : hierarchy.descendantsOf(subject).sure.filter((element) => element.file.role === "source" && element.name);
    // A class that is written in several files has no one place to be listed by.
    if (wanted.some((element) => hierarchy.definitionsOfClass(element).some(({ file }) => file !== element.file)))
      continue;
    yield { type: "implementations", question, wanted, optional, given: [subject], words: [subject.name], depth };
  }
}

function descendants(graph: Graph, type: Element): Element[] | undefined {
  const { sure, doubtful } = graph.hierarchyOf(type).descendantsOf(type);
  // A Rust trait can be implemented for a type that is not the repository's, which has no place to be listed by.
  const hasForeignImplementation = type.file.language?.hasBareModules && graph.extensionsOfOthers(type).some(isOwn);
  return doubtful.some(isOwn) || hasForeignImplementation ? undefined : sure.filter(isOwn);
}

function conforming(graph: Graph, contract: Element): Element[] | undefined {
  const hierarchy = graph.hierarchyOf(contract);
  const methodsOf = (type: Element) =>
    hierarchy.lineage(type).flatMap((element) => (element instanceof Element ? hierarchy.ownFunctions(element) : []));
  const isKnown = (type: Element) => hierarchy.lineage(type).every((element) => element instanceof Element);
  const required = methodsOf(contract);
  if (contract.kind !== "interface" || required.length === 0 || !isKnown(contract)) return undefined;

  const holders = required
    .flatMap(({ name }) => graph.named(name, contract.file))
    .flatMap((element) => hierarchy.holderOf(element) ?? []);
  const types = new Set(holders.flatMap((type) => [type, ...hierarchy.descendantsOf(type).sure]));
  const found: Element[] = [];
  for (const type of [...types].filter((element) => element.kind === "class" && isOwn(element))) {
    const methods = methodsOf(type);
    const matching = required.map(({ name }) => methods.find((element) => element.name === name));
    const fits = matching.every(
      (element, index) => element?.definition.signature === required[index]?.definition.signature,
    );
    // Of two embedded methods of one name, the nearer counts, or neither.
    const isInherited = (element: Element | undefined) => element && hierarchy.holderOf(element) !== type;
    if (
      matching.some(
        (element) => isInherited(element) && methods.filter(({ name }) => name === element?.name).length > 1,
      )
    )
      return undefined;
    if (fits) found.push(type);
    // An alias can spell one signature in two ways, and an embedded type that we cannot see can bring the rest.
    else if (matching.every(Boolean) || !isKnown(type)) return undefined;
  }
  return found;
}
