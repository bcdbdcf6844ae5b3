import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { hashData } from "../common/hash.ts";
import type { Origin } from "../domain/benchmark.ts";
import { Limits } from "../domain/run.ts";
import { Ledger } from "../models/ledger.ts";
import { Dispatcher } from "../pipeline/dispatcher.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { embeddedQueue } from "../pipeline/queues/embedded-queue.ts";
import type { Queue } from "../pipeline/queues/queue.ts";
import type { QueueAddress } from "../pipeline/queues/remote/address.ts";
import { RemoteQueue } from "../pipeline/queues/remote/remote-queue.ts";
import type { Clones } from "../repository/clones.ts";
import { ownPointees } from "../repository/trees/submodule-and-lfs-fetcher.ts";
import { DATABASE_FILE } from "../store/database.ts";
import type { Purpose } from "../store/results.ts";
import { KeyLocks } from "../system/key-locks.ts";
import type { Bench } from "./context.ts";
import { jobContext } from "./job-context.ts";
import { checkMounts, mountPath } from "./mounts.ts";
import type { Footing } from "./sandbox-config.ts";
import { footprints, versionOf } from "./worker-compatibility.ts";

/** Connects the store and the cache to a queue, for one operation. */
export function openPipeline(
  bench: Bench,
  { clones, origins }: { clones: Clones; origins: Origin[] },
  { isolation, hasImages, here }: Footing,
  {
    purpose,
    jobs,
    ledger = new Ledger(),
  }: { purpose: Purpose; jobs?: number | undefined; ledger?: Ledger | undefined },
): Pipeline & AsyncDisposable {
  const { settings, store, progress } = bench;
  const { prices, retries, limits } = settings;
  const stopper = new AbortController();
  const { signal } = stopper;
  setMaxListeners(0, signal);
  bench.signal?.throwIfAborted();
  bench.signal?.addEventListener("abort", () => stopper.abort(bench.signal?.reason), { signal });

  const { mounts: asked } = settings.environment;
  const mounts = here ? checkMounts(bench, origins, asked) : asked.map(mountPath);
  const pointeesOf = (id: string) =>
    ownPointees(clones.get(id), origins.find((origin) => origin.id === id)?.location ?? "");
  const holdings = { blobs: store.blobs, repository: async (id: string) => clones.get(id), pointeesOf };
  const queue: Queue = here
    ? embeddedQueue(jobContext(bench, here, holdings, mounts, signal), bench.jobsAtOnce(jobs))
    : new RemoteQueue({
        queue: bench.queue as QueueAddress,
        version: versionOf(bench.parts),
        terms: { isolation, hasImages, origins, mounts, settings: { prices, retries, limits } },
        blobs: store.blobs,
        clones,
        pointeesOf,
        packFolder: join(bench.cache, "workspaces"),
        footprintOf: footprints(bench.parts),
        most: jobs,
        silenceSeconds: settings.queue.silenceSeconds,
        progress,
        signal,
      });
  const locks = new KeyLocks(join(store.folder, `${DATABASE_FILE}-jobs`));
  return {
    store,
    dispatcher: new Dispatcher(store.resultsFor(purpose), queue, stopper, ledger, progress, locks),
    progress,
    ledger,
    signal,
    isolation,
    limits: Limits.parse(limits),
    mounts: hashData(mounts),
    settings: { environment: settings.environment, official: { ...settings.official, images: hasImages } },
    [Symbol.asyncDispose]: () => queue[Symbol.asyncDispose](),
  };
}
