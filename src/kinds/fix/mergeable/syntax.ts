import type { Node } from "web-tree-sitter";
import { dialectOf } from "../../../repository/code/languages/languages.ts";
import { withGrammar } from "../../../repository/code/parse.ts";

/** Undefined for a file of a language that we cannot parse. */
export async function readSyntax<Result>(path: string, text: string, read: (root: Node) => Result) {
  const grammar = dialectOf(path)?.grammar;
  return grammar === undefined ? undefined : withGrammar(grammar, text, read);
}

export const CALLS = ["call", "call_expression", "method_invocation", "macro_invocation"];

/** What a call calls, as it is written: `console.log`, `dbg!`, `expect(a).toBe`. */
export function calleeOf(call: Node): string {
  const args = call.childForFieldName("arguments") ?? call.lastNamedChild;
  return call.text.slice(0, (args?.startIndex ?? call.endIndex) - call.startIndex).replace(/\s+/g, "");
}

export function ancestorsOf(node: Node): Node[] {
  return node.parent ? [node.parent, ...ancestorsOf(node.parent)] : [];
}

export const firstLineOf = (node: Node) => node.startPosition.row + 1;
export const lastLineOf = (node: Node) => node.endPosition.row + 1;

export function wordsOf(text: string): string[] {
  return text.match(/[A-Za-z_$][\w$]*/g) ?? [];
}
