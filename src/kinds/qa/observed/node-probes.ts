import type { Node } from "web-tree-sitter";
import type { Probe } from "./probes.ts";

const FUNCTIONS = ["function_declaration", "function_expression", "arrow_function", "method_definition"];
const GENERATORS = ["generator_function", "generator_function_declaration"];
const TEST = /^(it|test|specify|\w+\.test)(\.(only|serial))?$/;
const SUITE = /^(describe|suite|context)(\.only)?$/;

/** Code that runs without the tracer, as in a build step or a child process, must still work. */
const tracer = (name: string) => `((globalThis.process || {}).${name} || ((...all) => all.pop()()))`;

/** Probes that pass the body of each function through `assets/node/trace.cjs`. */
export function sourceProbes(root: Node, path: string): Probe[] {
  const pairs = root.descendantsOfType([...FUNCTIONS, ...GENERATORS]).map((node): Probe[] => {
    const body = node.childForFieldName("body");
    if (!body) return [];
    if (!canWrap(node, body)) return [{ start: startOf(body), text: `;${tracer("repotrialGap")}(() => {});` }];
    const names = parameterNames(node);
    const args = names.includes(undefined) ? "null" : `[${names.join(", ")}]`;
    return wrap(
      node,
      body,
      `${tracer("repotrialCall")}(${JSON.stringify(path)}, ${node.startPosition.row + 1}, ${args}`,
    );
  });
  return nested(pairs);
}

/** Probes that mark the start and the end of each test whose title is written out. */
export function testProbes(root: Node, path: string): Probe[] {
  const pairs = root.descendantsOfType("call_expression").map((call): Probe[] => {
    const title = titleOf(call, TEST);
    const callback = call.childForFieldName("arguments")?.namedChildren.find(({ type }) => FUNCTIONS.includes(type));
    const body = callback?.childForFieldName("body");
    if (!title || !callback || !body) return [];
    const suites: string[] = [];
    for (let outer = call.parent; outer; outer = outer.parent) suites.unshift(titleOf(outer, SUITE) ?? "");
    const names = [path, title, suites.filter(Boolean).join(" > ")].map((name) => JSON.stringify(name));
    return wrap(callback, body, `${tracer("repotrialTest")}(${names.join(", ")}`);
  });
  return nested(pairs);
}

/** Where several functions end at one position, the innermost is closed first. */
function nested(pairs: Probe[][]): Probe[] {
  return [...pairs.flatMap(([opening]) => opening ?? []), ...pairs.flatMap(([, closing]) => closing ?? []).reverse()];
}

function titleOf(call: Node, callee: RegExp): string | undefined {
  if (call.type !== "call_expression" || !callee.test(call.childForFieldName("function")?.text ?? "")) return undefined;
  const title = call.childForFieldName("arguments")?.firstNamedChild;
  if (!title || !["string", "template_string"].includes(title.type) || title.text.includes("${")) return undefined;
  return title.text.slice(1, -1).replace(/\\(['"`\\])/g, "$1");
}

/** An arrow function keeps `this`, `arguments` and `super`. */
function wrap(node: Node, body: Node, call: string): Probe[] {
  const isAsync = node.children.some(({ type }) => type === "async");
  const opening = `${call}, ${isAsync}, ${isAsync ? "async " : ""}() => `;
  if (body.type !== "statement_block")
    return [
      { start: body.startIndex, text: `${opening}(` },
      { start: body.endIndex, text: "))" },
    ];
  return [
    { start: startOf(body), text: `;return ${opening}{` },
    { start: body.endIndex - 1, text: "});" },
  ];
}

/** Directives and the call of a base's constructor must stay where they are. */
function startOf(body: Node): number {
  const fixed = body.namedChildren.findLast(
    ({ type, text }) => type === "expression_statement" && /^(["']use |super\s*\()/.test(text),
  );
  return fixed?.endIndex ?? body.startIndex + 1;
}

/** An arrow function cannot yield, and a `var` in it would hide a parameter of the same name. */
function canWrap(node: Node, body: Node): boolean {
  if (body.type !== "statement_block") return true;
  if (node.children.some(({ type }) => type === "*")) return false;
  const parameters = parameterNames(node);
  return !body
    .descendantsOfType("variable_declaration")
    .flatMap(({ namedChildren }) => namedChildren)
    .some((declarator) => parameters.includes(declarator.childForFieldName("name")?.text ?? ""));
}

/** Undefined for a parameter that is a pattern. */
function parameterNames(node: Node): (string | undefined)[] {
  const only = node.childForFieldName("parameter");
  const parameters = only ? [only] : (node.childForFieldName("parameters")?.namedChildren ?? []);
  return parameters
    .filter(({ type }) => type !== "comment")
    .map((parameter) => parameter.childForFieldName("pattern") ?? parameter.childForFieldName("left") ?? parameter)
    .map(({ type, text }) => (type === "identifier" ? text : undefined));
}
