import type { Node } from "web-tree-sitter";
import { withGrammar } from "../../../repository/code/parse.ts";
import type { Edit } from "../../../repository/diffs/parse-diff.ts";
import type { ChangedFile } from "./read-fix.ts";
import { deeds, isPrecaution, liveChildren, onlyConverts, spelling, tokensOf } from "./tokens.ts";

/** A wrong version of one file of a fix. */
export interface Mutant {
  path: string;
  line: number;
  /** Those of a lower rank are likelier to be wrong in fact. */
  rank: number;
  /** Ends the sentence "The tests pass …". */
  change: string;
  text: string;
}

interface Words {
  yes: string;
  no: string;
  nothing: string;
  /** A value that any function may return. */
  empty?: string;
  crash?: string;
}

const COMPILED: Words = { yes: "true", no: "false", nothing: "{}" };
const WORDS: Record<string, Words> = {
  go: { ...COMPILED, crash: "panic(1)" },
  java: { ...COMPILED, crash: "throw new Error();" },
  python: { yes: "True", no: "False", nothing: "pass", empty: "None", crash: "raise SystemError" },
  ruby: { yes: "true", no: "false", nothing: "nil", empty: "nil" },
  ...Object.fromEntries(
    ["javascript", "typescript", "tsx"].map((name) => [
      name,
      { yes: "true", no: "false", nothing: ";", empty: "undefined", crash: "throw new Error();" },
    ]),
  ),
};

const CONDITIONAL = /^(if_(statement|expression)|elif_clause|ternary_expression|if)$/;
const STATEMENT = /^(expression|raise|throw|break|continue|defer|delete|assignment)_statement$/;
const BINARY = /^(binary_(expression|operator)|boolean_operator|binary)$/;
const SWAPS: Record<string, string> = { "+": "-", "-": "+", "*": "/", "/": "*" };

type Mutation = { node: Node; rank: number; text: string; change: string };

/**
 * Mutants of the code that these edits bring. `isOld` tells code that was only moved or laid out anew. Bounds are not
 * shifted, since that so often gives an equal program.
 */
export async function mutantsOf(file: ChangedFile, edits: Edit[], isOld: (code: string) => boolean): Promise<Mutant[]> {
  const { path, grammar = "", after } = file;
  const words = WORDS[grammar] ?? COMPILED;
  const isTouched = ({ startPosition: from, endPosition: to }: Node) =>
    edits.some(
      ({ newLine, added }) => added.length > 0 && from.row + 1 < newLine + added.length && to.row + 1 >= newLine,
    );
  const isNew = (node: Node) => isTouched(node) && !isOld(spelling(tokensOf(node)));
  const read = (root: Node) => {
    const found: Mutation[] = [];
    const pending = [root];
    for (let node = pending.pop(); node; node = pending.pop()) {
      found.push(...mutationsOf(node, words, isNew));
      pending.push(...liveChildren(node).filter(isTouched).reverse());
    }
    return found.map(({ node, rank, text, change }) => ({
      path,
      rank,
      change,
      line: node.startPosition.row + 1,
      text: after.text.slice(0, node.startIndex) + text + after.text.slice(node.endIndex),
    }));
  };
  return (await withGrammar(grammar, after.text, read)) ?? [];
}

function shown({ text }: Node): string {
  const flat = text.replace(/\s+/g, " ").trim();
  return `\`${flat.length > 100 ? `${flat.slice(0, 99)}…` : flat}\``;
}

