import { rmSync } from "node:fs";
import { join } from "node:path";
import { hashBytes } from "../common/hash.ts";
import { lock, tryLock, type Waiting } from "./file-lock.ts";

/**
 * An exclusive lock for each key, as a file in `folder`. Whoever uses one of those files also holds a shared lock on
 * a file beside the folder, so the last to leave can tell that it is safe to remove them all.
 */
export class KeyLocks {
  private readonly gate: string;

  constructor(private readonly folder: string) {
    this.gate = `${folder}.lock`;
  }

  async acquire(key: string, waiting: Waiting = {}): Promise<Disposable> {
    const entered = await lock(this.gate, "shared", { signal: waiting.signal });
    try {
      const held = await lock(join(this.folder, hashBytes(key)), "exclusive", waiting);
      return {
        [Symbol.dispose]: () => {
          held[Symbol.dispose]();
          this.leave(entered);
        },
      };
    } catch (error) {
      this.leave(entered);
      throw error;
    }
  }

  private leave(entered: Disposable): void {
    entered[Symbol.dispose]();
    using alone = tryLock(this.gate, "exclusive");
    if (alone) rmSync(this.folder, { recursive: true, force: true });
  }
}
