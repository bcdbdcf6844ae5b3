import type { Task } from "../../domain/task.ts";
import { ADDED_TESTS } from "./added-tests/add-tests.ts";
import { type FixKey, UNTESTED } from "./key.ts";

/**
 * What a person judges: the brief, the real fix and its tests. A mined task's commit stands for both of those, since
 * how it is split into patches, and the ids of its tests, depend on the release and the machine.
 */
export function contentOf({ base, change, brief, tags, key }: Task<FixKey>): unknown {
  const isImported = change === base;
  if (isImported) return { base, brief, patch: key.patch, testPatch: key.testPatch, failToPass: key.failToPass };
  const hasWrittenTests = tags.includes(UNTESTED) || tags.includes(ADDED_TESTS);
  return { base, brief, change, writtenTests: hasWrittenTests ? key.testPatch : undefined };
}
