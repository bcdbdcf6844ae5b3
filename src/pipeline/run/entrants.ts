import type { Work } from "../../domain/attempt.ts";
import type { Grade } from "../../domain/grade.ts";
import type { Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { TimedEvent } from "../../domain/transcript.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { FreshJobs } from "../../store/fresh-round.ts";
import type { Done } from "../dispatcher.ts";

export interface Turn {
  task: Task;
  number: number;
  /** An entrant that is about to spend anything awaits it. It gives the task as it can run on this machine. */
  first(): Promise<Task>;
  /** Set where the attempt is to be made anew. */
  fresh?: FreshJobs | undefined;
  /** Takes each event, for what calls to a model cost and for their retries. */
  onEvent(event: TimedEvent): void;
}

/** A run, and how it comes by its work on a task. */
export interface Entrant {
  run: Run;
  /** For work that was done elsewhere, and may leave tasks out. A task left out is failed, not passed over. */
  lacks?(task: Task): boolean;
  /** For an attempt that it has no part in, and that is no failure. */
  passesOver?(task: Task, number: number): boolean;
  /** For work that was also judged elsewhere. */
  gradeOf?(task: Task): Promise<Grade>;
  /** Its agent reads the repository. */
  needsRepository?: boolean;
  /** What an attempt is taken to cost until one has been made. */
  likelyCost?: number | undefined;
  /** Whether an agent has to be started for it. */
  isToDo?(task: Task, number: number): boolean;
  work(turn: Turn): Promise<Done<Work>>;
}

export function controlEntrant(run: Run, kind: Kind, control: "gold" | "none"): Entrant {
  return { run, work: async ({ task }) => givenWork(kind.controls(kind.schemas.key.parse(task.key))[control]) };
}

/** Work that took no agent of ours. */
export function givenWork(submission: unknown): Done<Work> {
  return {
    result: { ending: { how: "finished" }, submission, transcript: null, seconds: 0, usage: [], warnings: [] },
    cached: true,
  };
}
