import { groupBy } from "../common/grouping.ts";
import { Audit } from "../domain/audit.ts";
import { idOfLabel, Label } from "../domain/label.ts";
import type { Sql } from "./sql.ts";

/** What audits and people say of tasks. */
export class Screening {
  constructor(private readonly sql: Sql) {}

  saveAudit(taskHash: string, check: string, audit: Audit): void {
    this.sql.write("INSERT OR REPLACE INTO audits VALUES (?, ?, ?)", taskHash, check, JSON.stringify(audit));
  }

  hasAudits(): boolean {
    return this.sql.rows("SELECT 1 FROM audits LIMIT 1").length > 0;
  }

  /** Returns the latest result of each check, by task. */
  audits(taskHashes: string[]): Map<string, (Audit & { check: string })[]> {
    const rows = this.sql.rows<{ task_hash: string; name: string; value: string }>(
      "SELECT * FROM audits WHERE task_hash IN (SELECT value FROM json_each(?)) ORDER BY name",
      JSON.stringify(taskHashes),
    );
    return new Map(
      [...groupBy(rows, (row) => row.task_hash)].map(([hash, own]) => [
        hash,
        own.map(({ name, value }) => ({ ...Audit.parse(JSON.parse(value)), check: name })),
      ]),
    );
  }

  /** A duplicate is not added, but its fingerprint replaces the stored label's. */
  addLabels(benchmark: string, labels: Label[]): void {
    this.sql.transaction(() => {
      for (const label of labels) {
        const row = [benchmark, idOfLabel(label), Date.parse(label.at), JSON.stringify(label)];
        const onConflict = label.fingerprint ? "UPDATE SET value = excluded.value" : "NOTHING";
        this.sql.write(`INSERT INTO labels VALUES (?, ?, ?, ?) ON CONFLICT DO ${onConflict}`, ...row);
      }
    });
  }

  /** Copies fingerprints from `labels` to the stored labels that have none. */
  fillFingerprints(benchmark: string, labels: Label[]): void {
    const query = "UPDATE labels SET value = ? WHERE benchmark = ? AND hash = ? AND value ->> 'fingerprint' IS NULL";
    this.sql.transaction(() => {
      for (const label of labels) this.sql.write(query, JSON.stringify(label), benchmark, idOfLabel(label));
    });
  }

  /** Oldest first. */
  labels(benchmark: string): Label[] {
    const query = "SELECT value FROM labels WHERE benchmark = ? ORDER BY at, rowid";
    return this.sql.values(query, benchmark).map((row) => Label.parse(row));
  }
}
