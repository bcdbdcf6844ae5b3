import { DAY_MS } from "../core/dates.ts";
import { UserError } from "../core/errors.ts";
import type { Past } from "../kinds/kind.ts";
import { readHistory } from "../repository/history/read-history.ts";
import { headOf, type Located, locate } from "../repository/locate.ts";
import type { Bench } from "./bench.ts";

export interface SourceOptions {
  /** The branch, tag or commit whose history is read. The default is `HEAD`. */
  rev?: string | undefined;
  /** Take only changes that resolve an issue, as SWE-bench does. */
  strict?: boolean | undefined;
}

export async function readSource(
  bench: Bench,
  target: string,
  options: SourceOptions,
): Promise<{ located: Located; head: string; source: Past }> {
  const located = await locate(target, bench.cache);
  const head = await headOf(located, options.rev);
  const history = await readHistory(located.repository, head, located.name);
  return {
    located,
    head,
    source: { name: located.name, history, settings: bench.settings, strict: options.strict ?? false },
  };
}

/** The start of a year, a month or a day, or a moment, in UTC unless it says otherwise. */
export function parseSince(text: string): number {
  const [, year, month = "1", day = "1", time] =
    /^(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[T ](.+))?)?)?$/.exec(text.trim()) ?? [];
  const date = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  const moment = Date.parse(time ? `${date}T${time}${/Z$|[+-]\d\d/.test(time) ? "" : "Z"}` : date);
  if (year && !Number.isNaN(moment) && new Date(date).toISOString().startsWith(date)) return moment;
  throw new UserError("bad-date", `"${text}" is not a date.`, "Write it as 2024, 2024-03 or 2024-03-31.");
}

/** The first moment after a year, a month or a day. */
export function parseUntil(text: string): number {
  const end = new Date(parseSince(text));
  const parts = text.trim().split(/[-/T ]/).length;
  if (parts === 1) return end.setUTCFullYear(end.getUTCFullYear() + 1);
  return parts === 2 ? end.setUTCMonth(end.getUTCMonth() + 1) : end.getTime() + (parts === 3 ? DAY_MS : 1);
}
