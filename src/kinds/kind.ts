import type { z } from "zod";
import type { Scaffold } from "../agents/agent.ts";
import type { Ending } from "../domain/attempt.ts";
import type { Blobs } from "../domain/blobs.ts";
import type { Block, Ruling } from "../domain/block.ts";
import type { Dropped } from "../domain/dropped.ts";
import type { Fault } from "../domain/errors.ts";
import type { Extent } from "../domain/extent.ts";
import type { Counts, Grade } from "../domain/grade.ts";
import type { Mark } from "../domain/mark.ts";
import type { Metric } from "../domain/metric.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Judge } from "../domain/run.ts";
import type { Table } from "../domain/table.ts";
import type { Instructions, Task } from "../domain/task.ts";
import type { Calls } from "../domain/usage.ts";
import type { Analyse } from "../report/document.ts";
import type { Protocol } from "../settings/protocol.ts";
import type { Fallback, FallbackInput, PrepareSettings } from "../settings/settings.ts";
import type { AuditCheck, BriefRepair, JudgeControl } from "./audit.ts";
import type { Source, Step, SubmittedChange } from "./source.ts";
import type { Tools } from "./tools.ts";

export type { HistorySource as Past, Source, Step, SubmittedChange } from "./source.ts";
export type { Tools };

/** A kind adds what it needs. A candidate is plain data, and holds all that its proof depends on. */
export interface Candidate {
  /** The id that its task will have. */
  id: string;
  change: string;
  subject: string;
  date: string;
}

export type Proved<Key> = Omit<Task<Key>, "kind" | "repository">;

export interface Grader<Key = unknown, Submission = unknown> {
  name: string;
  /** Raised when a verdict could change, so that no stored one is used. */
  version: number;
  /** It then needs the repository, and no agent is run on a task whose reference fails on this machine. */
  runsTests?: boolean;
  /** Where a container engine runs, it grades this task in an image, and so needs no repository. */
  hasImage?(task: Task<Key>): boolean;
  /** It needs the repository for this task even then. */
  needsRepository?(task: Task<Key>): boolean;
  /** It reads the task's commit if that can be had, and does without if not. */
  readsFiles?: boolean;
  /**
   * For a task that comes without an environment: the task as it can run on this machine, or a `set-aside` fault.
   * `isProved` says that its reference passed there, and is to be checked again before each command's first grade.
   */
  prepare?(task: Task<Key>, tools: Tools, settings: PrepareSettings): Promise<{ task: Task<Key>; isProved: boolean }>;
  /** Throws a fault where it cannot tell. It never gives a score by default. */
  grade(task: Task<Key>, submission: Submission, tools: Tools, judge?: Judge): Promise<Grade>;
}

/** What the user asked of a judge. */
export interface JudgeRequest {
  /** The model, with the name that the user gave it. */
  model: { name: string; spec: ModelSpec } | undefined;
  measures: string[];
  method: Protocol;
}

/** One job that agents are measured on. */
export interface Kind<Item extends Candidate = Candidate, Key = unknown, Submission = unknown> {
  name: string;
  /** Raised when a candidate would now give another task. */
  version: number;
  metrics: Metric[];
  schemas: { candidate: z.ZodType<Item>; key: z.ZodType<Key>; submission: z.ZodType<Submission> };

