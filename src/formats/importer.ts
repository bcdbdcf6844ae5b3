import type { Blobs } from "../domain/blobs.ts";
import type { Task } from "../domain/task.ts";
import type { Proved } from "../kinds/kind.ts";
import type { Protocol } from "../settings/protocol.ts";
import type { Complaint } from "./complaint.ts";
import type { Pinned } from "./download.ts";
import type { Row } from "./json-rows.ts";

/** Reads a public set's files, which hold one task in each row. */
export interface Importer {
  /** A row with one of these fields is in this format. */
  identifyingFields: string[];
  /** Other formats' rows may have those fields too, so this importer is tried last. */
  isFallback?: boolean;
  /** Returns the reader of one file's rows. It must be given them in order. */
  open(file: string, context: ImportContext): (row: Row) => OpenedRow;
  warningsOf?(tasks: Task[]): string[];

  /** The files that the format's name stands for. */
  official?: Pinned[];
  /** Its sets on the Hugging Face Hub. `find` takes a short name or a name on the Hub. */
  hubSets?: { names: string[]; find(name: string): { name: string; onHub: string } | undefined };
  /** The subfolders in which a copy of the set may keep its files. */
  subfolders?: string[];
  /** Reads a repository that has a folder for each task, and may hold several datasets. */
  taskRepository?: {
    isIn(folder: string): boolean;
    rows(folder: string, choice: DatasetChoice, complaint: Complaint): AsyncIterable<Row>;
  };
  /**
   * For a format whose sets come in several versions. Its benchmarks record theirs as their `variant`.
   * `nameOf` gives the official set that has exactly these ids.
   */
  variants?: { nameOf(ids: string[]): string | undefined };
}

export interface ImportContext {
  blobs: Blobs;
  method: Protocol;
  complaint: Complaint;
  /** The clone that the user gave for a repository, by its whole name or its last part, with the commit that it is at. */
  userClone(name: string): Promise<{ name: string; commit: string } | undefined>;
  note(text: string): void;
}

/** A row of which only the id has been read. */
export interface OpenedRow {
  id: string;
  /** The same for two rows that mean the same. The default is the hash of the row's text. */
  digest?: string;
  /** `repository` is `owner/name` where that is known, and `location` is where to get it if that is not GitHub. */
  read(): Promise<{ repository: string; location?: string | undefined; task: Proved<unknown> }>;
}

export interface DatasetChoice {
  split: string;
  /** The end of a dataset's name, such as `verified`. */
  dataset?: string | undefined;
  /** These are taken from any split. */
  ids?: string[] | undefined;
}
