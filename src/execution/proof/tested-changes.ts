import { z } from "zod";
import type { Change } from "../../core/change.ts";
import { CommitId } from "../../core/hash.ts";
import { memo } from "../../core/memo.ts";
import { EnvironmentSettings, ProofSettings, type Settings, TestSettings } from "../../core/settings.ts";
import { testFileMatcher } from "../../repository/history/test-files.ts";

/** A change to both source and tests, with all that running it depends on. */
export const TestedChange = z.object({
  change: CommitId,
  base: CommitId,
  date: z.string(),
  paths: z.array(z.string()),
  /** The earlier one whose environment is tried first. */
  neighbour: z.object({ change: CommitId, base: CommitId, date: z.string() }),
  settings: z.object({ tests: TestSettings, environment: EnvironmentSettings, proof: ProofSettings }),
});
export type TestedChange = z.infer<typeof TestedChange>;

export function testedChanges(changes: Change[], { tests, proof, environment }: Settings): Map<Change, TestedChange> {
  const isTest = testFileMatcher(tests);
  // Mounts are places on one machine, and a candidate must be the same on all.
  const settings = { tests, proof, environment: { ...environment, mounts: [] } };
  const quarters = new Map<string, TestedChange["neighbour"][]>();
  const tested = new Map<Change, TestedChange>();
  for (const change of changes) {
    const { commit, base, date, paths } = change;
    if (!base || !paths.some(isTest) || paths.every(isTest)) continue;
    // The first of the quarter to reach the main line. It depends on nothing but earlier history:
    // not on the order of jobs, on --limit or --since, or on later commits.
    const self = { change: commit, base, date };
    const quarter = memo(quarters, `${date.slice(0, 4)}-${Math.ceil(Number(date.slice(5, 7)) / 3)}`, () => []);
    quarter.push(self);
    tested.set(change, { ...self, paths, neighbour: quarter.find((other) => other.date <= date) ?? self, settings });
  }
  return tested;
}
