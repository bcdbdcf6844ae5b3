export const DAY_MS = 86_400_000;

/** The end of the year 9999. A broken clock can write a later date, which ISO 8601 cannot hold. */
const LATEST = 253_402_300_799_000;

/** In UTC and to the second, so that two dates compare as text. One that cannot be read is the start of 1970. */
export function isoDate(date: string | number): string {
  const time = Math.min(new Date(date).getTime() || (typeof date === "number" && date > 0 ? LATEST : 0), LATEST);
  return new Date(Math.max(0, time)).toISOString().replace(/\.\d+Z$/, "Z");
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /;
const YEAR_FIRST = /^(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:(?:t|,? )(.+))?)?)?$/;
const TIME = /^(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)? ?([ap]m)? ?(?:z|utc|gmt)?(?:([+-]\d\d):?(\d\d)?)?$/;

/**
 * The year, month, day or moment that somebody wrote, in UTC unless it says otherwise. `end` is the first moment after it.
 * Nothing is guessed, so 01/05/2024 is none.
 */
export function readDate(written: string | number): { start: number; end: number } | undefined {
  const text = String(written).trim().toLowerCase().replace(/\s+/g, " ");
  const counted = sinceEpoch(text);
  if (counted !== undefined) return { start: counted, end: counted + 1 };
  const [, year, month, day, time] = YEAR_FIRST.exec(withYearFirst(text)) ?? [];
  const date = `${year}-${twoDigits(month ?? 1)}-${twoDigits(day ?? 1)}`;
  const first = new Date(`${date}T00:00:00Z`);
  if (!first.toJSON()?.startsWith(date)) return undefined;
  const start = time ? Date.parse(`${date}T${isoTime(time)}`) : first.getTime();
  if (Number.isNaN(start)) return undefined;
  if (day) return { start, end: start + (time ? 1 : DAY_MS) };
  return { start, end: first.setUTCMonth(first.getUTCMonth() + (month ? 1 : 12)) };
}

/** Why `readDate` has nothing for it. */
export function notADate(written: string | number): string {
  const isUnclear = /^\s*\d\d?[-/.]\d\d?[-/.]\d\d/.test(String(written));
  return `"${written}" is not a date${isUnclear ? " with the year first, so day and month could be mixed up" : ""}`;
}

const twoDigits = (part: string | number) => String(part).padStart(2, "0");

/** Its size tells seconds from their thousandths, millionths and billionths. Windows PowerShell writes `/Date(MILLISECONDS)/`. */
function sinceEpoch(text: string): number | undefined {
  const [, wrapped] = /^\/date\((\d{1,14})(?:[+-]\d{4})?\)\/$/.exec(text) ?? [];
  if (wrapped) return Number(wrapped);
  const [, whole, fraction = ""] = /^([1-9]\d{8,18})(?:\.(\d+))?$/.exec(text) ?? [];
  if (!whole) return undefined;
  const digits = whole.length % 3 === 0 ? 12 : 13;
  const moment = Number(`${whole}${fraction}000`.slice(0, digits));
  // One before 1980 or after 2286 is rather a date without its marks, such as 202401051000.
  return whole.length % 3 === 2 || moment < Date.UTC(1980) ? undefined : moment;
}

/** Rewrites 20240105, and dates that name their month, as mail and git do. */
function withYearFirst(text: string): string {
  const numbered = (all: string, year: string, name: string, day?: string) => {
    const month = MONTHS.findIndex((one) => one.startsWith(name)) + 1;
    return month ? [year, month, day].filter(Boolean).join("-") : all;
  };
  return text
    .replace(WEEKDAY, "")
    .replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")
    .replace(/^([a-z]{3,})\.?,? (\d{4})$/, (all, name, year) => numbered(all, year, name))
    .replace(/^([a-z]{3,} \d\d?) ([\d:]{8}) (\d{4})/, "$1 $3 $2")
    .replace(/^([a-z]{3,})\.? (\d\d?),? (\d{4})/, (all, name, day, year) => numbered(all, year, name, day))
    .replace(/^(\d\d?)[ -]([a-z]{3,})[ -](\d{4})/, (all, day, name, year) => numbered(all, year, name, day));
}

/** With its zone. One that cannot be read is empty. */
function isoTime(text: string): string {
  const [, hour, minute, second = "00", fraction = "", half, zone, zoneMinutes = "00"] = TIME.exec(text) ?? [];
  if (!hour || !(minute || half) || (half && Number(hour) > 12)) return "";
  const hours = half ? (Number(hour) % 12) + (half === "pm" ? 12 : 0) : hour;
  const offset = zone ? `${zone}:${zoneMinutes}` : "Z";
  return `${twoDigits(hours)}:${minute ?? "00"}:${second}.${fraction.padEnd(3, "0").slice(0, 3)}${offset}`;
}
