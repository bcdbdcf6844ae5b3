import type { Node } from "web-tree-sitter";
import { emptyBodyOf } from "./empty-body.ts";
import { type Splice, spliced } from "./splice.ts";

/** A statement at the top of a file, or a member of a class or a type, that brings in names. */
export interface Declaration {
  /** Equal for the same declaration in two versions of a file. */
  key: string;
  /** A `link` imports or exports names that are defined elsewhere. A `preamble` names the file's package. */
  sort: "function" | "container" | "value" | "link" | "preamble";
  names: string[];
  start: number;
  end: number;
  /** What precedes it on its line, and what must follow it, where it is put among others. */
  indent: string;
  separator: string;
  text: string;
  /** The text with nothing in its functions, and with no values where the language allows that. */
  stub: string;
  /** Of a function: its list of parameters. */
  parameters?: Splice & { count: number };
  members: Declaration[];
}

/** The grammars of the languages whose tests we run. */
export const DECLARING_GRAMMAR = /^(python|javascript|typescript|tsx|go|rust|java)$/;

const FUNCTION =
  /^(\w*function_(definition|declaration|item)|method_(definition|declaration)|constructor_declaration)$/;
const FUNCTION_VALUE = /^(arrow_function|function_expression|generator_function)$/;
const MEMBER_LIST = /^(block|\w+_body|(field_)?declaration_list|enum_variant_list|object)$/;
const LINK = /^(import_(from_)?statement|future_import_statement|import_declaration|use_declaration)$/;
const BINDING = /^(assignment|assignment_expression|variable_declarator|(public_)?field_definition|pair)$/;
const COMMA_SEPARATED = /^(object|enum_body|enum_variant_list)$/;
const WORD = /[\w$]+/g;

export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** The declarations among the children of a file's root, or of a list of members. `source` is the file's text. */
export function declarationsIn(parent: Node, grammar: string, source: string): Declaration[] {
  return parent.namedChildren.flatMap((node) => {
    if (grammar === "go" && node.type === "import_declaration") return goImports(node);
    return declarationOf(node, grammar, source) ?? [];
  });
}

function declarationOf(node: Node, grammar: string, source: string): Declaration | undefined {
  const start = startWithAttributes(node);
  const text = source.slice(start, node.endIndex);
  const common = {
    start,
    end: node.endIndex,
    indent: source.slice(source.lastIndexOf("\n", start) + 1, start).replace(/\S/g, " "),
    separator: separatorOf(node, grammar),
    text,
    stub: text,
    members: [],
  };
  const stubWith = (splices: Splice[]) => spliced(text, splices, start);

  if (node.type.startsWith("package_")) return { ...common, key: "package", sort: "preamble", names: [] };
  const inner = unwrapped(node);
  if (isLink(node, inner)) return { ...common, key: linkKeyOf(node, grammar), sort: "link", names: wordsOf(text) };

  const names = namesOf(node, inner);
  if (names.length === 0) return undefined;
  const key = keyOf(inner, names, grammar);
  const value = BINDING.test(inner.type)
    ? (inner.childForFieldName("right") ?? inner.childForFieldName("value"))
    : null;
  const callable = value && FUNCTION_VALUE.test(value.type) ? value : inner;
  const body = callable.childForFieldName("body");

  if (body && (FUNCTION.test(callable.type) || callable !== inner)) {
    const list = callable.childForFieldName("parameters");
    const stub = stubWith([{ ...rangeOf(body), text: emptyBodyOf(callable, grammar) }]);
    const parameters = list && { ...rangeOf(list), text: list.text, count: parameterCount(list) };
    return { ...common, key, sort: "function", names, stub, ...(parameters && { parameters }) };
  }
  const list = memberListOf(inner, value);
  if (list) {
    const members = declarationsIn(list, grammar, source);
    const stub = stubWith(members.map((member) => ({ start: member.start, end: member.end, text: member.stub })));
    return { ...common, key, sort: "container", names, stub, members };
  }
  const noValue = NO_VALUE[grammar];
  const stub = value && noValue ? stubWith([{ ...rangeOf(value), text: noValue }]) : text;
  return { ...common, key, sort: "value", names, stub };
}

/** The other languages' compilers need a value of the right type. */
const NO_VALUE: Record<string, string> = {
  python: "None",
  javascript: "undefined",
  typescript: "undefined as any",
  tsx: "undefined as any",
};

function rangeOf({ startIndex, endIndex }: Node): { start: number; end: number } {
  return { start: startIndex, end: endIndex };
}

