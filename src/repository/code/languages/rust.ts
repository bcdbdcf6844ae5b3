import type { Node } from "web-tree-sitter";
import { folderOf, foldersAbove } from "../../../common/folders.ts";
import { CALL, type Chain, ITEM, lastStep, OPAQUE, THIS } from "../outline/outline.ts";
import type { Outliner } from "../outline/outliner.ts";
import { nameChain } from "../outline/type-chain.ts";
import { calls, each, type Form, first, inner, type Language, literal, member, type Rule, under } from "./language.ts";

const moduleOf = (path: string) => path.replace(/(^|\/)(mod|lib|main)\.rs$|\.rs$/, "");

/** In a module that is written inside the file, `super` is the file. */
function pathChain(written: string, out: Outliner): Chain {
  const chain = written
    .replace(/::<[^<>]*>/g, "")
    .replace(/\s+/g, "")
    .replaceAll("::", ".");
  if (!/^[\w.]+$/.test(chain)) return `${OPAQUE}.${lastStep(chain)}`;
  const own = chain.replace(/^Self\b/, THIS);
  return out.enclosing("module") === undefined ? own : own.replace(/^self\./, "").replace(/^super\b/, "self");
}

function bindUse(node: Node | null, prefix: string, out: Outliner): void {
  if (!node || node.type.endsWith("comment")) return;
  if (node.type.endsWith("use_list")) {
    const isScoped = node.type === "scoped_use_list";
    const path = isScoped ? `${prefix}${out.field(node, "path")}::` : prefix;
    for (const part of isScoped ? [node.childForFieldName("list")] : node.namedChildren) bindUse(part, path, out);
    return;
  }
  const written = prefix + (node.type === "use_as_clause" ? out.field(node, "path") : out.text(node));
  const value = pathChain(written.replace(/::(self|\*)$/, ""), out);
  const name = node.type === "use_wildcard" ? "*" : out.field(node, "alias") || lastStep(value);
  out.bind(name, name === value ? { module: value } : { value });
}

const callee: Form = (node, out) => {
  const written = node.childForFieldName("function");
  const bare = written?.type === "generic_function" ? written.childForFieldName("function") : written;
  return bare?.type === "field_expression" ? member("value", "field")(bare, out) : out.chain(bare);
};
const call = calls(callee, "function");

const variable: Rule = (node, out) => {
  const pattern = node.childForFieldName("pattern");
  if (pattern?.type !== "identifier") return bindPattern(pattern, out);
  out.declare(out.text(pattern), node.childForFieldName("type"), node.childForFieldName("value"));
};

/** A name in capitals is a variant or a constant. */
function bindPattern(pattern: Node | null, out: Outliner): void {
  for (const name of pattern?.descendantsOfType(["identifier", "shorthand_field_identifier"]) ?? [])
    if (/^[a-z_]/.test(out.text(name)) && name.parent?.type !== "scoped_identifier") out.bind(out.text(name));
}