function mutationsOf(node: Node, words: Words, isNew: (node: Node) => boolean): Mutation[] {
  const { type } = node;
  const swapped = (one: Node, rank: number, text: string): Mutation => ({
    node: one,
    rank,
    text,
    change: `with \`${text}\` in place of ${shown(one)}`,
  });

  if (CONDITIONAL.test(type) || type === "conditional_expression") {
    const whole = node.childForFieldName("condition") ?? liveChildren(node).filter((one) => one.isNamed)[1];
    const condition = whole?.type === "parenthesized_expression" ? whole.firstNamedChild : whole;
    if (!condition || condition.type === "let_condition" || !isNew(condition)) return [];
    // Of a condition that only gained a part, the parts are tried.
    if (logicalSides(condition).some((side) => !isNew(side))) return [];
    if (isPrecaution(tokensOf(condition))) return tripwireIn(node.childForFieldName("consequence"), words);
    // To convert a value that needs no converting does no harm.
    const isHarmless = onlyConverts(deeds(tokensOf(node.childForFieldName("consequence") ?? node)));
    return [
      ...(isShortCut(node) ? [] : [swapped(condition, 1, words.no)]),
      ...(isHarmless ? [] : [swapped(condition, 2, words.yes)]),
    ];
  }
  if (STATEMENT.test(type) && hasEffect(node) && !isAlsoInherited(node) && isNew(node))
    return [{ node, rank: 2, text: words.nothing, change: `without ${shown(node)}` }];
  if (BINARY.test(type)) {
    const [left, right] = logicalSides(node);
    if (left && right) {
      const dropped = (gone: Node, rest: Node): Mutation[] =>
        isNew(gone) && isCondition(node) && !isPrecaution(tokensOf(gone))
          ? [{ node, rank: 2, text: rest.text, change: `without the condition ${shown(gone)}` }]
          : [];
      return [...dropped(left, right), ...dropped(right, left)];
    }
    const operator = node.childForFieldName("operator");
    const other = operator && SWAPS[operator.text];
    if (!operator || !other || !isNew(node)) return [];
    return [
      { node: operator, rank: 3, text: other, change: `with \`${other}\` for \`${operator.text}\` in ${shown(node)}` },
    ];
  }
  const value =
    type === "return_statement"
      ? node.firstNamedChild
      : type === "arrow_function"
        ? node.childForFieldName("body")
        : null;
  if (!value || value.type === "statement_block" || !isNew(type === "arrow_function" ? value : node)) return [];
  if (value.text === words.yes || value.text === words.no)
    return [swapped(value, 3, value.text === words.yes ? words.no : words.yes)];
  return words.empty && !/^(None|null|undefined|nil)$/.test(value.text) && !isCallback(node)
    ? [swapped(value, 3, words.empty)]
    : [];
}

/** For code that may make no difference where it runs: a crash in its place passes only if no test reaches it. */
function tripwireIn(block: Node | null, { crash }: Words): Mutation[] {
  const node = block && /block$|^compound/.test(block.type) ? liveChildren(block).find((one) => one.isNamed) : block;
  if (
    !node ||
    !crash ||
    !/statement|declaration|_expression$/.test(node.type) ||
    /^(ternary|conditional)/.test(block?.parent?.type ?? "")
  )
    return [];
  return [{ node, rank: 1, text: crash, change: `with a crash in place of ${shown(node)}` }];
}

/** A method that calls the one that it overrides may only repeat what that does. */
function isAlsoInherited(statement: Node): boolean {
  let holder = statement.parent;
  while (holder && !/^(function|method)_(definition|declaration)$/.test(holder.type)) holder = holder.parent;
  return /\bsuper\b/.test(holder?.text ?? "") && statement.tree.rootNode.text.split(statement.text).length > 2;
}

/** A guard at the top of a function that hands back a variable as it came often only saves time. */
function isShortCut(conditional: Node): boolean {
  const isFirst =
    conditional.parent && liveChildren(conditional.parent).find((one) => one.isNamed)?.id === conditional.id;
  const [keyword, value, ...rest] = tokensOf(conditional.childForFieldName("consequence") ?? conditional);
  return Boolean(isFirst) && keyword?.text === "return" && value?.sort === "name" && rest.length === 0;
}

function logicalSides(node: Node): Node[] {
  const isLogical = /^(&&|\|\||and|or)$/.test(node.childForFieldName("operator")?.text ?? "");
  return isLogical ? ["left", "right"].flatMap((side) => node.childForFieldName(side) ?? []) : [];
}

/** Elsewhere `a or b` gives a default, which is often there only to be safe. */
function isCondition(node: Node): boolean {
  let holder = node.parent;
  while (holder && (BINARY.test(holder.type) || /^(parenthesized|unary|not)_/.test(holder.type)))
    holder = holder.parent;
  return CONDITIONAL.test(holder?.type ?? "") || holder?.type === "return_statement";
}

/** What it returns may be of no use to anybody. */
function isCallback({ type, parent }: Node): boolean {
  return type === "arrow_function" && parent?.type === "arguments";
}

/** Giving a value to a variable has none of its own, and setting up a module is seldom what a fix is about. */
function hasEffect(statement: Node): boolean {
  const [first] = statement.namedChildren;
  const isFlow = CONDITIONAL.test(first?.type ?? "") || first?.type === "return_expression";
  if (isFlow || /^(module|program|source_file)$/.test(statement.parent?.type ?? "")) return false;
  const isBinding =
    first?.type === "assignment" &&
    first.childForFieldName("left")?.type !== "attribute" &&
    first.childForFieldName("left")?.type !== "subscript";
  return !isBinding && deeds(tokensOf(statement)).length > 0;
}
