import type Database from "libsql";

/** Queries with their parameters. */
export class Sql {
  constructor(private readonly database: Database.Database) {}

  rows<Row>(query: string, ...parameters: unknown[]): Row[] {
    return this.database.prepare(query).all(parameters) as Row[];
  }

  /** The JSON in each row's `value`. */
  values(query: string, ...parameters: unknown[]): unknown[] {
    return this.rows<{ value: string }>(query, ...parameters).map(({ value }) => JSON.parse(value));
  }

  /** All of its writes happen, or none. */
  atOnce(work: () => void): void {
    this.database.transaction(work).immediate();
  }

  /** Returns the id of the row that it added, if it added one. */
  write(query: string, ...parameters: unknown[]): number {
    return Number(this.database.prepare(query).run(parameters).lastInsertRowid);
  }
}
