import { rmSync } from "node:fs";
import { join } from "node:path";
import { hashBytes } from "../common/hash.ts";
import { type LockWaitOptions, lock, tryLock } from "./file-lock.ts";

/**
 * An exclusive lock for each key, as a file in `folder`. Whoever uses one of those files also holds a shared lock on
 * a file beside the folder, so the last user can tell that it is safe to remove them all.
 */
export class KeyLocks {
  private readonly folderLockFile: string;

  constructor(private readonly folder: string) {
    this.folderLockFile = `${folder}.lock`;
  }

  async acquire(key: string, waiting: LockWaitOptions = {}): Promise<Disposable> {
    const folderLock = await lock(this.folderLockFile, "shared", { signal: waiting.signal });
    try {
      const keyLock = await lock(join(this.folder, hashBytes(key)), "exclusive", waiting);
      return {
        [Symbol.dispose]: () => {
          keyLock[Symbol.dispose]();
          this.releaseFolder(folderLock);
        },
      };
    } catch (error) {
      this.releaseFolder(folderLock);
      throw error;
    }
  }

  private releaseFolder(folderLock: Disposable): void {
    folderLock[Symbol.dispose]();
    using exclusive = tryLock(this.folderLockFile, "exclusive");
    if (exclusive) rmSync(this.folder, { recursive: true, force: true });
  }
}
