import { memo } from "../common/memo.ts";
import type { Blobs } from "../domain/blobs.ts";
import { Environments, type InstallSandbox } from "../execution/environments/environments.ts";
import type { SandboxChoice } from "../execution/sandboxes/choose-sandbox.ts";
import { processSandbox } from "../execution/sandboxes/process-sandbox.ts";
import { KnownLosses } from "../execution/validation/known-losses.ts";
import { SharedSuites } from "../execution/validation/shared-suites.ts";
import { SlowSuites } from "../execution/validation/slow-suites.ts";
import { Testbed } from "../execution/workspace/testbed.ts";
import type { Replies } from "../models/reply-cache.ts";
import { GoldPasses } from "../pipeline/jobs/gold-passes.ts";
import type { JobContext } from "../pipeline/jobs/job.ts";
import type { Repository } from "../repository/repository.ts";
import { type Complete, completerOf } from "../repository/trees/completer.ts";
import type { SubmoduleAndLfsFetcher } from "../repository/trees/submodule-and-lfs-fetcher.ts";
import type { Context } from "./context.ts";
import { openModels } from "./models.ts";

/** Where jobs get what they work on: this machine's store and cache, or a coordinator. */
export interface JobResources {
  blobs: Blobs;
  /** The default is this machine's cache. */
  replies?: Replies;
  repository(id: string): Promise<Repository>;
  fetcherOf(id: string, clone: Repository): SubmoduleAndLfsFetcher;
  /** The error to throw if the repository may not be installed here. */
  refusalOf?(id: string): Error | undefined;
}

/** Makes the context that one command's jobs get on this machine. */
export function jobContext(
  context: Context,
  { sandbox, images, hidden = [], projectImage }: SandboxChoice & Pick<InstallSandbox, "projectImage">,
  resources: JobResources,
  mounts: string[],
  signal: AbortSignal,
): JobContext {
  const { parts, settings, cache } = context;
  const shared = {
    ecosystems: parts.ecosystems(cache, signal),
    runners: parts.runners,
    environments: new Environments(cache, settings.cacheGb * 1e9, { sandbox, mounts, hidden, projectImage }, signal),
    sharedSuites: new SharedSuites(cache, signal),
    mounts,
    images,
    signal,
  };
  const completers = new Map<string, Complete>();
  const slowSuites = new Map<string, SlowSuites>();
  const knownLosses = new Map<string, KnownLosses>();
  return {
    kinds: parts.kinds,
    scaffolds: parts.scaffolds,
    models: openModels(context, async () => sandbox, resources.replies),
    goldPasses: new GoldPasses(cache, parts.kinds, { mounts, imageId: projectImage?.id }),
    signal,
    async tools({ repository: id, isolation, limits }, report) {
      const repository = await resources.repository(id);
      const { blobs } = resources;
      const testbed = new Testbed({
        ...shared,
        complete: memo(completers, id, () => completerOf(repository, resources.fetcherOf(id, repository))),
        slowSuites: memo(slowSuites, id, () => new SlowSuites()),
        knownLosses: memo(knownLosses, id, () => new KnownLosses()),
        refusal: resources.refusalOf?.(id),
        repository,
        blobs,
        limits,
        report,
        sandbox: isolation === "sandbox" ? sandbox : processSandbox,
      });
      return { repository, blobs, testbed, indexes: context.indexes };
    },
  };
}
