import type { Node } from "web-tree-sitter";
import { FILE, lastStep, NOTHING, OPAQUE, THIS } from "../outline/outline.ts";
import type { Outliner } from "../outline/outliner.ts";
import { nameChain } from "../outline/type-chain.ts";
import {
  callOfFirst,
  calls,
  each,
  type Form,
  first,
  inner,
  type Language,
  literal,
  oneModule,
  type Rule,
  resultOfFirst,
  word,
} from "./language.ts";

const creation = calls((node, out) => nameChain(out.field(node, "type")), "type");

/** The name at the heart of a declarator, and its parameters if it declares a function and not a pointer to one. */
function unwrap(declarator: Node | null): { name: Node | null; parameters: Node | null } {
  let name = declarator;
  let parameters: Node | null = null;
  while (name?.type.endsWith("_declarator")) {
    parameters = name.type === "function_declarator" ? name.childForFieldName("parameters") : null;
    name = name.childForFieldName("declarator") ?? name.firstNamedChild;
  }
  return { name, parameters };
}

function pathOf(node: Node | null, out: Outliner): string {
  const written = out.text(node).replace(/<[^<>]*(<[^<>]*>[^<>]*)*>|\s/g, "");
  return written.replace(/^::/, "").replaceAll("::", ".");
}

function defineFunction(node: Node, out: Outliner): void {
  const { name, parameters } = unwrap(node.childForFieldName("declarator"));
  const path = pathOf(name, out).split(".");
  const own = path.pop() as string;
  const holder = path.at(-1) ?? out.outline.definitions[out.scope]?.name;
  const isStatic = out.scope === FILE && /^(\w+\s+)*static\s/.test(out.text(node).slice(0, 60));
  const types = parameters?.namedChildren.map((child) => out.field(child, "type")) ?? [];
  const visibility = isStatic ? "private" : undefined;
  out.define(node, "function", name, {
    name: own,
    ...(path.length > 0 && { owner: path.join(".") }),
    role: own === holder ? "constructor" : visibility,
    returns: out.type(node.childForFieldName("type")),
    signature: types.join(),
  });
}

/** Whether a variable in a function is an object that is made on the spot, as `Lock lock(&mutex)` is. */
function isConstructed(node: Node, declarator: Node, out: Outliner): boolean {
  const isNamed = /^(type_identifier|qualified_identifier|template_type)$/.test(
    node.childForFieldName("type")?.type ?? "",
  );
  const isPlain = /^\w+\s*([({]|$)/.test(out.text(declarator));
  return (
    isNamed &&
    isPlain &&
    (out.kind === "function" || out.kind === "closure") &&
    !out.field(node, "type").startsWith("std::")
  );
}

const declaration: Rule = (node, out) => {
  const isParameter = node.type.endsWith("parameter_declaration");
  // Those of a prototype are in no scope.
  if (isParameter && out.kind !== "function" && out.kind !== "closure") return;
  for (const declarator of node.childrenForFieldName("declarator")) {
    const { name, parameters } = unwrap(declarator);
    if (parameters && node.childForFieldName("default_value")) defineFunction(node, out);
    else if (parameters && !isParameter && out.kind !== "function") out.declaration(node);
    else if (/^auto\b/.test(out.field(node, "type")))
      out.declare(out.text(name), null, declarator.childForFieldName("value"));
    else out.declare(out.text(name), node.childForFieldName("type"));
    if (node.type === "declaration" && isConstructed(node, declarator, out)) creation.rule(node, out);
  }
};

const rules: Record<string, Rule> = {
  preproc_include: (node, out) => out.bind("#include", { module: out.field(node, "path").slice(1, -1) }),
  // Namespaces are not told apart: two functions of one name make the calls of both doubtful.
  namespace_definition(node, out) {
    for (const name of out.field(node, "name").split("::")) out.bind(name, { module: "" });
  },
  function_definition: defineFunction,
  preproc_function_def(node, out) {
    out.define(node, "function", node.childForFieldName("name"));
    const body = node.childForFieldName("value");
    for (const [, name] of out.text(body).matchAll(/(\w+)\s*\(/g)) out.call(`${OPAQUE}.${name}`, body);
  },
  lambda_expression: (node, out) => out.define(node, "closure", null),
  ...each<Rule>("class_specifier struct_specifier union_specifier", (node, out) => {
    if (!node.childForFieldName("body")) return;
    const bases = node.namedChildren.find(({ type }) => type === "base_class_clause")?.namedChildren ?? [];
    const alias = node.parent?.type === "type_definition" ? node.parent.childForFieldName("declarator") : null;
    const name = node.childForFieldName("name") ?? unwrap(alias).name;
    out.define(node, "class", name, {
      name: lastStep(pathOf(name, out)),
      bases: bases.flatMap((base) => (base.type === "access_specifier" ? [] : nameChain(out.text(base)))),
    });
  }),
  ...each(
    "declaration field_declaration parameter_declaration optional_parameter_declaration for_range_loop",
    declaration,
  ),
  using_declaration: (node, out) => out.declaration(node),
  call_expression: callOfFirst,
  new_expression: creation.rule,
  // It names a base, whose constructor it calls, or a member.
  field_initializer: (node, out) =>
    out.call(`${OPAQUE}.${lastStep(pathOf(node.firstNamedChild, out))}`, node.firstNamedChild),
};

const forms: Record<string, Form> = {
  ...each("identifier field_identifier", word),
  qualified_identifier(node, out) {
    const path = pathOf(node, out);
    // A project writes `::a::b` where it means another namespace than its own of that name.
    if (out.text(node).startsWith("::") && path.includes(".") && !path.startsWith("std."))
      return `${OPAQUE}.${lastStep(path)}`;
    return path.startsWith("std.") ? `${literal(node, out)}.${lastStep(path)}` : path;
  },
  ...each("template_function template_method", inner("name")),
  this: () => THIS,
  field_expression: (node, out) => `${inner("argument")(node, out)}.${inner("field")(node, out)}`,
  call_expression: resultOfFirst,
  new_expression: creation.form,
  pointer_expression: inner("argument"),
  parenthesized_expression: first,
  null: () => NOTHING,
  ...each("string_literal number_literal true false", literal),
};

/** Blanks the macro in `class EXPORT Name {`, which the grammar would read as a function. */
function withoutExportMacros(text: string): string {
  const marked =
    /\b((?:class|struct) +)([A-Z][A-Z\d_]{2,}(?:\([^()\n]*\))? +)(?=(?!final\b)\w+(?: +final)?\s*(?::[^:]|\{))/g;
  return text.replace(marked, (_all, keyword: string, macro: string) => keyword + " ".repeat(macro.length));
}

export const c: Language = {
  name: "C and C++",
  // A header may be either, and the grammar of C++ reads nearly all of C.
  grammars: { c: /\.c$/, cpp: /\.(h|cc|cpp|cxx|hh|hpp|hxx|inl|ipp)$/ },
  syntax: { rules, forms, tidy: withoutExportMacros },
  ...oneModule,
  headers: /\.(h\w*|inl|ipp)$/,
  hasImplicitThis: true,
  hasOverloads: true,
  hasOwners: true,
};
