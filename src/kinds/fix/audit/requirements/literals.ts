import type { Node } from "web-tree-sitter";

const STRING = /^(\w*string(_literal)?|regex|text_block)$/;
const NUMBER = /^(integer|float|number|(\w*int(eger)?|\w*float\w*)_literal)$/;
const CONSTANT = /^(true|false|none|null|nil|undefined|(boolean|null|char|character|rune)_literal)$/;
const CONTAINERS = [
  "list|tuple|set|dictionary|pair|array|object",
  "composite_literal|literal_value|literal_element|keyed_element|expression_list",
  "(array|tuple|parenthesized|unary|reference)_expression|unary_operator",
];
const CONTAINER = new RegExp(`^(${CONTAINERS.join("|")})$`);
/** Calls that only wrap or lay out their arguments. */
const WRAPPER = /(^|\.)(dedent|join|u|set|Set|Some|Ok|Err|String::from|List\.of|asList|escape|RegExp|Error|New)$/;
const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t", "\n": "" };

export const isString = (node: Node) => node.isNamed && STRING.test(node.type);
export const isNumber = (node: Node) => node.isNamed && NUMBER.test(node.type);

export function withoutComments(nodes: Node[]): Node[] {
  return nodes.filter(({ type }) => !type.includes("comment"));
}

export function argumentsOf(call: Node): Node[] {
  return withoutComments(call.childForFieldName("arguments")?.namedChildren ?? []);
}

/** What is called, as it is written. Empty for a node that is no call. */
export function calleeOf(node: Node): string {
  const list = node.childForFieldName("arguments");
  return list ? node.text.slice(0, list.startIndex - node.startIndex).trim() : "";
}

/** The literals that an expression spells out as its value. The arguments of a call are its input, and not among them. */
export function literalsIn(node: Node): Node[] {
  if (isString(node) || isNumber(node) || CONSTANT.test(node.type)) return [node];
  const isJoined = /^binary_(operator|expression)$/.test(node.type) && /^[+%]$/.test(node.child(1)?.text ?? "");
  if (isJoined) return node.namedChildren.flatMap(literalsIn).filter(isString);
  if (WRAPPER.test(calleeOf(node))) return argumentsOf(node).flatMap(literalsIn);
  if (!CONTAINER.test(node.type)) return [];
  return node.namedChildCount === 0 ? [node] : node.namedChildren.flatMap(literalsIn);
}

/** The text that a string literal stands for. */
export function textOf(literal: Node): string {
  if (literal.type === "concatenated_string") return withoutComments(literal.namedChildren).map(textOf).join("");
  const [, prefix = "", quote, body = literal.text] =
    /^(\w{0,2})#*("""|'''|["'`/])(.*)\2[#a-z]*$/s.exec(literal.text) ?? [];
  const isRaw = /r/i.test(prefix) || quote === "/" || literal.type === "raw_string_literal";
  return isRaw ? body : body.replace(/\\([nrt\n"'`\\])/g, (_all, letter: string) => ESCAPED[letter] ?? letter);
}

/** The outermost nodes under `root` that are wanted, in the order of the text. */
export function outermost(root: Node, isWanted: (node: Node) => boolean): Node[] {
  const found: Node[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (isWanted(node)) found.push(node);
    else pending.push(...node.namedChildren.toReversed());
  }
  return found;
}

/** The first and the last line of a piece of a file, from 1. */
export interface Span {
  first: number;
  last: number;
}

export function spanOf({ startPosition, endPosition }: Node): Span {
  return { first: startPosition.row + 1, last: endPosition.row + 1 };
}

export const holds = (outer: Span, inner: Span) => outer.first <= inner.first && inner.last <= outer.last;
export const overlaps = (one: Span, other: Span) => one.first <= other.last && other.first <= one.last;
