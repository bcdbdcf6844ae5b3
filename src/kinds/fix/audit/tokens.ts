import type { Node } from "web-tree-sitter";

/** A word, a literal or an operator of code that can bear on what a program does. */
export interface SourceToken {
  text: string;
  /** `name` is a variable's, which could be another without any effect. */
  sort: "name" | "member" | "string" | "literal" | "operator";
  line: number;
  /** A string that is meant for people, or a piece of one. */
  isProse?: boolean;
  /** It names an argument or an option. */
  isLabel?: boolean;
}

const TYPE_OR_IMPORT =
  /comment|^(type|type_(annotation|arguments|parameters?|alias_\w+|predicate_annotation)|interface_declaration|(function|method|abstract_method)_signature|ambient_declaration|accessibility_modifier|(future_)?import_\w+|use_declaration|(inner_)?attribute_item|(marker_)?annotation|package_\w+|pass_statement|ellipsis|assert_statement)$/;
const STRING = /^(\w*string(_literal)?|regex|char(acter)?_literal|rune_literal|text_block)$/;
const LITERAL = /^(integer|float|number|true|false|none|null|nil|undefined|\w+_literal)$/;
const IDLE =
  /^([()[\]{},;:.]|->|=>|::|let|const|var|export|final|readonly|public|private|protected|pub|mut|def|function)$/;
const LOGGING =
  /^(self\.|this\.)?_?(log(ger|ging)?|LOG(GER)?|console|tracing)(\.|::)(trace|debug|info|fine|Debugf?|Infof?)\b|^(trace|debug)!/;

/** Comments, docstrings, types, imports and logging. */
export function isInert(node: Node): boolean {
  const { type } = node;
  if (node.isNamed && TYPE_OR_IMPORT.test(type)) return true;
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

/** The children that count. Of a cast, that is only the value. */
export function liveChildren(node: Node): Node[] {
  if (/^(as|satisfies|non_null)_expression$/.test(node.type)) return node.namedChildren.slice(0, 1);
  if (node.type === "call" && /^(\w+\.)?cast$/.test(node.firstChild?.text ?? ""))
    return node.lastChild?.namedChildren.slice(1) ?? [];
  return node.children.filter((child) => !isInert(child));
}

export function tokensOf(root: Node): SourceToken[] {
  const tokens: SourceToken[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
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
      tokens.push({ text: unquoted(text), sort: "string", line, isProse: /\p{L}{2} \p{L}{2}/u.test(whole) });
    } else if (text !== "" && !IDLE.test(text)) {
      const isLabel = /^(keyword_argument|pair)$/.test(parent?.type ?? "") && parent?.firstChild?.id === node.id;
      tokens.push({ text, sort: sortOf(node), line, isLabel });
    }
  }
  return tokens;
}

function unquoted(literal: string): string {
  return /^\w{0,2}#*("""|'''|["'`/])(.*)\1[#a-z]*$/s.exec(literal)?.[2] ?? literal;
}

function sortOf(node: Node): SourceToken["sort"] {
  if (LITERAL.test(node.type)) return "literal";
  if (!node.isNamed) return "operator";
  const { parent } = node;
  const isOwnName = ["function", "attribute", "name", "field", "macro"].some(
    (field) => parent?.childForFieldName(field)?.id === node.id && !/declarator|parameter/.test(parent.type),
  );
  return node.type !== "identifier" || isOwnName || /^[A-Z]/.test(node.text) ? "member" : "name";
}

/** Two pieces of code that differ only in looks have the same. */
export function spelling(tokens: SourceToken[]): string {
  return `\0${tokens.map(({ text }) => text).join("\0")}\0`;
}

/** What the tokens do, whatever the variables are called and however a message is worded. */
export function deeds(tokens: SourceToken[]): SourceToken[] {
  return tokens
    .filter(({ sort, text, isProse }) => sort !== "name" && !isProse && !/^(=|:=|self|this|else)$/.test(text))
    .map((token) => (token.text === "elif" ? { ...token, text: "if" } : token));
}

const NOTHING = /^(None|null|nil|undefined)$/;
const CONVERSION =
  /^(super|str|bool|list|tuple|fspath|fsdecode|String|Boolean|toString|to_string|to_owned|into|clone|as_ref)$/;

/** Whether a condition only asks if a value is there. Such checks are often made to be safe, and change nothing. */
export function isPrecaution(condition: SourceToken[]): boolean {
  const operators = deeds(condition).filter(({ sort }) => sort !== "member");
  const isOwn = ({ text }: SourceToken) => NOTHING.test(text) || /^(if|is|not|is not|[!=]==?)$/.test(text);
  return operators.some(({ text }) => NOTHING.test(text)) && operators.every(isOwn);
}

/** Whether code only gives a value another form, which it often has already. */
export function onlyConverts(code: SourceToken[]): boolean {
  return code.length > 0 && code.every(({ sort, text }) => sort === "member" && CONVERSION.test(text));
}

/** Those of `tokens` that `others` have no counterpart for. */
export function without(tokens: SourceToken[], others: SourceToken[]): SourceToken[] {
  const left = new Map<string, number>();
  for (const { text } of others) left.set(text, (left.get(text) ?? 0) + 1);
  return tokens.filter(({ text }) => (left.set(text, (left.get(text) ?? 0) - 1).get(text) as number) < 0);
}
