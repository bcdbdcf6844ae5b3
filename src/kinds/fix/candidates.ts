import { z } from "zod";
import type { Change } from "../../core/change.ts";
import { TestedChange, testedChanges } from "../../execution/proof/tested-changes.ts";
import { closedIssues } from "../../repository/history/closed-issues.ts";
import { subjectOf, taskId } from "../../repository/history/names.ts";
import type { Past, Source } from "../kind.ts";
import { IssueText, issuesOf } from "./issues.ts";

export const FixCandidate = TestedChange.extend({
  id: z.string(),
  subject: z.string(),
  messages: z.array(z.string()),
  resolvesIssue: z.boolean(),
  /** Those that it resolves, where a forge tells. */
  issues: z.array(IssueText).optional(),
});
export type FixCandidate = z.infer<typeof FixCandidate>;

/** Every change to both source and tests, newest first, as far as git tells of it. */
export function candidatesInGit({ name, history, settings }: Past): FixCandidate[] {
  return [...testedChanges(history.changes, settings)]
    .map(([change, tested]) => ({
      ...tested,
      id: taskId(name, change.commit.slice(0, 10)),
      subject: subjectOf(change),
      messages: change.messages,
      resolvesIssue: resolvesIssue(change, name),
    }))
    .reverse()
    .sort((a, b) => Date.parse(b.date) - Date.parse(a.date));
}

export async function fixCandidates(source: Source): Promise<FixCandidate[]> {
  const candidates = candidatesInGit(source).filter(({ date }) => Date.parse(date) >= source.since);
  const issues = await issuesOf(candidates, source);
  return candidates
    .map((candidate) => {
      const own = issues.get(candidate.change) ?? [];
      return own.length > 0 ? { ...candidate, issues: own, resolvesIssue: true } : candidate;
    })
    .filter((candidate) => !source.strict || candidate.resolvesIssue);
}

export function resolvesIssue({ messages }: Change, repositoryName: string): boolean {
  return messages.some((message) => closedIssues(message, repositoryName).length > 0);
}
