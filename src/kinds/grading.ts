import type { Ruling } from "../domain/block.ts";
import type { Counts, Grade } from "../domain/grade.ts";
import type { Judge } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { Calls } from "../domain/usage.ts";
import type { PrepareSettings } from "../settings/settings.ts";
import type { Assessor } from "./assessing.ts";
import type { JudgeRequest } from "./judge-request.ts";
import type { KindBase } from "./kind-base.ts";
import type { Tools } from "./tools.ts";

/** The part of a kind that scores submissions. */
export interface GradingKind<Key = unknown, Submission = unknown> extends KindBase<Key, Submission> {
  /** The submissions of the two controls: the reference, and nothing at all. */
  controls(key: Key): { gold: Submission; none: Submission };
  graders: Grader<Key, Submission>[];
  assessors?: Assessor<Key>[];
  /** What a task adds to the metrics when nothing was handed in for it. Without this, its grader is asked. */
  countsOfNothing?(key: Key): Counts;
  /** Picks the grader from what the user asked for. Without this, each task names its own grader. */
  judge?(request: JudgeRequest): Judge;
  modelJudge?: ModelJudge<Key, Submission>;
  rulings?: Rulings<Key>;
}

export interface GoldMemory<Key = unknown> {
  /** Whether a failed grade shows no sign of a broken machine. */
  isPlainFailure(grade: Grade): boolean;
  /** A pass of the reference holds for every key with the same `setup` and no further `tests`. */
  demandsOf(key: Key): { setup: unknown; tests: string[] };
}

export interface Grader<Key = unknown, Submission = unknown> {
  name: string;
  /** Raise it when a verdict could change, so that no stored verdict is used. */
  version: number;
  /** The grader needs the repository, and no agent is run on a task whose reference fails on this machine. */
  runsTests?: boolean;
  /** With this, the reference is not graded again soon after it has passed, except after a doubtful failure. */
  goldMemory?: GoldMemory<Key>;
  /** Whether it grades the task in an image where a container engine runs, and so needs no repository. */
  hasImage?(task: Task<Key>): boolean;
  /** Whether it needs the repository even with an image. */
  needsRepository?(task: Task<Key>): boolean;
  /** The grader reads the task's commit if that can be fetched, and does without it otherwise. */
  readsFiles?: boolean;
  /**
   * Makes a task that came without an environment run on this machine, or throws a `set-aside` fault.
   * `isProved` says that the reference passed here. It is then checked again before each command's first grade.
   */
  prepare?(task: Task<Key>, tools: Tools, settings: PrepareSettings): Promise<{ task: Task<Key>; isProved: boolean }>;
  /** Throws a fault where it cannot tell. It never gives a score by default. */
  grade(task: Task<Key>, submission: Submission, tools: Tools, judge?: Judge): Promise<Grade>;
}

/** What a run needs to know of a kind that a model can judge. */
export interface ModelJudge<Key = unknown, Submission = unknown> {
  /** Estimates the calls for one grade, for a dry run. */
  callsFor(key: Key, judge: Judge): Calls;
  /** The submissions to test the judge on. There are none for a task that cannot tell a good judge from a bad one. */
  controls(key: Key, gold: Submission): JudgeControl<Submission>[];
  /** Whether the task stays unscored without a model. By default no task does. */
  isNeededFor?(key: Key): boolean;
}

/** A submission whose worth is known, to test a judge on. */
export interface JudgeControl<Submission = unknown> {
  name: "reference" | "empty" | "filler" | "padded" | "instructing" | "careless";
  submission: Submission;
  /** The judge's own part of the grade, from 0 to 1. By default it is the score. */
  scoreIn?(grade: Grade): number;
}

/** How a person can overrule a judge. */
export interface Rulings<Key = unknown> {
  /** The judge's decisions that a person can overrule. */
  open(task: Task<Key>, grade: Grade): Ruling[];
  /** The grade after a person has overruled. `answers` are by the id of the ruling. */
  apply(task: Task<Key>, grade: Grade, answers: Record<string, string>, judge: Judge | undefined): Grade;
  /** How a person adds a finding to a task's key. A finding is a text that stands on its own, whoever made it. */
  findings?: {
    /** What a submission says that the key lacks. */
    offered(task: Task<Key>, grade: Grade): string[];
    /** Why a text cannot join the key, if it cannot. */
    flawOf(task: Task<Key>, finding: string): string | undefined;
    /** The grade against the key with these findings in it. */
    add(task: Task<Key>, grade: Grade, findings: string[], judge: Judge | undefined): Grade;
  };
}
