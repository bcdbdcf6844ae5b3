import type { Ending } from "../../../domain/attempt.ts";
import type { Grade } from "../../../domain/grade.ts";
import type { FileDiff } from "../../../repository/diffs/parse-diff.ts";
import type { FixKey } from "../key.ts";

/** What is known of an unresolved attempt. */
export interface Failure {
  key: FixKey;
  grade: Grade;
  log: string;
  ending: Ending | undefined;
  /** The agent's last message. */
  message: string;
  isEmpty: boolean;
  /** The edits of the attempt and of the real fix, without those to tests. */
  submitted: FileDiff[];
  reference: FileDiff[];
  isTest(path: string): boolean;
}
