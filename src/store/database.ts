import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "libsql";
import { messageOf, UserError } from "../domain/errors.ts";

export const DATABASE_FILE = "store.db";

/** Whether the folder holds a store that this user cannot write to. */
export function isReadOnly(folder: string): boolean {
  const file = join(folder, DATABASE_FILE);
  try {
    for (const path of [folder, file]) accessSync(path, constants.W_OK);
    return false;
  } catch {
    return existsSync(file);
  }
}

/** Opens the store's database in the newest format. A newer one is refused, and a read-only one is left as it is. */
export function openDatabase(folder: string, migrations: string[]): Database.Database {
  try {
    return isReadOnly(folder) ? openToRead(folder, migrations) : openToWrite(folder, migrations);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const next = "Name a folder that you can write to with --store.";
    throw new UserError("unreadable-store", `Cannot open the store in ${folder}: ${messageOf(error)}`, next);
  }
}

function openToWrite(folder: string, migrations: string[]): Database.Database {
  mkdirSync(folder, { recursive: true });
  // The user may have named a folder that holds their own files, which must not become ignored.
  if (readdirSync(folder).every((name) => name === "example")) writeFileSync(join(folder, ".gitignore"), "*\n");
  return connect(join(folder, DATABASE_FILE), (database) => {
    migrate(database, migrations, folder);
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
  });
}

/**
 * SQLite reads a database in place only beside its log and the log's index, which are there while its owner has it
 * open. Without them, or in an older format, a private copy is read.
 */
function openToRead(folder: string, migrations: string[]): Database.Database {
  const file = join(folder, DATABASE_FILE);
  if (existsSync(`${file}-wal`) && existsSync(`${file}-shm`)) {
    try {
      return connect(file, (database) => migrate(database, migrations, folder));
    } catch (error) {
      if (error instanceof UserError) throw error;
    }
  }
  const temporary = mkdtempSync(join(tmpdir(), "repotrial-store-"));
  const copy = join(temporary, DATABASE_FILE);
  try {
    for (const suffix of ["", "-wal"].filter((ending) => existsSync(file + ending))) {
      copyFileSync(file + suffix, copy + suffix, constants.COPYFILE_FICLONE);
      chmodSync(copy + suffix, 0o600);
    }
    return connect(copy, (database) => migrate(database, migrations, folder));
  } finally {
    // The connection keeps its files readable, and nothing is left behind however the process ends.
    rmSync(temporary, { recursive: true });
  }
}

function connect(file: string, prepare: (database: Database.Database) => void): Database.Database {
  const database = new Database(file);
  try {
    database.exec("PRAGMA busy_timeout = 30000");
    prepare(database);
    return database;
  } catch (error) {
    database.close();
    throw error;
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