  /** Where it can take tasks from, for a kind that has a choice. By default it takes each whose needs are met. */
  sources?: { name: string; needs: ("forge" | "model" | "attempts")[] }[];
  usualSources?(given: Pick<Source, "model" | "settings">): string[];
  /** Its tasks are all about the latest commit. It needs no pull requests, and looks no further back for more. */
  isOfOneCommit?: boolean;
  /** Finding its candidates takes work, so under a limit it starts with the latest changes. */
  isCostlyToSearch?: boolean;
  /** A model that builds its tasks runs commands, and so needs tools and a sandbox. */
  modelRunsCommands?: boolean;
  steps?: Step[];
  /** Newest first, with those that are seen to be unfit without a proof. */
  candidates(source: Source): Promise<(Item | Dropped)[]>;
  prove(candidate: Item, tools: Tools): Promise<{ task: Proved<Key> } | { dropped: Dropped }>;
  /** For a kind that gives a candidate which is lost to the environment a try with other settings. */
  fallbacks?: {
    apply(candidate: Item, fallback: Fallback): Item;
    canRepair(candidate: Item, dropped: Dropped): boolean;
    /** Settings that the model has worked out, and that were seen to work. */
    repair(candidate: Item, model: ModelSpec, source: Source): Promise<FallbackInput | Fault | null>;
  };
  /** What a proof will ask of a model. */
  callsToProve?(candidate: Item): Calls | undefined;
  /** Whatever takes more than one task to see, such as duplicates. `isFinal` is false while more may come. */
  select(tasks: Task<Key>[], isFinal: boolean): { tasks: Task<Key>[]; dropped: Dropped[] };
  /**
   * What a person judges of a task, as JSON data. Labels hold in every build that gives the same. The default is the
   * brief, the key and the code that the agent starts from, so a kind needs this if its key holds a measurement.
   */
  contentOf?(task: Task<Key>): unknown;
  /**
   * The records that the same content could have under another id and at another commit. They are compared with the
   * hash in a label that has no fingerprint. By default only the id differs.
   */
  asBuiltElsewhere?(task: Task<Key>, id: string, head: Source["head"]): Task<Key>[];

  /** For `audit`. */
  checks?: AuditCheck<Key, Submission>[];
  repair?: BriefRepair<Key>;
  /** For subsets and breakdowns. */
  extentOf?(task: Task<Key>, blobs: Blobs): Promise<Extent>;

  controls(key: Key): { gold: Submission; none: Submission };
  baselines?: Scaffold[];
  /** Agents cannot write to their workspace. */
  isReadOnly?: boolean;
  instructions: Instructions;
  /** Makes a submission out of what an agent left: its edits as a patch, and its reply. */
  collect(
    work: { edits: Buffer; reply: string; ending: Ending; shown?: string[] | undefined },
    blobs: Blobs,
  ): Promise<Submission>;
  /** For a kind whose submissions are changes, which another kind can make tasks of. */
  asChange?(
    task: Task<Key>,
    submission: Submission,
    tools: Pick<Tools, "repository" | "blobs">,
  ): Promise<SubmittedChange | undefined>;

  graders: Grader<Key, Submission>[];
  /** For a kind whose grader is the user's choice, and not the task's. */
  judge?(request: JudgeRequest): Judge;
  /** What to try a model judge on. None for a task that could not tell a good judge from a bad one. */
  judgeControls?(key: Key, gold: Submission): JudgeControl<Submission>[];
  /** What a reader should know of a submission, beside what its grader finds. */
  marksOf?(task: Task<Key>, submission: Submission, blobs: Blobs): Promise<Mark[]>;
  callsToJudge?(key: Key, judge: Judge): Calls;
  /** What to say before a run, where this judge cannot decide some of its tasks. */
  warningOf?(keys: Key[], judge: Judge): string | undefined;
  /** What a task adds to the metrics when nothing was handed in for it. Without this, its grader is asked. */
  countsOfNothing?(key: Key): Counts;
  /** Its own tables, for runs that share a judge. */
  analyse?: Analyse;
  /** Where `--protocol paper` still departs from the paper. */
  differences?: string[];
  /** Its tasks in figures, as its paper gives them. */
  profile?(tasks: Task<Key>[], extentOf: (task: Task) => Extent): Table[];
  /** For a kind with a judge: what a person can overrule, and the grade once they have. `answers` are by the ruling's id. */
  rulings?: {
    open(task: Task<Key>, grade: Grade): Ruling[];
    apply(task: Task<Key>, grade: Grade, answers: Record<string, string>, judge: Judge | undefined): Grade;
  };
  /** For the page, which otherwise shows the texts below. */
  present?: {
    reference(task: Task<Key>): Block[];
    submission(task: Task<Key>, submission: Submission, grade?: Grade): Block[];
  };
  /** A key and a submission for people to read, as titled texts. */
  presentKey(key: Key, blobs: Blobs): Promise<Record<string, string>>;
  presentSubmission(submission: Submission, blobs: Blobs): Promise<string>;
}
