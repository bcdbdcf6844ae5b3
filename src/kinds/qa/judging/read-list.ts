import { parseJson } from "../../../common/json.ts";
import { PATH, RANGE, withoutLinks, withPlainLines } from "./citations.ts";

/** One entry of an answer's list. It has a name, or a path and lines. */
export interface ListedItem {
  path?: string | undefined;
  /** Its parts, the outermost first. */
  name?: string[] | undefined;
  lines?: [first: number, last: number] | undefined;
  /** In prose, the places that stand near a name which has none of its own. */
  near?: ListedItem[] | undefined;
  /** Prose names it only by the way. */
  isAside?: boolean;
  /** Prose says that the setting or the route is defined in this file. */
  isDefining?: boolean;
}

export const NAME = String.raw`[#$\p{L}_][\p{L}\p{N}_$]*(?:(?:\.#?|::|#|->|\\)[$\p{L}_][\p{L}\p{N}_$]*){0,8}`;
const PLACE = new RegExp(String.raw`(${PATH})(?:[:#]${RANGE})?(?:(?:\s?::\s?|:|#)(${NAME}))?`, "gu");
const BULLET = /^\s*(?:[-*+•|]|\d+[.)])\s+/;
const REMARK = /\s(?:[-–—]|\/\/|#)\s|:\s|\s\(/;
const HEADING = /^#+ [^`]*$/;
const TABLE_RULE = /^\s*\|?\s*:?-{2,}:?\s*\|/;
/** Words of English in a row, as no entry of a list has them before its remark. */
const SENTENCE = /(?<![\w`./:-])(?:\p{L}[\p{Ll}'’]*,? ){2}\p{Ll}+(?![\w`(]|[./:]\S)/u;
const SMALL_WORD = /\b(the|an?|is|are|was|do|does|it|its|that|this|these|to|by|not|only|then|calls?|which|also|I)\b/i;
/** A sentence of one word, or a remark under a label, such as `Done.` and `Note: these are all`. */
const ASIDE = /^[*_(]*\p{Lu}\p{Ll}+([.!][*_)]*\s*$|[*_]*:[*_]* \S+ )(?!.*::)/u;
export const CODE_LIKE = /^(?!e\.g$|i\.e$).*([a-z][A-Z]|\w[_.]\w|::)|^_/;
const MAX_CLAIMS = 20_000;

/** Whatever can earn credit is a claim, so no way of writing many names is cheaper than another. */
export function claimsIn(lines: string[]): ListedItem[] {
  const claims = new Map<string, ListedItem>();
  let heading: string | undefined;
  for (const line of lines) {
    const read = readLine(line, heading);
    heading = read.heading;
    if (/←|<-/.test(line)) read.claims.reverse();
    for (const claim of read.claims) if (claims.size < MAX_CLAIMS) claims.set(JSON.stringify(claim), claim);
  }
  return [...claims.values()];
}

/** An entry that starts with its place is no sentence, whatever follows it, unless that takes the entry back. */
export function isSentence(line: string, isDismissal: (words: string) => boolean): boolean {
  const head = line.replace(/^[(*_]+/, "").split(REMARK, 1)[0] as string;
  const words = head.replace(PLACE, "`").replace(/`[^`]*`/g, "`");
  const startsWithPlace = head.replace(/^`/, "").search(PLACE) === 0;
  if (startsWithPlace) return isDismissal(words);
  const isLabel = head !== line && /^\p{Lu}\p{Ll}+ [\p{Ll} ]+$/u.test(head);
  return SMALL_WORD.test(words) || (isLabel && isDismissal(head)) || (SENTENCE.test(words) && /[.!]\s*$/.test(line));
}

export function linesOf(text: string): string[] {
  const json = parseJson(text.replace(/```\w*/g, ""));
  const lineOf = (entry: unknown) =>
    typeof entry === "object" && entry ? Object.values(entry).join(" ") : String(entry);
  const lines = Array.isArray(json) ? json.map(lineOf) : text.split(/\r\n?|\n/);
  const hasPlaces = /\.\w+`?::/.test(text);
  return lines
    .filter((line, index) => !/^\s*```\w*\s*$/.test(line) && !TABLE_RULE.test(lines[index + 1] ?? ""))
    .filter((line) => !HEADING.test(line) || CODE_LIKE.test(line))
    .filter((line) => !hasPlaces || !ASIDE.test(line))
    .map(normaliseLine);
}

/** Removes markup, and rewrites each language's way of naming a method as `Type.method` or `Type::method`. */
function normaliseLine(line: string): string {
  return withPlainLines(withoutLinks(line.replace(/,(?=\S)/g, ", ")))
    .replace(/^#+ /, "")
    .replace(BULLET, "")
    .replaceAll("**", "")
    .replace(/<&?(\w+)(?:<[^<>]*>)? as [^<>]*(?:<[^<>]*>)?>::/g, "$1::") // Rust's <Type as Trait>::
    .replace(/[.#]<init>/g, ".new") // Java's constructors
    .replace(/(?<=\w)<[^<>]{0,80}(?:<[^<>]{0,80}>[^<>]{0,80})?>/g, "") // Type arguments
    .replace(/::\\/g, "::") // PHP's root namespace
    .replaceAll("\\_", "_")
    .replace(/\((?:\w+ )?\*?(\w+)\)[. ](?=\w)/g, "$1.") // Go's receivers
    .replace(/`\s?::\s?`/g, "::");
}

/** `heading` is a path that stood alone on an earlier line, and goes with the names under it. */
function readLine(line: string, heading: string | undefined): { claims: ListedItem[]; heading: string | undefined } {
  const places = (line.match(PLACE) ?? []).map(placeOf);
  const rest = line
    .replace(PLACE, "")
    .replace(/\(\s*(?:(?:in )?`*|lines? [\d –-]+)\s*\)|``/g, "")
    .replace(/^[\s:|–—-]+/, "");
  const words = (text: string): string[] => text.match(new RegExp(NAME, "gu")) ?? [];
  const named = places.filter(({ name }) => name);
  const head = rest.split(REMARK, 1)[0] as string;
  const plain = words(head.replace(/\([^()]*\)/g, "")).filter(
    (word) => !/^(in|and|at|of|from|lines?|def|func|function|method|class)$/.test(word),
  );
  // Names that only commas or arrows set apart are a list. Words that spaces set apart are prose, in which only code counts.
  const isList =
    plain.length <= 1 ||
    !/[\p{L}\p{N}_] +(?!and |in |at )[\p{L}_]/u.test(head.replace(/\b(and|def|func|function|method|class) /g, ", "));
  const inCode = [...head.matchAll(/`([^`]+)`/g)].flatMap(([, code]) => words(code as string)[0] ?? []);
  const codeLike = plain.filter((word) => CODE_LIKE.test(word));
  const isCaption = /:\s*$/.test(line) && !line.includes("`");
  let names = isList ? plain : [...inCode, ...codeLike];
  // After `path::name`, further names count only if they go on as a list.
  const continuesList = rest.startsWith(",") && isList;
  if (isCaption || (named.length > 0 && !continuesList)) names = [];

  const paths = new Set(places.map(({ path }) => path));
  const onlyPath = paths.size === 1 ? places[0]?.path : undefined;
  const path = paths.size === 0 ? heading : onlyPath;
  const lines = places.length === 1 ? places[0]?.lines : undefined;
  const claims = [...named, ...names.map((name) => ({ path, name: nameParts(name), ...(lines && { lines }) }))];
  if (claims.length > 0) return { claims, heading: paths.size === 0 ? heading : undefined };
  const withLines = places.filter(({ lines }) => lines);
  return { claims: withLines, heading: withLines.length === 0 ? path : undefined };
}

/** Reads `path`, `path:3-5` or `path::Name`. */
export function placeOf(text: string): ListedItem {
  const [[, path = "", first, last, name] = []] = text.matchAll(PLACE);
  return {
    path: path.replaceAll("\\", "/"),
    ...(name ? { name: nameParts(name) } : first && { lines: [Number(first), Number(last ?? first)] }),
  };
}

export function nameParts(name: string): string[] {
  return name.split(/\.#?|::|#|->|\\/).flatMap((part) => part.replace(/[?!]$/, "") || []);
}
