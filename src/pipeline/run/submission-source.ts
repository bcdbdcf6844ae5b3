import type { Scaffold } from "../../agents/agent.ts";
import type { GivenSource } from "../../domain/given-run.ts";
import type { AgentSpec, Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import { type AttemptInput, PublicTask } from "../jobs/attempt-job.ts";

/** Where the submission of one attempt comes from. */
export type SubmissionSource =
  | AgentSource
  /** The task's reference solution, or an empty submission. */
  | { type: "control"; control: "gold" | "none" }
  /** A reply that someone posted on the forge, which the task's key holds. */
  | { type: "posted-reply"; blob: string }
  | GivenSource;

/** An agent that we start. Both fields are inputs of attempt jobs, and so their keys. */
export interface AgentSource {
  type: "agent";
  /** It lacks the drafts' submissions until `withDrafts` adds them. */
  job: AttemptInput;
  /** Other agents' attempts that this agent starts from. Most agents have none. */
  draftJobs: AttemptInput[];
}

export function agentSource(run: Run, task: Task, number: number, kind: Kind, scaffolds: Scaffold[]): AgentSource {
  const jobOf = (agent: AgentSpec, attemptNumber: number): AttemptInput => ({
    agent,
    revealed: scaffolds.find(({ name }) => name === agent.scaffold)?.reveals?.(task.key),
    isolation: run.isolation === "sandbox" ? "sandbox" : "process",
    limits: run.limits,
    instructions: kind.instructions,
    task: PublicTask.parse(task),
    number: attemptNumber,
  });

  // The drafters take turns. Their drafts are the same attempts that they make in runs of their own,
  // and no two attempts of this run share a draft.
  const { count = 0, from: drafters = [] } = run.spec.drafts ?? {};
  const draftJobs: AttemptInput[] = [];
  for (let index = 0; index < count; index++) {
    const drafter = drafters[index % drafters.length] as AgentSpec;
    const usedByEarlierAttempts = (number - 1) * Math.ceil(count / drafters.length);
    const usedByThisAttempt = Math.floor(index / drafters.length);
    draftJobs.push(jobOf(drafter, usedByEarlierAttempts + usedByThisAttempt + 1));
  }
  return { type: "agent", job: jobOf(run.spec, number), draftJobs };
}

export function withDrafts(job: AttemptInput, drafts: { submission?: unknown }[]): AttemptInput {
  if (drafts.length === 0) return job;
  return { ...job, drafts: drafts.map(({ submission }) => submission) };
}
