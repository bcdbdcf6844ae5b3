import type { Node } from "web-tree-sitter";
import { CALL, EXPORTS, FILE, ITEM, NOTHING, OPAQUE, SUPER, THIS, WHOLE } from "../outline/outline.ts";
import type { OutlineNote, Outliner } from "../outline/outliner.ts";
import { nameChain } from "../outline/type-chain.ts";
import { bindImported, importedBy, locateScript, moduleRules } from "./javascript-modules.ts";
import {
  callOfFirst,
  each,
  first,
  inner,
  item,
  type Language,
  literal,
  member,
  type Rule,
  resultOfFirst,
  word,
} from "./language.ts";

const DEFINING = /^(arrow_function|function_expression|generator_function|class)$/;
const WRAPPING = /^(parenthesized|as|satisfies)_expression$/;
const PATTERN_NAMES = ["identifier", "shorthand_property_identifier_pattern"];

function unwrapped(node: Node | null): Node | null {
  return node && WRAPPING.test(node.type) ? unwrapped(node.firstNamedChild) : node;
}

/** Gives a function or a class the name that it is assigned to. False if the value is neither. */
function nameValue(
  holder: Node,
  name: Node | null,
  value: Node | null,
  out: Outliner,
  more: OutlineNote = {},
): boolean {
  const bare = unwrapped(value);
  if (!name || !bare || !(DEFINING.test(bare.type) || (bare.type === "object" && out.scope === FILE))) return false;
  const place = { start: holder.startPosition.row + 1, line: name.startPosition.row + 1 };
  out.notes.set(bare.id, { name: out.text(name).replace(/["']/g, ""), ...place, ...more });
  return true;
}

function bindParameters(node: Node, out: Outliner): void {
  const list = node.childForFieldName("parameters")?.namedChildren ?? [node.childForFieldName("parameter")];
  for (const parameter of list) {
    const pattern = parameter?.childForFieldName("pattern") ?? parameter;
    const type = parameter?.childForFieldName("type");
    if (pattern?.type !== "identifier") out.bindAll(pattern, PATTERN_NAMES);
    else out.declare(out.text(pattern), type);
    if (/^(public|private|protected|readonly)\s/.test(out.text(parameter)))
      out.bindField(out.text(pattern), { type: out.type(type) });
  }
}

function roleOf(node: Node, out: Outliner): OutlineNote["role"] {
  if (node.type === "function_signature") return "overload";
  if (node.type === "method_signature" && out.kind === "class") return "overload";
  if (!node.type.includes("method")) return undefined;
  if (out.field(node, "name") === "constructor") return "constructor";
  return node.children.some(({ type }) => type === "get" || type === "set") ? "property" : undefined;
}

const callable: Rule = (node, out) => {
  const note = out.notes.get(node.id);
  const own = node.childForFieldName("name");
  const type = node.type;
  const isMethod = type.includes("method");
  const isHeld = out.kind === "class" || out.kind === "interface" || note?.owner !== undefined;
  const isLoose = isMethod ? !isHeld && !out.notes.has(node.parent?.id ?? 0) : !note && !type.endsWith("declaration");
  const role = isLoose ? "loose" : roleOf(node, out);
  const returns = out.type(node.childForFieldName("return_type"));
  out.define(node, note || own ? "function" : "closure", own, { role, returns, ...note });
  if (type !== "arrow_function" && (!isHeld || isLoose)) out.bind("this");
  bindParameters(node, out);
};

const container: Rule = (node, out) => {
  const clauses = node.namedChildren.filter(({ type }) => type === "class_heritage" || type === "extends_type_clause");
  const bases = clauses
    .flatMap((clause) => clause.namedChildren)
    .flatMap((part) => (part.type.endsWith("_clause") ? part.namedChildren : part))
    .flatMap((base) => (/^(type_arguments|comment)$/.test(base.type) ? [] : nameChain(out.text(base))));
  const note = out.notes.get(node.id);
  const name = node.childForFieldName("name");
  const kind = node.type === "interface_declaration" ? "interface" : "class";
  out.define(node, kind, name, { bases, ...(node.type === "class" && !note && { role: "loose" }), ...note });
};

const field: Rule = (node, out) => {
  const name = node.childForFieldName("name") ?? node.childForFieldName("property");
  const value = node.childForFieldName("value");
  if (out.kind !== "class" && out.kind !== "interface") return;
  if (!nameValue(node, name, value, out)) out.declare(out.text(name), node.childForFieldName("type"), value);
};

const rules: Record<string, Rule> = {
  ...moduleRules,
  ...each("function_declaration generator_function_declaration function_expression generator_function", callable),
  ...each("arrow_function method_definition abstract_method_signature", callable),
  function_signature(node, out) {
    out.notes.set(node.id, {});
    callable(node, out);
  },
  method_signature(node, out) {
    if (out.kind === "class" || out.kind === "interface") callable(node, out);
  },
  ...each("class_declaration abstract_class_declaration class interface_declaration", container),
  ...each<Rule>("type_alias_declaration enum_declaration", (node, out) =>
    out.define(node, "type", node.childForFieldName("name")),
  ),
  internal_module: (node, out) => out.define(node, "module", node.childForFieldName("name")),
  object(node, out) {
    if (out.notes.has(node.id)) out.define(node, "object", null, out.notes.get(node.id));
  },
  ...each("public_field_definition field_definition", field),
  property_signature(node, out) {
    if (node.parent?.type === "interface_body") field(node, out);
  },
  pair(node, out) {
    const key = node.childForFieldName("key");
    const value = node.childForFieldName("value");
    const isHeld = out.kind === "object" && out.notes.has(node.parent?.id ?? 0);
    if (key?.type === "computed_property_name" || unwrapped(value)?.type === "object") return;
    if (!nameValue(node, key, value, out, isHeld ? {} : { role: "loose" }) && isHeld)
      out.bind(out.text(key), { value: out.chain(value), from: FILE });
  },
  shorthand_property_identifier(node, out) {
    if (out.kind === "object" && out.notes.has(node.parent?.id ?? 0))
      out.bind(out.text(node), { value: out.text(node), from: FILE });
  },
  variable_declarator(node, out) {
    const name = node.childForFieldName("name");
    const value = node.childForFieldName("value");
    const module = importedBy(value, out);
    if (module !== undefined) bindImported(node, module, out);
    else if (name?.type !== "identifier") out.bindAll(name, PATTERN_NAMES);
    else if (!nameValue(node, name, value, out)) out.declare(out.text(name), node.childForFieldName("type"), value);
  },
  assignment_expression(node, out) {
    const target = node.childForFieldName("left");
    const value = node.childForFieldName("right");
    const path = out.text(target);
    const name = target?.childForFieldName("property") ?? null;
    if (target?.type === "identifier") return out.assign(path, out.chain(value));
    if (/^this\.#?[\w$]+$/.test(path)) return out.bindField(out.text(name), { value: out.chain(value), isLater: true });
    if (out.scope !== FILE) return;
    const owner = /^([\w$]+)\.prototype\.[\w$]+$/.exec(path)?.[1];
    const isExport = /^(module\.exports|(module\.)?exports\.[\w$]+)$/.test(path);
    const own = unwrapped(value)?.childForFieldName("name") ?? name;
    const local = path === "module.exports" ? own : name;
    const isNamed = nameValue(node, local, value, out, {
      ...(owner ? { owner } : !isExport && { role: "loose" }),
    });
    if (!isExport) return;
    if (!isNamed || value?.type === "object")
      out.declaration(value?.descendantsOfType("statement_block")[0] ? (target as Node) : node);
    const exported = path === "module.exports" ? WHOLE : out.text(name);
    out.bind(exported, { scope: EXPORTS, from: FILE, value: isNamed ? out.text(local) : out.chain(value) });
  },
  for_in_statement(node, out) {
    const target = node.childForFieldName("left");
    const isOfItems = target?.type === "identifier" && out.field(node, "operator") === "of";
    if (isOfItems) out.bind(out.text(target), { value: `${out.chain(node.childForFieldName("right"))}.${ITEM}` });
    else out.bindAll(target, PATTERN_NAMES);
  },
  catch_clause: (node, out) => out.bindAll(node.childForFieldName("parameter"), PATTERN_NAMES),
  call_expression: callOfFirst,
  ...each<Rule>("new_expression jsx_opening_element jsx_self_closing_element", (node, out) => {
    const callee = node.childForFieldName("constructor") ?? node.childForFieldName("name");
    if (node.type === "new_expression" || /^[A-Z]|\./.test(out.text(callee))) out.call(out.chain(callee), callee);
  }),
};

const BUILT_IN = /^(Map|Set|WeakMap|WeakSet|Array|RegExp|Date|URL|URLSearchParams|Headers|Promise|Uint8Array)$/;

export const javascript: Language = {
  name: "JavaScript and TypeScript",
  grammars: { typescript: /\.[cm]?ts$/, tsx: /\.tsx$/, javascript: /\.([cm]?js|jsx)$/ },
  syntax: {
    rules,
    forms: {
      identifier: word,
      this: () => THIS,
      super: () => SUPER,
      member_expression: member("object", "property"),
      call_expression: resultOfFirst,
      new_expression(node, out) {
        const made = inner("constructor")(node, out);
        return BUILT_IN.test(made) ? literal(node, out) : `${made}.${CALL}`;
      },
      subscript_expression: item("object"),
      as_expression: (node, out) => (node.namedChildCount > 1 ? OPAQUE : first(node, out)),
      ...each("parenthesized_expression await_expression non_null_expression satisfies_expression", first),
      ...each("null undefined", () => NOTHING),
      ...each("string template_string number true false array regex", literal),
    },
  },
  moduleOf: (path) => path,
  locate: locateScript,
  shows: "exports",
  hasOwners: true,
};
