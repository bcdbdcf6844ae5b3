import type { Node } from "web-tree-sitter";
import { foldersAbove } from "../../../common/folders.ts";
import { FILE, ITEM, NOTHING, type OutlineDefinition, SUPER, THIS } from "../outline/outline.ts";
import type { Outliner } from "../outline/outliner.ts";
import { nameChain } from "../outline/type-chain.ts";
import {
  callOfFirst,
  each,
  first,
  item,
  type Language,
  literal,
  type ModuleLayout,
  member,
  type ResolvedImport,
  type Rule,
  resultOfFirst,
  under,
  word,
} from "./language.ts";

/** Bases that bring no method of their own. */
const EMPTY_BASE = /(^|\.)(object|Generic|Protocol|ABC)$/;

function bindParameters(node: Node, out: Outliner, isMethod: boolean): void {
  for (const [index, parameter] of (node.childForFieldName("parameters")?.namedChildren ?? []).entries()) {
    const [, stars, name = ""] = /^(\**)([\p{L}\p{N}_]*)/u.exec(out.text(parameter)) ?? [];
    if (isMethod && index === 0 && !stars) out.bind(name, { value: THIS });
    else out.declare(name, stars ? undefined : parameter.childForFieldName("type"));
  }
}

function bindTarget(target: Node | null, out: Outliner): void {
  if (target?.type === "identifier") out.bind(out.text(target), { isLater: true });
  else if (target && /pattern|tuple|list|target/.test(target.type))
    for (const part of target.namedChildren) bindTarget(part, out);
}

function roleOf(decorators: string, isConstructor: boolean): OutlineDefinition["role"] {
  if (/^@(\w+\.)?overload\b/m.test(decorators)) return "overload";
  if (/^@[\w.]*(property|\.[gs]etter|\.deleter)\s*$/m.test(decorators)) return "property";
  return isConstructor ? "constructor" : undefined;
}

const loop: Rule = (node, out) => {
  const target = node.childForFieldName("left");
  if (target?.type !== "identifier") return bindTarget(target, out);
  out.bind(out.text(target), { value: `${out.chain(node.childForFieldName("right"))}.${ITEM}` });
};

const rules: Record<string, Rule> = {
  decorated_definition(node, out) {
    const parts = node.namedChildren;
    const marks = parts.slice(0, -1).map((child) => out.text(child));
    out.notes.set(parts.at(-1)?.id ?? 0, { start: node.startPosition.row + 1, marks: marks.join("\n") });
  },
  decorator(node, out) {
    const callee = node.firstNamedChild;
    if (callee?.type !== "call") out.call(out.chain(callee), callee);
  },
  function_definition(node, out) {
    const { marks = "", ...note } = out.notes.get(node.id) ?? {};
    const name = node.childForFieldName("name");
    const isInClass = out.kind === "class";
    const role = roleOf(marks, isInClass && out.text(name) === "__init__");
    out.define(node, "function", name, { ...note, role, returns: out.type(node.childForFieldName("return_type")) });
    bindParameters(node, out, isInClass && !/^@staticmethod/m.test(marks));
  },
  lambda(node, out) {
    out.define(node, "closure", null);
    bindParameters(node, out, false);
  },
  class_definition(node, out) {
    const { marks: _marks, ...note } = out.notes.get(node.id) ?? {};
    const written = (node.childForFieldName("superclasses")?.namedChildren ?? []).flatMap((base) =>
      /keyword_argument|comment/.test(base.type) ? [] : nameChain(out.text(base)),
    );
    const kind = written.some((base) => /(^|\.)Protocol$/.test(base)) ? "interface" : "class";
    const bases = written.filter((base) => !EMPTY_BASE.test(base));
    out.define(node, kind, node.childForFieldName("name"), { ...note, bases });
  },
  assignment(node, out) {
    const target = node.child(0);
    const form = target?.type;
    if (form !== "identifier" && form !== "attribute") return bindTarget(target, out);
    const name = out.text(target);
    if (form === "attribute" && !/^self\.\w+$/.test(name)) return;
    const type = out.type(node.childForFieldName("type"));
    const meaning =
      type === undefined ? { value: out.chain(node.childForFieldName("right")), isLater: true as const } : { type };
    if (form === "identifier") out.bind(name, meaning);
    else out.bindField(name.slice("self.".length), meaning);
  },
  ...each("for_statement for_in_clause", loop),
  as_pattern_target: (node, out) => bindTarget(node, out),
  named_expression: (node, out) => bindTarget(node.childForFieldName("name"), out),
  global_statement(node, out) {
    for (const name of node.namedChildren) out.bind(out.text(name), { scope: FILE, isLater: true });
  },
  import_statement(node, out) {
    out.declaration(node);
    for (const child of node.childrenForFieldName("name")) {
      const alias = out.field(child, "alias");
      const module = alias ? out.field(child, "name") : (out.text(child).split(".", 1)[0] as string);
      out.bind(alias || module, { module });
    }
  },
  import_from_statement(node, out) {
    out.declaration(node);
    const module = out.field(node, "module_name");
    const names = node.childrenForFieldName("name");
    if (names.length === 0) out.bind("*", { module });
    for (const child of names) {
      const alias = out.field(child, "alias");
      const value = alias ? out.field(child, "name") : out.text(child);
      out.bind(alias || value, { module, value });
    }
  },
  call: callOfFirst,
};

function locate(written: string, from: string, layout: ModuleLayout): ResolvedImport {
  const dots = written.length - written.replace(/^\.+/, "").length;
  const parts = written.slice(dots).split(".");
  const path = parts.join("/");
  const above = foldersAbove(from);
  if (dots > 0) {
    const module = under(above[dots - 1] ?? "..", path);
    return layout.hasModule(module) ? { module } : undefined;
  }
  const isPackage = (folder: string) => layout.hasFile(under(folder, "__init__.py"));
  const tops = layout
    .modulesNamed(parts[0] as string)
    .filter((top) => !foldersAbove(top).some((folder) => folder !== "" && isPackage(folder)));
  if (tops.length === 0) return "outside";
  const roots = tops.map((top) => foldersAbove(top)[0] as string).filter((root) => layout.hasModule(under(root, path)));
  const installed = roots.filter((root) => /(^|\/)(src|lib)$/.test(root) || isPackage(under(root, parts[0] as string)));
  const root = above.find((folder) => roots.includes(folder)) ?? (installed.length === 1 ? installed[0] : undefined);
  return root === undefined ? undefined : { module: under(root, path) };
}

export const python: Language = {
  name: "Python",
  grammars: { python: /\.pyi?$/ },
  syntax: {
    rules,
    forms: {
      identifier: word,
      attribute: member("object", "attribute"),
      call(node, out) {
        const result = resultOfFirst(node, out);
        return result === "super.()" ? SUPER : result;
      },
      subscript: item("value"),
      none: () => NOTHING,
      ...each("parenthesized_expression await", first),
      ...each("string concatenated_string integer float true false list dictionary set tuple", literal),
      ...each("list_comprehension dictionary_comprehension set_comprehension", literal),
    },
  },
  // A stub stands beside its module, and is no second definition of it.
  moduleOf: (path) => path.replace(/(^|\/)__init__\.py$|\.py$/, ""),
  locate,
  shows: "all",
};
