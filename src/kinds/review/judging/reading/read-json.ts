import { jsonrepair } from "jsonrepair";
import { isFields, parseJson } from "../../../../common/json.ts";
import { isConcern } from "../../is-concern.ts";
import { TypeCode, typeCode } from "../../types.ts";
import { firstOf, normaliseKeys } from "./fields.ts";
import { linesOf } from "./lines-of.ts";
import { readLines } from "./read-lines.ts";
import { MAX_TEXT_LENGTH, type ParsedFinding, type ParsedReview, placeOf } from "./remark.ts";

const LISTS = ["findings", "issues", "comments", "keyissues", "keyissuestoreview", "problems"];
const TEXTS = ["text", "message", "description", "body", "comment", "content", "issuecontent", "title"];

/** The JSON in a reply that reads as a review: in fenced blocks, else one value a line, else between the outermost brackets. */
export function jsonIn(text: string): unknown[] {
  const parseLeniently = (part: string) => {
    try {
      return /^\s*[[{]/.test(part) ? [parseJson(part) ?? JSON.parse(jsonrepair(part))] : [];
    } catch {
      return [];
    }
  };
  const start = text.search(/\{\s*"|\[\s*\{/);
  const strategies = [
    () =>
      text.split(/^[ \t]*```[\w-]*[ \t]*$/m).flatMap((part, index) => (index % 2 === 1 ? parseLeniently(part) : [])),
    () => text.split("\n").flatMap((line) => (line.startsWith("{") ? (parseJson(line) ?? []) : [])),
    () => {
      if (start < 0) return [];
      const closing = text.lastIndexOf(text[start] === "[" ? "]" : "}");
      return parseLeniently(text.slice(start, closing < 0 ? undefined : closing + 1));
    },
  ];
  for (const strategy of strategies) {
    const found = strategy().filter((json) => reviewInJson(json));
    if (found.length > 0) return found;
  }
  return [];
}

/** The texts in a program's wrapper, such as `{ "result": "…" }`. */
export function unwrapTexts(json: unknown): string[] {
  const inner = isFields(json)
    ? firstOf(normaliseKeys(json), "reviews", "review", "result", "response", "output")
    : json;
  return [inner].flat().filter((text) => typeof text === "string");
}

/** Reads JSON as a review, or gives undefined if it is none. `isWhole` is false for a single finding. */
export function reviewInJson(json: unknown): (ParsedReview & { isWhole: boolean }) | undefined {
  const isPlaced = (item: unknown) => isFields(item) && remarkOf(item).place !== undefined;
  if (Array.isArray(json))
    return json.length === 0 || json.some(isPlaced)
      ? { remarks: json.map(remarkOf), approves: undefined, isWhole: json.length > 0 }
      : undefined;
  if (!isFields(json)) return undefined;
  if (isFields(json.review)) return reviewInJson(json.review);
  const fields = normaliseKeys(json);
  const approval = String(firstOf(fields, "approve", "approves", "approved"));
  const approves = /^(true|false)$/.test(approval) ? approval === "true" : undefined;
  const lists = [...fields].flatMap(([name, value]) =>
    Array.isArray(value) && (LISTS.includes(name) || value.some(isPlaced)) ? [value] : [],
  );
  const concern = firstOf(fields, "securityconcern", "securityconcerns");
  const items = [...lists.flat(), ...(isConcern(concern) ? [concern] : [])];
  if (lists.length > 0 || approves !== undefined) return { remarks: items.map(remarkOf), approves, isWhole: true };
  return isPlaced(json) ? { remarks: [remarkOf(json)], approves, isWhole: false } : undefined;
}

function remarkOf(item: unknown): ParsedFinding {
  if (!isFields(item))
    return { text: String(item), place: readLines(String(item), [])[0]?.place, type: null, severity: null };
  const itemFields = normaliseKeys(item);
  const where = firstOf(itemFields, "location", "codelocation", "position", "range");
  const fields = new Map([...(isFields(where) ? normaliseKeys(where) : []), ...itemFields]);
  const lines = linesOf(fields);
  const named = firstOf(fields, "path", "file", "filename", "filepath", "absolutefilepath", "relevantfile") ?? where;
  const path = typeof named === "string" ? named.trim() : "";
  const [severity = 0] = (JSON.stringify(fields.get("severity") ?? "").match(/\d+/g) ?? []).map(Number);
  return {
    text: String(firstOf(fields, ...TEXTS) ?? "").slice(0, MAX_TEXT_LENGTH),
    place:
      path && lines.length > 0
        ? placeOf(path.replace(/(:\d+){1,2}(-\d+(:\d+)?)?$/, ""), lines)
        : readLines(path, [])[0]?.place,
    type: TypeCode.safeParse(typeCode(String(firstOf(fields, "type", "category") ?? ""))).data ?? null,
    severity: severity >= 1 && severity <= 10 ? severity : null,
  };
}
