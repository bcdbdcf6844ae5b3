import { z } from "zod";
import type { Change } from "../../core/change.ts";
import { CommitId } from "../../core/hash.ts";
import { memo } from "../../core/memo.ts";
import { EnvironmentSettings, ProofSettings, TestSettings } from "../../core/settings.ts";
import { firstLine } from "../../core/words.ts";
import { closedIssues } from "../../repository/history/closed-issues.ts";
import { testFileMatcher } from "../../repository/history/test-files.ts";
import type { Source } from "../kind.ts";

export const FixCandidate = z.object({
  id: z.string(),
  change: CommitId,
  base: CommitId,
  date: z.string(),
  subject: z.string(),
  messages: z.array(z.string()),
  paths: z.array(z.string()),
  resolvesIssue: z.boolean(),
  /** The earlier candidate whose environment is tried first. */
  neighbour: z.object({ change: CommitId, base: CommitId, date: z.string() }),
  settings: z.object({ tests: TestSettings, environment: EnvironmentSettings, proof: ProofSettings }),
});
export type FixCandidate = z.infer<typeof FixCandidate>;

/** Every change to both source and tests, newest first. */
export function fixCandidates({ name, history, settings, strict }: Source): FixCandidate[] {
  const isTest = testFileMatcher(settings.tests);
  // Mounts are places on one machine, and a candidate must be the same on all.
  const portable = {
    tests: settings.tests,
    proof: settings.proof,
    environment: { ...settings.environment, mounts: [] },
  };
  const prefix =
    name
      .replaceAll("/", "__")
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[-.]+|-+$/g, "") || "repository";
  const quarters = new Map<string, FixCandidate["neighbour"][]>();

  const candidates = history.changes.flatMap((change): FixCandidate[] => {
    const { commit, base, date, messages, paths } = change;
    if (!base || !paths.some(isTest) || paths.every(isTest)) return [];
    // The first candidate of the quarter to reach the main line. It depends on nothing but earlier history:
    // not on the order of jobs, on --limit or --since, or on later commits.
    const self = { change: commit, base, date };
    const quarter = memo(quarters, `${date.slice(0, 4)}-${Math.ceil(Number(date.slice(5, 7)) / 3)}`, () => []);
    quarter.push(self);
    const neighbour = quarter.find((other) => other.date <= date) ?? self;
    const id = `${prefix}-${commit.slice(0, 10)}`;
    const subject = subjectOf(change);
    return [
      {
        ...self,
        id,
        subject,
        messages,
        paths,
        resolvesIssue: resolvesIssue(change, name),
        neighbour,
        settings: portable,
      },
    ];
  });
  return candidates
    .filter((candidate) => !strict || candidate.resolvesIssue)
    .reverse()
    .sort((a, b) => Date.parse(b.date) - Date.parse(a.date));
}

export function resolvesIssue({ messages }: Change, repositoryName: string): boolean {
  return messages.some((message) => closedIssues(message, repositoryName).length > 0);
}

/** A merge's own subject often names only a branch. Its title is then the next line, or in the first commit. */
function subjectOf({ messages: [own = "", first = ""] }: Change): string {
  if (!/^Merge (pull request #|branch '|remote-tracking )/.test(own)) return firstLine(own);
  return firstLine(own.replace(/^.*/, "")) || firstLine(first) || firstLine(own);
}
