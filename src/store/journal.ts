import { TimedEvent } from "../domain/transcript.ts";
import { mergeUsage, Usage } from "../domain/usage.ts";
import type { Sql } from "./sql.ts";

/** One start of an attempt. Its events are saved one by one, so a crash loses none. */
export interface JournalEntry {
  add(event: TimedEvent): void;
  /** Deletes the events, once the attempt's work is stored with its transcript. Its spending stays on record. */
  discard(): void;
}

/** The transcripts of attempts that have not come to a result, and every call that was ever paid for. */
export class Journal {
  constructor(private readonly sql: Sql) {}

  start(run: string, taskHash: string, number: number): JournalEntry {
    const { sql } = this;
    const id = sql.write("INSERT INTO starts VALUES (NULL, ?, ?, ?)", run, taskHash, number);
    return {
      add(event) {
        if (event.type === "usage" && event.fate !== "replayed") {
          sql.write("INSERT INTO spending VALUES (?, ?, ?)", run, event.at, JSON.stringify(event.usage));
        }
        sql.write("INSERT INTO events VALUES (?, ?)", id, JSON.stringify(event));
      },
      discard() {
        sql.write("DELETE FROM events WHERE start = ?", id);
        sql.write("DELETE FROM starts WHERE id = ?", id);
      },
    };
  }

  /** Oldest first. Each is still running, or was ended by an error or an interruption. */
  unfinished(run: string, taskHash: string): { number: number; events: TimedEvent[] }[] {
    const query = "SELECT id, number FROM starts WHERE run = ? AND task_hash = ? ORDER BY id";
    return this.sql
      .rows<{ id: number; number: number }>(query, run, taskHash)
      .map(({ id, number }) => {
        const events = this.sql.values("SELECT value FROM events WHERE start = ? ORDER BY rowid", id);
        return { number, events: events.map((event) => TimedEvent.parse(event)) };
      })
      .filter(({ events }) => events.length > 0);
  }

  /** Lists the run's attempts that were started and have neither a result nor an error. */
  started(run: string): { taskHash: string; number: number }[] {
    const query = `SELECT task_hash AS taskHash, number FROM starts WHERE run = ?1
      EXCEPT SELECT task_hash, number FROM attempts WHERE run = ?1`;
    return this.sql.rows(query, run);
  }

  spending(run: string): Usage[] {
    return mergeUsage(this.sql.values("SELECT value FROM spending WHERE run = ?", run).map((row) => Usage.parse(row)));
  }
}
