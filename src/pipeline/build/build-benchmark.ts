import { type Benchmark, benchmarkHash, type Origin } from "../../domain/benchmark.ts";
import { Dropped, lostTo } from "../../domain/dropped.ts";
import type { Task } from "../../domain/task.ts";
import type { Candidate, Kind } from "../../kinds/kind.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import type { Fallback } from "../../settings/settings.ts";
import { isRecoverable } from "../dispatcher.ts";
import type { JobLine } from "../jobs/job.ts";
import { type ProofResult, proveJob } from "../jobs/prove-job.ts";
import { isOutage, Outages } from "../outages.ts";
import { type Pipeline, testConditions } from "../pipeline.ts";
import { followCalls } from "../run/follow-calls.ts";

export interface BuildRequest {
  name: string;
  kind: Kind;
  origin: Origin;
  /** Newest first. */
  candidates: (Candidate | Dropped)[];
  /** Stop at this many tasks. */
  limit: number | undefined;
  /** Prove no more than this many candidates. */
  most: number | undefined;
  /** More candidates can be had if these give too few tasks. */
  mayWiden: boolean;
  /** Prove again the candidates that were dropped. */
  retry: boolean;
  fallbacks: Fallback[];
  sample: boolean;
}

/** A kind may give its candidates any further key, and may leave the id on one that it drops. */
export function isDropped(item: Candidate | Dropped): item is Dropped {
  return !("id" in item) || Dropped.safeParse(item).success;
}

/** Proves candidates, newest first. The result does not depend on how many jobs ran at once. */
export async function buildBenchmark(pipeline: Pipeline, request: BuildRequest): Promise<Benchmark> {
  const { kind, origin, limit = Number.POSITIVE_INFINITY } = request;
  const candidates = request.candidates.filter((item): item is Candidate => !isDropped(item)).slice(0, request.most);
  const results: ProofResult[] = [];
  const tasksOf = (list: ProofResult[]) => list.flatMap((result) => ("task" in result ? [result.task as Task] : []));
  const isEnough = (list: ProofResult[]) =>
    tasksOf(list).length >= limit && kind.select(tasksOf(list), false).tasks.length >= limit;
  const follow = followCalls(pipeline.progress)();
  const outages = new Outages();
  let isSpent = false;

  const isLimited = limit < candidates.length;
  pipeline.progress({
    type: "stage",
    label: `Proving ${kind.name} ${isLimited ? "tasks" : "candidates"}`,
    total: Math.min(limit, candidates.length),
  });
  await pipeline.dispatcher.each(
    candidates,
    async (candidate, index) => {
      const { result, cached } = await proveAnyWay(pipeline, request, candidate, follow);
      results[index] = result;
      const { reason = "", message = "" } = "dropped" in result ? result.dropped : {};
      isSpent ||= reason === BUDGET_SPENT;
      outages.noteOrStop({ code: reason, message });
      const text = `${candidate.change.slice(0, 10)} ${reason ? `dropped (${reason})` : "kept"}: ${candidate.subject}`;
      pipeline.progress({ type: "step", text, cached, advance: !isLimited || "task" in result });
    },
    () => !isSpent && !isEnough(results),
  );
  pipeline.progress({ type: "stage-end" });

  // Jobs that were under way when the limit was met are stored for next time, and are no part of this benchmark.
  while (results.length > 0 && isEnough(results.slice(0, -1))) results.pop();
  const selected = kind.select(tasksOf(results), !request.mayWiden && !isEnough(results));
  const tasks = selected.tasks.slice(0, limit);
  const next = candidates[results.length];
  const seen = next ? request.candidates.slice(0, request.candidates.indexOf(next)) : request.candidates;
  const place = new Map(seen.map(({ change }, index) => [change, index]));
  const dropped = [
    ...seen.filter(isDropped),
    ...results.flatMap((result) => ("dropped" in result ? [result.dropped] : [])),
    ...selected.dropped,
  ];
  return {
    name: request.name,
    kind: kind.name,
    hash: benchmarkHash(tasks),
    origins: [origin],
    candidates: request.candidates.length,
    sample: request.sample,
    tasks,
    dropped: dropped.sort((a, b) => (place.get(a.change) ?? 0) - (place.get(b.change) ?? 0)),
  };
}

/** A fallback counts only where it gives a task: settings that run nothing would hide the loss. */
async function proveAnyWay(pipeline: Pipeline, request: BuildRequest, candidate: Candidate, onEvent: JobLine["emit"]) {
  const { recovery: way } = request.kind;
  const first = await proveOne(pipeline, request, candidate, onEvent);
  if (!way || !("dropped" in first.result) || !isCurable(first.result.dropped)) return first;
  for (const fallback of request.fallbacks) {
    const other = await proveOne(pipeline, request, way.withFallback(candidate, fallback), onEvent);
    if ("task" in other.result) return other;
  }
  return first;
}

function isCurable({ cause, reason }: Dropped): boolean {
  return cause === "environment" && reason !== BUDGET_SPENT && !isOutage(reason);
}

async function proveOne(
  pipeline: Pipeline,
  { kind, origin, retry }: BuildRequest,
  candidate: Candidate,
  onEvent: JobLine["emit"],
) {
  const { dispatcher, store } = pipeline;
  const input = {
    kind: kind.name,
    version: kind.version,
    repository: origin.id,
    candidate,
    ...testConditions(pipeline),
  };
  try {
    return await dispatcher.run(proveJob, input, {
      redo: (stored) => retry && "dropped" in stored,
      follow: () => onEvent,
    });
  } catch (error) {
    if (!isRecoverable(error)) throw error;
    return {
      result: { dropped: lostTo(error, candidate, await store.blobs.put(error.log || error.message)) },
      cached: false,
    };
  }
}
