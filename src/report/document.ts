import type { Ending } from "../domain/attempt.ts";
import type { Variant } from "../domain/benchmark.ts";
import type { Cause } from "../domain/diagnosis.ts";
import type { JudgeCheck } from "../domain/judge-check.ts";
import type { LeftOut } from "../domain/left-out.ts";
import type { Mark } from "../domain/mark.ts";
import type { Estimate } from "../domain/metric.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Allowance, Run } from "../domain/run.ts";
import type { SetupPart } from "../domain/setup-use.ts";
import type { Table } from "../domain/table.ts";
import type { Comparison } from "./compare.ts";
import type { Costs, RunCosts } from "./costs.ts";
import type { Scored } from "./estimate.ts";
import type { Coverage } from "./funnel.ts";
import type { MissingScore } from "./missing-scores.ts";
import type { RunProgress, Stage } from "./run-progress.ts";
import type { UnanimousTasks } from "./unanimous-tasks.ts";

/** The one document behind every output. */
export interface Report {
  benchmarks: BenchmarkReport[];
  /** Agents against benchmarks. Null unless an agent ran on several. */
  ranks: Table | null;
  /** Null unless `--pool` was given. */
  pool: PooledReport | null;
  gates: Gate[];
}

/** One decision over several benchmarks, whose tasks are taken as one set. */
export interface PooledReport
  extends Pick<BenchmarkReport, "tasks" | "metric" | "headline" | "verdict" | "comparisons"> {
  benchmarks: string[];
  /** Without their attempts, which each benchmark has. */
  runs: RunReport[];
  ranking: Ranking | null;
  /** Each pair's difference on each benchmark. */
  byBenchmark: PooledDifference[];
}

export interface PooledDifference extends Pick<Comparison, "first" | "second"> {
  /** In the order of the benchmarks. Null where the two share no task. */
  differences: (Pick<Comparison, "difference" | "wins" | "losses" | "tasks"> | null)[];
  /** How often the benchmarks would differ this much by chance. Null where fewer than two have a difference. */
  disagreementP: number | null;
}

export interface BenchmarkReport {
  name: string;
  kind: string;
  hash: string;
  /** The public set that it was imported from. Scores compare only within one. */
  variant: Variant | null;
  /** Set where the leaderboard of the set scores over all tasks. A task that was not graded counts as this. */
  ungradedCountAs?: string;
  version: number;
  /** How many tasks the report covers. */
  tasks: number;
  /** If the report covers only some tasks: how many the benchmark has, and the flags that chose among them. */
  subset: { of: number; choice: string } | null;
  /** The tasks that are in no score, because they have a known flaw or people rejected them. */
  leftOutTasks: LeftOut;
  /** How many of them have an edited brief. */
  edited: number;
  /** The metric that agents are compared by. */
  metric: string;
  /** Under the judge of the first ranking, as are `effects`, `common`, `alike` and `breakdowns`. */
  verdict: Verdict;
  /** What the kind's second metrics say, under the same judge. */
  otherMetrics: { metric: string; verdict: Verdict; comparisons: RunComparison[] }[];
  /** The versions of each agent that has had several, oldest first. */
  history: AgentVersion[];
  /** Imported tasks that could not be made to run on this machine. They count for no agent. */
  setAside: { task: string; message: string }[];
  /** The metrics that the first table shows. */
  headline: string[];
  /** What each metric counts, where its kind says so. */
  meanings: Record<string, string>;
  /** The runs under the latest judge come first. */
  runs: RunReport[];
  /** One for each judge. The first is that of the latest run which is not small. */
  rankings: Ranking[];
  /** The kind's own breakdowns, each of one judge's runs. */
  tables: (Table & { judge: string | null })[];
  /** Where the agents were graded on different tasks: the ranked ones' main metric on those that all of them were graded on. */
  common: { tasks: number; metric: string; scores: { agent: string; run: string; score: number | null }[] } | null;
  comparisons: RunComparison[];
  effects: Effect[];
  alike: UnanimousTasks;
  breakdowns: Table[];
  /** `controls` is null for a judge that was not tried on the controls. */
  judges: { name: string; controls: JudgeCheck | null; warning: string | null }[];
  /** Between judges, between people, and between the two. */
  agreement: Table[];
  funnel: Table | null;
  coverage: Coverage | null;
  profile: Table[];
}

/** Which of one judge's runs are compared, on how many tasks, and in which order they come. The controls take no part. */
export interface Ranking {
  judge: string | null;
  tasks: number;
  /** Ordered by the score that each has in the worst case of its missing scores, highest first. */
  ranked: RankedRun[];
  leftOut: LeftOutRun[];
}

/** A run's figures on the tasks of a ranking. */
export interface RankedRun extends Pick<RunReport, "costPerAttempt" | "secondsPerAttempt"> {
  /** The run's id. */
  run: string;
  /** The main metric, over the graded attempts. */
  score: Estimate;
  /** How many scores it lacks. */
  missing: number;
  /** The least and the most that the main metric would be with those scores. */
  low: number;
  high: number;
}

export interface LeftOutRun {
  /** The run's id. */
  run: string;
  reason: "no-score" | "other-judge" | "other-isolation" | "other-tasks" | "dropped";
  /** It ran on fewer than half as many tasks as the ranking has. */
  isSmall: boolean;
  /** It has no score because of errors. Faults of the task do not count, nor does a small run that never started. */
  hasFailed: boolean;
  /** Names the run, and says why it is left out and what would let it in. */
  text: string;
}

