import { UserError } from "../domain/errors.ts";
import type { Ledger } from "../models/ledger.ts";
import type { RunResources } from "../pipeline/run/execute.ts";
import type { Batch } from "../pipeline/run/plan.ts";
import { Clones } from "../repository/clones.ts";
import type { Context } from "./context.ts";
import { openPipeline } from "./open-pipeline.ts";
import { restoreCommits } from "./restore-commits.ts";
import type { SandboxConfig } from "./sandbox-config.ts";

/** What `run` and `grade` execute their plans with. `jobs` is how many run at once. */
export function runResources(
  context: Context,
  sandboxConfig: SandboxConfig,
  ledger: Ledger,
  jobs: number | undefined,
): RunResources {
  return {
    store: context.store,
    progress: context.progress,
    kinds: context.parts.kinds,
    async openPipeline(batch) {
      const { name, origins } = batch.benchmark;
      const clones = new Clones(context.cache, context.progress);
      const purpose = { benchmark: name, part: "runs" } as const;
      const pipeline = openPipeline(context, { clones, origins }, sandboxConfig, { purpose, jobs, ledger });
      try {
        await restoreNeededCommits(context, clones, batch);
        return pipeline;
      } catch (error) {
        await pipeline[Symbol.asyncDispose]();
        throw error;
      }
    },
  };
}

async function restoreNeededCommits(context: Context, clones: Clones, { benchmark, commits }: Batch): Promise<void> {
  if (!commits) return;
  for (const origin of benchmark.origins) {
    const required = commits.required.filter(({ repository }) => repository === origin.id);
    await restoreCommits(context, clones, origin, required);

    const optional = commits.optional.filter(({ repository }) => repository === origin.id);
    if (optional.length === 0) continue;
    try {
      await restoreCommits(context, clones, origin, optional);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      context.progress({ type: "note", text: `${error.message} Going on without the checks that need them.` });
    }
  }
}
