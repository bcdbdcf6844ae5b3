import { Element, elementsOf, isOwn } from "../../../repository/code/graph/element.ts";
import type { Graph } from "../../../repository/code/graph/graph.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { type Exact, mention, SCOPE } from "./exact.ts";

const FEWEST = 2;
const MOST = 15;

/** All the types that build on one, or in a language such as Go, all that have its methods. */
export async function* implementations({ graph, files }: CodeIndex, subjects: Element[]): AsyncGenerator<Exact> {
  for (const subject of subjects.filter((one) => one.isType && graph.hierarchyOf(one).whole(one) === one)) {
    const isStructural = subject.file.language?.isStructural;
    const wanted = isStructural ? conforming(graph, subject) : descendants(graph, subject);
    if (!wanted || wanted.length < FEWEST || wanted.length > MOST) continue;
    const hierarchy = graph.hierarchyOf(subject);
    const depthOf = (type: Element, seen: Element[]): number =>
      1 +
      Math.max(
        0,
        ...wanted
          .filter((one) => !seen.includes(one) && hierarchy.basesOf(type).includes(one))
          .map((one) => depthOf(one, [...seen, one])),
      );
    const which = isStructural
      ? "Which concrete types implement it"
      : "Which types are declared to extend or implement it, directly or through others";
    const question = `${mention(subject)} is to get a new method that each implementation must have. ${which}? ${SCOPE}`;
    const depth = Math.max(...wanted.map((one) => depthOf(one, [one])));
    // In Go, a type that embeds one from elsewhere may have any method.
    const spared = isStructural
      ? [...files.values()]
          .filter(({ language }) => language === subject.file.language)
          .flatMap(elementsOf)
          .filter(
            (one) =>
              one.kind === "class" && isOwn(one) && hierarchy.lineage(one).some((base) => !(base instanceof Element)),
          )
      : hierarchy.descendantsOf(subject).sure.filter((one) => one.file.role === "source" && one.name);
    // A class that is written in several files has no one place to be listed by.
    if (wanted.some((one) => hierarchy.openingsOf(one).some(({ file }) => file !== one.file))) continue;
    yield { sort: "implementations", question, wanted, spared, given: [subject], words: [subject.name], depth };
  }
}

function descendants(graph: Graph, type: Element): Element[] | undefined {
  const { sure, doubtful } = graph.hierarchyOf(type).descendantsOf(type);
  // A Rust trait can be implemented for a type that is not the repository's, which has no place to be listed by.
  const hasStray = type.file.language?.hasBareModules && graph.extensionsOfOthers(type).some(isOwn);
  return doubtful.some(isOwn) || hasStray ? undefined : sure.filter(isOwn);
}

function conforming(graph: Graph, contract: Element): Element[] | undefined {
  const hierarchy = graph.hierarchyOf(contract);
  const methodsOf = (type: Element) =>
    hierarchy.lineage(type).flatMap((one) => (one instanceof Element ? hierarchy.ownFunctions(one) : []));
  const isKnown = (type: Element) => hierarchy.lineage(type).every((one) => one instanceof Element);
  const required = methodsOf(contract);
  if (contract.kind !== "interface" || required.length === 0 || !isKnown(contract)) return undefined;

  const holders = required
    .flatMap(({ name }) => graph.named(name, contract.file))
    .flatMap((one) => hierarchy.holderOf(one) ?? []);
  const types = new Set(holders.flatMap((type) => [type, ...hierarchy.descendantsOf(type).sure]));
  const found: Element[] = [];
  for (const type of [...types].filter((one) => one.kind === "class" && isOwn(one))) {
    const methods = methodsOf(type);
    const own = required.map(({ name }) => methods.find((one) => one.name === name));
    const fits = own.every((one, at) => one?.definition.signature === required[at]?.definition.signature);
    // Of two embedded methods of one name, the nearer counts, or neither.
    const isInherited = (one: Element | undefined) => one && hierarchy.holderOf(one) !== type;
    if (own.some((one) => isInherited(one) && methods.filter(({ name }) => name === one?.name).length > 1))
      return undefined;
    if (fits) found.push(type);
    // An alias can spell one signature in two ways, and an embedded type that we cannot see can bring the rest.
    else if (own.every(Boolean) || !isKnown(type)) return undefined;
  }
  return found;
}
