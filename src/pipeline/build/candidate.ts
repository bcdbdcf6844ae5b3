/**
 * What happens to one candidate, which is a past change that might make a task.
 *
 * 1. It is proved, unless the result of its proof is stored. A proof is the kind's check that the change makes a sound
 *    task, such as that its tests fail before it and pass after it. It gives a task, or a reason to drop the candidate.
 * 2. If it was dropped because its environment did not work, it is proved again under each of the fallback settings.
 * 3. The first proof that gives a task keeps it. Otherwise it is dropped, for the reason of its first proof.
 * 4. If the user named a model, the model may be asked to repair a dropped candidate. The settings that it finds become
 *    one more fallback, and every candidate goes through these steps again.
 *
 * `execute.ts` does this for all candidates. It may still leave out a task, as a duplicate or as beyond the limit.
 */
import { type Dropped, droppedByFault } from "../../domain/dropped.ts";
import { Fault } from "../../domain/errors.ts";
import type { TimedEvent } from "../../domain/transcript.ts";
import type { BuildingKind, Candidate } from "../../kinds/building.ts";
import type { Source } from "../../kinds/source.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import type { FallbackInput } from "../../settings/settings.ts";
import { isRecoverable } from "../dispatcher.ts";
import { type ProofResult, proveJob } from "../jobs/prove-job.ts";
import { isOutage } from "../outages.ts";
import { type Pipeline, testConditions } from "../pipeline.ts";
import type { BuildPlan } from "./plan.ts";

/** What all candidates of a build share. */
export interface BuildContext {
  pipeline: Pipeline;
  /** The type of task that is being built. It knows how to prove and repair its own candidates. */
  kind: BuildingKind;
  /** Takes the events of a running proof, such as its calls to a model. */
  onEvent(event: TimedEvent): void;
}

export interface CandidateOutcome {
  /** `{ task }` if the candidate is kept, and `{ dropped }` with the reason if it is not. */
  result: ProofResult;
  /** The result came from the store. */
  cached: boolean;
}

/** Steps 1 to 3: keeps the candidate as a task, or drops it. */
export async function keepOrDrop(
  build: BuildContext,
  plan: BuildPlan,
  candidate: Candidate,
): Promise<CandidateOutcome> {
  const first = await prove(build, plan, candidate);
  if ("task" in first.result) return first;

  const { recovery } = build.kind;
  if (!recovery || !otherSettingsMayHelp(first.result.dropped)) return first;
  for (const fallback of plan.fallbacks) {
    const next = await prove(build, plan, recovery.withFallback(candidate, fallback));
    if ("task" in next.result) return next;
  }

  // The first reason is reported, because a fallback that runs no test at all would hide the real cause.
  return first;
}

/**
 * Gives the stored result of the proof. Without one, it runs the kind's `prove` as a job.
 * It stores the result, except for a drop that may go away by itself, as after an outage of a registry.
 */
async function prove(build: BuildContext, plan: BuildPlan, candidate: Candidate): Promise<CandidateOutcome> {
  const { pipeline, kind, onEvent } = build;
  // The result is stored under the hash of this input, so any change to it means a new proof.
  const input = {
    kind: kind.name,
    version: kind.version,
    repository: plan.repository,
    candidate,
    ...testConditions(pipeline),
  };
  // With --retry, a stored drop is proved again. A stored task never is.
  const redo = (stored: ProofResult) => plan.retry && "dropped" in stored;
  try {
    return await pipeline.dispatcher.run(proveJob, input, { redo, follow: () => onEvent });
  } catch (error) {
    // An interruption or a fatal fault ends the whole build.
    if (!isRecoverable(error)) throw error;
    // Any other failure of ours, or a spent budget, drops only this candidate. No result is stored, so the next build
    // tries it again.
    const log = await pipeline.store.blobs.put(error.log || error.message);
    return { result: { dropped: droppedByFault(error, candidate, log) }, cached: false };
  }
}

/** Settings cannot help where the change itself is unfit, the budget is spent, or the model's provider is down. */
function otherSettingsMayHelp({ cause, reason }: Dropped): boolean {
  return cause === "environment" && reason !== BUDGET_SPENT && !isOutage(reason);
}

/** Step 4: asks the model for settings under which a dropped candidate runs. */
export async function repair(
  { kind }: BuildContext,
  source: Source,
  candidate: Candidate,
): Promise<FallbackInput | "none-found" | "budget-spent"> {
  const found = source.model && (await kind.recovery?.repair(candidate, source.model, source));
  if (found && !(found instanceof Fault)) return found;
  if (found?.code === BUDGET_SPENT) return "budget-spent";
  source.note(`The model found no settings for ${candidate.change.slice(0, 10)}. ${found?.message ?? ""}`.trim());
  return "none-found";
}
