import type { Node } from "web-tree-sitter";
import { withGrammar } from "../../../repository/code/parse.ts";
import type { Edit } from "../../../repository/diffs/hunks.ts";
import type { ChangedFile } from "./read-fix.ts";
import { behaviourTokens, isNullCheck, liveChildren, normalisedCode, onlyConverts, tokensOf } from "./tokens.ts";

/** A wrong version of one file of a fix. */
export interface Mutant {
  path: string;
  line: number;
  /** A mutant of a lower rank is more likely to behave differently from the fix. */
  rank: number;
  /** Describes the mutant by completing the sentence "The tests pass …". */
  change: string;
  text: string;
}

/** How a language spells the code that mutations insert. */
interface Snippets {
  yes: string;
  no: string;
  nothing: string;
  /** A value that any function may return. */
  empty?: string;
  crash?: string;
}

const COMPILED: Snippets = { yes: "true", no: "false", nothing: "{}" };
const SNIPPETS: Record<string, Snippets> = {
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
 * Mutants of the code that these edits add. `isOld` recognises code that was only moved or reformatted. Bounds are not
 * shifted, since that often gives an equivalent program.
 */
export async function mutantsOf(file: ChangedFile, edits: Edit[], isOld: (code: string) => boolean): Promise<Mutant[]> {
  const { path, grammar = "", after } = file;
  const snippets = SNIPPETS[grammar] ?? COMPILED;
  const isTouched = ({ startPosition: from, endPosition: to }: Node) =>
    edits.some(
      ({ newLine, added }) => added.length > 0 && from.row + 1 < newLine + added.length && to.row + 1 >= newLine,
    );
  const isNew = (node: Node) => isTouched(node) && !isOld(normalisedCode(tokensOf(node)));
  const read = (root: Node) => {
    const mutations: Mutation[] = [];
    const pending = [root];
    for (let node = pending.pop(); node; node = pending.pop()) {
      mutations.push(...mutationsOf(node, snippets, isNew));
      pending.push(...liveChildren(node).filter(isTouched).reverse());
    }
    return mutations.map(({ node, rank, text, change }) => ({
      path,
      rank,
      change,
      line: node.startPosition.row + 1,
      text: after.text.slice(0, node.startIndex) + text + after.text.slice(node.endIndex),
    }));
  };
  return (await withGrammar(grammar, after.text, read)) ?? [];
}

function quoteCode({ text }: Node): string {
  const flat = text.replace(/\s+/g, " ").trim();
  return `\`${flat.length > 100 ? `${flat.slice(0, 99)}…` : flat}\``;
}

function replacement(node: Node, rank: number, text: string): Mutation {
  return { node, rank, text, change: `with \`${text}\` in place of ${quoteCode(node)}` };
}

type IsNew = (node: Node) => boolean;

function mutationsOf(node: Node, snippets: Snippets, isNew: IsNew): Mutation[] {
  const { type } = node;
  if (CONDITIONAL.test(type) || type === "conditional_expression") return mutateCondition(node, snippets, isNew);
  if (STATEMENT.test(type) && hasEffect(node) && !isAlsoInherited(node) && isNew(node))
    return [{ node, rank: 2, text: snippets.nothing, change: `without ${quoteCode(node)}` }];
  if (BINARY.test(type)) return mutateOperation(node, isNew);
  if (type === "return_statement" || type === "arrow_function") return mutateReturnValue(node, snippets, isNew);
  return [];
}

/** Makes the condition always false, and always true. */
function mutateCondition(node: Node, snippets: Snippets, isNew: IsNew): Mutation[] {
  const whole = node.childForFieldName("condition") ?? liveChildren(node).filter((child) => child.isNamed)[1];
  const condition = whole?.type === "parenthesized_expression" ? whole.firstNamedChild : whole;
  if (!condition || condition.type === "let_condition" || !isNew(condition)) return [];
  // If the condition only gained an operand, `mutateOperation` drops that operand instead.
  if (logicalSides(condition).some((side) => !isNew(side))) return [];
  const consequence = node.childForFieldName("consequence");
  if (isNullCheck(tokensOf(condition))) return crashIn(consequence, snippets);

  const mutations: Mutation[] = [];
  if (!isEarlyReturn(node)) mutations.push(replacement(condition, 1, snippets.no));
  // Converting a value that needs no conversion does no harm.
  const isHarmless = onlyConverts(behaviourTokens(tokensOf(consequence ?? node)));
  if (!isHarmless) mutations.push(replacement(condition, 2, snippets.yes));
  return mutations;
}

/** Drops an operand of `and` or `or`, or swaps an arithmetic operator. */
function mutateOperation(node: Node, isNew: IsNew): Mutation[] {
  const [left, right] = logicalSides(node);
  if (left && right) {
    const dropped = (removed: Node, rest: Node): Mutation[] =>
      isNew(removed) && isCondition(node) && !isNullCheck(tokensOf(removed))
        ? [{ node, rank: 2, text: rest.text, change: `without the condition ${quoteCode(removed)}` }]
        : [];
    return [...dropped(left, right), ...dropped(right, left)];
  }
  const operator = node.childForFieldName("operator");
  const other = operator && SWAPS[operator.text];
  if (!operator || !other || !isNew(node)) return [];
  const change = `with \`${other}\` for \`${operator.text}\` in ${quoteCode(node)}`;
  return [{ node: operator, rank: 3, text: other, change }];
}

/** Negates a returned boolean, or returns nothing in place of another value. */
function mutateReturnValue(node: Node, snippets: Snippets, isNew: IsNew): Mutation[] {
  const isArrow = node.type === "arrow_function";
  const value = isArrow ? node.childForFieldName("body") : node.firstNamedChild;
  if (!value || value.type === "statement_block" || !isNew(isArrow ? value : node)) return [];
  if (value.text === snippets.yes) return [replacement(value, 3, snippets.no)];
  if (value.text === snippets.no) return [replacement(value, 3, snippets.yes)];
  if (!snippets.empty || /^(None|null|undefined|nil)$/.test(value.text) || isCallback(node)) return [];
  return [replacement(value, 3, snippets.empty)];
}

/** Replaces defensive code with a crash. Such a mutant passes only if no test reaches the code. */
function crashIn(block: Node | null, { crash }: Snippets): Mutation[] {
  const node =
    block && /block$|^compound/.test(block.type) ? liveChildren(block).find((child) => child.isNamed) : block;
  if (
    !node ||
    !crash ||
    !/statement|declaration|_expression$/.test(node.type) ||
    /^(ternary|conditional)/.test(block?.parent?.type ?? "")
  )
    return [];
  return [{ node, rank: 1, text: crash, change: `with a crash in place of ${quoteCode(node)}` }];
}

/** A method that calls the one that it overrides may only repeat what that does. */
function isAlsoInherited(statement: Node): boolean {
  let ancestor = statement.parent;
  while (ancestor && !/^(function|method)_(definition|declaration)$/.test(ancestor.type)) ancestor = ancestor.parent;
  return /\bsuper\b/.test(ancestor?.text ?? "") && statement.tree.rootNode.text.split(statement.text).length > 2;
}

/** An `if` at the top of a function that returns a variable unchanged is often only an optimisation. */
function isEarlyReturn(conditional: Node): boolean {
  const isFirst =
    conditional.parent && liveChildren(conditional.parent).find((child) => child.isNamed)?.id === conditional.id;
  const [keyword, value, ...rest] = tokensOf(conditional.childForFieldName("consequence") ?? conditional);
  return Boolean(isFirst) && keyword?.text === "return" && value?.type === "name" && rest.length === 0;
}

function logicalSides(node: Node): Node[] {
  const isLogical = /^(&&|\|\||and|or)$/.test(node.childForFieldName("operator")?.text ?? "");
  return isLogical ? ["left", "right"].flatMap((side) => node.childForFieldName(side) ?? []) : [];
}

/** Outside a condition, `a or b` supplies a default, which is often only defensive. */
function isCondition(node: Node): boolean {
  let ancestor = node.parent;
  while (ancestor && (BINARY.test(ancestor.type) || /^(parenthesized|unary|not)_/.test(ancestor.type)))
    ancestor = ancestor.parent;
  return CONDITIONAL.test(ancestor?.type ?? "") || ancestor?.type === "return_statement";
}

/** A callback's return value may be unused. */
function isCallback({ type, parent }: Node): boolean {
  return type === "arrow_function" && parent?.type === "arguments";
}

/** Assigning to a variable has no effect by itself, and a module's top-level statements are seldom what a fix is about. */
function hasEffect(statement: Node): boolean {
  const [first] = statement.namedChildren;
  const isFlow = CONDITIONAL.test(first?.type ?? "") || first?.type === "return_expression";
  if (isFlow || /^(module|program|source_file)$/.test(statement.parent?.type ?? "")) return false;
  const isBinding =
    first?.type === "assignment" &&
    first.childForFieldName("left")?.type !== "attribute" &&
    first.childForFieldName("left")?.type !== "subscript";
  return !isBinding && behaviourTokens(tokensOf(statement)).length > 0;
}
