import { holdCache } from "../context/cache-lock.ts";
import { Context } from "../context/context.ts";
import { refusalToInstall } from "../context/foreign-code.ts";
import { localQueue } from "../context/local-queue.ts";
import { checkMounts } from "../context/mounts.ts";
import { sandboxOf } from "../context/sandbox-config.ts";
import { footprints, versionOf } from "../context/worker-compatibility.ts";
import { Fault, UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import { JOBS } from "../pipeline/jobs/jobs.ts";
import type { Terms } from "../pipeline/queues/remote/protocol.ts";
import { serveJobs } from "../pipeline/queues/remote/serve-jobs.ts";
import type { WorkerContext } from "../pipeline/queues/remote/session.ts";
import type { Downloads } from "../pipeline/queues/remote/transfers.ts";
import { Clones } from "../repository/clones.ts";
import { checkAccessOf } from "../submissions/agents/admit-agents.ts";

export interface WorkerOptions {
  /** How many jobs it does at once. */
  jobs?: number | undefined;
  /** Where there is no sandbox, also install repositories that came from a URL or an import. */
  unsandboxed?: boolean | undefined;
}

/** Does jobs from the queue until the signal is aborted, and tells how many. */
export async function worker(
  context: Context,
  { jobs, unsandboxed = false }: WorkerOptions,
): Promise<{ jobs: number }> {
  const { queue, progress, signal = new AbortController().signal } = context;
  if (!queue) throw new UserError("wrong-usage", "A worker needs a queue.", "Name one with --queue URL.");
  // A sandbox that the settings ask for, and that does not work, is better found now than at the first job.
  await sandboxOf(context, []);
  const done = await serveJobs({
    queue,
    progress,
    signal,
    version: versionOf(context.parts),
    jobs: JOBS,
    slots: context.jobsAtOnce(jobs),
    open: (...args) => openWorkerContext(context, { jobs, unsandboxed }, ...args),
  });
  return { jobs: done };
}

/** What shapes a result is the coordinator's. The sandbox, the cache and the keys are this machine's. */
async function openWorkerContext(
  own: Context,
  { jobs, unsandboxed }: WorkerOptions,
  { isolation, hasImages, origins, mounts, projectImage, settings }: Terms,
  downloads: Downloads,
  signal: AbortSignal,
): Promise<WorkerContext> {
  const context = new Context(own.parts, {
    store: own.storeFolder,
    cache: own.cache,
    progress: own.progress,
    signal,
    settings: { ...own.settings, ...settings, official: { images: hasImages } },
  });
  const hold = await holdCache(context);
  if (signal.aborted) hold?.[Symbol.dispose]();
  else signal.addEventListener("abort", () => hold?.[Symbol.dispose]());
  const choice = await sandboxOf(context, origins, hasImages);
  if (isolation === "sandbox" && choice.why) {
    const next = "Install bubblewrap, Docker or Podman on the workers.";
    throw new Fault("no-sandbox", `The jobs need a sandbox, and the worker has none. ${choice.why}`, {
      next,
      fatal: true,
    });
  }
  const clones = new Clones(context.cache, own.progress);
  const resources = {
    blobs: downloads.blobs,
    fetcherOf: downloads.fetcherOf.bind(downloads),
    refusalOf(id: string) {
      const refusal = refusalToInstall(
        origins.filter((origin) => origin.id === id),
        choice.why,
      );
      if (!refusal || unsandboxed) return undefined;
      const next = "Install bubblewrap, Docker or Podman on the workers, or start them with --unsandboxed.";
      return new Fault(refusal.code, refusal.message, { next, fatal: true });
    },
    async repository(id: string) {
      const clone = await clones.open({ id, name: "", location: "" }, (target) => downloads.copy(id, target));
      await downloads.update(id, clone);
      return clone;
    },
  };
  const footprintOf = footprints(context.parts);
  return {
    queue: localQueue(context, {
      choice,
      resources,
      mounts: checkMounts(context, origins, mounts),
      projectImage,
      jobs,
      signal,
    }),
    async checkAgent(agent, footprint) {
      await checkAccessOf(named(context.parts.scaffolds, agent.scaffold, "agent"), context, agent);
      if (footprint === (await footprintOf(agent))) return;
      const next = "Give every machine the same files at the same paths, and the same variables.";
      const message = "The agent's scripts, mounts or variables are not the same on the worker as on the coordinator.";
      throw new UserError("other-agent", message, next);
    },
  };
}
