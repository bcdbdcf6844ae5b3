import { foldersAbove } from "../../../common/folders.ts";
import { ANY_NEW, CALL, EXPORTS, FILE, NOTHING, OPAQUE, SUPER, THIS } from "../outline/outline.ts";
import { nameChain } from "../outline/type-chain.ts";
import {
  byNamespace,
  callOfFirst,
  calls,
  each,
  type Form,
  first,
  item,
  type Language,
  literal,
  type Rule,
  resultOfFirst,
  signatureOf,
  word,
} from "./language.ts";

const creation = calls((node, out) => nameChain(out.field(node, "type")), "type");

const container: Rule = (node, out) => {
  const bases = node.namedChildren.find(({ type }) => type === "base_list")?.namedChildren ?? [];
  out.define(node, node.type === "interface_declaration" ? "interface" : "class", node.childForFieldName("name"), {
    bases: bases.flatMap((base) =>
      base.type === "argument_list" ? [] : nameChain(out.text(base).replace(/\(.*/s, "")),
    ),
    signature: `${node.namedChildren.find(({ type }) => type === "type_parameter_list")?.namedChildCount ?? ""}`,
  });
};

const typed: Rule = (node, out) =>
  out.declare(out.field(node, "name") || out.field(node, "left"), node.childForFieldName("type"));

const rules: Record<string, Rule> = {
  // A file is taken to be in its first namespace.
  ...each<Rule>("namespace_declaration file_scoped_namespace_declaration", (node, out) => {
    if (out.outline.namespace) return;
    out.outline.namespace = out.field(node, "name").replaceAll(".", "/");
    for (const module of foldersAbove(out.outline.namespace)) out.bind("*", { module });
  }),
  using_directive(node, out) {
    out.declaration(node);
    const [module = "", ...rest] = nameChain(out.text(node.lastNamedChild)).split(".");
    const name = out.field(node, "name") || "*";
    const meaning = { module, ...(rest.length > 0 && { value: rest.join(".") }) };
    out.bind(
      name,
      name === "*" && out.text(node).startsWith("global") ? { ...meaning, scope: EXPORTS, from: FILE } : meaning,
    );
  },
  ...each("class_declaration interface_declaration struct_declaration record_declaration enum_declaration", container),
  ...each<Rule>("method_declaration constructor_declaration local_function_statement", (node, out) =>
    out.define(node, "function", node.childForFieldName("name"), {
      role: node.type === "constructor_declaration" ? "constructor" : undefined,
      returns: out.type(node.childForFieldName("returns") ?? node.childForFieldName("type")),
      signature: signatureOf(node.childForFieldName("parameters"), out),
    }),
  ),
  property_declaration: (node, out) =>
    out.define(node, "function", node.childForFieldName("name"), {
      role: "property",
      returns: out.type(node.childForFieldName("type")),
    }),
  ...each<Rule>("lambda_expression anonymous_method_expression", (node, out) => out.define(node, "closure", null)),
  implicit_parameter: (node, out) => out.bind(out.text(node)),
  ...each("parameter foreach_statement declaration_pattern declaration_expression catch_declaration", typed),
  variable_declaration(node, out) {
    for (const child of node.namedChildren.filter(({ type }) => type === "variable_declarator"))
      out.declare(out.field(child, "name"), node.childForFieldName("type"), child.namedChild(1));
  },
  invocation_expression: callOfFirst,
  object_creation_expression: creation.rule,
  implicit_object_creation_expression(node, out) {
    const declaration = node.parent?.type === "variable_declarator" ? node.parent.parent : null;
    out.call(declaration ? nameChain(out.field(declaration, "type")) : ANY_NEW, node);
  },
  constructor_initializer: (node, out) => out.call(/^:\s*base/.test(out.text(node)) ? SUPER : THIS, node),
};

const forms: Record<string, Form> = {
  identifier: word,
  generic_name: first,
  this: () => THIS,
  base: () => SUPER,
  member_access_expression: (node, out) => `${out.chain(node.child(0))}.${out.chain(node.childForFieldName("name"))}`,
  conditional_access_expression: (node, out) =>
    `${out.chain(node.child(0))}.${out.chain(node.lastNamedChild?.childForFieldName("name"))}`,
  member_binding_expression: (node, out) => `${OPAQUE}.${out.chain(node.childForFieldName("name"))}`,
  invocation_expression: resultOfFirst,
  object_creation_expression: creation.form,
  cast_expression: (node, out) => `${nameChain(out.field(node, "type"))}.${CALL}`,
  element_access_expression: item("expression"),
  ...each("parenthesized_expression await_expression", first),
  null_literal: () => NOTHING,
  ...each("string_literal integer_literal boolean_literal", literal),
};

export const cSharp: Language = {
  name: "C#",
  grammars: { c_sharp: /\.cs$/ },
  syntax: { rules, forms },
  ...byNamespace,
  hasImplicitThis: true,
  hasOverloads: true,
  hasOpenClasses: true,
  hasGlobalImports: true,
  extendsOutside: true,
};
