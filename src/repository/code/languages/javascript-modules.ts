import { isBuiltin } from "node:module";
import { posix } from "node:path";
import type { Node } from "web-tree-sitter";
import { folderOf, foldersAbove } from "../../../common/folders.ts";
import { fieldsAt, listAt, parseJson, textAt, valueAt } from "../../../common/json.ts";
import { EXPORTS, FILE } from "../outline/outline.ts";
import type { Outliner } from "../outline/outliner.ts";
import type { ModuleLayout, ResolvedImport, Rule } from "./language.ts";

const ENDINGS = [".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts"];
const CONFIGS = ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"];

const unquoted = (text: string) => text.slice(1, -1);

/** The module that a `require(…)` or an awaited `import(…)` names. */
export function importedBy(value: Node | null, out: Outliner): string | undefined {
  if (value?.type !== "call_expression" && value?.type !== "await_expression") return undefined;
  return /^(?:require|await\s+import)\(\s*["']([^"']+)["']\s*\)$/.exec(out.text(value))?.[1];
}

/** The names of a declarator whose value is a module. */
export function bindImported(declarator: Node, module: string, out: Outliner): void {
  const pattern = declarator.childForFieldName("name");
  out.declaration(declarator);
  if (pattern?.type === "identifier") out.bind(out.text(pattern), { module });
  for (const part of pattern?.namedChildren ?? []) {
    const [, value, alias] = /^([\w$]+)(?:\s*:\s*([\w$]+))?$/.exec(out.text(part)) ?? [];
    if (value) out.bind(alias ?? value, { module, value });
    else out.bindAll(part, ["identifier", "shorthand_property_identifier_pattern"]);
  }
}

export const moduleRules: Record<string, Rule> = {
  import_statement(node, out) {
    out.declaration(node);
    const clause = node.firstNamedChild;
    const module = unquoted(out.field(node, "source") || (clause ? out.field(clause, "source") : ""));
    if (clause?.type === "import_require_clause") return out.bind(out.text(clause.firstNamedChild), { module });
    for (const part of clause?.type === "import_clause" ? clause.namedChildren : []) {
      if (part.type === "identifier") out.bind(out.text(part), { module, value: "default" });
      else if (part.type === "namespace_import") out.bind(out.text(part.firstNamedChild), { module });
      for (const child of part.type === "named_imports" ? part.namedChildren : [])
        out.bind(out.field(child, "alias") || out.field(child, "name"), { module, value: out.field(child, "name") });
    }
  },
  export_statement(node, out) {
    if (out.scope !== FILE) return;
    const declaration = node.childForFieldName("declaration");
    const value = node.childForFieldName("value");
    const module = unquoted(out.field(node, "source")) || undefined;
    const add = (name: string, value?: string) => out.bind(name, { scope: EXPORTS, from: FILE, module, value });
    if (declaration) {
      const isDefault = node.children.some(({ type }) => type === "default");
      const own = declaration.type === "ambient_declaration" ? (declaration.firstNamedChild as Node) : declaration;
      const named = own.childForFieldName("name") ? [own] : own.namedChildren;
      for (const name of named.map((child) => out.field(child, "name"))) add(isDefault ? "default" : name, name);
    } else if (value && /^(arrow_function|function_expression|class|object)$/.test(value.type)) {
      out.notes.set(value.id, { name: "default" });
      add("default", "default");
    } else if (value) {
      if (value.type === "identifier") out.declaration(node);
      add("default", out.chain(value));
    } else {
      out.declaration(node);
      const clause = node.namedChildren.find(({ type }) => type === "export_clause" || type === "namespace_export");
      if (!clause && module) add("*");
      if (clause?.type === "namespace_export") add(out.text(clause.firstNamedChild));
      for (const child of clause?.type === "export_clause" ? clause.namedChildren : [])
        add(out.field(child, "alias") || out.field(child, "name"), out.field(child, "name"));
    }
  },
};

/** A package's name is not followed, since it may be one of this repository's own, built into another place. */
export function locateScript(written: string, from: string, layout: ModuleLayout): ResolvedImport {
  if (isBuiltin(written)) return "outside";
  const places = /^\.\.?(\/|$)/.test(written) ? [posix.join(folderOf(from), written)] : aliased(written, from, layout);
  const module = places
    .map((place) => place.replace(/^\.$|\/$/, ""))
    .flatMap((place) => [
      ...ENDINGS.slice(0, 2).map((ending) => place.replace(/\.jsx?$/, "") + ending),
      place.replace(/\.([cm])js$/, ".$1ts"),
      place,
      ...ENDINGS.map((ending) => place + ending),
      ...ENDINGS.map((ending) => posix.join(place, `index${ending}`)),
    ])
    .find((path) => layout.hasFile(path) && layout.hasModule(path));
  return module === undefined ? undefined : { module };
}

/** Where `paths` and `baseUrl` of the nearest configuration that has either would look. */
function aliased(written: string, from: string, layout: ModuleLayout): string[] {
  for (const folder of foldersAbove(from)) {
    for (const text of CONFIGS.flatMap((name) => layout.manifests(name).get(folder) ?? [])) {
      const options = valueAt(parseJson(withoutComments(text)), "compilerOptions");
      const base = textAt(options, "baseUrl");
      const paths = fieldsAt(options, "paths");
      if (!base && Object.keys(paths).length === 0) continue;
      const targets = Object.entries(paths).flatMap(([pattern, list]) => {
        const [start = "", end] = pattern.split("*");
        const fits = end === undefined ? written === start : written.startsWith(start) && written.endsWith(end);
        const middle = written.slice(start.length, written.length - (end?.length ?? 0));
        return fits ? listAt(list, "").map((target) => String(target).replace("*", () => middle)) : [];
      });
      return [...targets, ...(base ? [written] : [])].map((target) => posix.join(folder, base, target));
    }
  }
  return [];
}

function withoutComments(text: string): string {
  const keep = (_all: string, string = "") => string;
  return text.replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, keep).replace(/,(\s*[}\]])/g, "$1");
}
