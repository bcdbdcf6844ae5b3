import { mkdirSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { codeOf } from "../domain/errors.ts";

export type LockMode = "shared" | "exclusive";

export interface LockWaitOptions {
  signal?: AbortSignal | undefined;
  /** Called once, if the lock cannot be had at once. */
  onWait?: (() => void) | undefined;
}

const POLL_MS = 100;

/** With no journal and no write, the database stays one empty file. */
const BEGIN: Record<LockMode, string> = {
  shared: "BEGIN; SELECT count(*) FROM sqlite_master",
  exclusive: "PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE",
};

/**
 * Locks a file, or returns undefined if another holder is in the way. The lock is a transaction on an empty SQLite
 * database: it also excludes other holders in this process, and the operating system releases it when the process
 * ends in any way. The file must not be removed while anybody may be about to lock it.
 */
export function tryLock(file: string, mode: LockMode): Disposable | undefined {
  mkdirSync(dirname(file), { recursive: true });
  try {
    return begin(file, mode);
  } catch (error) {
    if (codeOf(error) === "SQLITE_BUSY") return undefined;
    if (codeOf(error) !== "SQLITE_NOTADB" && codeOf(error) !== "SQLITE_CORRUPT") throw error;
    truncateSync(file);
    return tryLock(file, mode);
  }
}

/** Waits until the file can be locked. */
export async function lock(
  file: string,
  mode: LockMode,
  { signal, onWait }: LockWaitOptions = {},
): Promise<Disposable> {
  let held = tryLock(file, mode);
  if (!held) onWait?.();
  while (!held) {
    // Two waiters that try at the same moment can both fail, so they must not keep the same rhythm.
    await sleep(POLL_MS * (0.5 + Math.random()));
    signal?.throwIfAborted();
    held = tryLock(file, mode);
  }
  return held;
}

function begin(file: string, mode: LockMode): Disposable {
  const database = new Database(file);
  try {
    database.exec(`PRAGMA busy_timeout = 0; ${BEGIN[mode]}`);
  } catch (error) {
    database.close();
    throw error;
  }
  let isHeld = true;
  return {
    [Symbol.dispose]() {
      if (!isHeld) return;
      isHeld = false;
      database.close();
    },
  };
}
