import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Origin } from "../core/benchmark.ts";
import { Fault } from "../core/errors.ts";
import { hashData } from "../core/hash.ts";
import { memo } from "../core/memo.ts";
import { Limits } from "../core/run.ts";
import { Environments } from "../execution/environments.ts";
import { chooseImages, chooseSandbox, type SandboxChoice } from "../execution/sandboxes/choose-sandbox.ts";
import { processSandbox } from "../execution/sandboxes/process-sandbox.ts";
import { SlowSuites } from "../execution/slow-suites.ts";
import { Testbed } from "../execution/testbed.ts";
import { Ledger } from "../models/ledger.ts";
import { Dispatcher } from "../pipeline/dispatcher.ts";
import type { JobContext } from "../pipeline/jobs/job.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { embeddedQueue } from "../pipeline/queues/embedded-queue.ts";
import type { Clones } from "../repository/clones.ts";
import { type Complete, completerOf } from "../repository/trees/completer.ts";
import type { Bench } from "./bench.ts";
import { openModels } from "./models.ts";
import { checkMounts, privatePaths } from "./mounts.ts";

/** More than this starves the tests of a busy machine, and makes them unsteady. */
const MOST_DEFAULT_JOBS = 8;

/** `wantsImages` is for tasks that may come with one. */
export async function sandboxOf(bench: Bench, origins: Origin[], wantsImages = false): Promise<SandboxChoice> {
  const { sandbox: setting, official } = bench.settings;
  const choice = await chooseSandbox(setting, boxOptions(bench, origins));
  if (!wantsImages || official.images === false) return choice;
  const images = await chooseImages(setting, boxOptions(bench, origins));
  if (typeof images !== "string") return { ...choice, images };
  if (official.images === true)
    throw new Fault("no-engine", images, {
      next: "Start Docker or Podman, or set `official.images: auto`.",
      fatal: true,
    });
  bench.progress({
    type: "note",
    text: `No container engine runs here, so each task's environment is built, and its real fix checked. ${images}`,
  });
  return choice;
}

export function boxOptions(bench: Bench, origins: Origin[]) {
  return { folder: join(bench.cache, "workspaces"), hidden: privatePaths(bench, origins) };
}

/** Connects the store, the cache and this machine's sandbox to a queue, for one operation. */
export function openPipeline(
  bench: Bench,
  { clones, origins }: { clones: Clones; origins: Origin[] },
  { sandbox, images }: SandboxChoice,
  { jobs, ledger = new Ledger() }: { jobs?: number | undefined; ledger?: Ledger | undefined },
): Pipeline {
  const { parts, settings, cache, store } = bench;
  const stopper = new AbortController();
  const { signal } = stopper;
  setMaxListeners(0, signal);
  bench.signal?.throwIfAborted();
  bench.signal?.addEventListener("abort", () => stopper.abort(bench.signal?.reason), { signal });

  const mounts = checkMounts(bench, origins, settings.environment.mounts);
  const shared = {
    ecosystems: parts.ecosystems(cache, signal),
    runners: parts.runners,
    environments: new Environments(cache, settings.cacheGb * 1e9, signal),
    mounts,
    images,
    signal,
  };
  const completers = new Map<string, Complete>();
  const slowSuites = new Map<string, SlowSuites>();
  const context: JobContext = {
    kinds: parts.kinds,
    scaffolds: parts.scaffolds,
    models: openModels(bench, async () => sandbox),
    signal,
    async tools({ repository: id, isolation, limits }) {
      const [repository, { blobs }] = [clones.get(id), store];
      const { location = "" } = origins.find((origin) => origin.id === id) ?? {};
      const testbed = new Testbed({
        ...shared,
        complete: memo(completers, id, () => completerOf(repository, location)),
        slowSuites: memo(slowSuites, id, () => new SlowSuites()),
        repository,
        blobs,
        limits,
        sandbox: isolation === "sandbox" ? sandbox : processSandbox,
      });
      return { repository, blobs, testbed, indexes: bench.indexes };
    },
  };
  const width = jobs ?? settings.jobs ?? Math.min(availableParallelism(), MOST_DEFAULT_JOBS);
  const dispatcher = new Dispatcher(store, embeddedQueue(context, width), stopper, ledger, bench.progress);
  return {
    store,
    dispatcher,
    progress: bench.progress,
    ledger,
    signal,
    isolation: sandbox.isolation,
    limits: Limits.parse(settings.limits),
    mounts: hashData(mounts),
    settings: { environment: settings.environment, official: { ...settings.official, images: images !== undefined } },
  };
}
