import type { Work } from "../core/attempt.ts";
import { hashData } from "../core/hash.ts";
import type { Run } from "../core/run.ts";
import type { Task } from "../core/task.ts";
import type { TimedEvent } from "../core/transcript.ts";
import { sumCharges } from "../core/usage.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Start } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { type Done, keyOf } from "./dispatcher.ts";
import { type AttemptInput, attemptJob, PublicTask } from "./jobs/attempt-job.ts";
import type { Pipeline } from "./pipeline.ts";

export interface Turn {
  task: Task;
  number: number;
  /** An entrant that is about to spend anything awaits it. */
  first(): Promise<void>;
  /** Takes what each call to a model cost. */
  onCost(cost: number): void;
}

/** A run, and how it comes by its work on a task. */
export interface Entrant {
  run: Run;
  /** For work that was done elsewhere, and may leave tasks out. A task left out is failed, not passed over. */
  lacks?(task: Task): boolean;
  /** What an attempt is taken to cost until one has been made. */
  likelyCost?: number | undefined;
  /** Whether an agent has to be started for it. */
  isToDo?(task: Task, number: number): boolean;
  work(turn: Turn): Promise<Done<Work>>;
}

export function controlEntrant(run: Run, kind: Kind, control: "gold" | "none"): Entrant {
  return { run, work: async ({ task }) => givenWork(kind.controls(kind.schemas.key.parse(task.key))[control]) };
}

export function agentEntrant(run: Run, kind: Kind, { dispatcher, store, progress }: Pipeline, fresh: boolean): Entrant {
  const told = new Set<string>();
  return {
    run,
    isToDo: (task, number) => fresh || !isStored(store, run, kind, task, number),
    async work({ task, number, first, onCost }) {
      let start: Start | undefined;
      const follow = () => {
        const own = store.journal.start(hashData(run), hashData(task), number);
        start = own;
        return (event: TimedEvent) => {
          own.add(event);
          if (event.type === "usage" && event.fate !== "replayed") onCost(sumCharges([event.usage]));
          if (event.type === "retry" && !told.has(event.text))
            progress({ type: "note", text: `Retrying. ${event.text}` });
          if (event.type === "retry") told.add(event.text);
        };
      };
      const done = await dispatcher.run(attemptJob, inputOf(run, kind, task, number), {
        first,
        follow,
        fresh,
        redo: () => fresh,
      });
      start?.discard();
      return done;
    },
  };
}

export function isStored(store: Store, run: Run, kind: Kind, task: Task, number: number): boolean {
  return store.result(keyOf(attemptJob, inputOf(run, kind, task, number))) !== undefined;
}

function inputOf({ spec, isolation, limits }: Run, { instructions }: Kind, task: Task, number: number): AttemptInput {
  const level = isolation === "sandbox" ? "sandbox" : "process";
  return { agent: spec, isolation: level, limits, instructions, task: PublicTask.parse(task), number };
}

/** Work that took no agent of ours. */
export function givenWork(submission: unknown): Done<Work> {
  return {
    result: { ending: { how: "finished" }, submission, transcript: null, seconds: 0, usage: [], warnings: [] },
    cached: true,
  };
}
