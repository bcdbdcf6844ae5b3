import type { Dropped } from "../../domain/dropped.ts";
import { takingPlaces } from "../../domain/overlap.ts";
import { firstTasks } from "../../domain/pairs.ts";
import type { Task } from "../../domain/task.ts";
import type { BuildingKind } from "../../kinds/building.ts";
import type { ProofResult } from "../jobs/prove-job.ts";
import { type BuildPlan, isDropped } from "./plan.ts";

export interface Selection {
  tasks: Task[];
  /** In the order in which the kind found the changes. */
  dropped: Dropped[];
}

/**
 * Picks a benchmark's tasks. `proofs` are those of the plan's first candidates, in the same order.
 * The selection does not depend on how many proofs ran at once.
 */
export function selectTasks(kind: BuildingKind, plan: BuildPlan, proofs: ProofResult[]): Selection {
  // Proofs that were under way when the limit was met are stored for next time, and are no part of this benchmark.
  const needed = [...proofs];
  while (needed.length > 0 && hasEnoughTasks(kind, plan, needed.slice(0, -1))) needed.pop();

  const isFinal = !plan.hasOlderChanges && !hasEnoughTasks(kind, plan, needed);
  const proofOf = new Map<unknown, ProofResult>(needed.map((proof, index) => [plan.candidates[index], proof]));
  const newestFirst = plan.found.flatMap((item) => proofOf.get(item) ?? []);
  const selected = kind.select(tasksIn(newestFirst), isFinal);

  const candidates = new Set<unknown>(plan.candidates);
  const lastProved = plan.found.findLastIndex((item) => proofOf.has(item));
  const end = plan.found.findIndex((item, index) => index > lastProved && candidates.has(item));
  const reached = end < 0 ? plan.found : plan.found.slice(0, end);
  const droppedByProof = needed.flatMap((proof) => ("dropped" in proof ? proof.dropped : []));
  const dropped = [...reached.filter(isDropped), ...droppedByProof, ...selected.dropped];
  const positions = new Map(reached.map(({ change }, index) => [change, index]));
  dropped.sort((a, b) => (positions.get(a.change) ?? 0) - (positions.get(b.change) ?? 0));

  const firstBeyond = takingPlaces(selected.tasks)[plan.limit];
  const tasks = firstBeyond ? firstTasks(selected.tasks, selected.tasks.indexOf(firstBeyond)) : selected.tasks;
  return { tasks, dropped };
}

/** Whether the proofs meet the plan's limit, even after the kind has dropped duplicates. */
export function hasEnoughTasks(kind: BuildingKind, { limit }: BuildPlan, proofs: ProofResult[]): boolean {
  const tasks = tasksIn(proofs);
  return tasks.length >= limit && takingPlaces(kind.select(tasks, false).tasks).length >= limit;
}

function tasksIn(proofs: ProofResult[]): Task[] {
  return proofs.flatMap((proof) => ("task" in proof ? (proof.task as Task) : []));
}
