import type { Node } from "web-tree-sitter";
import { CALL, lastStep, NOTHING, SUPER, THIS } from "../outline/outline.ts";
import { nameChain } from "../outline/type-chain.ts";
import {
  byNamespace,
  calls,
  each,
  type Form,
  first,
  item,
  type Language,
  literal,
  member,
  type Rule,
  signatureOf,
} from "./language.ts";

/** A variable and a method can share a name, so a variable's has a mark. Only its spelling tells it from a class's. */
const marked = (name: string) => (/^[A-Z]($|.*[a-z])/.test(name) ? name : `$${name}`);

const invocation = calls(
  (node, out) => (node.childForFieldName("object") ? member("object", "name")(node, out) : out.field(node, "name")),
  "name",
);
const creation = calls((node, out) => nameChain(out.field(node, "type")), "type");

const variables: Rule = (node, out) => {
  const declarators = node.childrenForFieldName("declarator");
  for (const child of declarators.length > 0 ? declarators : [node]) {
    const value = node.type === "enhanced_for_statement" ? null : child.childForFieldName("value");
    out.declare(marked(out.field(child, "name")), node.childForFieldName("type"), value);
  }
};

const container: Rule = (node, out) => {
  const bases = node.namedChildren
    .filter(({ type }) => /^(superclass|super_interfaces|extends_interfaces)$/.test(type))
    .flatMap(({ namedChildren }) =>
      namedChildren.flatMap((child) => (child.type === "type_list" ? child.namedChildren : child)),
    );
  out.define(node, node.type === "interface_declaration" ? "interface" : "class", node.childForFieldName("name"), {
    bases: bases.map((base) => nameChain(out.text(base))),
  });
};

const rules: Record<string, Rule> = {
  package_declaration(node, out) {
    out.outline.namespace = out.text(node.lastNamedChild).replaceAll(".", "/");
  },
  import_declaration(node, out) {
    out.declaration(node);
    const [module = "", ...rest] = out.text(node.firstNamedChild).split(".");
    const name = node.lastNamedChild?.type === "asterisk" ? "*" : lastStep(rest.join("."));
    out.bind(name, { module, value: rest.join(".") });
  },
  ...each("class_declaration interface_declaration enum_declaration record_declaration", container),
  ...each<Rule>("method_declaration constructor_declaration", (node, out) =>
    out.define(node, "function", node.childForFieldName("name"), {
      role: node.type === "constructor_declaration" ? "constructor" : undefined,
      returns: out.type(node.childForFieldName("type")),
      signature: signatureOf(node.childForFieldName("parameters"), out),
    }),
  ),
  class_body(node, out) {
    const maker = node.parent as Node;
    const base = maker.type === "enum_constant" ? THIS : nameChain(out.field(maker, "type"));
    if (/^(object_creation_expression|enum_constant)$/.test(maker.type))
      out.define(node, "class", null, { role: "loose", bases: [base] });
  },
  lambda_expression(node, out) {
    out.define(node, "closure", null);
    const parameters = node.childForFieldName("parameters");
    if (parameters?.type === "formal_parameters") return;
    for (const name of parameters?.descendantsOfType("identifier") ?? []) out.bind(marked(out.text(name)));
  },
  ...each("field_declaration local_variable_declaration formal_parameter catch_formal_parameter", variables),
  ...each("resource enhanced_for_statement", variables),
  instanceof_expression(node, out) {
    if (node.childForFieldName("name")) out.declare(marked(out.field(node, "name")), node.childForFieldName("right"));
  },
  method_invocation: invocation.rule,
  object_creation_expression: creation.rule,
  explicit_constructor_invocation: (node, out) => out.call(out.chain(node.childForFieldName("constructor")), node),
};

const forms: Record<string, Form> = {
  identifier: (node, out) => marked(out.text(node)),
  this: () => THIS,
  super: () => SUPER,
  field_access: (node, out) => `${out.chain(node.childForFieldName("object"))}.${marked(out.field(node, "field"))}`,
  method_invocation: invocation.form,
  object_creation_expression: creation.form,
  cast_expression: (node, out) => `${nameChain(out.field(node, "type"))}.${CALL}`,
  array_access: item("array"),
  parenthesized_expression: first,
  null_literal: () => NOTHING,
  ...each("string_literal decimal_integer_literal true false", literal),
};

export const java: Language = {
  name: "Java",
  grammars: { java: /\.java$/ },
  syntax: { rules, forms },
  ...byNamespace,
  hasImplicitThis: true,
  hasOverloads: true,
};
