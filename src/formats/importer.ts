import type { Blobs } from "../domain/blobs.ts";
import type { Task } from "../domain/task.ts";
import type { Proved } from "../kinds/kind.ts";
import type { Protocol } from "../settings/protocol.ts";
import type { Pinned } from "./download.ts";
import type { Complaint, Row } from "./json-rows.ts";

export interface Importing {
  blobs: Blobs;
  method: Protocol;
  complaint: Complaint;
  /** The clone that the user gave for a repository, by its whole name or its last part, with the commit that it is at. */
  given(name: string): Promise<{ name: string; commit: string } | undefined>;
  note(text: string): void;
}

/** A row, of which only the id is read until it is wanted. */
export interface OpenedRow {
  id: string;
  /** The same for two rows that mean the same. The default is the hash of its text. */
  digest?: string;
  /** `repository` is `owner/name` where that is known, and `location` where to get it if that is not GitHub. */
  read(): Promise<{ repository: string; location?: string | undefined; task: Proved<unknown> }>;
}

/** A public set's files of tasks, one a row. */
export interface Importer {
  name: string;
  kind: string;
  /** The copy that its name stands for. */
  official: Pinned[];
  /** Fields that only its rows have. */
  marks: string[];
  /** Gives the reader of a file's rows, which it must be handed in order. */
  open(file: string, importing: Importing): (row: Row) => OpenedRow;
  /** For a format with several official sets: the one that has just these ids. Its benchmarks record their variant. */
  setWith?(ids: string[]): string | undefined;
  warningsOf?(tasks: Task[]): string[];
}
