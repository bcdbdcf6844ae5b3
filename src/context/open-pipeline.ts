import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { hashData } from "../common/hash.ts";
import type { Origin } from "../domain/benchmark.ts";
import { type Isolation, Limits } from "../domain/run.ts";
import { projectImageOf } from "../execution/containers/project-image.ts";
import { Ledger } from "../models/ledger.ts";
import { Dispatcher } from "../pipeline/dispatcher.ts";
import type { JobConditions, Pipeline } from "../pipeline/pipeline.ts";
import type { Queue } from "../pipeline/queues/queue.ts";
import type { QueueAddress } from "../pipeline/queues/remote/address.ts";
import { RemoteQueue } from "../pipeline/queues/remote/remote-queue.ts";
import type { Clones } from "../repository/clones.ts";
import { localFetcher } from "../repository/trees/submodule-and-lfs-fetcher.ts";
import { DATABASE_FILE } from "../store/database.ts";
import type { Purpose } from "../store/results.ts";
import { KeyLocks } from "../system/key-locks.ts";
import type { Context } from "./context.ts";
import { localQueue } from "./local-queue.ts";
import { checkMounts, mountPath } from "./mounts.ts";
import type { SandboxConfig } from "./sandbox-config.ts";
import { footprints, versionOf } from "./worker-compatibility.ts";

/** Connects the store and the cache to a queue, for one operation. */
export function openPipeline(
  context: Context,
  { clones, origins }: { clones: Clones; origins: Origin[] },
  { isolation, hasImages, here }: SandboxConfig,
  {
    purpose,
    jobs,
    ledger = new Ledger(),
  }: { purpose: Purpose; jobs?: number | undefined; ledger?: Ledger | undefined },
): Pipeline & AsyncDisposable {
  const { settings, store, progress } = context;
  store.requireWritable();
  const { prices, retries, limits } = settings;
  const stopper = new AbortController();
  const { signal } = stopper;
  setMaxListeners(0, signal);
  context.signal?.throwIfAborted();
  context.signal?.addEventListener("abort", () => stopper.abort(context.signal?.reason), { signal });

  const { mounts: asked } = settings.environment;
  const mounts = here ? checkMounts(context, origins, asked) : asked.map(mountPath);
  const fetcherOf = (id: string) =>
    localFetcher(clones.get(id), origins.find((origin) => origin.id === id)?.location ?? "");
  const resources = { blobs: store.blobs, repository: async (id: string) => clones.get(id), fetcherOf };
  const projectImage = projectImageOf(settings.environment);
  const queue: Queue = here
    ? localQueue(context, { choice: here, resources, mounts, projectImage, jobs, signal })
    : new RemoteQueue({
        queue: context.queue as QueueAddress,
        version: versionOf(context.parts),
        terms: { isolation, hasImages, origins, mounts, projectImage, settings: { prices, retries, limits } },
        ...resources,
        packFolder: join(context.cache, "workspaces"),
        footprintOf: footprints(context.parts),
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
    ...jobConditionsOf(context, isolation),
    settings: { environment: settings.environment, official: { ...settings.official, images: hasImages } },
    allSettings: settings,
    [Symbol.asyncDispose]: () => queue[Symbol.asyncDispose](),
  };
}

export function jobConditionsOf({ settings }: Context, isolation: Isolation): JobConditions {
  const image = projectImageOf(settings.environment)?.name ?? [];
  const mounts = hashData(settings.environment.mounts.map(mountPath).concat(image));
  return { isolation, limits: Limits.parse(settings.limits), mounts };
}
