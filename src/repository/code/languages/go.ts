import type { Node } from "web-tree-sitter";
import { folderOf } from "../../../common/folders.ts";
import { CALL, FILE, ITEM, NOTHING } from "../outline/outline.ts";
import type { Outliner } from "../outline/outliner.ts";
import { nameChain, typeChain } from "../outline/type-chain.ts";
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
  under,
  word,
} from "./language.ts";

/** Lists a type for each parameter or result, also where several share one. */
function typesIn(list: Node | null, out: Outliner): string[] {
  if (list?.type !== "parameter_list") return list ? [out.text(list)] : [];
  return list.namedChildren.flatMap((child) => {
    const type = (child.type.startsWith("variadic") ? "..." : "") + out.field(child, "type");
    return type ? Array<string>(child.childrenForFieldName("name").length || 1).fill(type) : [];
  });
}

const callable: Rule = (node, out) => {
  const receiver = node.childForFieldName("receiver");
  const parameters = node.childForFieldName("parameters");
  const result = node.childForFieldName("result");
  const name = node.childForFieldName("name");
  const results = typesIn(result, out);
  out.define(node, name ? "function" : "closure", name, {
    ...(receiver && { owner: nameChain(typesIn(receiver, out)[0] ?? "") }),
    returns: results[0] && typeChain(results[0]),
    signature: `${typesIn(parameters, out)};${results}`.replace(/\b\w+\.\b|\s/g, "").replaceAll("interface{}", "any"),
  });
  for (const child of [receiver, parameters, result].flatMap((list) =>
    list?.type === "parameter_list" ? list.namedChildren : [],
  )) {
    const type = typeChain((child.type.startsWith("variadic") ? "..." : "") + out.field(child, "type"));
    for (const parameter of child.childrenForFieldName("name")) out.bind(out.text(parameter), { type });
  }
};

/** Of a call with several results, only the first is followed. */
function bindValues(names: Node[], type: Node | null, values: Node | null, out: Outliner): void {
  const list = values?.namedChildren ?? [];
  for (const [index, name] of names.entries()) out.declare(out.text(name), type, list[index]);
}

const rules: Record<string, Rule> = {
  package_clause(node, out) {
    out.outline.namespace = out.text(node.firstNamedChild);
  },
  import_spec(node, out) {
    const module = out.field(node, "path").slice(1, -1);
    const alias = out.field(node, "name");
    const usual = /([^/.]+)(?:\.v\d+|\/v\d+)?$/.exec(module)?.[1]?.replace(/^go-|-go$/, "") ?? "";
    out.bind(alias === "." ? "*" : alias || usual, { module });
  },
  ...each("function_declaration method_declaration func_literal", callable),
  method_elem(node, out) {
    if (out.kind === "interface") callable(node, out);
  },
  type_spec(node, out) {
    const type = node.childForFieldName("type");
    const isInterface = type?.type === "interface_type";
    const interfaceBody = isInterface ? type : null;
    const body = type?.type === "struct_type" ? type.firstNamedChild : interfaceBody;
    const parts = body?.namedChildren ?? [];
    const bases = parts
      .filter((part) => /^(field_declaration|type_elem)$/.test(part.type) && !part.childForFieldName("name"))
      .map((part) => nameChain(out.field(part, "type") || out.text(part)));
    out.define(node, isInterface ? "interface" : "class", node.childForFieldName("name"), { bases });
    for (const part of parts.filter(({ type }) => type === "field_declaration"))
      bindValues(part.childrenForFieldName("name"), part.childForFieldName("type"), null, out);
    for (const base of bases) out.bind(base.slice(base.lastIndexOf(".") + 1), { type: base, from: FILE });
  },
  type_alias: (node, out) => out.bind(out.field(node, "name"), { value: nameChain(out.field(node, "type")) }),
  ...each<Rule>("var_spec const_spec", (node, out) =>
    bindValues(node.childrenForFieldName("name"), node.childForFieldName("type"), node.childForFieldName("value"), out),
  ),
  short_var_declaration: (node, out) =>
    bindValues(node.childForFieldName("left")?.namedChildren ?? [], null, node.childForFieldName("right"), out),
  range_clause(node, out) {
    const [key, value] = node.childForFieldName("left")?.namedChildren ?? [];
    out.bind(out.text(key));
    out.bind(out.text(value), { value: `${out.chain(node.childForFieldName("right"))}.${ITEM}` });
  },
  type_switch_statement: (node, out) => out.bindAll(node.childForFieldName("alias")),
  receive_statement: (node, out) => out.bindAll(node.childForFieldName("left")),
  call_expression: callOfFirst,
};

export const go: Language = {
  name: "Go",
  grammars: { go: /\.go$/ },
  syntax: {
    rules,
    forms: {
      identifier: word,
      selector_expression: member("operand", "field"),
      call_expression: resultOfFirst,
      index_expression: item("operand"),
      ...each("unary_expression slice_expression", inner("operand")),
      parenthesized_expression: first,
      ...each("composite_literal type_assertion_expression", (node: Node, out: Outliner) => {
        const type = typeChain(out.field(node, "type"));
        return type.endsWith(ITEM) ? literal(node, out) : `${type}.${CALL}`;
      }),
      nil: () => NOTHING,
      ...each("interpreted_string_literal raw_string_literal int_literal true false", literal),
    },
  },
  moduleOf: (path, namespace) =>
    folderOf(path) + (path.endsWith("_test.go") && /_test$/.test(namespace()) ? "#test" : ""),
  locate(written, _from, layout) {
    const roots = [...layout.manifests("go.mod")]
      .map(([folder, text]) => ({ folder, name: /^module\s+"?([^\s"]+)/m.exec(text)?.[1] ?? "" }))
      .sort((a, b) => b.name.length - a.name.length);
    const root = roots.find(({ name }) => `${written}/`.startsWith(`${name}/`));
    if (!root) return roots.length > 0 || !written.includes(".") ? "outside" : undefined;
    const module = under(root.folder, written.slice(root.name.length + 1));
    return layout.hasModule(module) ? { module } : undefined;
  },
  shows: "own",
  isStructural: true,
  hasOwners: true,
  hidesLowerCase: true,
};
