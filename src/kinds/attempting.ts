import type { Ending } from "../domain/attempt.ts";
import type { Blobs } from "../domain/blobs.ts";
import type { Instructions } from "../domain/task.ts";
import type { KindBase } from "./kind-base.ts";

/** The part of a kind that says what an agent is asked for, and what it hands in. */
export interface AttemptingKind<Key = unknown, Submission = unknown> extends KindBase<Key, Submission> {
  instructions: Instructions;
  /** Agents cannot write to their workspace. */
  isReadOnly?: boolean;
  /** Makes a submission out of what an agent left: its edits as a patch, and its reply. */
  collect(
    work: { edits: Buffer; reply: string; ending: Ending; shown?: string[] | undefined },
    blobs: Blobs,
  ): Promise<Submission>;
  /**
   * For a kind whose submissions are patches: the blobs of the submitted patch, if there is one, and of the reference.
   * A near copy of the reference is then marked, and `build --from-run` can make tasks of the attempts.
   */
  patchesOf?(key: Key, submission: Submission): { submitted: string | null; reference: string };
}
