import { jsonrepair } from "jsonrepair";
import { type Fields, isFields, parseJson } from "../../../core/json.ts";
import type { Place } from "../key.ts";
import { TypeCode, typeCode } from "../types.ts";

/** A finding as its reviewer wrote it. */
export interface Remark {
  text: string;
  /** Its path is as it was written. */
  place: Place | undefined;
  type: string | null;
  severity: number | null;
}

export interface ReadReview {
  remarks: Remark[];
  /** Undefined where it does not say. */
  approves: boolean | undefined;
}

const LISTS = ["findings", "issues", "comments", "keyissues", "keyissuestoreview", "problems"];
const LONGEST_TEXT = 2000;

export function withoutThinking(review: string): string {
  const end = /^\s*<think/.test(review) ? /<\/think(ing)?>/.exec(review) : null;
  return end ? review.slice(end.index + end[0].length) : review;
}

/** Reads the JSON that the brief asks for, or else lines such as `path:line: text`. `paths` are the changed files. */
export function readReview(review: string, paths: string[]): ReadReview {
  const text = withoutThinking(review).replace(/\r\n?/g, "\n");
  const whole = parseJson(text);
  const parts = (whole === undefined ? jsonIn(text) : [whole]).flatMap((json) => structured(json) ?? []);
  if (parts.length === 0)
    return {
      remarks: text.split("\n").flatMap((line, index, lines) => plain(line, lines[index + 1], paths)),
      approves: undefined,
    };
  // A reply may give its findings twice, as a draft and as the answer.
  const remarks = parts.flatMap(({ remarks: own }, index) => {
    const earlier = new Set(parts.slice(0, index).flatMap((part) => part.remarks.map((one) => JSON.stringify(one))));
    return own.filter((one) => !earlier.has(JSON.stringify(one)));
  });
  const said = parts.flatMap(({ approves }) => approves ?? []);
  return { remarks, approves: said.length > 0 ? said.every(Boolean) : undefined };
}

/** Fenced blocks, else one value a line, else what stands between the outermost brackets. */
function jsonIn(text: string): unknown[] {
  const mended = (part: string) => {
    try {
      return /^\s*[[{]/.test(part) ? [parseJson(part) ?? JSON.parse(jsonrepair(part))] : [];
    } catch {
      return [];
    }
  };
  const fenced = text.split(/^[ \t]*```[\w-]*[ \t]*$/m).filter((_, index) => index % 2 === 1);
  const lines = text.split("\n").flatMap((line) => (line.startsWith("{") ? (parseJson(line) ?? []) : []));
  const start = text.search(/\{\s*"|\[\s*\{/);
  const ways = [
    () => fenced.flatMap(mended),
    () => (lines.every((line) => !structured(line)) ? [lines] : lines).filter(() => lines.length > 0),
    () =>
      start < 0 ? [] : mended(text.slice(start, text.lastIndexOf(text[start] === "[" ? "]" : "}") + 1 || undefined)),
  ];
  for (const way of ways) {
    const found = way().filter(structured);
    if (found.length > 0) return found;
  }
  return [];
}

/** A field under any of its usual names, however they are cased or joined. */
function fieldOf(fields: Fields, ...names: string[]): unknown {
  const plainly = new Map(
    Object.entries(fields).map(([name, value]) => [name.toLowerCase().replace(/[_ -]/g, ""), value]),
  );
  return names.map((name) => plainly.get(name)).find((value) => value !== undefined && value !== null);
}

const pathIn = (fields: Fields) => fieldOf(fields, "path", "file", "filename", "filepath", "relevantfile");

function structured(json: unknown): ReadReview | undefined {
  if (Array.isArray(json)) {
    return json.every((item) => isFields(item) && pathIn(item))
      ? { remarks: json.map(remarkOf), approves: undefined }
      : undefined;
  }
  if (!isFields(json)) return undefined;
  const [list, said] = [fieldOf(json, ...LISTS), fieldOf(json, "approve", "approves", "approved")];
  const approves = /^(true|false)$/.test(String(said)) ? String(said) === "true" : undefined;
  if (Array.isArray(list)) return { remarks: list.map(remarkOf), approves };
  if (isFields(json.review)) return structured(json.review);
  if (approves !== undefined) return { remarks: [], approves };
  return pathIn(json) && fieldOf(json, "line", "startline") ? { remarks: [remarkOf(json)], approves } : undefined;
}

function remarkOf(item: unknown): Remark {
  if (!isFields(item))
    return plain(String(item), "", [])[0] ?? { text: String(item), place: undefined, type: null, severity: null };
  const numbers = (...names: string[]) => (String(fieldOf(item, ...names) ?? "").match(/\d+/g) ?? []).map(Number);
  const lines = [
    ...numbers("startline", "line", "lines", "linenumber", "linestart", "start"),
    ...numbers("endline", "lineend", "end", "line"),
  ];
  const path = pathIn(item);
  const [severity = 0] = numbers("severity");
  return {
    text: String(
      fieldOf(item, "text", "message", "description", "body", "comment", "content", "issuecontent", "title") ?? "",
    ).slice(0, LONGEST_TEXT),
    place: typeof path === "string" && lines.length > 0 ? placeOf(path.trim(), lines) : undefined,
    type: TypeCode.safeParse(typeCode(String(fieldOf(item, "type", "category") ?? ""))).data ?? null,
    severity: severity >= 1 && severity <= 10 ? severity : null,
  };
}

function placeOf(path: string, lines: number[]): Place {
  const sorted = lines.toSorted((a, b) => a - b);
  return { path, startLine: sorted[0] as number, endLine: sorted.at(-1) as number };
}

const LINES = /^[`*"']*(?::L?|#L|[,:]? \(?[Ll]ines? |, L)(\d+)(?:\s?(?:-|–|to|\.\.)\s?L?(\d+))?(?::\d+(?=:))?/;
const PATH = /[\p{L}\p{N}_@.+/\\[\]-]+/gu;

/** A line's first mention of a place. A path counts if it has a changed file's name, or looks like a file's. */
function plain(line: string, next: string | undefined, paths: string[]): Remark[] {
  const head = line.slice(0, LONGEST_TEXT);
  const spaced = paths
    .filter((path) => /[ ()]/.test(path) && head.includes(path))
    .map((path) => ({ 0: path, index: head.indexOf(path) }));
  for (const { 0: path, index } of [...spaced, ...head.matchAll(PATH)]) {
    const [range, start, end = start] = LINES.exec(head.slice(index + path.length)) ?? [];
    const isFile =
      /\.[a-z]\w{0,9}$/i.test(path) || paths.some((known) => `/${known}`.endsWith(`/${path.split("/").at(-1)}`));
    if (!range || !isFile || path.startsWith("//")) continue;
    const rest = head.slice(index + path.length + range.length).replace(/^[\s`*):,\]—–-]+/, "");
    const text = rest || (/\p{L}{3}/u.test(head.slice(0, index)) ? head : (next ?? "").slice(0, LONGEST_TEXT)).trim();
    const name = path.includes("]") ? path : path.replace(/^\[/, "");
    return [{ text, place: placeOf(name, [Number(start), Number(end)]), type: null, severity: null }];
  }
  return [];
}
