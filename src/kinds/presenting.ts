import type { Blobs } from "../domain/blobs.ts";
import type { Block } from "../domain/block.ts";
import type { Extent } from "../domain/extent.ts";
import type { Grade } from "../domain/grade.ts";
import type { Metric } from "../domain/metric.ts";
import type { Table } from "../domain/table.ts";
import type { Task } from "../domain/task.ts";
import type { Analyse } from "../report/document.ts";
import type { KindBase } from "./kind-base.ts";

/** The part of a kind that shows its tasks, submissions and scores to people. */
export interface PresentingKind<Key = unknown, Submission = unknown> extends KindBase<Key, Submission> {
  /** Functions of the summed counts of the grades. Intervals and comparisons follow from them. */
  metrics: Metric[];
  /** A key as titled texts. */
  presentKey(key: Key, blobs: Blobs): Promise<Record<string, string>>;
  presentSubmission(submission: Submission, blobs: Blobs): Promise<string>;
  /** The same two as blocks of the page, which otherwise shows the texts. */
  present?: {
    reference(task: Task<Key>): Block[];
    submission(task: Task<Key>, submission: Submission, grade?: Grade): Block[];
  };
  /** The files and the size of a task, for subsets and breakdowns. */
  extentOf?(task: Task<Key>, blobs: Blobs): Promise<Extent>;
  /** The kind's own tables about runs that share a judge. A short report has the rows of one named `caveats`, of `agent` and `caveat`. */
  analyse?: Analyse;
  /** What these tasks leave unmeasured, if anything. The verdict ends with it. */
  gapsIn?(tasks: Task[]): string | undefined;
  /** The kind's own tables about its tasks. */
  profile?(tasks: Task<Key>[], extentOf: (task: Task) => Extent): Table[];
  /** Where `--protocol paper` still departs from the kind's paper. */
  differences?: string[];
}
