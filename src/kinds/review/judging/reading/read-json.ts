import { jsonrepair } from "jsonrepair";
import { isFields, parseJson } from "../../../../common/json.ts";
import { isConcern } from "../../is-concern.ts";
import { TypeCode, typeCode } from "../../types.ts";
import { firstOf, normaliseKeys } from "./fields.ts";
import { linesOf } from "./lines-of.ts";
import { withoutMarkup } from "./markup.ts";
import { withGeneralComments } from "./read-comments.ts";
import { readLines } from "./read-lines.ts";
import { MAX_TEXT_LENGTH, type ParsedFinding, type ParsedReview, placeOf } from "./remark.ts";
import { meaningOfTitle } from "./sections.ts";
import { severityIn, severityOfWords } from "./severity.ts";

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
    const found = strategy().filter((json) => reviewInJson(json, []));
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
export function reviewInJson(json: unknown, paths: string[]): (ParsedReview & { isWhole: boolean }) | undefined {
  const isPlaced = (item: unknown) => isFields(item) && remarkOf(item).place !== undefined;
  if (Array.isArray(json))
    return json.length === 0 || json.some(isPlaced) || json.every(isGeneralComment)
      ? { remarks: remarksOf(json, paths), approves: undefined, isWhole: json.length > 0 }
      : undefined;
  if (!isFields(json)) return undefined;
  if (isFields(json.review)) return reviewInJson(json.review, paths);
  const fields = normaliseKeys(json);
  const approval = String(firstOf(fields, "approve", "approves", "approved"));
  const approves = /^(true|false)$/.test(approval) ? approval === "true" : undefined;
  const lists = [...fields].flatMap(([name, value]) =>
    Array.isArray(value) && (LISTS.includes(name) || value.some(isPlaced)) ? { name, value } : [],
  );
  const setAside = lists.filter(({ name }) => isSetAside(name));
  const concern = firstOf(fields, "securityconcern", "securityconcerns");
  const items = [
    ...lists.flatMap((list) => (setAside.includes(list) ? [] : list.value)),
    ...(isConcern(concern) ? [concern] : []),
  ];
  // `posted:` keeps a bot's comments on the whole change as `remarks`.
  const general = [fields.get("remarks")].flat().flatMap((body) => (typeof body === "string" ? { body } : []));
  if (lists.length > 0 || approves !== undefined) {
    const remarks = remarksOf([...items, ...(approves ? [] : general)], paths);
    return { remarks: [...remarks, ...setAside.flatMap(remarksSetAside)], approves, isWhole: true };
  }
  return isPlaced(json) ? { remarks: [remarkOf(json)], approves, isWhole: false } : undefined;
}

/** Whether a list's name, such as `nits` or `strengths`, says that it holds no objections. */
function isSetAside(name: string): boolean {
  const { severity, isPraise } = meaningOfTitle(name);
  return severity === 1 || isPraise;
}

function remarksSetAside({ name, value }: { name: string; value: unknown[] }): ParsedFinding[] {
  const { severity, isPraise } = meaningOfTitle(name);
  return value
    .map(remarkOf)
    .map((remark) => ({ ...remark, severity: remark.severity ?? severity, isUnderPraise: isPraise }));
}

/** A forge's comment that is on no file. */
function isGeneralComment(item: unknown): item is { body: string } {
  return isFields(item) && typeof item.body === "string" && !item.path && !remarkOf(item).place;
}

function remarksOf(items: unknown[], paths: string[]): ParsedFinding[] {
  const inline = items.filter((item) => !isGeneralComment(item)).map(remarkOf);
  const general = items.filter(isGeneralComment).map(({ body }) => body);
  return withGeneralComments(inline, general, paths);
}

/** A finding's rating by its fields. Linters and editors number their levels otherwise, with 1 or 2 for an error. */
function severityOf(fields: Map<string, unknown>): number | null {
  if (fields.get("blocking") === false || fields.get("nit") === true) return 1;
  const value = firstOf(fields, "severity", "priority", "level");
  const written = typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
  const isOnOurScale = fields.has("severity") && !firstOf(fields, "ruleid", "source", "range");
  const number = Number(/(?<![\w.])\d+/.exec(written)?.[0]);
  if (isOnOurScale && number >= 1 && number <= 10) return number;
  const isNit = /^nit(pick)?$/i.test(String(firstOf(fields, "type", "category", "kind")));
  return severityOfWords(written) ?? (isNit ? 1 : severityIn(String(fields.get("title") ?? "")));
}

function remarkOf(item: unknown): ParsedFinding {
  if (!isFields(item)) {
    const text = String(item);
    return readLines(text, [])[0] ?? { text, place: undefined, type: null, severity: severityIn(text) };
  }
  const itemFields = normaliseKeys(item);
  const where = firstOf(itemFields, "location", "codelocation", "position", "range");
  const fields = new Map([...(isFields(where) ? normaliseKeys(where) : []), ...itemFields]);
  const lines = linesOf(fields);
  const named =
    firstOf(fields, "path", "file", "filename", "filepath", "absolutefilepath", "relevantfile", "newpath") ?? where;
  const path = typeof named === "string" ? named.trim() : "";
  const written = String(firstOf(fields, ...TEXTS) ?? "");
  // Only a forge's comment is markup. Elsewhere a tag is a part of what the reviewer says.
  const text = (fields.has("body") ? withoutMarkup(written, []) : written).trim().slice(0, MAX_TEXT_LENGTH);
  return {
    text,
    place:
      path && lines.length > 0
        ? placeOf(path.replace(/(:\d+){1,2}(-\d+(:\d+)?)?$/, ""), lines)
        : readLines(path, [])[0]?.place,
    type: TypeCode.safeParse(typeCode(String(firstOf(fields, "type", "category") ?? ""))).data ?? null,
    severity: severityOf(fields) ?? severityIn(text),
  };
}
