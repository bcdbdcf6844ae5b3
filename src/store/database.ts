import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { messageOf, UserError } from "../domain/errors.ts";

export const DATABASE_FILE = "store.db";

/** Opens the store's database and brings it to the newest format. A newer one is refused, untouched. */
export function openDatabase(folder: string, migrations: string[]): Database.Database {
  let database: Database.Database | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    // The user may have named a folder that holds their own files, which must not become ignored.
    if (readdirSync(folder).every((name) => name === "example")) writeFileSync(join(folder, ".gitignore"), "*\n");
    database = new Database(join(folder, DATABASE_FILE));
    database.exec("PRAGMA busy_timeout = 30000");
    migrate(database, migrations, folder);
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof UserError) throw error;
    const next = "Name a folder that you can write to with --store.";
    throw new UserError("unreadable-store", `Cannot open the store in ${folder}: ${messageOf(error)}`, next);
  }
}

function migrate(database: Database.Database, migrations: string[], folder: string): void {
  const format = () => (database.prepare("PRAGMA user_version").get() as { user_version: number }).user_version;
  if (format() > migrations.length) {
    const message = `The store in ${folder} has format ${format()}, and this version reads up to ${migrations.length}.`;
    throw new UserError("newer-store", message, "Upgrade repotrial, or name another folder with --store.");
  }
  if (format() === migrations.length) return;
  // The format is read again inside the transaction, since another process may have been first.
  database
    .transaction(() => {
      for (const migration of migrations.slice(format())) database.exec(migration);
      database.exec(`PRAGMA user_version = ${migrations.length}`);
    })
    .immediate();
}
