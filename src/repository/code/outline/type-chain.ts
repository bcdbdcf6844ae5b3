import { type Chain, CLASS, ITEM, LITERAL, OPAQUE, THIS } from "./outline.ts";

const NOISE = /["'*&?!]|\b(const|mut|dyn|impl|final|readonly|struct|class|volatile)\b|^\s*:/g;
const NULLS = /\|\s*(None|null|undefined)\b|\b(None|null|undefined)\s*\|/g;
const WRAPPER = /^(Final|ClassVar|Promise|Task|Box|Arc|Rc|Readonly|unique_ptr|shared_ptr|Annotated)$/;
const LIST_TYPES = [
  "[Ll]ist",
  "Sequence",
  "Iterable",
  "Iterator",
  "Collection",
  "[Ss]et",
  "Array",
  "ReadonlyArray",
  "ArrayList",
  "Vec",
  "vector",
  "IEnumerable",
  "IList",
];
const LIST = new RegExp(`^(${LIST_TYPES.join("|")})$`);
const BUILT_IN_TYPES = [
  "str",
  "[Ss]tring",
  "bytes?",
  "u?int\\d*",
  "[iuf](8|16|32|64|size)",
  "float\\d*",
  "double",
  "long",
  "char",
  "bool(ean)?",
  "number",
  "rune",
  "error",
  "array",
  "dict",
  "tuple",
  "(Weak|Hash|BTree)?Map",
  "Dictionary",
  "RegExp",
  "Date",
  "URL",
  "Uint8Array",
  "StringBuilder",
];
const BUILT_IN = new RegExp(`^(${BUILT_IN_TYPES.join("|")})$`);
/** These say nothing of a value, although they come from outside. */
const ANYTHING = /^(Any|any|[Oo]bject|unknown|dynamic|mixed|Union|Callable|var|auto)$/;
const LONGEST = 200;

/** Reads a written type of any language, without its pointers, nulls and arguments. */
export function typeChain(written: string): Chain {
  if (written.length > LONGEST) return OPAQUE;
  const text = written.replace(/&'\w+/g, "").replace(NULLS, "").replace(NOISE, " ").replace(/::|\\/g, ".").trim();
  const item = /^(?:\[\d*\]|\.\.\.)(.+)$|^(.+)\[\]$/s.exec(text);
  if (item) return `${typeChain(item[1] ?? item[2] ?? "")}.${ITEM}`;
  const [, name, inside] = /^([\w$]+(?:\.[\w$]+)*)\s*(?:[<[](.*)[>\]])?$/s.exec(text) ?? [];
  if (!name || (inside !== undefined && !isBalanced(inside))) return OPAQUE;
  const last = name.slice(name.lastIndexOf(".") + 1);
  // Python's `Optional` is only a note, and Java's is a class.
  if (inside && (WRAPPER.test(last) || (last === "Optional" && text.endsWith("]")))) return typeChain(inside);
  if (inside && /^[Tt]ype$/.test(last) && text.endsWith("]")) return `${typeChain(inside)}.${CLASS}`;
  if (inside && LIST.test(last)) return `${typeChain(inside)}.${ITEM}`;
  if (/^(Self|self|this|static)$/.test(last)) return THIS;
  if (ANYTHING.test(last)) return OPAQUE;
  return BUILT_IN.test(name) ? LITERAL : name;
}

/** False for the middle of a union such as `A<x> | B<y>`. */
function isBalanced(text: string): boolean {
  let depth = 0;
  for (const character of text.replaceAll("=>", "")) {
    if ("<[".includes(character)) depth++;
    else if (">]".includes(character) && --depth < 0) return false;
  }
  return true;
}

/** The name of a base class or an owner, without its arguments. */
export function nameChain(written: string): Chain {
  const name = /^[\s*&]*([\w$]+(?:(?:\.|::)[\w$]+)*)\s*($|[<[])/.exec(written)?.[1];
  return name?.replaceAll("::", ".") ?? OPAQUE;
}
