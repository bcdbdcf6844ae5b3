import { groupBy } from "../common/grouping.ts";
import { memo } from "../common/memo.ts";
import type { Counts } from "../domain/grade.ts";
import { type Metric, sum } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { addCounts, type CountedAttempt, countsByTask } from "./estimate.ts";
import { FINISHED } from "./run-progress.ts";
import { resample } from "./statistics/resample.ts";

export type Extreme = "worst" | "best";

/** The scores that an agent lacks, or that are known only within bounds. */
export interface MissingScores {
  countOn(tasks: Task[]): number;
  /** How many of its scores may be too low, because the grader may have misread the submission. */
  tooLowOn(tasks: Task[]): number;
  /** The agent's scores with each missing one set to an extreme. Undefined for a metric that has no extremes. */
  fill(extreme: Extreme, tasks: Task[]): AgentScores | undefined;
}

const NONE_MISSING: MissingScores = { countOn: () => 0, tooLowOn: () => 0, fill: () => undefined };

/** One agent's scores in a comparison. Attempts at a task are averaged. */
export class AgentScores {
  readonly counts: Map<Task, Counts>;
  readonly scores: Map<Task, number>;
  /** Many pairs share their tasks, and so the resamples of each side. */
  private readonly drawn = new Map<string, Resamples>();
  private readonly filled = new Map<string, AgentScores | undefined>();

  constructor(
    readonly name: string,
    scored: CountedAttempt[],
    readonly missing = NONE_MISSING,
    readonly progress = FINISHED,
  ) {
    this.counts = new Map(countsByTask(scored).map(({ task, counts }) => [task, counts]));
    this.scores = new Map();
    for (const [task, attempts] of groupBy(scored, (attempt) => attempt.task))
      this.scores.set(task, sum(attempts.map(({ grade }) => grade.score)) / attempts.length);
  }

  totalOn(tasks: Task[]): Counts {
    return addCounts(tasks.map((task) => this.counts.get(task) as Counts));
  }

  /** These scores, with each one that is missing on `tasks` set to `extreme`. */
  completed(extreme: Extreme, tasks: Task[]): AgentScores | undefined {
    const isRaised = extreme === "best" && this.missing.tooLowOn(tasks) > 0;
    if (this.missing.countOn(tasks) === 0 && !isRaised) return this;
    return memo(this.filled, extreme + keyOf(tasks), () => this.missing.fill(extreme, tasks));
  }

  /** The least and the most that it scores on `tasks`, whatever its missing scores are. */
  rangeOn(tasks: Task[], metric: Metric): { low: number; high: number } {
    const worst = this.completed("worst", tasks);
    const best = this.completed("best", tasks);
    if (!worst || !best) return { low: 0, high: 1 };
    return { low: metric.value(worst.totalOn(tasks)), high: metric.value(best.totalOn(tasks)) };
  }

  /** Tasks of one change are drawn together. */
  resampled(tasks: Task[]): Resamples {
    return memo(this.drawn, keyOf(tasks), () => {
      const units = [...groupBy(tasks, ({ change }) => change).values()].map((group) => this.totalOn(group));
      return { total: addCounts(units), bootstrap: resample(units, "bootstrap"), half: resample(units, "halves") };
    });
  }
}

const keyOf = (tasks: Task[]) => tasks.map(({ id }) => id).join("\n");

export type Resamples = { total: Counts } & Record<"bootstrap" | "half", (index: number) => Counts>;
