import { type Benchmark, benchmarkHash, type Origin } from "../core/benchmark.ts";
import type { Task } from "../core/task.ts";
import type { Candidate, Kind } from "../kinds/kind.ts";
import { isPassing } from "./dispatcher.ts";
import { type ProofResult, proveJob } from "./jobs/prove-job.ts";
import { type Pipeline, testConditions } from "./pipeline.ts";

export interface BuildRequest {
  name: string;
  kind: Kind;
  origin: Origin;
  /** Newest first. */
  candidates: Candidate[];
  /** Stop at this many tasks. */
  limit: number | undefined;
  /** Look at no more than this many candidates. */
  most: number | undefined;
  /** Prove again the candidates that were dropped. */
  retry: boolean;
  sample: boolean;
}

/** Proves candidates, newest first. The result does not depend on how many jobs ran at once. */
export async function buildBenchmark(pipeline: Pipeline, request: BuildRequest): Promise<Benchmark> {
  const { kind, origin, limit = Number.POSITIVE_INFINITY } = request;
  const candidates = request.candidates.slice(0, request.most);
  const results: ProofResult[] = [];
  const tasksOf = (list: ProofResult[]) => list.flatMap((result) => ("task" in result ? [result.task as Task] : []));
  const isEnough = (list: ProofResult[]) =>
    tasksOf(list).length >= limit && kind.select(tasksOf(list)).tasks.length >= limit;

  const isLimited = limit < candidates.length;
  pipeline.progress({
    type: "stage",
    label: `Proving ${kind.name} ${isLimited ? "tasks" : "candidates"}`,
    total: Math.min(limit, candidates.length),
  });
  await pipeline.dispatcher.each(
    candidates,
    async (candidate, index) => {
      const { result, cached } = await proveOne(pipeline, request, candidate);
      results[index] = result;
      const outcome = "task" in result ? "kept" : `dropped (${result.dropped.reason})`;
      const text = `${candidate.change.slice(0, 10)} ${outcome}: ${candidate.subject}`;
      pipeline.progress({ type: "step", text, cached, advance: !isLimited || "task" in result });
    },
    () => !isEnough(results),
  );
  pipeline.progress({ type: "stage-end" });

  // Jobs that were under way when the limit was met are stored for next time, and are no part of this benchmark.
  while (results.length > 0 && isEnough(results.slice(0, -1))) results.pop();
  const selected = kind.select(tasksOf(results));
  const place = new Map(candidates.map(({ change }, index) => [change, index]));
  const dropped = [...results.flatMap((result) => ("dropped" in result ? [result.dropped] : [])), ...selected.dropped];
  return {
    name: request.name,
    kind: kind.name,
    hash: benchmarkHash(selected.tasks),
    origins: [origin],
    candidates: request.candidates.length,
    sample: request.sample,
    tasks: selected.tasks,
    dropped: dropped.sort((a, b) => (place.get(a.change) ?? 0) - (place.get(b.change) ?? 0)),
  };
}

async function proveOne(pipeline: Pipeline, { kind, origin, retry }: BuildRequest, candidate: Candidate) {
  const { dispatcher, store } = pipeline;
  const input = {
    kind: kind.name,
    version: kind.version,
    repository: origin.id,
    candidate,
    ...testConditions(pipeline),
  };
  try {
    return await dispatcher.run(proveJob, input, { redo: (stored) => retry && "dropped" in stored });
  } catch (error) {
    if (!isPassing(error)) throw error;
    const { change, subject } = candidate;
    const log = await store.blobs.put(error.log || error.message);
    const dropped = {
      change,
      subject,
      reason: error.code,
      message: error.message,
      cause: "environment" as const,
      retry: true,
      log,
    };
    return { result: { dropped }, cached: false };
  }
}
