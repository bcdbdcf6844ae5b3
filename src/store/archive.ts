import { createReadStream, createWriteStream } from "node:fs";
import { open, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { constants, createGunzip, createGzip, gunzipSync } from "node:zlib";
import { codeOf, messageOf, UserError } from "../domain/errors.ts";
import { DATABASE_FILE } from "./database.ts";
import { Store } from "./store.ts";

const SQLITE = "SQLite format 3\0";
const PIECE_BYTES = 8 * 2 ** 20;

/** A repository's commits that an archive holds. `head` is the end of its main line. */
export interface PackedHistory {
  tips: string[];
  head: string;
}

/**
 * One benchmark in one file: a store with git packs beside its tables, in gzip. An old archive is migrated like
 * any other store.
 */
export class Archive implements Disposable {
  private constructor(readonly store: Store) {}

  static create(folder: string): Archive {
    const store = new Store(folder);
    store.sql.write("CREATE TABLE archive_histories (origin TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT");
    store.sql.write(
      "CREATE TABLE archive_packs (origin TEXT, start INTEGER, bytes BLOB NOT NULL, PRIMARY KEY (origin, start)) STRICT",
    );
    return new Archive(store);
  }

  /** Whether the file is an archive. Its first bytes decide, and not its name. */
  static async isIn(file: string): Promise<boolean> {
    try {
      if (!(await stat(file)).isFile()) return false;
      await using handle = await open(file);
      const { buffer, bytesRead } = await handle.read(Buffer.alloc(1024));
      const start = gunzipSync(buffer.subarray(0, bytesRead), { finishFlush: constants.Z_SYNC_FLUSH });
      return start.toString("latin1").startsWith(SQLITE);
    } catch {
      return false;
    }
  }

  /** Unpacks the file into an empty folder. */
  static async open(file: string, folder: string, signal?: AbortSignal): Promise<Archive> {
    const damaged = (why: string) =>
      new UserError("bad-archive", `${file} is not a complete archive: ${why}.`, "Copy it again, or export it anew.");
    try {
      await pipeline(createReadStream(file), createGunzip(), createWriteStream(join(folder, DATABASE_FILE)), {
        ...(signal && { signal }),
      });
      const store = new Store(folder);
      if (store.sql.row("SELECT 1 FROM sqlite_schema WHERE name = 'archive_packs'")) return new Archive(store);
      store.close();
    } catch (error) {
      if (codeOf(error) === "newer-store")
        throw new UserError("newer-store", `${file} was written by a newer version.`, "Upgrade repotrial.");
      if (codeOf(error) === "unreadable-store") throw damaged("it holds no store");
      throw codeOf(error)?.startsWith("Z_") ? damaged(messageOf(error)) : error;
    }
    throw damaged("it was not written by `repotrial export`");
  }

  async addHistory(origin: string, packed: PackedHistory, packFile: string): Promise<void> {
    const { sql } = this.store;
    let start = 0;
    for await (const bytes of createReadStream(packFile, { highWaterMark: PIECE_BYTES })) {
      sql.write("INSERT INTO archive_packs VALUES (?, ?, ?)", origin, start, bytes);
      start += bytes.length;
    }
    sql.write("INSERT INTO archive_histories VALUES (?, ?)", origin, JSON.stringify(packed));
  }

  history(origin: string): PackedHistory | undefined {
    return this.store.sql.values("SELECT value FROM archive_histories WHERE origin = ?", origin)[0] as PackedHistory;
  }

  /** Returns the piece of a pack that starts at that offset. It is empty past the pack's end. */
  piece(origin: string, start: number): Buffer {
    const query = "SELECT bytes FROM archive_packs WHERE origin = ? AND start = ?";
    return this.store.sql.row<{ bytes: Buffer }>(query, origin, start)?.bytes ?? Buffer.alloc(0);
  }

  /** Streams the archive's file. */
  bytes(): Readable {
    this.store.sql.rows("PRAGMA wal_checkpoint(TRUNCATE)");
    return createReadStream(join(this.store.folder, DATABASE_FILE)).compose(createGzip({ level: 3 }));
  }

  [Symbol.dispose](): void {
    this.store.close();
  }
}
