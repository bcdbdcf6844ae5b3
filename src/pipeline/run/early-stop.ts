import { Condition } from "../../common/condition.ts";
import { groupBy } from "../../common/grouping.ts";
import { memo } from "../../common/memo.ts";
import type { Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { AttemptGroup, Batch } from "./plan.ts";

/** Gives those of `runs` that still need more tasks, by the attempts that are saved. */
export type StoppingRule = (runs: Run[]) => Run[];

/** Asks a stopping rule before each task which runs go on. A run that has stopped never starts again. */
export class EarlyStop {
  private readonly decisions = new Map<Task, Promise<Run[]>>();
  private lastDecision: Promise<unknown> = Promise.resolve();
  private underWay = 0;
  private readonly attemptEnded = new Condition();

  private readonly groupsByTask: Map<Task, AttemptGroup[]>;
  private runs: Run[];

  constructor(
    batch: Batch,
    private readonly rule: StoppingRule,
    private readonly signal: AbortSignal,
  ) {
    this.runs = batch.runs.map(({ run }) => run);
    this.groupsByTask = groupBy(batch.groups, ({ task }) => task);
  }

  /** Every run has stopped before the last task. */
  get isDecided(): boolean {
    return this.runs.length === 0;
  }

  /** Every planned attempt must ask this in the plan's order, and then call `noteEnd`, whether it was made or not. */
  runsFor(task: Task): Promise<Run[]> {
    return memo(this.decisions, task, () => {
      const decision = this.lastDecision.then(() => this.decide(task));
      this.lastDecision = decision;
      return decision;
    });
  }

  noteEnd(): void {
    this.underWay--;
    this.attemptEnded.notifyAll();
  }

  private async decide(task: Task): Promise<Run[]> {
    if (this.runs.length > 0 && this.rule(this.runs).length < this.runs.length) {
      // The attempts that are under way will be in the report, and may undo the decision.
      while (this.underWay > 0) await this.attemptEnded.wait(this.signal);
      this.runs = this.rule(this.runs);
    }
    for (const { attempts } of this.groupsByTask.get(task) ?? []) this.underWay += attempts.length;
    return this.runs;
  }
}
