import { isFields } from "../../../../common/json.ts";
import { firstOf, normaliseKeys } from "./fields.ts";

const FIRST = [
  "startline",
  "line",
  "lines",
  "linerange",
  "linenumber",
  "linestart",
  "lineno",
  "row",
  "newline",
  "originalline",
];
const LAST = ["endline", "lineend", "line"];
const COLUMN = /(?<=\d):\d+|\b(col(umn)?s?|char(acter)?s?)\W*\d+(\s?[-–]\s?\d+)?/gi;

/** The line numbers that a finding's fields give, without its columns and offsets. */
export function linesOf(fields: Map<string, unknown>): number[] {
  const named = [...linesIn(firstOf(fields, ...FIRST)), ...linesIn(firstOf(fields, ...LAST))];
  const ends = [firstOf(fields, "start", "begin", "from", "first"), firstOf(fields, "end", "to", "last")];
  // Beside a line, a bare start and end are columns. Without one, they are the lines.
  return [...named, ...ends.filter((end) => named.length === 0 || isFields(end)).flatMap(linesIn)];
}

function linesIn(value: unknown): number[] {
  if (Array.isArray(value)) return value.flatMap(linesIn);
  if (isFields(value)) return linesOf(normaliseKeys(value));
  return (
    String(value ?? "")
      .replace(COLUMN, "")
      .match(/\d+/g) ?? []
  ).map(Number);
}