function separatorOf(node: Node, grammar: string): string {
  const isRustField = grammar === "rust" && node.type === "field_declaration";
  if (isRustField || COMMA_SEPARATED.test(node.parent?.type ?? "")) return ",";
  return /field_definition$/.test(node.type) ? ";" : "";
}

/** Rust's attributes are siblings of what they describe. */
function startWithAttributes(node: Node): number {
  let first = node;
  while (first.previousNamedSibling?.type === "attribute_item") first = first.previousNamedSibling;
  return first.startIndex;
}

/** The node that holds the name, inside an export, decorators or a statement. */
function unwrapped(node: Node): Node {
  const field = ["definition", "declaration", "declarator"].map((name) => node.childForFieldName(name)).find(Boolean);
  if (field) return unwrapped(field);
  const isWrapper = /^(expression_statement|(lexical|variable|type)_declaration)$/.test(node.type);
  return isWrapper && node.firstNamedChild ? node.firstNamedChild : node;
}

function isLink(node: Node, inner: Node): boolean {
  if (LINK.test(node.type)) return true;
  if (node.type === "mod_item") return !node.childForFieldName("body");
  if (node.type === "export_statement") return inner === node && !node.childForFieldName("value");
  return inner.type === "variable_declarator" && /^require\(/.test(inner.childForFieldName("value")?.text ?? "");
}

/** A name may be imported twice in Python and Java. Elsewhere, the new statement about a module replaces the old one. */
function linkKeyOf({ text }: Node, grammar: string): string {
  if (grammar === "python" || grammar === "java") return text;
  if (grammar === "rust") return text.replace(/::(\{.*|\w+;)$/s, "");
  const [keyword] = /^\w+( type)?/.exec(text) ?? [];
  return `${keyword} ${/["'](.*?)["']/.exec(text)?.[1] ?? ""}`;
}

/** Go refuses an import that is not used, so each stands alone. */
function goImports(declaration: Node): Declaration[] {
  return declaration.descendantsOfType("import_spec").map((spec) => {
    const path = spec.childForFieldName("path")?.text.slice(1, -1) ?? "";
    const folder =
      path
        .replace(/[/.]v\d+$/, "")
        .split("/")
        .at(-1) ?? "";
    const name = spec.childForFieldName("name")?.text ?? folder.replace(/^go-|-go$/, "");
    const text = `import ${spec.text}`;
    const layout = { ...rangeOf(declaration), indent: "", separator: "" };
    return { ...layout, key: text, sort: "link", names: [name], text, stub: text, members: [] };
  });
}

function namesOf(node: Node, inner: Node): string[] {
  if (/^(const|var)_declaration$/.test(node.type)) {
    const specs = node.descendantsOfType(["const_spec", "var_spec"]);
    return specs.flatMap((spec) => spec.childrenForFieldName("name").map(({ text }) => text));
  }
  if (/^(shorthand_)?property_identifier$/.test(inner.type)) return [inner.text];
  if (inner.type === "impl_item") return wordsOf(inner.childForFieldName("type")?.text ?? "").slice(0, 1);
  const target = ["name", "left", "property", "key"].map((name) => inner.childForFieldName(name)).find(Boolean);
  const isDeclaring = inner.type !== "augmented_assignment" && !/^(call|binary|member)_/.test(inner.type);
  return target && isDeclaring && !/^(for|while)_/.test(inner.type) ? wordsOf(target.text).slice(-1) : [];
}

function keyOf(inner: Node, names: string[], grammar: string): string {
  const field = (name: string) => inner.childForFieldName(name);
  if (inner.type === "impl_item") return `impl ${field("trait")?.text ?? ""} ${names[0]}`;
  const receiver = field("receiver")?.descendantsOfType("type_identifier")[0]?.text ?? "";
  const parameters = field("parameters");
  // Java's overloads are told apart by their parameters.
  const arity = grammar === "java" && parameters ? parameterCount(parameters) : "";
  return `${receiver} ${field("left")?.text ?? names[0]} ${arity}`;
}

function parameterCount(list: Node): number {
  const declared = list.namedChildren.filter(({ type }) => !type.includes("comment"));
  // In Go, `a, b int` is one node.
  return declared.reduce((total, node) => total + Math.max(1, node.childrenForFieldName("name").length), 0);
}

function memberListOf(inner: Node, value: Node | null): Node | undefined {
  const candidates = [
    inner.childForFieldName("body"),
    value?.type === "class" ? value.childForFieldName("body") : value,
    inner.type === "type_spec" ? inner.childForFieldName("type")?.firstNamedChild : null,
  ];
  return candidates.find((node) => node && MEMBER_LIST.test(node.type)) ?? undefined;
}
