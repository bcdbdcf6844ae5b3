import type { Scaffold } from "../../agents/agent.ts";
import { attemptNumbers } from "../../domain/attempt.ts";
import { UserError } from "../../domain/errors.ts";
import type { GivenRun, GivenSource } from "../../domain/given-run.ts";
import { named } from "../../domain/named.ts";
import { isControl, type Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { CostEstimate, RequestedBatch, RequestedRun } from "./request.ts";
import { agentSource, type SubmissionSource } from "./submission-source.ts";

/** A run with the attempts that it consists of, whether they are stored or not. */
export interface ListedRun {
  run: Run;
  attempts: ListedAttempt[];
  /** Its submissions come from an agent that we start. */
  isAgent: boolean;
  estimate?: CostEstimate | undefined;
}

export interface ListedAttempt {
  run: Run;
  task: Task;
  /** Counts a run's attempts at one task, from 1. */
  number: number;
  source: SubmissionSource;
  /** Its agent could not look into the repository by itself. */
  lacksWorkspace?: boolean;
}

const EMPTY_PREDICTION: GivenSource = { type: "prediction", edits: "", reply: "", ending: "failed" };

/** Gives each attempt of a run its submission source. An attempt that is not listed is left out of the run's score. */
export function listAttempts(
  requested: RequestedRun,
  batch: RequestedBatch,
  kind: Kind,
  scaffolds: Scaffold[],
): ListedRun {
  const listed = listSources(requested, batch, kind, scaffolds);
  const scaffold = scaffolds.find(({ name }) => name === requested.run.spec.scaffold);
  if (scaffold?.needs === undefined) return listed;
  return { ...listed, attempts: listed.attempts.map((attempt) => ({ ...attempt, lacksWorkspace: true })) };
}

function listSources(
  { run, attempts: given, estimate }: RequestedRun,
  { tasks, attemptsPerTask }: RequestedBatch,
  kind: Kind,
  scaffolds: Scaffold[],
): ListedRun {
  if (given) return listGiven({ run, attempts: given }, tasks, kind);

  const slots = attemptNumbers(attemptsPerTask).flatMap((number) => tasks.map((task) => ({ run, task, number })));
  const scaffoldName = run.spec.scaffold;
  if (isControl(scaffoldName)) {
    const source: SubmissionSource = { type: "control", control: scaffoldName };
    return { run, attempts: slots.map((slot) => ({ ...slot, source })), isAgent: false };
  }

  const scaffold = named(scaffolds, scaffoldName, "agent");
  if (scaffold.needs === "key") return listPosted(run, tasks, (task) => scaffold.replyIn(run.spec, task.key));

  const attempts = slots.map((slot) => ({
    ...slot,
    source: agentSource(run, slot.task, slot.number, kind, scaffolds),
  }));
  return { run, attempts, isAgent: true, estimate };
}

function listGiven({ run, attempts: given }: GivenRun, tasks: Task[], kind: Kind): ListedRun {
  const tasksById = new Map(tasks.map((task) => [task.id, task]));
  const attempts: ListedAttempt[] = [];
  for (const { taskId, number, source } of given) {
    const task = tasksById.get(taskId);
    if (!task) continue;
    // A kind that cannot score a missing prediction by itself has its grader score an empty one.
    const isGradedAsEmpty = source.type === "no-prediction" && !kind.countsOfNothing;
    attempts.push({ run, task, number, source: isGradedAsEmpty ? EMPTY_PREDICTION : source });
  }
  return { run, attempts, isAgent: false };
}

function listPosted(requested: Run, tasks: Task[], replyTo: (task: Task) => string | undefined): ListedRun {
  const run: Run = { ...requested, isolation: "unknown" };
  const attempts: ListedAttempt[] = [];
  for (const task of tasks) {
    const blob = replyTo(task);
    if (blob) attempts.push({ run, task, number: 1, source: { type: "posted-reply", blob } });
  }
  if (attempts.length === 0) {
    throw new UserError(
      "nothing-posted",
      `"${run.agent}" has posted on none of these tasks.`,
      "Build with a forge, and look up the logins with `repotrial tasks BENCHMARK TASK`. A bot with an ordinary account goes under forge.bots.",
    );
  }
  return { run, attempts, isAgent: false };
}
