import type { Node } from "web-tree-sitter";

/** A word, a literal or an operator of code that can bear on what a program does. */
export interface SourceToken {
  text: string;
  /** A `name` is a variable's name, which could change without any effect. */
  type: "name" | "member" | "string" | "literal" | "operator";
  line: number;
  /** A string that is meant for people, or a piece of one. */
  isProse?: boolean;
  /** It names an argument or an option. */
  isLabel?: boolean;
}

const TYPE_NODES = [
  "type",
  "type_(annotation|arguments|parameters?|alias_\\w+|predicate_annotation)",
  "interface_declaration",
  "(function|method|abstract_method)_signature",
  "ambient_declaration",
  "accessibility_modifier",
];
const IMPORT_NODES = ["(future_)?import_\\w+", "use_declaration"];
const METADATA_NODES = ["(inner_)?attribute_item", "(marker_)?annotation", "package_\\w+"];
const NO_OP_NODES = ["pass_statement", "ellipsis", "assert_statement"];
const INERT_NODE = new RegExp(
  `comment|^(${[...TYPE_NODES, ...IMPORT_NODES, ...METADATA_NODES, ...NO_OP_NODES].join("|")})$`,
);
const STRING = /^(\w*string(_literal)?|regex|char(acter)?_literal|rune_literal|text_block)$/;
const LITERAL = /^(integer|float|number|true|false|none|null|nil|undefined|\w+_literal)$/;
const PUNCTUATION_OR_MODIFIER =
  /^([()[\]{},;:.]|->|=>|::|let|const|var|export|final|readonly|public|private|protected|pub|mut|def|function)$/;
const LOGGER = /(self\.|this\.)?_?(log(ger|ging)?|LOG(GER)?|console|tracing)/.source;
const LOG_METHOD = /(\.|::)(trace|debug|info|fine|Debugf?|Infof?)\b/.source;
const LOGGING = new RegExp(`^${LOGGER}${LOG_METHOD}|^(trace|debug)!`);

/** Whether a node has no bearing on behaviour, as comments, docstrings, types, imports and logging do not. */
export function isInert(node: Node): boolean {
  const { type } = node;
  if (node.isNamed && INERT_NODE.test(type)) return true;
  const start = () => node.text.slice(0, 200);
  if (type === "expression_statement")
    return (
      /string$/.test(node.firstChild?.type ?? "") ||
      (node.firstChild?.type === "assignment" && !node.firstChild.childForFieldName("right")) ||
      LOGGING.test(start()) ||
      /^(__(all|version|slots)__|\w+: [\w.]*TypeAlias|\w+ = [\w.]*(TypeVar|ParamSpec|NewType)\()/.test(start())
    );
  if (type === "class_definition") return /^class \w+\([^)]*\b(TypedDict|Protocol)\b/.test(start());
  if (type === "subscript") return /^(\w+\.)?(Generic|Protocol)\[/.test(start());
  if (type === "decorator")
    return /^@[\w.]*\b(staticmethod|abstractmethod|override|final|no_type_check)$/.test(start());
  if (type === "export_statement") return !node.childForFieldName("declaration") && !node.childForFieldName("value");
  if (type === "if_statement") return /^if [\w.]*TYPE_CHECKING\b/.test(start());
  return type === "decorated_definition" && /^@[\w.]*overload\b/.test(start());
}

/** The children that bear on behaviour. Of a cast, that is only the value. */
export function liveChildren(node: Node): Node[] {
  if (/^(as|satisfies|non_null)_expression$/.test(node.type)) return node.namedChildren.slice(0, 1);
  if (node.type === "call" && /^(\w+\.)?cast$/.test(node.firstChild?.text ?? ""))
    return node.lastChild?.namedChildren.slice(1) ?? [];
  return node.children.filter((child) => !isInert(child));
}

/** A node that is not wanted is skipped with all that it holds. */
export function tokensOf(root: Node, isWanted = (_node: Node) => true): SourceToken[] {
  const tokens: SourceToken[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!isWanted(node)) continue;
    const isString = node.isNamed && STRING.test(node.type) && node.type !== "concatenated_string";
    if (!isString && node.childCount > 0) {
      for (const child of liveChildren(node).reverse()) pending.push(child);
      continue;
    }
    const { text } = node;
    const line = node.startPosition.row + 1;
    const { parent } = node;
    if (isString) {
      const whole = parent?.type === "concatenated_string" ? parent.text : text;
      tokens.push({ text: unquoted(text), type: "string", line, isProse: /\p{L}{2} \p{L}{2}/u.test(whole) });
    } else if (text !== "" && !PUNCTUATION_OR_MODIFIER.test(text)) {
      const isLabel = /^(keyword_argument|pair)$/.test(parent?.type ?? "") && parent?.firstChild?.id === node.id;
      tokens.push({ text, type: tokenTypeOf(node), line, isLabel });
    }
  }
  return tokens;
}

function unquoted(literal: string): string {
  return /^\w{0,2}#*("""|'''|["'`/])(.*)\1[#a-z]*$/s.exec(literal)?.[2] ?? literal;
}

function tokenTypeOf(node: Node): SourceToken["type"] {
  if (LITERAL.test(node.type)) return "literal";
  if (!node.isNamed) return "operator";
  const { parent } = node;
  const isOwnName = ["function", "attribute", "name", "field", "macro"].some(
    (field) => parent?.childForFieldName(field)?.id === node.id && !/declarator|parameter/.test(parent.type),
  );
  return node.type !== "identifier" || isOwnName || /^[A-Z]/.test(node.text) ? "member" : "name";
}

/** A text that is equal for two pieces of code which differ only in layout. */
export function normalisedCode(tokens: SourceToken[]): string {
  return `\0${tokens.map(({ text }) => text).join("\0")}\0`;
}

/** The tokens that decide what code does: all but variables' names and the wording of messages. */
export function behaviourTokens(tokens: SourceToken[]): SourceToken[] {
  return tokens
    .filter(({ type, text, isProse }) => type !== "name" && !isProse && !/^(=|:=|self|this|else)$/.test(text))
    .map((token) => (token.text === "elif" ? { ...token, text: "if" } : token));
}

const NULL = /^(None|null|nil|undefined)$/;
const CONVERSION =
  /^(super|str|bool|list|tuple|fspath|fsdecode|String|Boolean|toString|to_string|to_owned|into|clone|as_ref)$/;

/** Whether a condition only asks if a value is there. Such checks are often defensive, and change nothing. */
export function isNullCheck(condition: SourceToken[]): boolean {
  const operators = behaviourTokens(condition).filter(({ type }) => type !== "member");
  const belongsToCheck = ({ text }: SourceToken) => NULL.test(text) || /^(if|is|not|is not|[!=]==?)$/.test(text);
  return operators.some(({ text }) => NULL.test(text)) && operators.every(belongsToCheck);
}

/** Whether code only converts a value, which often has that type already. */
export function onlyConverts(code: SourceToken[]): boolean {
  return code.length > 0 && code.every(({ type, text }) => type === "member" && CONVERSION.test(text));
}

/** Those of `tokens` that `others` have no counterpart for. */
export function without(tokens: SourceToken[], others: SourceToken[]): SourceToken[] {
  const unmatched = new Map<string, number>();
  for (const { text } of others) unmatched.set(text, (unmatched.get(text) ?? 0) + 1);
  return tokens.filter(({ text }) => {
    const count = unmatched.get(text) ?? 0;
    unmatched.set(text, count - 1);
    return count <= 0;
  });
}
