import type { z } from "zod";
import type { Dropped } from "../domain/dropped.ts";
import type { Fault } from "../domain/errors.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Task } from "../domain/task.ts";
import type { Calls } from "../domain/usage.ts";
import type { Fallback, FallbackInput, Settings } from "../settings/settings.ts";
import type { HistorySource, Source, Step } from "./source.ts";
import type { HistorySurvey, Prospect } from "./surveyor.ts";
import type { Tools } from "./tools.ts";

/** The part of a kind that makes tasks out of a repository. */
export interface BuildingKind<Item extends Candidate = Candidate, Key = unknown> {
  name: string;
  /** Raise it when a candidate would give another task. */
  version: number;
  schemas: { candidate: z.ZodType<Item> };
  /** The choices for `--source`. */
  sources?: SourceChoice[];
  /**
   * How much of the history `candidates` is asked to search.
   *
   * - `history`, the default: all of it.
   * - `recent`: under a limit, the latest changes first, and older ones only if those give too few tasks.
   * - `head`: none, because every task is about the latest commit. No pull requests are read.
   */
  scope?: "history" | "recent" | "head";
  /** The steps that the kind passes to `source.work`, so that a worker can find them by name. */
  steps?: Step[];
  /** For a survey. It must be quick: it has the history and the paths of the newest commit, and reads nothing. */
  prospect?(source: HistorySource, paths: string[], survey: HistorySurvey): Prospect;
  /** Finds what might make a task, newest first. A change that is plainly unfit is returned as dropped. */
  candidates(source: Source): Promise<(Item | Dropped)[]>;
  /** Whether a candidate is unlikely to give a task. Such candidates are proved after all others. */
  isUnlikely?(candidate: Item): boolean;
  /** Makes a candidate a task, or says why it cannot be one. */
  prove(candidate: Item, tools: Tools): Promise<{ task: Proved<Key> } | { dropped: Dropped }>;
  /** `prove` gives a task only after seeing its reference solution pass the task's grader. */
  provesGold?: boolean;
  /** Estimates the model calls of `prove`, for a dry run. */
  callsToProve?(candidate: Item): Calls | undefined;
  /** Whether a named model may read the candidate's task in screening, for a dry run. By default it may. */
  isReadByModel?(candidate: Item): boolean;
  recovery?: Recovery<Item>;
  /** Drops what only several tasks together show, such as duplicates. `isFinal` is false while more tasks may come. */
  select(tasks: Task<Key>[], isFinal: boolean): { tasks: Task<Key>[]; dropped: Dropped[] };
}

/** Something that might make a task. A kind adds all that its proof depends on, as plain data. */
export interface Candidate {
  /** The id that its task will have. */
  id: string;
  /** The commit that it comes from. */
  change: string;
  subject: string;
  date: string;
}

/** A task as `prove` returns it. The pipeline adds the rest. */
export type Proved<Key> = Omit<Task<Key>, "kind" | "repository">;

/** One of the places that a kind can take tasks from. */
export interface SourceChoice {
  name: string;
  needs: ("forge" | "model" | "attempts")[];
  /** Whether it is used when the user names no source. Without this, it is used whenever its needs are met. */
  isDefault?(build: Pick<Source, "model" | "settings" | "limit">): boolean;
  /** Its tasks stand beside the others and seldom change the default score, so a build does not announce it. */
  isExtra?: boolean;
}

/** How a candidate gets another chance when its environment could not be made to work. */
export interface Recovery<Item extends Candidate = Candidate> {
  /** The same candidate, to be proved under other settings. */
  withFallback(candidate: Item, fallback: Fallback): Item;
  /** Picks the lost candidate that the model works on next, or none to stop. `tried` holds the changes picked so far. */
  nextToRepair(losses: Loss<Item>[], tried: Set<string>, settings: Settings): Item | undefined;
  /** Has the model work out settings under which the candidate runs. It returns null if the model found none. */
  repair(candidate: Item, model: ModelSpec, source: Source): Promise<FallbackInput | Fault | null>;
}

/** A candidate that was dropped, and why. */
export interface Loss<Item extends Candidate = Candidate> {
  candidate: Item;
  dropped: Dropped;
}
