import { tally } from "../common/grouping.ts";
import { mean } from "../domain/metric.ts";
import { column, type Table } from "../domain/table.ts";

export const wordsIn = (text: string) => text.match(/\S+/g)?.length ?? 0;

/** A row for each measure that has values. */
export function spreadTable(title: string, measures: Record<string, number[]>): Table {
  const rows = Object.entries(measures).flatMap(([measure, values]) => {
    const sorted = values.toSorted((a, b) => a - b);
    const middle = (sorted.length - 1) / 2;
    const median = mean(sorted.slice(Math.floor(middle), Math.ceil(middle) + 1));
    return values.length > 0 ? { measure, mean: mean(values), median, most: sorted.at(-1) ?? null } : [];
  });
  const columns = {
    measure: column.text(""),
    mean: column.number("mean"),
    median: column.number("median"),
    most: column.number("most"),
  };
  return { name: "profile", title, columns, rows };
}

/** A row for each share that is known. */
export function sharesTable(title: string, shares: [string, number | null][]): Table {
  const rows = shares.flatMap(([measure, share]) => (share === null ? [] : { measure, share }));
  return { name: "profile-shares", title, columns: { measure: column.text(""), share: column.share("share") }, rows };
}

const MOST_LANGUAGES = 6;

/** The shares of tasks that change each language. `languageOf` names a file's. */
export function languageShares(tasks: string[][], languageOf: (path: string) => string): [string, number][] {
  return tally(tasks.flatMap((paths) => [...new Set(paths.map(languageOf))]))
    .slice(0, MOST_LANGUAGES)
    .map(([language, number]) => [`tasks that change ${language}`, number / tasks.length]);
}
