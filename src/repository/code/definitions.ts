import type { Node } from "web-tree-sitter";
import type { Definition } from "./definition.ts";
import { headOf } from "./head-of.ts";
import { dialectOf } from "./languages/languages.ts";
import { withGrammar } from "./parse.ts";
import { typedDefinitions } from "./typed-definitions.ts";

const FUNCTION_TYPES = [
  "function_definition",
  "(generator_)?function_declaration",
  "function_signature",
  "method_(definition|signature)",
  "abstract_method_signature",
];
const FUNCTION = new RegExp(`^(${FUNCTION_TYPES.join("|")})$`);
const FUNCTION_VALUE = /^(arrow_function|function_expression|generator_function)$/;
const CONTAINER_TYPES = [
  "class_definition",
  "(abstract_)?class_declaration",
  "interface_declaration",
  "enum_declaration",
  "type_alias_declaration",
];
const CONTAINER = new RegExp(`^(${CONTAINER_TYPES.join("|")})$`);
const BINDING_TYPES = [
  "assignment",
  "assignment_expression",
  "variable_declarator",
  "(public_)?field_definition",
  "property_signature",
  "enum_assignment",
  "pair",
];
const BINDING = new RegExp(`^(${BINDING_TYPES.join("|")})$`);

/** The definitions of a file in a language whose tests we run. Local variables are none. */
export async function definitionsOf(path: string, text: string): Promise<Definition[]> {
  const grammar = dialectOf(path)?.grammar ?? "";
  if (/^(go|rust|java)$/.test(grammar))
    return (await withGrammar(grammar, text, (root) => typedDefinitions(root))) ?? [];
  return (await withSyntax(path, text, (root) => visit(root, ""))) ?? [];
}

/** The names that a file uses as a member, a key or a keyword argument. */
export async function memberNames(path: string, text: string): Promise<string[]> {
  const read = (root: Node) => [
    ...root.descendantsOfType([
      "property_identifier",
      "shorthand_property_identifier",
      "shorthand_property_identifier_pattern",
    ]),
    ...root.descendantsOfType("attribute").map((node) => node.childForFieldName("attribute")),
    ...root.descendantsOfType("keyword_argument").map((node) => node.childForFieldName("name")),
  ];
  return (await withSyntax(path, text, (root) => read(root).flatMap((node) => node?.text ?? []))) ?? [];
}

async function withSyntax<Result>(path: string, text: string, read: (root: Node) => Result) {
  const grammar = dialectOf(path)?.grammar ?? "";
  return /^(python|typescript|tsx|javascript)$/.test(grammar) ? withGrammar(grammar, text, read) : undefined;
}

function visit(node: Node, owner: string): Definition[] {
  const field = (name: string) => node.childForFieldName(name);
  const inside = (parent: Node | null, name: string) =>
    parent?.namedChildren.flatMap((child) => visit(child, name)) ?? [];
  const name = field("name")?.text ?? "";

  if (FUNCTION.test(node.type)) {
    const decorators = node.parent?.type === "decorated_definition" ? node.parent.descendantsOfType("decorator") : [];
    const marks = decorators.filter(
      ({ text, startIndex }) => startIndex < node.startIndex && /^@(\w*property|\w+method)$/.test(text),
    );
    const signature = [...marks.map(({ text }) => text), headOf(node, field("body"))].join(" ");
    return [{ name, owner, signature, parameters: parametersOf(node) }, ...(owner ? instanceFields(node, owner) : [])];
  }
  if (CONTAINER.test(node.type)) {
    const body = field("body") ?? (field("value")?.type === "object_type" ? field("value") : null);
    return [
      { name, owner, signature: headOf(node, body), parameters: [] },
      ...inside(body, owner ? `${owner}.${name}` : name),
    ];
  }
  if (BINDING.test(node.type)) {
    const target = field("left") ?? field("name") ?? field("property") ?? field("key");
    const value = field("right") ?? field("value");
    const [, holder = owner, last] = /^(?:([\w$.]+)\.)?([\w$]+)$/.exec(target?.text ?? "") ?? [];
    if (!target || !last) return [];
    const isFunction = value !== null && FUNCTION_VALUE.test(value.type);
    const signature = isFunction
      ? headOf(node, value.childForFieldName("body")).replace(/=>$/, "=> …")
      : headOf(node, value);
    const own = { name: last, owner: holder, signature, parameters: isFunction ? parametersOf(value) : [] };
    if (value?.type === "object" || value?.type === "class") return [own, ...inside(value, target.text)];
    return value && BINDING.test(value.type) ? [own, ...visit(value, owner)] : [own];
  }
  if (
    node.type === "shorthand_property_identifier" ||
    (node.type === "property_identifier" && node.parent?.type === "enum_body")
  ) {
    return [{ name: node.text, owner, signature: node.text, parameters: [] }];
  }
  if (node.type === "export_specifier" || node.type === "aliased_import") {
    const exported = field("alias")?.text ?? name;
    return [{ name: exported, owner, signature: exported, parameters: [] }];
  }
  return FUNCTION_VALUE.test(node.type) || node.type === "lambda" ? [] : inside(node, owner);
}

/** `self.name = …` and `this.name = …` in a method. */
function instanceFields(method: Node, owner: string): Definition[] {
  return method.descendantsOfType(["assignment", "assignment_expression"]).flatMap((node) => {
    const name = /^(?:self|this)\.([\w$]+)$/.exec(node.childForFieldName("left")?.text ?? "")?.[1];
    return name ? [{ name, owner, signature: headOf(node, node.childForFieldName("right")), parameters: [] }] : [];
  });
}

function parametersOf(callable: Node): string[] {
  const list = callable.childForFieldName("parameters") ?? callable.childForFieldName("parameter");
  const parameters = list?.type === "identifier" ? [list] : (list?.namedChildren ?? []);
  return parameters.flatMap((node) => (node.type === "comment" ? [] : (/[\w$]+/.exec(node.text)?.[0] ?? [])));
}
