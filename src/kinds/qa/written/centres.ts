import type { Element } from "../../../repository/code/graph/element.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { normalizedLines } from "../../../repository/code/normalize.ts";
import { isOverload } from "./excerpts.ts";

/** Lines of code from a function's name on, without comments and docstrings. */
const MIN_LINES = 5;

/**
 * The elements that have behaviour to ask about. A declaration or an abstract method has none, however long its
 * documentation. A type has the behaviour of its own methods.
 */
export async function withBehaviour(index: CodeIndex, elements: Element[]): Promise<Element[]> {
  const functionsOf = (element: Element) =>
    element.isType ? index.graph.hierarchyOf(element).ownFunctions(element) : [element];
  const files = [...new Set(elements.flatMap(functionsOf).map(({ file }) => file))];
  const texts = await index.read(files);
  const code = new Map(files.map((file, at) => [file, normalizedLines(file.path, texts[at]?.join("\n") ?? "")]));
  const hasBody = (unit: Element) => {
    const { line, end } = unit.definition;
    const lines = (code.get(unit.file) ?? []).slice(line, end + 1).filter(Boolean);
    return !isOverload(unit) && lines.length >= MIN_LINES && !isPlaceholder(lines);
  };
  return elements.filter((element) => functionsOf(element).some(hasBody));
}

/** Whether all that follows a long signature stands in for a body. The lines have no spaces. */
function isPlaceholder(lines: string[]): boolean {
  const last = lines.at(-1) as string;
  const followsSignature = /^\).*:$/.test(lines.at(-2) ?? "");
  return last.endsWith(":...") || (followsSignature && /^(\.\.\.|pass|raiseNotImplemented.*)$/.test(last));
}
