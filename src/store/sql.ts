import type Database from "libsql";
import { memo } from "../common/memo.ts";

/** Queries with their parameters. */
export class Sql {
  private readonly statements = new Map<string, ReturnType<Database.Database["prepare"]>>();
  /** After `all`, libsql's `get` on the same statement answers with the earlier parameters. So the two never share a statement. */
  private readonly rowStatements: typeof this.statements = new Map();

  /** With a `refusal`, every write throws that. */
  constructor(
    private readonly database: Database.Database,
    private readonly refusal?: Error,
  ) {}

  requireWritable(): void {
    if (this.refusal) throw this.refusal;
  }

  private prepared(query: string) {
    return memo(this.statements, query, () => this.database.prepare(query));
  }

  rows<Row>(query: string, ...parameters: unknown[]): Row[] {
    return this.prepared(query).all(parameters) as Row[];
  }

  /** Returns the first row, which is quicker than `rows`. */
  row<Row>(query: string, ...parameters: unknown[]): Row | undefined {
    const statement = memo(this.rowStatements, query, () => this.database.prepare(query));
    return statement.get(parameters) as Row | undefined;
  }

  /** The JSON in each row's `value`. */
  values(query: string, ...parameters: unknown[]): unknown[] {
    return this.rows<{ value: string }>(query, ...parameters).map(({ value }) => JSON.parse(value));
  }

  /** All of its writes happen, or none. Inside another transaction it is a part of that one. */
  transaction<Result>(work: () => Result): Result {
    this.requireWritable();
    return this.database.inTransaction ? work() : this.database.transaction(work).immediate();
  }

  /** Its reads see no write that another process makes meanwhile. */
  readTransaction(work: () => void): void {
    this.database.transaction(work).deferred();
  }

  /** Returns the id of the row that it added, if it added one. */
  write(query: string, ...parameters: unknown[]): number {
    this.requireWritable();
    return Number(this.prepared(query).run(parameters).lastInsertRowid);
  }
}
