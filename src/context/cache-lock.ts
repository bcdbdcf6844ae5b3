import { join } from "node:path";
import { lock, tryLock } from "../system/file-lock.ts";
import type { Context } from "./context.ts";

const lockFile = (cache: string) => join(cache, "in-use.lock");

/** Keeps `clean` from removing anything in the cache, until it is disposed of. Any number of commands can hold it. */
export async function holdCache({ cache, signal }: Pick<Context, "cache" | "signal">): Promise<Disposable | undefined> {
  try {
    return await lock(lockFile(cache), "shared", { signal });
  } catch {
    // A cache that cannot be written to cannot be cleaned either, and the command may not need to write to it.
    signal?.throwIfAborted();
    return undefined;
  }
}

export async function usingCache<Result>(context: Context, work: () => Promise<Result>): Promise<Result> {
  using _hold = await holdCache(context);
  return await work();
}

/** Locks the cache for `clean`, and makes commands that start meanwhile wait. Undefined while the cache is in use. */
export function takeCache(cache: string): Disposable | undefined {
  return tryLock(lockFile(cache), "exclusive");
}
