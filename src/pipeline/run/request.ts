import type { Benchmark } from "../../domain/benchmark.ts";
import type { GivenRun } from "../../domain/given-run.ts";
import type { Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { JobConditions } from "../pipeline.ts";

/** What `run` or `grade` was asked for, whatever the store holds already. */
export interface RunRequest {
  /** In the order in which they are executed. */
  batches: RequestedBatch[];
  /** Set under `--fresh`. */
  redo: Redo | undefined;
  /** Whether tasks that have a container image are graded in it. */
  hasImages: boolean;
  /** On how many tasks a model judge is checked. */
  judgeCheckSize: number;
  conditions: JobConditions;
}

/** `run --fresh` makes and grades attempts again. `grade --fresh` only grades them again. */
export type Redo = "attempts" | "grades";

/** The runs on one benchmark under one judge. */
export interface RequestedBatch {
  benchmark: Benchmark;
  tasks: Task[];
  attemptsPerTask: number;
  runs: RequestedRun[];
  /** Set under `--until-decided`. The tasks are then in the order in which they are to be tried. */
  untilDecided?: UntilDecided | undefined;
}

export interface UntilDecided {
  /** The `setupId` of each earlier run whose results chose the order of the tasks. */
  orderedBy: string[];
  /** The tasks that the result is about. Those that a stored baseline has not tried are not run. */
  chosenTasks: Task[];
}

export interface RequestedRun {
  run: Run;
  /** Set where the submissions exist already, in a file or in the store. */
  attempts?: GivenRun["attempts"];
  /** Set for an agent, where there is a budget or a dry run. */
  estimate?: CostEstimate | undefined;
}

export interface CostEstimate {
  /** In US dollars. Null where it is unknown. */
  costPerAttempt: number | null;
  /** What the estimate rests on, in words. */
  basis: string;
}
