import { groupBy } from "../common/grouping.ts";
import { memo } from "../common/memo.ts";
import type { Counts } from "../domain/grade.ts";
import { type Metric, sum } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { addCounts, type CountedAttempt, countsByTask } from "./estimate.ts";
import { tasksToShow } from "./statistics/detectable.ts";
import { ALPHA } from "./statistics/levels.ts";
import { EPSILON, holm, mcnemar, signFlip, tInterval } from "./statistics/paired-tests.ts";
import { lazyCounts, middleOf, RESAMPLES, resample } from "./statistics/resample.ts";

/** Two agents on the tasks that both were graded on. `first` is the one that scored higher. */
export interface Comparison {
  first: string;
  second: string;
  metric: string;
  tasks: number;
  /** Their scores on those tasks. */
  scores: [number, number];
  /** The interval is approximate, and null where the tasks do not vary. The test decides. */
  difference: { value: number; low: number | null; high: number | null };
  wins: number;
  losses: number;
  ties: number;
  test: "mcnemar" | "sign-flip" | "bootstrap";
  /** Where scores are missing, this is for the case that is worst for `first`. */
  p: number;
  /** `p` after Holm's correction for the comparisons that are made together with this one. */
  adjustedP: number;
  significant: boolean;
  /**
   * If it is not significant: about how many tasks would show a true difference of this size 4 times in 5. Null for no
   * difference.
   */
  tasksNeeded: number | null;
  /** Null where neither lacks a score on the tasks that they are compared on. */
  missing: {
    /** How many scores each lacks. */
    scores: [number, number];
    /** The least and the most that the difference would be with those scores. */
    low: number;
    high: number;
    /** The p of the tasks that both were graded on. */
    gradedP: number;
  } | null;
}

export type Extreme = "worst" | "best";

/** The scores that an agent lacks. */
export interface MissingScores {
  countOn(tasks: Task[]): number;
  /** The agent's scores with each missing one set to an extreme. Undefined for a metric that has no extremes. */
  fill(extreme: Extreme, tasks: Task[]): AgentScores | undefined;
}

const NONE_MISSING: MissingScores = { countOn: () => 0, fill: () => undefined };

/** Without `tasks`, the two are compared on the tasks that both were graded on. */
export type Pair = [one: AgentScores, other: AgentScores, tasks?: Task[]];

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
    if (this.missing.countOn(tasks) === 0) return this;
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

type Resamples = { total: Counts } & Record<"bootstrap" | "half", (index: number) => Counts>;

/** `spread` is the standard deviation that one task adds to the difference. */
type TestResult = Pick<Comparison, "difference" | "test" | "p"> & { spread: number };

/** Compares each pair that shares a graded task, and corrects for their number. */
export function compareAll(pairs: Pair[], metric: Metric): Comparison[] {
  const tested = pairs.flatMap((pair) => compare(pair, metric) ?? []);
  const adjusted = holm(tested.map(({ p }) => p));
  return tested.map(({ spread, ...result }, index) => {
    const adjustedP = adjusted[index] as number;
    const gap = result.difference.value;
    const needed = Math.max(result.tasks + 1, tasksToShow(gap, spread, tested.length));
    const significant = adjustedP < ALPHA;
    return { ...result, adjustedP, significant, tasksNeeded: significant || gap < EPSILON ? null : needed };
  });
}

export function pairsOf<Item>(items: Item[]): [Item, Item][] {
  return items.flatMap((item, index) => items.slice(index + 1).map((other): [Item, Item] => [item, other]));
}

function compare([one, other, tasks]: Pair, metric: Metric) {
  const graded = (tasks ?? [...one.counts.keys()]).filter((task) => one.counts.has(task) && other.counts.has(task));
  if (graded.length === 0) return undefined;
  const scoreOf = (side: AgentScores) => metric.value(side.totalOn(graded));
  const isOtherAhead = scoreOf(one) < scoreOf(other) - EPSILON;
  const first = isOtherAhead ? other : one;
  const second = isOtherAhead ? one : other;
  const tested = test(first, second, graded, metric);
  return {
    first: first.name,
    second: second.name,
    metric: metric.name,
    tasks: graded.length,
    scores: [scoreOf(first), scoreOf(second)] as [number, number],
    ...tested,
    ...allowForMissing(first, second, tasks ?? graded, metric, tested.p),
  };
}

