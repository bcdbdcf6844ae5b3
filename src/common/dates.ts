import { createRequire } from "node:module";
import type { DurationLike, TokenParser } from "luxon";
import { memo } from "./memo.ts";

export const DAY_MS = 86_400_000;

/** The end of the year 9999. A broken clock can write a later date, which ISO 8601 cannot hold. */
const LATEST = 253_402_300_799_000;

/** Formats a date in UTC and to the second, so that two dates compare as text. An invalid date is the start of 1970. */
export function isoDate(date: string | number): string {
  const time = typeof date === "number" ? date : Date.parse(date);
  const clamped = Math.min(Math.max(0, time || 0), LATEST);
  return new Date(clamped).toISOString().replace(/\.\d+Z$/, "Z");
}

// The accepted formats, in luxon's tokens. None has a day and a month that could be mixed up.
const MONTHS = ["yyyy-M", "yyyy/M", "yyyy.M", "MMM yyyy", "MMMM yyyy"];
const DAYS = [
  "yyyy-M-d",
  "yyyy/M/d",
  "yyyy.M.d",
  "yyyyMMdd",
  "EEE d MMM yyyy",
  "MMM d yyyy",
  "MMM. d yyyy",
  "MMMM d yyyy",
  "d MMM yyyy",
  "d MMMM yyyy",
  "d-MMM-yyyy",
  "d-MMMM-yyyy",
  "EEE d MMMM yyyy",
  "EEE MMM d yyyy",
  "EEEE MMMM d yyyy",
  "EEEE d MMMM yyyy",
];
const TIMES = ["H:mm:ss", "H:mm:ss.u", "H:mm", "H:mm:ss,u", "h:mm:ss a", "h:mm:ssa", "h:mm a", "h:mma", "h a", "ha"];
const ZONES = ["'Z'", "", "ZZ", "ZZZ", " ZZ", " ZZZ", " 'Z'", " 'UTC'", " 'GMT'", " 'UTC'ZZ", " 'GMT'ZZ", " 'GMT'ZZZ"];
const GIT_TIMESTAMP = "EEE MMM d H:mm:ss yyyy";

/** A format, with the length of time that a date in it covers. */
type DateFormat = [tokens: string, length: DurationLike];

/** The rows of a file share one format, so the latest match is tried first. */
let latestMatch: DateFormat | undefined;

function* formats(): Generator<DateFormat> {
  if (latestMatch) yield latestMatch;
  const moment = { milliseconds: 1 };
  yield ["yyyy", { years: 1 }];
  for (const month of MONTHS) yield [month, { months: 1 }];
  for (const day of DAYS) yield [day, { days: 1 }];
  for (const day of DAYS) {
    for (const time of TIMES) {
      for (const zone of ZONES) {
        if (day.startsWith("yyyy")) yield [`${day}'T'${time}${zone}`, moment];
        yield [`${day} ${time}${zone}`, moment];
      }
    }
  }
  for (const zone of ZONES) yield [GIT_TIMESTAMP + zone, moment];
}

const OPTIONS = { zone: "utc", setZone: true, locale: "en-US" };
const parsers = new Map<string, TokenParser>();

// luxon would accept a time such as 13:00 am, and an offset such as +99.
const LARGEST_OFFSET_MINUTES = 14 * 60;
const BAD_12_HOUR_TIME = /[ T](1[3-9]|2\d)(:\d\d)* ?[ap]m/i;

/**
 * Reads a year, month, day or moment, which is in UTC unless it has an offset. `end` is the first moment after it.
 * An ambiguous date such as 01/05/2024 is not read.
 */
export function readDate(written: string | number): { start: number; end: number } | undefined {
  const text = String(written)
    .trim()
    .replace(/,?\s+/g, " ")
    .replace(/\bSept\b/i, "Sep");
  const unixTime = readUnixTime(text);
  if (unixTime !== undefined) return { start: unixTime, end: unixTime + 1 };
  if (BAD_12_HOUR_TIME.test(text)) return undefined;
  // Most commands read no date, so luxon is loaded on demand.
  const { DateTime } = createRequire(import.meta.url)("luxon") as typeof import("luxon");
  for (const [format, length] of formats()) {
    const parser = memo(parsers, format, () => DateTime.buildFormatParser(format, OPTIONS));
    const date = DateTime.fromFormatParser(text, parser, OPTIONS);
    if (!date.isValid || Math.abs(date.offset) > LARGEST_OFFSET_MINUTES) continue;
    latestMatch = [format, length];
    return { start: date.toMillis(), end: date.plus(length).toMillis() };
  }
  return undefined;
}

/** Explains why `readDate` could not read it. */
export function notADate(written: string | number): string {
  const isAmbiguous = /^\s*\d\d?[-/.]\d\d?[-/.]\d\d/.test(String(written));
  return `"${written}" is not a date${isAmbiguous ? " with the year first, so day and month could be mixed up" : ""}`;
}

/** Reads seconds, milli-, micro- or nanoseconds since 1970, or Windows PowerShell's `/Date(MILLISECONDS)/`. */
function readUnixTime(text: string): number | undefined {
  const powerShell = /^\/Date\((\d{1,14})(?:[+-]\d{4})?\)\/$/i.exec(text);
  if (powerShell) return Number(powerShell[1]);
  if (!/^[1-9]\d+(\.\d+)?$/.test(text)) return undefined;
  // At most one unit gives a year in this range. None does for a date without separators, such as 202401051000.
  return ["e3", "e0", "e-3", "e-6"]
    .map((exponent) => Math.floor(Number(text + exponent)))
    .find((time) => time >= Date.UTC(1980) && time < Date.UTC(2286));
}
