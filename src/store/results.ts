import type { Sql } from "./sql.ts";

/** The results of jobs, each under the hash of its input. */
export interface Results {
  result(key: string): unknown;
  saveResult(key: string, job: string, value: unknown): void;
}

/** The benchmark that a command works on, and whether that work is on its tasks or on runs of them. */
export interface Purpose {
  benchmark: string;
  part: "tasks" | "runs";
}

/** Where a round of `--fresh` keeps its own result of a job, beside the result that it is to replace. */
export function freshKey(key: string, salt: string): string {
  return `fresh:${salt}:${key}`;
}

/** Records which results a benchmark uses, since their keys do not tell. An export needs that list. */
export function resultsFor(sql: Sql, all: Results, { benchmark, part }: Purpose): Results {
  const recordUse = (key: string) => {
    if (!key.startsWith("fresh:")) sql.write("INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", benchmark, part, key);
  };
  return {
    result(key) {
      const value = all.result(key);
      if (value !== undefined) recordUse(key);
      return value;
    },
    saveResult(key, job, value) {
      all.saveResult(key, job, value);
      recordUse(key);
    },
  };
}
