import type { Dropped } from "../../../domain/dropped.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import type { Proved, Tools } from "../../kind.ts";
import type { FixCandidate } from "../candidate.ts";
import { makeJoinedTask } from "../joined/make-joined-task.ts";
import type { ProvedKey } from "../key.ts";
import { withWrittenTest } from "../untested/write-test.ts";
import { makeTask } from "./make-task.ts";

/** Makes a task of a candidate, or says why it gives none. */
export async function prove(
  candidate: FixCandidate,
  tools: Tools,
): Promise<{ task: Proved<ProvedKey> } | { dropped: Dropped }> {
  const { change, subject, writer, parts } = candidate;
  try {
    if (parts) return { task: await makeJoinedTask(candidate, parts, tools) };
    return { task: await (writer ? withWrittenTest(candidate, writer, tools) : makeTask(candidate, tools)) };
  } catch (error) {
    if (!(error instanceof Drop)) throw error;
    const { reason, message, cause, cure, isRecoverable: retry } = error;
    const log = await tools.blobs.put(error.log || `${message}\nChanged files:\n${candidate.paths.join("\n")}\n`);
    return { dropped: { change, subject, reason, message, cause, ...(cure && { cure }), retry, log } };
  }
}