export interface RunReport extends Pick<Run, "agent" | "isolation" | "gradingIsolation" | "limits">, RunCosts {
  /** The id that `--baseline` takes. */
  id: string;
  /** `agent`, with what tells this run from any other of that name under its judge. */
  name: string;
  /** `name` as it is shown: shortened, and still unlike every other. */
  label: string;
  /** Under `--baseline`, the id of the run that it is compared with. */
  baseline: string | null;
  stage: Stage;
  /** False if it stopped among tasks that were picked for telling agents apart. Its score is then not that of all tasks. */
  isRepresentative: boolean;
  scaffold: string;
  /** The scaffold's version. */
  version: string | null;
  model: ModelSpec | null;
  allowance: Allowance;
  /** Its skills, its MCP servers and their tools. Empty where its transcripts cannot tell. */
  uses: SetupUse[];
  /** The hosts that it could reach beside its model. */
  hosts: string[];
  /** Null where tests decide. Scores compare only under one judge, and no two judges of a benchmark have one name. */
  judge: string | null;
  /** In US dollars, and no part of `cost`. */
  judgeCost: number | null;
  /** Over graded attempts only. */
  metrics: Record<string, Estimate>;
  /** Over the tasks with at least `k` graded attempts. Empty for one attempt at each. */
  passes: { k: number; tasks: number; passAtK: number; passHatK: number }[];
  /** The cost over the sum of the scores, or for reviews over the known problems that were found. */
  costPerSuccess: number | null;
  secondsPerAttempt: number | null;
  /** Attempts on which a person overruled the judge. */
  overruled: number;
  /** Tasks with at least one graded attempt: the n of the intervals. */
  gradedTasks: number;
  attemptedTasks: number;
  errors: number;
  /** Attempts on which the judge gave no verdict. */
  unscored: number;
  /** The mean score if every error and unscored attempt had scored 0, and if every one had scored 1. Null for a main metric like F1, which that does not bound. */
  bounds: { low: number; high: number } | null;
  /** The mean score over all of the benchmark's tasks, with 0 for each that was not graded, as leaderboards count. */
  overAll: number;
  attempts: AttemptReport[];
}

export interface AttemptReport extends Costs {
  task: string;
  attempt: number;
  outcome: "graded" | "error" | "unscored";
  score: number | null;
  /** The grader's code for the score, or the code of our error. */
  reason: string;
  /** Why it failed, where its kind can tell. */
  cause: Cause | null;
  message: string | null;
  ending: Ending | null;
  seconds: number | null;
  notes: string[];
  warnings: string[];
  marks: Mark[];
}

/** A run with its graded attempts, in the order of the tasks. */
export interface ScoredRun {
  run: Run;
  report: RunReport;
  scored: Scored[];
  missing: MissingScore[];
  progress: RunProgress;
}

export type Analyse = (runs: ScoredRun[]) => Table[];

/** Two runs under one judge. `first` and `second` are their `name`s. */
export interface RunComparison extends Comparison {
  /** The ids of the two runs. */
  firstRun: string;
  secondRun: string;
  judge: string | null;
  /** Null unless `--margin` was given. */
  margin: MarginFinding | null;
}

/** Two models under the same scaffolds, or two scaffolds with the same models. */
export interface Effect extends Comparison {
  of: "model" | "scaffold";
  /** What was held equal, and averaged over. */
  across: string[];
}

export interface Verdict {
  /**
   * - `ahead`: of every other agent but for small runs that are left out, or under `--baseline` of the baseline.
   * - `no-worse`, `equivalent`: under `--margin`, where two agents are compared.
   * - `alone`: there is nothing to compare with.
   */
  outcome: "ahead" | "no-worse" | "equivalent" | "cannot-tell" | "alone" | "no-score";
  /** Null unless it is ahead. */
  leader: string | null;
  /** A plain sentence or three. */
  text: string;
}

/** The outcome is `unknown` if there is no score to check. That is a failure of the run, and not of the agent. */
export interface Gate {
  benchmark: string;
  agent: string;
  gate: "fail-under" | "baseline";
  outcome: "met" | "missed" | "unknown";
  text: string;
}

/** One run of an agent whose set-up has changed over time. */
export interface AgentVersion {
  agent: string;
  /** The run's id, and the name that the user gave it. */
  run: string;
  name: string | null;
  judge: string | null;
  isolation: Run["isolation"];
  /** Null for a run that is older than such dates. */
  startedAt: string | null;
  /** How it differs from the version before it. */
  changes: string[];
  metric: string;
  /** How many tasks the agent's versions share. The figures are on those, and null for a version that lacks some. */
  tasks: number;
  score: Estimate | null;
  costPerAttempt: number | null;
  secondsPerAttempt: number | null;
  /** False if an early stop left them only tasks that were picked for telling agents apart. */
  isRepresentative: boolean;
}

/** In how many attempts a skill, an MCP server or one of its tools was used. */
export interface SetupUse extends SetupPart {
  attempts: number;
  /** How many attempts have a transcript that would show it. */
  of: number;
}

/** Whether one run, the candidate, is within a margin of another, and what it costs beside that one. */
export interface MarginFinding {
  /** From 0 to 1. */
  margin: number;
  /** The ids of the two runs. */
  candidateRun: string;
  referenceRun: string;
  /** `worse` is by more than the margin. `equivalent` is within it either way. */
  outcome: "equivalent" | "no-worse" | "worse" | "cannot-tell";
  /** The candidate's score less the reference's, whatever the missing scores are. Null where it cannot be bounded. */
  interval: Interval | null;
  /** The candidate's over the reference's. */
  cost: Ratio | null;
  time: Ratio | null;
}

export interface Interval {
  low: number;
  high: number;
}

/** One run's mean over another's, with its 95% interval, which is null for a single task. */
export interface Ratio {
  value: number;
  low: number | null;
  high: number | null;
}
