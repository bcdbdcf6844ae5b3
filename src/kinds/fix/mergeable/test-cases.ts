/** Reads the tests of a file, as far as is needed to tell whether an edit made them weaker. */
import type { Node } from "web-tree-sitter";
import { anyOf } from "../../../execution/patterns.ts";
import { ancestorsOf, CALLS, calleeOf, firstLineOf, lastLineOf, readSyntax } from "./syntax.ts";

export interface Assertion {
  /** Without spacing, and with one kind of quotes. */
  essence: string;
  text: string;
  /** 0 if it cannot fail, 1 if it only asks for some value, and 2 otherwise. */
  strength: number;
}

export interface TestCase {
  name: string;
  line: number;
  endLine: number;
  /** Its whole text, in the form of an assertion's. */
  essence: string;
  assertions: Assertion[];
  /** The rows of its tables of cases. */
  rows: string[];
}

const DECLARES_TEST = /^[xf]?(it|test|specify)(\.\w+)*(\(.*\)|`.*`)?$/s;
const ASSERTING_CALL = anyOf({
  common: /^((self|t)\.)?(assert|expect|require\.[A-Z]|should|verify|check_?[A-Z_])/,
  python: /^(\w+\.)*(raises|warns|fail|assert_\w+)$/,
  tap: /^t\.(not|is|ok|true|false|equal|same|deep|strict|match|has|throws|rejects|error|type)\w*$/,
  chai: /\.should\./,
});
const GO_FAILURE = /^\w+\.(Error|Fatal|Fail)(f|Now)?$/;
const CANNOT_FAIL = anyOf({
  constant: /^(\w+\.)*(assert(True|\.ok|\.True)?|expect|ok)!?\(?(t,)?([tT]rue|1)\b(\)|$|,")/,
  escape: /(or|\|\|)[tT]rue\b|^false(&&|$)|&&false$/,
});
const LOOSE = anyOf({
  python: /isnotNone$|^assertisinstance\(|>=?0$|\.assert(IsNotNone|IsInstance)\(/,
  node: /\.to(BeDefined|BeTruthy|BeInstanceOf)\(|\.not\.toBe(Null|Undefined)|typeof|!==?(undefined|null)\)/,
  go: /\.Not(Nil|Empty)\(/,
});
const ONLY_TRUTH = /^assert\s|^(\w+\.)*(assert(True|\.ok)?|ok)\(/;
const COMPARES = /[=!]=|[<>]|\b(in|is|not)\b/;

export function essenceOf(text: string): string {
  return text
    .replace(/\s+/g, "")
    .replaceAll("'", '"')
    .replace(/,(?=[)\]}])|;$/g, "");
}

function assertionOf(node: Node, text = node.text): Assertion {
  const essence = essenceOf(text);
  const isSwallowed = ancestorsOf(node).some((outer) => {
    const handlers =
      outer.type === "try_statement" ? outer.namedChildren.filter(({ type }) => /^(except|catch)/.test(type)) : [];
    const isInBody = node.endIndex <= (outer.childForFieldName("body")?.endIndex ?? 0);
    const catchesAll = (handler: Node) =>
      /^(catch|except\s*(:|(Assertion|Base)?(Error|Exception)\b))/.test(handler.text);
    return (
      isInBody &&
      handlers.some((handler) => catchesAll(handler) && !/raise|throw|fail|assert|expect|done\(/.test(handler.text))
    );
  });
  if (isSwallowed) return { essence: `try${essence}`, text, strength: 0 };
  if (CANNOT_FAIL.test(essence)) return { essence, text, strength: 0 };
  const isLoose = LOOSE.test(essence) || (ONLY_TRUTH.test(text) && !COMPARES.test(text));
  return { essence, text, strength: isLoose ? 1 : 2 };
}

function assertionsIn(body: Node): Assertion[] {
  const assertions: Assertion[] = [];
  let end = 0;
  for (const node of body.descendantsOfType([...CALLS, "assert_statement"])) {
    if (node.startIndex < end) continue;
    const callee = node.type === "assert_statement" ? "assert" : calleeOf(node);
    if (ASSERTING_CALL.test(callee)) {
      assertions.push(assertionOf(node));
      end = node.endIndex;
    } else if (GO_FAILURE.test(callee) && !callee.startsWith("fmt.") && !callee.startsWith("err")) {
      // In Go, the assertion is the condition under which the test fails.
      const condition = ancestorsOf(node).find(({ type }) => type === "if_statement");
      const head = condition?.text.slice(
        0,
        (condition.childForFieldName("consequence")?.startIndex ?? 0) - condition.startIndex,
      );
      assertions.push(assertionOf(node, head?.replace(/^if\s+/, "").trim() ?? node.text));
    }
  }
  return assertions;
}

/** The lists in a decorator or in `.each(...)`, those that a loop walks, and Go's slices of structs. */
function rowsIn(test: Node): string[] {
  const isTable = (list: Node) => {
    const { parent } = list;
    if (!parent) return false;
    if (list.type === "literal_value")
      return /^(\[\]|map\[\w+\])/.test(parent.text) && list.namedChildren.some(({ text }) => text.endsWith("}"));
    if (/^for_/.test(parent.type)) return true;
    return (
      parent.parent !== null &&
      CALLS.includes(parent.parent.type) &&
      /\.(parametrize|each)$/.test(calleeOf(parent.parent))
    );
  };
  const tables = test.descendantsOfType(["list", "array", "literal_value"]).filter(isTable);
  return tables.flatMap(({ namedChildren }) =>
    namedChildren.flatMap(({ type, text }) => (type === "comment" ? [] : essenceOf(text))),
  );
}

function declaredTest(node: Node): { name: string; whole: Node } | undefined {
  if (node.type === "call_expression") {
    const [title, ...rest] = node.childForFieldName("arguments")?.namedChildren ?? [];
    const isTest = DECLARES_TEST.test(calleeOf(node)) && /string/.test(title?.type ?? "") && rest.length > 0;
    return isTest && title ? { name: title.text.slice(1, -1), whole: node } : undefined;
  }
  const name = node.childForFieldName("name")?.text ?? "";
  const isMarked = /^#\[.*test/.test(node.previousNamedSibling?.text ?? "") || /^@\w*Test\b/.test(node.text);
  if (!/^(test|Test|Fuzz|Example)/.test(name) && !isMarked) return undefined;
  return { name, whole: node.parent?.type === "decorated_definition" ? node.parent : node };
}

const DECLARATIONS = [
  "call_expression",
  "function_definition",
  "function_declaration",
  "method_declaration",
  "function_item",
];

/** The outermost tests of a file. Undefined where we cannot parse its language. */
export function testCasesIn(path: string, text: string): Promise<TestCase[] | undefined> {
  return readSyntax(path, text, (root) => {
    const cases: TestCase[] = [];
    let end = 0;
    for (const node of root.descendantsOfType(DECLARATIONS)) {
      const test = node.startIndex >= end ? declaredTest(node) : undefined;
      if (!test) continue;
      const { name, whole } = test;
      end = whole.endIndex;
      cases.push({
        name,
        line: firstLineOf(node),
        endLine: lastLineOf(node),
        essence: essenceOf(whole.text),
        assertions: assertionsIn(whole),
        rows: rowsIn(whole),
      });
    }
    return cases;
  });
}