/** A lead stands only if it would with the worst scores for those that `first` lacks, and the best for `second`. */
function allowForMissing(
  first: AgentScores,
  second: AgentScores,
  tasks: Task[],
  metric: Metric,
  gradedP: number,
): Pick<Comparison, "p" | "missing"> {
  const scores: [number, number] = [first.missing.countOn(tasks), second.missing.countOn(tasks)];
  if (sum(scores) === 0) return { p: gradedP, missing: null };
  const ours = first.rangeOn(tasks, metric);
  const theirs = second.rangeOn(tasks, metric);
  const missing = { scores, low: ours.low - theirs.high, high: ours.high - theirs.low, gradedP };
  const worst = first.completed("worst", tasks);
  const best = second.completed("best", tasks);
  if (!worst || !best || missing.low < EPSILON) return { p: 1, missing };
  const worstCase = test(worst, best, tasks, metric);
  return { p: worstCase.difference.value > 0 ? Math.max(gradedP, worstCase.p) : 1, missing };
}

/** Both sides have a score on each of `tasks`. */
function test(first: AgentScores, second: AgentScores, tasks: Task[], metric: Metric) {
  const valueFor = (side: AgentScores, task: Task) =>
    metric.isClustered ? (side.scores.get(task) as number) : metric.value(side.counts.get(task) as Counts);
  const differences = tasks.map((task) => valueFor(first, task) - valueFor(second, task));
  const wins = differences.filter((gap) => gap > EPSILON).length;
  const losses = differences.filter((gap) => gap < -EPSILON).length;
  const tested = metric.isClustered
    ? testRatios(first.resampled(tasks), second.resampled(tasks), metric, tasks.length)
    : testMeans(differences, wins, losses);
  return { wins, losses, ties: tasks.length - wins - losses, ...tested };
}

function testMeans(differences: number[], wins: number, losses: number): TestResult {
  const { value, low, high } = tInterval(differences);
  const isPassOrFail = differences.every((gap) => [-1, 0, 1].includes(gap));
  return {
    difference: { value, low, high },
    ...(isPassOrFail ? { test: "mcnemar", p: mcnemar(wins, losses) } : { test: "sign-flip", p: signFlip(differences) }),
    spread: Math.sqrt(sum(differences.map((gap) => gap * gap)) / differences.length),
  };
}

/**
 * A bootstrap over changes. On few of them it finds differences that are not there, so its p is never taken to be lower
 * than that of swapping the two agents' work on random halves of the changes.
 */
function testRatios(first: Resamples, second: Resamples, metric: Metric, tasks: number): TestResult {
  const value = metric.value(first.total) - metric.value(second.total);
  const { low, high, values } = middleOf(
    (index) => metric.value(first.bootstrap(index)) - metric.value(second.bootstrap(index)),
  );
  const swapped = middleOf((index) => {
    const mixed = (own: Resamples, other: Resamples) => {
      const lost = own.half(index);
      const gained = other.half(index);
      return metric.value(
        lazyCounts((name) => (own.total[name] ?? 0) - (lost[name] as number) + (gained[name] as number)),
      );
    };
    return mixed(first, second) - mixed(second, first);
  }).values;
  const byBootstrap = (2 * values.filter((gap) => gap <= EPSILON).length) / RESAMPLES;
  const bySwapping = (1 + swapped.filter((gap) => Math.abs(gap) >= value - EPSILON).length) / (RESAMPLES + 1);
  return {
    difference: high - low > EPSILON ? { value, low, high } : { value, low: null, high: null },
    test: "bootstrap",
    p: Math.min(1, Math.max(byBootstrap, bySwapping)),
    spread: Math.sqrt((tasks * swapped.reduce((total, gap) => total + gap * gap, 0)) / RESAMPLES),
  };
}
