import { z } from "zod";
import { withoutBotText } from "../../repository/forges/bots.ts";
import { isPerson, textAsOf } from "../../repository/forges/records.ts";
import { cleanText } from "../../repository/history/clean-text.ts";
import { closedIssues } from "../../repository/history/closed-issues.ts";
import type { Source } from "../kind.ts";

/** An issue as it stood when work on its fix began. */
export const IssueText = z.object({ title: z.string(), body: z.string(), comments: z.array(z.string()) });
export type IssueText = z.infer<typeof IssueText>;

const MAX_BRIEF_LENGTH = 24_000;

/** For each change, the issues that its pull request is linked to, or that its messages close. */
export async function issuesOf(
  candidates: { change: string; date: string; messages: string[] }[],
  { forge, name, history }: Source,
): Promise<Map<string, IssueText[]>> {
  if (!forge) return new Map();
  const began = new Map(history.changes.map(({ commit, began }) => [commit, began]));
  const wanted = candidates.map(({ change, date, messages }) => {
    const pull = forge.pullOf(change);
    const numbers = [...(pull?.issues ?? []), ...messages.flatMap((message) => closedIssues(message, name))];
    const dates = [began.get(change) ?? date, ...(pull?.commits ?? []).map(({ authoredAt }) => authoredAt)];
    return { change, numbers: [...new Set(numbers)], start: dates.sort()[0] as string };
  });
  const issues = await forge.issues(wanted.flatMap(({ numbers }) => numbers));
  return new Map(
    wanted.map(({ change, numbers, start }) => [
      change,
      numbers
        .flatMap((number) => issues.get(number) ?? [])
        .map((issue) => ({
          ...textAsOf(issue, start),
          comments: issue.comments.filter((note) => isPerson(note.author) && note.at < start).map(({ body }) => body),
        })),
    ]),
  );
}

/** The brief that issues give. Undefined if they are only titles, since the change's own messages then say more. */
export function describeIssues(issues: IssueText[]): { text: string; sources: string[] } | undefined {
  const cleaned = issues.map(({ title, body }) =>
    [title, withoutBotText(body)].map((part) => cleanText(part.slice(0, MAX_BRIEF_LENGTH))),
  );
  if (!cleaned.some(([, body]) => body)) return undefined;
  return { text: cleaned.flat().filter(Boolean).join("\n\n").slice(0, MAX_BRIEF_LENGTH), sources: ["issue"] };
}
