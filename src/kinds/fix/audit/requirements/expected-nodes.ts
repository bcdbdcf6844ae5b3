import type { Node } from "web-tree-sitter";
import { anyOf } from "../../../../common/patterns.ts";
import { argumentsOf, calleeOf, isNumber, isString, withoutComments } from "./literals.ts";

/** An expression that a test compares a result with. */
export interface ExpectedNode {
  node: Node;
  /** The row of a table of cases that holds it. */
  row?: Node;
  isException?: boolean;
  /** It is assigned to a variable, which a later statement asserts. */
  isVariable?: boolean;
  /** Only its place at the end of a row, or a vague name, suggests that it is no input. */
  isGuess?: boolean;
}

const COMPARING = anyOf([
  /^assert_?\w*(equals?|in|is|that|regexp?|contains|match(es)?|message|called\w*|with)$/,
  /^to(be|equal|stricteq|contain|match|have|throw)\w*$/,
  /^(deep|strict|deepstrict)?(equals?|eql)$/,
  /^(same|strictsame|equalvalues|jsoneq|equalerror|errorcontains|isequalto|hasmessage\w*|(fn|re_)match_lines)$/,
]);
/** These compare only as a part of an assertion. */
const SEARCHING = /^(is|like|match|search|regexp?|contains?|includes?|(starts|ends)_?with|has(prefix|suffix))$/;
const RAISING = /^(raises|warns|throws|rejects|tothrow(error)?|assert_?(raises|warns|throws)\w*)$/;
const ASSERTING = /^(assert|expect|require\.|t\.(is|like|match|regex|ok|true)|self\.assert|if )/;
const NEGATED = /\.not\.|(^|\.|assert_?)(is_?)?(not|Not|IsNot|False)[^.]*$/;
const EXPECTED_VARIABLE = /(?<!un|not_?)expect|^want|^exp$/i;
const EXPECTED_COLUMN = anyOf([EXPECTED_VARIABLE, /^out(put)?$/], "i");
/** These name an input about as often. */
const PERHAPS_EXPECTED_COLUMN = /^(result|(error_?)?(message|msg))$/i;
const LIST = /^(list|array|tuple|literal_value|array_expression)$/;

const STATEMENT = /_(statement|declaration)$|^decorator$/;
const BODY = /^(block|module|program|source_file)$/;

export function statementOf(node: Node): Node {
  let statement = node;
  while (statement.parent && !BODY.test(statement.parent.type) && !STATEMENT.test(statement.type))
    statement = statement.parent;
  return statement;
}

export const isAssertion = (statement: Node) => ASSERTING.test(statement.text.slice(0, 40));

/** A test in Go states the condition on which it fails. A check that its own setup worked is not one. */
export function isFailureCheck(statement: Node): boolean {
  if (statement.type !== "if_statement" || statement.childForFieldName("condition")?.text === "err != nil")
    return false;
  return /^\{\s*t\.(Error|Fatal)/.test(statement.childForFieldName("consequence")?.text ?? "");
}

/** What this one node of a test's syntax says is expected. */
export function expectedAt(node: Node): ExpectedNode[] {
  if (/^(comparison_operator|binary_expression)$/.test(node.type)) return inComparison(node);
  if (/^(call|call_expression|method_invocation)$/.test(node.type)) return inCall(node);
  if (node.type === "macro_invocation") return inMacro(node);
  if (/^(pair|keyed_element|keyword_argument|field_initializer)$/.test(node.type)) return inField(node);
  if (/^(assignment|variable_declarator|short_var_declaration|let_declaration|(var|const)_spec)$/.test(node.type))
    return inAssignment(node);
  return LIST.test(node.type) ? inUnnamedRows(node) : [];
}

function inComparison(node: Node): ExpectedNode[] {
  const operator = node.child(1)?.text ?? "";
  const statement = statementOf(node);
  const isAsserted = statement.type !== "if_statement" && isAssertion(statement);
  const isExpected = isFailureCheck(statement) ? operator === "!=" : isAsserted && /^(===?|is|in)$/.test(operator);
  return isExpected ? node.namedChildren.map((side) => ({ node: side })) : [];
}

function inCall(call: Node): ExpectedNode[] {
  const callee = calleeOf(call);
  const name = /\w*$/.exec(callee.slice(-60))?.[0].toLowerCase() ?? "";
  if (name === "parametrize") return inParameters(call);
  if (NEGATED.test(callee)) return [];
  const all = argumentsOf(call);
  const given = all[0]?.text === "t" ? all.slice(1) : all;
  if (RAISING.test(name)) {
    const values = given.slice(0, 2).map((node) => node.childForFieldName("value") ?? node);
    return values.map((node) => ({ node, isException: /^([\w.]+\.)?[A-Z]\w+(\.class)?$/.test(node.text) }));
  }
  const isComparing = COMPARING.test(name) || (SEARCHING.test(name) && isAssertion(statementOf(call)));
  // A third argument is the message of the failure.
  return isComparing ? given.slice(0, 2).map((node) => ({ node })) : [];
}

/** The arguments of a macro of Rust are not parsed, so only a literal that stands alone is found. */
function inMacro(macro: Node): ExpectedNode[] {
  if (!/^assert_eq!/.test(macro.text)) return [];
  const tokens = macro.lastNamedChild?.children ?? [];
  const [, beforeMessage] = tokens.filter(({ text }) => text === ",");
  return tokens
    .filter(
      (token) => (isString(token) || isNumber(token)) && token.startIndex < (beforeMessage?.startIndex ?? Infinity),
    )
    .map((node) => ({ node }));
}

function inField(field: Node): ExpectedNode[] {
  const name = field.firstNamedChild?.text.replace(/["']/g, "") ?? "";
  const { lastNamedChild: node, parent: row } = field;
  if (!node || !row) return [];
  return inColumn(name, field.type === "keyword_argument" ? { node } : { node, row });
}

function inColumn(name: string, cell: ExpectedNode): ExpectedNode[] {
  if (EXPECTED_COLUMN.test(name)) return [cell];
  return PERHAPS_EXPECTED_COLUMN.test(name) ? [{ ...cell, isGuess: true }] : [];
}

function inAssignment(assignment: Node): ExpectedNode[] {
  const node = assignment.lastNamedChild;
  return node && EXPECTED_VARIABLE.test(assignment.firstNamedChild?.text ?? "") ? [{ node, isVariable: true }] : [];
}

/** For `pytest.mark.parametrize(names, rows)`. */
function inParameters(call: Node): ExpectedNode[] {
  const [header, table] = argumentsOf(call);
  const names = header?.text.match(/\w+/g) ?? [];
  return withoutComments(table?.namedChildren ?? []).flatMap((row) => {
    const cells = row.type === "call" ? argumentsOf(row) : withoutComments(row.namedChildren);
    const values = names.length === 1 ? [row] : cells;
    return values.flatMap((node, column) => inColumn(names[column] ?? "", { node, row }));
  });
}

/** For a table whose columns have no names, such as `[["a", "A"], ["b", "B"]]`. */
function inUnnamedRows(table: Node): ExpectedNode[] {
  const elements = withoutComments(table.namedChildren);
  const rows = elements.map((row) => (row.type === "literal_element" ? (row.firstNamedChild ?? row) : row));
  if (rows.length < 2 || !rows.every((row) => LIST.test(row.type) && row.namedChildCount >= 2)) return [];
  return rows.flatMap((row) => {
    const node = withoutComments(row.namedChildren).at(-1);
    return node && node.type !== "keyed_element" ? { node, row, isGuess: true } : [];
  });
}
