import { notADate, readDate } from "../core/dates.ts";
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
