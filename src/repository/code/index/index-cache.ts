import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { KeyLocks } from "../../../system/key-locks.ts";

/** Increase this whenever the record of a blob changes. */
const FORMAT = "2";

/** The index's files, one for each blob and use. They are many and small, which is quickest without the thread pool. */
export class IndexCache {
  constructor(
    private readonly folder: string,
    private readonly signal?: AbortSignal,
  ) {}

  get(key: string): Buffer | undefined {
    try {
      return readFileSync(this.fileOf(key));
    } catch {
      return undefined;
    }
  }

  put(key: string, bytes: Uint8Array): void {
    const file = this.fileOf(key);
    const write = () => {
      const partial = `${file}.${randomUUID()}`;
      writeFileSync(partial, bytes);
      renameSync(partial, file);
    };
    try {
      write();
    } catch {
      // The folder is new or was cleaned away, or something else is in the file's place.
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      rmSync(file, { recursive: true, force: true });
      write();
    }
  }

  /** For entries that cost money to make, so that commands that share the cache make each once. */
  lock(key: string): Promise<Disposable> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    return new KeyLocks(join(this.folder, "locks")).acquire(key, { signal: this.signal });
  }

  private fileOf(key: string): string {
    return join(this.folder, FORMAT, key.slice(0, 2), key.slice(2));
  }
}
