import type { Node } from "web-tree-sitter";
import { dialectOf } from "../../repository/code/languages/languages.ts";
import { withGrammar } from "../../repository/code/parse.ts";

/** The names that the new lines of a test file take from other code, by the role in which they stand. */
export interface UsedNames {
  path: string;
  /** After a dot, as a key or a keyword, or as a member of a class. */
  members: Set<string>;
  /** On their own, where no local variable has that name. */
  bare: Set<string>;
  /** In a string or a data file, since tests patch and look up by name. */
  quoted: Set<string>;
  /** The fields of the file's own structs. */
  ownFields: Set<string>;
}

const WORD = /[\w$]+/g;
const TEXT = /string|^(text_block|jsx_text|regex_pattern|heredoc_content)$/;
const SCOPE = /^(block|statement_block)$/;
const MEMBER = /^(field|property|private_property|shorthand_(field|property))_identifier/;
const ACCESS = /^(\.|\?\.|::)$/;
/** In a text of several lines, which may be a program or a template, these look like code. */
const CODE_IN_TEXT = /(?<=\.)[\w$]+|[\w$]+(?=[(=])|\w*(_|[a-z][A-Z])\w*/g;

/** Each statement that makes local variables, with its field that names them. */
const BINDINGS: Record<string, string> = {
  assignment: "left",
  for_statement: "left",
  for_in_statement: "left",
  range_clause: "left",
  short_var_declaration: "left",
  var_spec: "name",
  const_spec: "name",
  variable_declarator: "name",
  let_declaration: "pattern",
};

/** Comments, titles, messages and the tests' own variables use no name. */
export async function usedNames(path: string, before: string, after: string): Promise<UsedNames> {
  const old = new Set(before.split("\n"));
  const lines = after.split("\n");
  const used: UsedNames = { path, members: new Set(), bare: new Set(), quoted: new Set(), ownFields: new Set() };
  const grammar = dialectOf(path)?.grammar;
  const read = (root: Node) => readUses(root, (row) => !old.has(lines[row] ?? ""), used);
  if (grammar && (await withGrammar(grammar, after, read))) return used;
  const added = lines.filter((line) => !old.has(line)).join("\n");
  return { ...used, quoted: new Set(withoutProse(added).match(WORD)) };
}

function readUses(root: Node, isNewRow: (row: number) => boolean, used: UsedNames): UsedNames {
  const fields = root.descendantsOfType("field_declaration");
  for (const name of fields.flatMap((field) => field.childrenForFieldName("name"))) used.ownFields.add(name.text);

  const locals = localsIn(root);
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.type.includes("comment") || isDocstring(node)) continue;
    if (node.isNamed && TEXT.test(node.type) && node.type !== "concatenated_string") {
      for (const word of namesInText(node, isNewRow)) used.quoted.add(word);
      pending.push(...node.children.filter(({ type }) => /interpolation|substitution/.test(type)));
    } else if (node.childCount > 0) {
      for (const child of node.children) pending.push(child);
    } else if (isNewRow(node.startPosition.row)) {
      if (isMember(node)) used.members.add(node.text);
      else if (!isLocal(node, locals)) used.bare.add(node.text);
    }
  }
  return used;
}

function isDocstring({ type, firstChild }: Node): boolean {
  return type === "expression_statement" && firstChild?.type === "string";
}

function namesInText({ text, startPosition }: Node, isNewRow: (row: number) => boolean): string[] {
  const lines = text.split("\n");
  const added = lines.filter((_line, index) => isNewRow(startPosition.row + index)).join("\n");
  if (!/\s/.test(text)) return added.match(WORD) ?? [];
  return lines.length > 1 ? (added.match(CODE_IN_TEXT) ?? []) : [];
}

function isMember(node: Node): boolean {
  const { parent } = node;
  if (MEMBER.test(node.type) || ACCESS.test(node.previousSibling?.text ?? "")) return true;
  if (parent?.type === "keyword_argument") return parent.firstChild?.id === node.id;
  // Go wraps a key in a node of its own.
  const key = parent?.type === "literal_element" ? parent : node;
  if (key.parent?.type === "keyed_element") return key.nextSibling?.text === ":";
  const isDefined = ["name", "left"].some((field) => parent?.childForFieldName(field)?.id === node.id);
  return isDefined && scopeOf(node)?.parent?.type === "class_definition";
}

/** A local variable hides other names from the end of its statement to the end of its block. */
interface Local {
  id: number;
  from: number;
  to: number;
}

function localsIn(root: Node): Map<string, Local[]> {
  const locals = new Map<string, Local[]>();
  for (const statement of root.descendantsOfType(Object.keys(BINDINGS))) {
    const scope = scopeOf(statement);
    if (!scope) continue;
    const from = (statement.childForFieldName("right") ?? statement).endIndex;
    const targets = statement.childrenForFieldName(BINDINGS[statement.type] as string);
    const names = targets.flatMap((target) => (/list$|^(tuple|array)/.test(target.type) ? target.children : target));
    for (const { id, text } of names.filter(({ type }) => type === "identifier"))
      locals.set(text, [...(locals.get(text) ?? []), { id, from, to: scope.endIndex }]);
  }
  return locals;
}

function isLocal({ id, type, text, startIndex }: Node, locals: Map<string, Local[]>): boolean {
  const hides = (local: Local) => local.id === id || (local.from <= startIndex && startIndex < local.to);
  return type === "identifier" && (locals.get(text) ?? []).some(hides);
}

function scopeOf(node: Node): Node | null {
  let scope = node.parent;
  while (scope && !SCOPE.test(scope.type)) scope = scope.parent;
  return scope;
}

/** Removes the strings that are more than a name. */
function withoutProse(text: string): string {
  return text.replace(/(["'])(?:\\.|(?!\1).)*\1/g, (string) => (string.includes(" ") ? "" : string));
}
