import type { Node } from "web-tree-sitter";
import { type Chain, lastStep, NOTHING, OPAQUE, type OutlineDefinition, SUPER, THIS } from "../outline/outline.ts";
import type { Outliner } from "../outline/outliner.ts";
import { byNamespace, calls, each, type Form, first, type Language, literal, member, type Rule } from "./language.ts";

/** A name that starts at the root of all namespaces starts with this one, which every file has. */
const ROOT = "#root";

function pathChain(written: string): Chain {
  if (/^(self|static)$/.test(written)) return THIS;
  if (written === "parent") return SUPER;
  return /^[\w\\]+$/.test(written) ? written.replace(/^\\/, `${ROOT}.`).replaceAll("\\", ".") : OPAQUE;
}

const typeOf = (node: Node | null, out: Outliner) =>
  node ? pathChain(out.text(node).replace(/^\?|\|null$/g, "")) : undefined;

const ofFunction = calls((node, out) => out.chain(node.childForFieldName("function")), "function");
const ofMember = calls(member("object", "name"), "name");
const ofClass = calls(member("scope", "name"), "name");
const creation = calls((node, out) => out.chain(node.firstNamedChild), "");

const callable: Rule = (node, out) => {
  const name = node.childForFieldName("name");
  out.define(node, name ? "function" : "closure", name, {
    role: out.text(name) === "__construct" ? "constructor" : undefined,
    returns: typeOf(node.childForFieldName("return_type"), out),
  });
};

const rules: Record<string, Rule> = {
  php_tag(_node, out) {
    out.bind(ROOT, { module: "" });
    out.bind("*", { module: "" });
  },
  namespace_definition(node, out) {
    out.outline.namespace ||= out.field(node, "name").replaceAll("\\", "/");
  },
  namespace_use_declaration(node, out) {
    out.declaration(node);
    const prefix = node.childForFieldName("body") ? `${out.text(node.firstNamedChild)}\\` : "";
    for (const clause of node.descendantsOfType("namespace_use_clause")) {
      const value = (prefix + out.text(clause.firstNamedChild)).replace(/^\\/, "").replaceAll("\\", ".");
      out.bind(out.field(clause, "alias") || lastStep(value), { module: "", value });
    }
  },
  ...each<Rule>(
    "class_declaration interface_declaration trait_declaration enum_declaration anonymous_class",
    (node, out) => {
      const bases = node.namedChildren
        .filter(({ type }) => type === "base_clause" || type === "class_interface_clause")
        .flatMap(({ namedChildren }) => namedChildren.map((base) => pathChain(out.text(base))));
      out.define(node, node.type === "interface_declaration" ? "interface" : "class", node.childForFieldName("name"), {
        bases,
      });
    },
  ),
  use_declaration(node, out) {
    const traits = node.namedChildren
      .filter(({ type }) => type !== "use_list")
      .map((child) => pathChain(out.text(child)));
    (out.outline.definitions[out.scope] as OutlineDefinition | undefined)?.bases?.unshift(...traits);
  },
  ...each("function_definition method_declaration anonymous_function arrow_function", callable),
  ...each<Rule>("simple_parameter variadic_parameter property_promotion_parameter", (node, out) => {
    const name = out.field(node, "name");
    const type = typeOf(node.childForFieldName("type"), out);
    out.bind(name, node.type === "variadic_parameter" ? {} : { type });
    if (node.type === "property_promotion_parameter") out.bindField(name, { type });
  }),
  property_declaration(node, out) {
    const type = typeOf(node.childForFieldName("type"), out);
    for (const child of node.descendantsOfType("property_element"))
      out.bind(out.field(child, "name"), type ? { type } : { value: NOTHING });
  },
  assignment_expression(node, out) {
    const target = node.childForFieldName("left");
    const value = out.chain(node.childForFieldName("right"));
    const field = /^\$this->(\w+)$/.exec(out.text(target))?.[1];
    if (field) out.bindField(`$${field}`, { value, isLater: true });
    else if (target?.type === "variable_name") out.bind(out.text(target), { value });
    else if (target?.type === "list_literal") out.bindAll(target, ["variable_name"]);
  },
  foreach_statement: (node, out) => out.bindAll(node.namedChild(1), ["variable_name"]),
  function_call_expression: ofFunction.rule,
  ...each("member_call_expression nullsafe_member_call_expression", ofMember.rule),
  scoped_call_expression: ofClass.rule,
  object_creation_expression: (node, out) => out.call(out.chain(node.firstNamedChild), node.firstNamedChild),
};

const forms: Record<string, Form> = {
  ...each<Form>("name qualified_name relative_scope", (node, out) => pathChain(out.text(node))),
  variable_name: (node, out) => (out.text(node) === "$this" ? THIS : out.text(node)),
  ...each("member_access_expression nullsafe_member_access_expression", member("object", "name", "$")),
  function_call_expression: ofFunction.form,
  ...each("member_call_expression nullsafe_member_call_expression", ofMember.form),
  scoped_call_expression: ofClass.form,
  object_creation_expression: creation.form,
  parenthesized_expression: first,
  null: () => NOTHING,
  ...each("string encapsed_string integer boolean array_creation_expression", literal),
};

export const php: Language = { name: "PHP", grammars: { php: /\.php$/ }, syntax: { rules, forms }, ...byNamespace };
