import { notADate, readDate } from "../common/dates.ts";
import { UserError } from "../domain/errors.ts";

/** The start of a year, a month or a day, or a moment, in UTC unless it says otherwise. */
export function parseSince(text: string): number {
  return dateIn(text).start;
}

/** The first moment after a year, a month or a day. */
export function parseUntil(text: string): number {
  return dateIn(text).end;
}

function dateIn(text: string): { start: number; end: number } {
  const date = readDate(text);
  if (date) return date;
  throw new UserError("bad-date", `${notADate(text)}.`, "Write it as 2024, 2024-03 or 2024-03-31.");
}
