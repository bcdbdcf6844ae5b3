import { groupBy } from "../../common/memo.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { Fault } from "../../domain/errors.ts";
import type { Candidate, Source } from "../../kinds/kind.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import { Fallback, type FallbackInput } from "../../settings/settings.ts";
import type { Pipeline } from "../pipeline.ts";
import { type BuildRequest, buildBenchmark, isDropped } from "./build-benchmark.ts";

export interface Repaired {
  benchmark: Benchmark;
  repairs: FallbackInput[];
  isSpent: boolean;
}

/** Builds, and has the model work on the commonest loss, a few times over. What it finds is tried on every other loss too. */
export async function buildAndRepair(pipeline: Pipeline, request: BuildRequest, source: Source): Promise<Repaired> {
  const { fallbacks: way } = request.kind;
  const candidates = new Map(request.candidates.flatMap((one) => (isDropped(one) ? [] : [[one.change, one]])));
  let benchmark = await buildBenchmark(pipeline, request);
  const repairs = [] as FallbackInput[];
  const tried = new Set<string>();
  while (way && source.model && tried.size < source.settings.fix.repairs) {
    const losses = benchmark.dropped.flatMap((dropped) => {
      const candidate = candidates.get(dropped.change);
      return candidate && way.canRepair(candidate, dropped)
        ? { candidate, group: `${dropped.reason} ${dropped.cure}` }
        : [];
    });
    // A cause on which the model has failed once waits for the others.
    const groups = [...groupBy(losses, ({ group }) => group).values()].map((group) => ({
      left: group.map(({ candidate }): Candidate => candidate).filter(({ change }) => !tried.has(change)),
      failures: group.filter(({ candidate }) => tried.has(candidate.change)).length,
    }));
    const [next] = groups
      .sort((a, b) => a.failures - b.failures || b.left.length - a.left.length)
      .flatMap(({ left }) => left);
    if (!next) break;
    tried.add(next.change);

    const found = await way.repair(next, source.model, source);
    if (found instanceof Fault && found.code === BUDGET_SPENT) return { benchmark, repairs, isSpent: true };
    if (!found || found instanceof Fault) {
      source.note(`The model found no settings for ${next.change.slice(0, 10)}. ${found?.message ?? ""}`.trim());
      continue;
    }
    const fallbacks = [...request.fallbacks, ...[...repairs, found].map((one) => Fallback.parse(one))];
    const wider = await buildBenchmark(pipeline, { ...request, fallbacks, retry: false });
    if (!wider.tasks.some(({ id }) => !benchmark.tasks.some((task) => task.id === id))) continue;
    benchmark = wider;
    repairs.push(found);
  }
  return { benchmark, repairs, isSpent: false };
}
