import type { Node } from "web-tree-sitter";
import type { Definition } from "./definition.ts";
import { headOf } from "./head-of.ts";

const FUNCTION_TYPES = [
  "(function|method|constructor)_declaration",
  "method_(elem|spec)",
  "function(_signature)?_item",
  "macro_definition",
  "annotation_type_element_declaration",
];
const FUNCTION = new RegExp(`^(${FUNCTION_TYPES.join("|")})$`);
const CONTAINER_TYPES = [
  "type_(spec|alias)",
  "(struct|enum|union|trait|mod|type)_item",
  "(class|interface|enum|record|annotation_type)_declaration",
  "enum_variant",
];
const CONTAINER = new RegExp(`^(${CONTAINER_TYPES.join("|")})$`);
const VALUE = /^((const|var)_spec|(field|constant)_declaration|(const|static)_item|enum_constant)$/;
const PARAMETER = ["parameter_declaration", "variadic_parameter_declaration", "parameter", "formal_parameter"];

/** The definitions under a node of Go, Rust or Java. */
export function typedDefinitions(node: Node, owner = ""): Definition[] {
  const field = (name: string) => node.childForFieldName(name);
  const inside = (parent: Node | null, name: string) =>
    parent?.namedChildren.flatMap((child) => typedDefinitions(child, name)) ?? [];
  const name = field("name")?.text ?? "";
  const define = (signature: string, shape = signature, definedName = name, holder = owner) => ({
    name: definedName,
    owner: holder,
    signature,
    shape,
    parameters: [],
  });
  const typeName = (holder: Node | null) => holder?.descendantsOfType("type_identifier")[0]?.text ?? "";

  // No test can use a private member.
  if (node.children.some(({ type, text }) => type === "modifiers" && /\bprivate\b/.test(text))) return [];
  if (FUNCTION.test(node.type)) {
    const signature = node.type === "macro_definition" ? `macro_rules! ${name}` : declared(node, field("body"));
    const types = field("parameters")
      ?.descendantsOfType(PARAMETER)
      .flatMap((part) => {
        const names = part.childrenForFieldName("name");
        return Array.from({ length: Math.max(1, names.length) }, () => part.childForFieldName("type")?.text);
      });
    const result = (field("result") ?? field("return_type") ?? field("type"))?.text;
    const shape = `${types} ${result} ${/^pub(lic)?\b/.test(signature)}`.replace(/\s+/g, "");
    return [define(signature, shape, name, field("receiver") ? typeName(field("receiver")) : owner)];
  }
  if (node.type === "impl_item") {
    const type = typeName(field("type"));
    const head = declared(node, field("body"));
    return field("trait") ? [define(head, head, type, "")] : inside(field("body"), type);
  }
  if (CONTAINER.test(node.type)) {
    const isGoStructOrInterface = /^(struct|interface)_type$/.test(field("type")?.type ?? "");
    // The fields of a tuple struct have no names, so they are part of its signature.
    const namedMembers = field("body")?.type.startsWith("ordered") ? null : field("body");
    const body = isGoStructOrInterface ? field("type") : namedMembers;
    const head = isGoStructOrInterface ? `${name} ${body?.type.slice(0, -"_type".length)}` : declared(node, body);
    const signature = /^type_(spec|alias)$/.test(node.type) ? `type ${head}` : head;
    return [define(signature, ""), ...inside(body, owner ? `${owner}.${name}` : name)];
  }
  if (VALUE.test(node.type)) {
    const holders = node.childrenForFieldName("declarator").concat(node);
    const value = holders[0]?.childForFieldName("value") ?? field("arguments") ?? field("tag") ?? field("body");
    const names = holders.flatMap((part) => part.childrenForFieldName("name").filter(({ isNamed }) => isNamed));
    const keyword = /^(const|var)_spec$/.exec(node.type)?.[1];
    const signature = [keyword, declared(node, value)].filter(Boolean).join(" ");
    return names.map(({ text }) => define(signature, field("type")?.text ?? "", text));
  }
  return /^(block|func_literal)$/.test(node.type) ? [] : inside(node, owner);
}

function declared(node: Node, body: Node | null): string {
  return headOf(node, body).replace(/^(@\w+(\([^()]*\))? )+(?!interface)|;$/g, "");
}
