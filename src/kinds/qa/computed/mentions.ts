import type { Node } from "web-tree-sitter";
import { groupBy } from "../../../common/grouping.ts";
import { memo } from "../../../common/memo.ts";
import type { CodeFile } from "../../../repository/code/index/code-file.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { dialectOf } from "../../../repository/code/languages/languages.ts";
import { withGrammar } from "../../../repository/code/parse.ts";
import { termsOf } from "../../../repository/code/search/terms.ts";
import { isString, unquoted } from "./declared.ts";

/** A place where code writes a name, or a string that is just that name. */
export interface Mention {
  name: string;
  file: CodeFile;
  line: number;
  /** `holds` declares it, sets it, or copies it under the same name. `field` declares a member of a Go struct. */
  use: "reads" | "holds" | "field";
  /** It is no member and no key. */
  isBare: boolean;
  /** It is a member that is set to the variable of its own name, as in `self.size = size`. */
  isStore: boolean;
  /** The last name of the function of which it is a whole argument. */
  passedTo: string | undefined;
  /** The last names of all the functions in whose arguments it stands, itself or as part of a local variable. */
  within: string[];
  /** The member or key that it is stored under, perhaps negated or with a default, and the function that this is an argument of. */
  copiedTo: { name: string; callee: string | undefined } | undefined;
}

const NAMES = ["identifier", "property_identifier", "field_identifier", "string", "interpreted_string_literal"];
const SHORTHANDS = ["shorthand_property_identifier", "shorthand_property_identifier_pattern"];
const WRAPPERS = /^(attribute|subscript|(member|selector|subscript|index)_expression|expression_list|literal_element)$/;
const BINDING =
  /assignment(_expression|_statement)?$|^(keyword_argument|pair|keyed_element|variable_declarator|var_spec|short_var_declaration)$/;
const DECLARATION =
  /parameter|pattern|import|export_specifier|signature|_(definition|declaration)$|^(dotted_name|method_elem)$/;

export async function readSyntax<Item>(
  index: CodeIndex,
  file: CodeFile,
  read: (root: Node) => Item[],
): Promise<Item[]> {
  const grammar = dialectOf(file.path)?.grammar;
  return (grammar && (await withGrammar(grammar, (await index.lines(file)).join("\n"), read))) || [];
}

/** Finds where the project's own code uses a name. Comments and longer strings do not count. */
export class Mentions {
  private readonly byFile = new Map<CodeFile, Promise<Map<string, Mention[]>>>();

  constructor(private readonly index: CodeIndex) {}

  async of(name: string, like: CodeFile): Promise<Mention[]> {
    const terms = termsOf(name);
    const found: Mention[] = [];
    for (const file of this.index.files.values()) {
      if (file.role !== "source" || file.language !== like.language) continue;
      if (terms.every((term) => file.record.has(term))) found.push(...((await this.inFile(file)).get(name) ?? []));
    }
    return found;
  }

  private inFile(file: CodeFile): Promise<Map<string, Mention[]>> {
    return memo(this.byFile, file, async () => {
      const read = (root: Node) =>
        root
          .descendantsOfType([...NAMES, ...SHORTHANDS])
          .filter((node) => /^\w+$/.test(unquoted(node)) && /\w(_|[A-Z])/.test(node.text))
          .map((node) => mentionOf(node, file));
      return groupBy(await readSyntax(this.index, file, read), ({ name }) => name);
    });
  }
}

function mentionOf(node: Node, file: CodeFile): Mention {
  const name = unquoted(node);
  let whole = node;
  while (whole.parent && WRAPPERS.test(whole.parent.type) && whole.parent.lastNamedChild?.equals(whole))
    whole = whole.parent;
  const holder = whole.parent as Node;
  const value = carrierOf(whole);
  return {
    name,
    file,
    line: node.startPosition.row + 1,
    use: useOf(name, whole, holder),
    isBare: node.type === "identifier" && node.parent?.childForFieldName("attribute")?.equals(node) !== true,
    isStore: !whole.equals(node) && isSetTo(name, whole, holder),
    copiedTo: copyOf(value),
    passedTo: isString(whole) ? undefined : calleeOf(value.parent),
    within: [whole, ...usesOfLocal(whole)].flatMap(enclosingOf).flatMap((outer) => calleeOf(outer) ?? []),
  };
}

function isSetTo(variable: string, target: Node, binding: Node): boolean {
  const isTarget = BINDING.test(binding.type) && binding.firstNamedChild?.equals(target) === true;
  return isTarget && binding.lastNamedChild?.text === variable;
}

/** The expressions around a node, up to its statement. */
function enclosingOf(node: Node): Node[] {
  const enclosing: Node[] = [];
  for (let outer = node.parent; outer && !/(?<!assignment_)statement|block/.test(outer.type); outer = outer.parent)
    enclosing.push(outer);
  return enclosing;
}

/** The later uses of the local variable that a value goes into, as it does in `args = (value, "-v")`. */
function usesOfLocal(value: Node): Node[] {
  const binding = enclosingOf(value).findLast(({ type }) => BINDING.test(type));
  const local = binding?.firstNamedChild;
  if (!binding || !local || local.endIndex > value.startIndex || !/^\w+$/.test(local.text)) return [];
  let scope = binding.parent;
  while (scope && !/function|method|^func_/.test(scope.type)) scope = scope.parent;
  const names = scope?.descendantsOfType("identifier", binding.endPosition, scope.endPosition) ?? [];
  return names.filter(({ text }) => text === local.text);
}

/** For a list of arguments, the last name of the function that gets them. */
function calleeOf(list: Node | null): string | undefined {
  if (!list || !/^argument(s|_list)$/.test(list.type)) return undefined;
  return /\w+$/.exec(list.parent?.firstNamedChild?.text ?? "")?.[0];
}

/** The widest expression that only carries the value. */
function carrierOf(value: Node): Node {
  let whole = value;
  while (whole.parent && carries(whole.parent, whole)) whole = whole.parent;
  return whole;
}

function copyOf(whole: Node): Mention["copiedTo"] {
  const binding = whole.parent;
  const target = binding?.firstNamedChild;
  if (!binding || !target || !BINDING.test(binding.type) || target.equals(whole)) return undefined;
  const isLocal = !/^(keyword_argument|pair|keyed_element)$/.test(binding.type) && /^\w+$/.test(target.text);
  const name = /(\w+)["'\]]*$/.exec(target.text)?.[1];
  return name && !isLocal ? { name, callee: calleeOf(binding.parent) } : undefined;
}

/** Whether an expression gives this operand, its negation or a default. */
function carries(outer: Node, operand: Node): boolean {
  if (/^(parenthesized_expression|expression_list|literal_element|not_operator)$/.test(outer.type)) return true;
  if (outer.type === "ternary_expression") return !outer.firstNamedChild?.equals(operand);
  return ["||", "??", "or", "!"].includes(outer.childForFieldName("operator")?.text ?? "");
}

function useOf(name: string, whole: Node, holder: Node): Mention["use"] {
  if (holder.type === "field_declaration") return "field";
  if (SHORTHANDS.includes(whole.type)) return "holds";
  const plain = (text: string) => text.replace(/[^a-z\d]/gi, "").toLowerCase();
  if (BINDING.test(holder.type))
    return plain(holder.firstNamedChild?.text ?? "").endsWith(plain(name)) ? "holds" : "reads";
  const isDefault = ["value", "right"].some((field) => holder.childForFieldName(field)?.equals(whole));
  return DECLARATION.test(holder.type) && !isDefault ? "holds" : "reads";
}
