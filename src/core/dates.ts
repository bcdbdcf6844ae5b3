export const DAY_MS = 86_400_000;

/** The end of the year 9999. A broken clock can write a later date, which ISO 8601 cannot hold. */
const LATEST = 253_402_300_799_000;

/** In UTC and to the second, so that two dates compare as text. One that cannot be read is the start of 1970. */
export function isoDate(date: string | number): string {
  const time = Math.min(new Date(date).getTime() || (typeof date === "number" && date > 0 ? LATEST : 0), LATEST);
  return new Date(Math.max(0, time)).toISOString().replace(/\.\d+Z$/, "Z");
}
