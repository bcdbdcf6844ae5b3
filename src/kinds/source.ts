import type { z } from "zod";
import type { Fault } from "../domain/errors.ts";
import type { Grade } from "../domain/grade.ts";
import type { ModelSpec } from "../domain/model.ts";
import type { Run } from "../domain/run.ts";
import type { Table } from "../domain/table.ts";
import type { Task } from "../domain/task.ts";
import type { Ticket } from "../domain/ticket.ts";
import type { CodeIndex } from "../repository/code/index/code-index.ts";
import type { ForgeRecords } from "../repository/forges/forge-records.ts";
import type { History } from "../repository/history/read-history.ts";
import type { Repository } from "../repository/repository.ts";
import type { Protocol } from "../settings/protocol.ts";
import type { Settings } from "../settings/settings.ts";
import type { Tools } from "./tools.ts";

/** What is known of a repository from git alone. */
export interface HistorySource {
  /** `owner/name`, or the folder's name. */
  name: string;
  history: History;
  settings: Settings;
  /** Take only the changes that the kind's original benchmark would take. */
  strict: boolean;
}

/** What a kind looks for candidates in, and what it can use to do so. */
export interface Source extends HistorySource {
  repository: Repository;
  /** The commit that the history ends at. */
  head: { commit: string; date: string };
  /** The index of that commit. */
  code(): Promise<CodeIndex>;
  /** The tips of all the repository's branches, whose histories `repository` then holds. */
  branches(): Promise<string[]>;
  /** At most so many long issues: the first ones in the user's file, or else the latest ones on the forge. */
  tickets(wanted: { file: string | undefined; most: number }): Promise<Ticket[]>;
  /** Reads a user's CSV or JSON Lines file. For a bad row, `next` tells the user what a row should be. */
  rows<Row>(file: string, schema: z.ZodType<Row>, next: string): Promise<Row[]>;
  /** No task may be older, in milliseconds since 1970. */
  since: number;
  /** How many tasks are wanted. It is infinite if the user gave no limit. */
  limit: number;
  /** An earlier `since` will be tried if there are too few tasks. */
  mayWiden: boolean;
  /** The names of the kind's sources that are to be used. */
  sources: string[];
  method: Protocol;
  model: ModelSpec | undefined;
  forge: ForgeRecords | undefined;
  /** The attempts that `--from-run` names, on the newest task first. */
  attempts: GradedChange[];
  /** No test is to be run. */
  isDryRun: boolean;
  /** Runs a step for each input, as stored jobs. A job that fails gives its fault in place of a result. */
  work<Input, Result>(step: Step<Input, Result>, inputs: Input[], label: string): Promise<(Result | Fault)[]>;
  /** Tells the user something, once. */
  note(text: string): void;
  /** Keeps a table with the benchmark. */
  show(table: Table): void;
}

/** A costly part of a kind's work, whose result is stored. Its input holds all that the result depends on. */
export interface Step<Input = unknown, Result = unknown> {
  name: string;
  /** Raise it when the result could change. */
  version: number;
  input: z.ZodType<Input>;
  result: z.ZodType<Result>;
  do(input: Input, tools: Tools): Promise<Result>;
  /** False for a result that `--retry` does not keep. */
  isSettled?(result: Result): boolean;
}

/** The blobs of two patches to a task's base: what was submitted, and what is known to be right. */
export interface SubmittedChange {
  patch: string;
  reference: string;
}

/** A graded attempt of another benchmark. */
export interface GradedChange {
  task: Task;
  run: Run;
  grade: Grade;
  /** Undefined if it changed nothing, or its patch does not apply. */
  change: SubmittedChange | undefined;
}
