import type { z } from "zod";
import type { Blobs } from "../core/blobs.ts";
import type { Dropped } from "../core/dropped.ts";
import type { Counts, Grade } from "../core/grade.ts";
import type { Metric } from "../core/metric.ts";
import type { Settings } from "../core/settings.ts";
import type { Instructions, Task } from "../core/task.ts";
import type { Testbed } from "../execution/testbed.ts";
import type { History } from "../repository/history/read-history.ts";
import type { Repository } from "../repository/repository.ts";

/** What tasks are mined from. */
export interface Source {
  /** `owner/name`, or the folder's name. */
  name: string;
  history: History;
  settings: Settings;
  /** Take only what the kind's original benchmark would. */
  strict: boolean;
}

/** What a kind works with. None of it reaches the store. */
export interface Tools {
  repository: Repository;
  blobs: Blobs;
  testbed: Testbed;
}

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
  /** Throws a fault where it cannot tell. It never gives a score by default. */
  grade(task: Task<Key>, submission: Submission, tools: Tools): Promise<Grade>;
}

/** One job that agents are measured on. */
export interface Kind<Item extends Candidate = Candidate, Key = unknown, Submission = unknown> {
  name: string;
  /** Raised when a candidate would now give another task. */
  version: number;
  metrics: Metric[];
  schemas: { candidate: z.ZodType<Item>; key: z.ZodType<Key>; submission: z.ZodType<Submission> };
  /** Newest first. */
  candidates(source: Source): Promise<Item[]>;
  prove(candidate: Item, tools: Tools): Promise<{ task: Proved<Key> } | { dropped: Dropped }>;
  /** Whatever takes more than one task to see, such as duplicates. It keeps their order. */
  select(tasks: Task<Key>[]): { tasks: Task<Key>[]; dropped: Dropped[] };
  controls(key: Key): { gold: Submission; none: Submission };
  instructions: Instructions;
  /** Makes a submission out of what an agent left: its edits as a patch, and its reply. */
  collect(work: { edits: Buffer; reply: string }, blobs: Blobs): Promise<Submission>;
  graders: Grader<Key, Submission>[];
  /** What a task adds to the metrics when nothing was handed in for it. */
  countsOfNothing(key: Key): Counts;
  /** A key and a submission for people to read, as titled texts. */
  presentKey(key: Key, blobs: Blobs): Promise<Record<string, string>>;
  presentSubmission(submission: Submission, blobs: Blobs): Promise<string>;
}
