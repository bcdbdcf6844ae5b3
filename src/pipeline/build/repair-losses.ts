import type { Benchmark } from "../../domain/benchmark.ts";
import { Fault } from "../../domain/errors.ts";
import type { Source } from "../../kinds/kind.ts";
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
  const { recovery: way } = request.kind;
  const candidates = new Map(request.candidates.flatMap((one) => (isDropped(one) ? [] : [[one.change, one]])));
  let benchmark = await buildBenchmark(pipeline, request);
  const repairs = [] as FallbackInput[];
  const tried = new Set<string>();
  while (way && source.model) {
    const losses = benchmark.dropped.flatMap((dropped) => {
      const candidate = candidates.get(dropped.change);
      return candidate ? { candidate, dropped } : [];
    });
    const next = way.nextToRepair(losses, tried, source.settings);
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
