import type { Node } from "web-tree-sitter";
import { fileOf } from "../../../../execution/runners/test-ids.ts";
import { withGrammar } from "../../../../repository/code/parse.ts";
import { type ExpectedNode, expectedAt, isAssertion, isFailureCheck, statementOf } from "./expected-nodes.ts";
import {
  argumentsOf,
  calleeOf,
  holds,
  isNumber,
  isString,
  literalsIn,
  outermost,
  overlaps,
  type Span,
  spanOf,
  textOf,
  withoutComments,
} from "./literals.ts";

/** A test function, or a test or a group of tests whose title is written out. */
export interface TestBlock extends Span {
  path: string;
  name: string;
  isTitle: boolean;
}

/** A value that a test compares a result with. Its span is that of its `holder`. */
export interface Expectation extends Span {
  /** The value as it is written. */
  code: string;
  /** The statement, or the row of a table, that holds it. */
  holder: string;
  /** The holder without the value, and without layout. */
  subject: string;
  strings: string[];
  numbers: string[];
  exception: string | undefined;
  isRow: boolean;
  isVariable: boolean;
  isGuess: boolean;
  test: TestBlock | undefined;
}

export interface TestFile {
  blocks: TestBlock[];
  expectations: Expectation[];
  /** The strings that are not expected values. */
  inputs: (Span & { text: string })[];
  assertions: Span[];
  /** The cases of a parametrised test after its first, where they have lines of their own. */
  furtherCases: Span[];
  /** Comments and docstrings that have their lines to themselves. */
  comments: Span[];
}

const FUNCTION = /^(function_(definition|declaration|item)|method_declaration)$/;
const DECLARES_TEST = /^(\w+\.)?(it|test|describe|context|suite|specify)\b/;

/** Undefined for a file that we cannot parse. */
export async function readTests(
  path: string,
  grammar: string | undefined,
  text: string,
): Promise<TestFile | undefined> {
  return grammar === undefined ? undefined : withGrammar(grammar, text, (root) => read(root, path, text.split("\n")));
}

function read(root: Node, path: string, lines: string[]): TestFile {
  const file: TestFile = { blocks: [], expectations: [], inputs: [], assertions: [], furtherCases: [], comments: [] };
  const expected = new Map<number, ExpectedNode>();
  const strings: Node[] = [];
  outermost(root, (node) => {
    const block = blockAt(node, path);
    if (block) file.blocks.push(block);
    for (const found of expectedAt(node)) if (!expected.has(found.node.id)) expected.set(found.node.id, found);
    if (node.type === "decorator") file.furtherCases.push(...furtherCasesOf(node));
    const isStatement = /^(assert|expression)_statement$/.test(node.type);
    if ((isStatement && isAssertion(node)) || isFailureCheck(node)) file.assertions.push(spanOf(node));
    const isComment = node.type.includes("comment") || (isStatement && isString(node.firstChild ?? node));
    const { row, column } = node.startPosition;
    if (isComment && lines[row]?.slice(0, column).trim() === "") file.comments.push(spanOf(node));
    if (isString(node)) strings.push(node);
    return isComment || isString(node);
  });

  const expectedLiterals = new Set<number>();
  for (const found of expected.values()) {
    const literals = literalsIn(found.node).filter(({ id }) => !expectedLiterals.has(id));
    if (literals.length === 0 && !found.isException) continue;
    if (!found.isGuess) for (const { id } of literals) expectedLiterals.add(id);
    file.expectations.push(expectationOf(found, literals, file.blocks));
  }
  file.inputs = strings
    .filter(({ id }) => !expectedLiterals.has(id))
    .map((node) => ({ ...spanOf(node), text: textOf(node) }));
  return file;
}

function furtherCasesOf({ firstNamedChild: call }: Node): Span[] {
  if (!call || !calleeOf(call).endsWith("parametrize")) return [];
  const [first, ...rest] = withoutComments(argumentsOf(call)[1]?.namedChildren ?? []).map(spanOf);
  return rest.filter((span) => first && !overlaps(first, span) && span.last < spanOf(call).last);
}

function expectationOf(
  { node, row, isException, isVariable, isGuess }: ExpectedNode,
  literals: Node[],
  blocks: TestBlock[],
): Expectation {
  const holder = row ?? statementOf(node);
  // Of a statement with a body, such as `with` or `if`, only the head is about the value.
  const body = holder.childForFieldName("body") ?? holder.childForFieldName("consequence");
  const hasHead = body !== null && body.startIndex >= node.endIndex;
  const text = hasHead ? holder.text.slice(0, body.startIndex - holder.startIndex).trimEnd() : holder.text;
  const span = spanOf(holder);
  return {
    ...span,
    code: node.text,
    holder: text,
    subject: withoutLayout(
      text.slice(0, node.startIndex - holder.startIndex) + text.slice(node.endIndex - holder.startIndex),
    ),
    strings: literals.filter(isString).map(textOf),
    numbers: literals.filter(isNumber).map((literal) => literal.text),
    exception: isException
      ? node.text
          .replace(/\.class$/, "")
          .split(".")
          .at(-1)
      : undefined,
    isRow: row !== undefined,
    isVariable: isVariable ?? false,
    isGuess: isGuess ?? false,
    test: blockAround(blocks, span),
  };
}

/** A text that is equal for two pieces of code which a formatter would make equal. */
export function withoutLayout(code: string): string {
  return code.replace(/[\s,;()\\]/g, "").replace(/['`]/g, '"');
}

function blockAt(node: Node, path: string): TestBlock | undefined {
  if (FUNCTION.test(node.type)) {
    const name = node.childForFieldName("name")?.text ?? "";
    const isMarked =
      /Test\b/.test(node.firstChild?.text ?? "") || /^#\[.*test/.test(node.previousNamedSibling?.text ?? "");
    if (!isMarked && !/^test/i.test(name)) return undefined;
    const whole = node.parent?.type === "decorated_definition" ? node.parent : node;
    return { ...spanOf(whole), path, name, isTitle: false };
  }
  if (node.type !== "call_expression" || !DECLARES_TEST.test(calleeOf(node))) return undefined;
  const [title, body] = argumentsOf(node);
  if (!title || !body || !isString(title) || /\$\{|%[sdijop#]|\$\w/.test(title.text)) return undefined;
  return { ...spanOf(node), path, name: textOf(title), isTitle: true };
}

/** The innermost block that holds the span. */
export function blockAround(blocks: TestBlock[], span: Span): TestBlock | undefined {
  return blocks.findLast((block) => holds(block, span));
}

/** Whether an id names the block, one of its cases, or a test inside it. */
export function isTestOf(id: string, { path, name, isTitle }: TestBlock): boolean {
  const file = fileOf(id);
  const isOtherFile = /\.(py|[cm]?[jt]sx?)$/.test(file) && !path.endsWith(file) && !file.endsWith(path);
  if (isOtherFile) return false;
  return isTitle
    ? ` > ${id} > `.includes(` > ${name} > `)
    : id
        .replace(/\[.*/s, "")
        .split(/[^\p{L}\p{N}_$]+/u)
        .includes(name);
}

/** The innermost blocks that an id names. There are several if tests share a name. */
export function blocksOfTest(id: string, blocks: TestBlock[]): TestBlock[] {
  const named = blocks.filter((block) => isTestOf(id, block));
  return named.filter(
    (outer) => !named.some((inner) => inner !== outer && inner.path === outer.path && holds(outer, inner)),
  );
}
