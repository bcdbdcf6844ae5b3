import { count, listSome } from "../common/words.ts";

/** What an import of labels did. */
export interface Merged {
  benchmark: string;
  added: number;
  known: number;
  /**
   * Labels on a task that the benchmark lacks, or has with other content. They are kept, and count once it has the
   * task.
   */
  unmatched: number;
  /** The tasks whose brief was edited both here and in the file, by people who had not seen each other's edit. */
  conflicts: string[];
}

export function mergedText({ added, known, unmatched, conflicts }: Merged): string {
  const sentences = [
    `Added ${count(added, "label")}.`,
    known > 0 && `${known} ${known === 1 ? "was" : "were"} there already.`,
    unmatched > 0 &&
      `${count(unmatched, "label")} matched no task, and will count once a task has the same brief and reference.`,
    conflicts.length > 0 &&
      `Both sides edited the brief of ${listSome(conflicts)}. The later edit holds, and undoing it brings back the other.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