function testMark(node: Node, out: Outliner): { isTest?: true } {
  let sibling = node.previousNamedSibling;
  while (sibling && /^attribute_item$|comment$/.test(sibling.type)) {
    if (/^#\[\s*((\w+::)*(test|bench)\b|cfg\((all\()?test\b)/.test(out.text(sibling))) return { isTest: true };
    sibling = sibling.previousNamedSibling;
  }
  return {};
}

/** Records that a macro implements these traits for some unknown type. */
function noteImplemented(node: Node, traits: string[], out: Outliner): void {
  if (traits.length > 0) out.define(node, "extension", null, { owner: OPAQUE, bases: traits.map(nameChain) });
}

const rules: Record<string, Rule> = {
  use_declaration(node, out) {
    out.declaration(node);
    bindUse(node.childForFieldName("argument"), "", out);
  },
  mod_item(node, out) {
    if (node.childForFieldName("body")) out.define(node, "module", node.childForFieldName("name"), testMark(node, out));
  },
  ...each<Rule>("function_item function_signature_item", (node, out) =>
    out.define(node, "function", node.childForFieldName("name"), {
      returns: out.type(node.childForFieldName("return_type")),
      ...testMark(node, out),
    }),
  ),
  closure_expression(node, out) {
    out.define(node, "closure", null);
    for (const child of node.childForFieldName("parameters")?.namedChildren ?? [])
      if (child.type !== "parameter") bindPattern(child, out);
  },
  ...each<Rule>("struct_item enum_item union_item", (node, out) =>
    out.define(node, "class", node.childForFieldName("name"), testMark(node, out)),
  ),
  ...each<Rule>("type_item macro_definition macro_invocation", (node, out) => {
    if (node.type !== "macro_invocation") out.define(node, "type", node.childForFieldName("name"));
    const written = [...out.text(node).matchAll(/\bimpl\b[^{;]{0,200}?([\w:]+)(?:<[^{;]{0,200}>)?\s+for\s/g)];
    noteImplemented(
      node,
      written.map(([, trait]) => trait as string),
      out,
    );
  }),
  attribute_item(node, out) {
    noteImplemented(node, /^#\[derive\((.*)\)/s.exec(out.text(node))?.[1]?.match(/[\w:]+/g) ?? [], out);
  },
  trait_item(node, out) {
    const bounds = node.childForFieldName("bounds")?.namedChildren.filter(({ type }) => type !== "lifetime") ?? [];
    out.define(node, "interface", node.childForFieldName("name"), {
      bases: bounds.map((child) => nameChain(out.text(child))),
    });
  },
  impl_item(node, out) {
    const owner = nameChain(out.field(node, "type"));
    const trait = out.field(node, "trait");
    out.define(node, "extension", null, {
      name: lastStep(owner),
      owner,
      bases: trait ? [nameChain(trait)] : [],
      ...testMark(node, out),
    });
  },
  field_declaration: (node, out) => out.declare(`$${out.field(node, "name")}`, node.childForFieldName("type")),
  ...each<Rule>("const_item static_item", (node, out) =>
    out.declare(out.field(node, "name"), node.childForFieldName("type")),
  ),
  ...each("let_declaration parameter", variable),
  ...each<Rule>("let_condition match_arm", (node, out) => {
    const pattern = node.childForFieldName("pattern");
    bindPattern(pattern?.type === "match_pattern" ? pattern.firstNamedChild : pattern, out);
  }),
  for_expression(node, out) {
    const pattern = node.childForFieldName("pattern");
    if (pattern?.type !== "identifier") return bindPattern(pattern, out);
    out.bind(out.text(pattern), { value: `${out.chain(node.childForFieldName("value"))}.${ITEM}` });
  },
  call_expression: call.rule,
  // A macro's arguments are not parsed, so what looks like a call in them is a doubtful one.
  token_tree(node, out) {
    const name = node.previousSibling;
    if (name?.type === "identifier" && out.text(node).startsWith("(")) out.call(`${OPAQUE}.${out.text(name)}`, name);
  },
};

export const rust: Language = {
  name: "Rust",
  grammars: { rust: /\.rs$/ },
  syntax: {
    rules,
    forms: {
      ...each<Form>("identifier scoped_identifier", (node, out) => pathChain(out.text(node), out)),
      self: () => THIS,
      field_expression: member("value", "field", "$"),
      call_expression: call.form,
      struct_expression: (node, out) => `${pathChain(out.field(node, "name"), out)}.${CALL}`,
      reference_expression: inner("value"),
      ...each("parenthesized_expression await_expression", first),
      ...each("string_literal integer_literal boolean_literal", literal),
    },
  },
  moduleOf,
  locate(written, from, layout) {
    if (written === "self") return { module: moduleOf(from) };
    if (written === "super") return { module: folderOf(moduleOf(from)) };
    if (written === "crate") {
      const isRoot = (folder: string) => ["lib.rs", "main.rs"].some((name) => layout.hasFile(under(folder, name)));
      const module = foldersAbove(from).find(isRoot);
      return module === undefined ? undefined : { module };
    }
    for (const [folder, text] of layout.manifests("Cargo.toml")) {
      const name = /^\[package\][^[]*?^name\s*=\s*"([^"]+)"/m.exec(text)?.[1];
      if (name?.replaceAll("-", "_") === written) return { module: under(folder, "src") };
    }
    return /^(std|core|alloc)$/.test(written) ? "outside" : undefined;
  },
  shows: "all",
  extendsOutside: true,
  hasOwners: true,
  hasBareModules: true,
};
