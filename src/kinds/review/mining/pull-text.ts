import { withoutBotText } from "../../../repository/forges/bots.ts";
import {
  byTime,
  type ForgeComment,
  isPerson,
  type PullRequest,
  type Thread,
  textAsOf,
} from "../../../repository/forges/records.ts";
import { cleanText } from "../../../repository/history/clean-text.ts";

const MAX_DESCRIPTION_LENGTH = 12_000;
const MAX_COMMENT_LENGTH = 4000;
const HUNK_LINES = 8;

/** The title and the description as they stood at `time`, without bots' text and without links that lead to the outcome. */
export function headingOf(pull: PullRequest, time: string): { title: string; description: string } {
  const { title, body } = textAsOf(pull, time);
  return { title: cleanText(title), description: cleanText(withoutBotText(body).slice(0, MAX_DESCRIPTION_LENGTH)) };
}

/** Something that a person said. */
export interface PullComment extends ForgeComment {
  isByAuthor: boolean;
  /** The commit that it is about, where the forge tells. */
  commit: string | null;
  state?: string;
  thread?: Thread;
}

/** Oldest first. A deleted account is taken for the author only where the author's is deleted too. */
export function commentsOn(pull: PullRequest): PullComment[] {
  const all = [
    ...pull.reviews,
    ...pull.threads.flatMap((thread) =>
      thread.notes.map((note, index) => ({ ...note, thread, commit: index === 0 ? thread.commit : null })),
    ),
    ...pull.comments.map((note) => ({ ...note, commit: null })),
  ];
  return all
    .filter(({ author }) => isPerson(author))
    .map((note) => ({ ...note, isByAuthor: note.author?.login === pull.author?.login }))
    .sort(byTime);
}

/** What people other than the author said before the pull request was merged. */
export function reviewerComments(pull: PullRequest): PullComment[] {
  return commentsOn(pull).filter(({ isByAuthor, at }) => !isByAuthor && at <= (pull.mergedAt ?? at));
}

export function commentText({ author, isByAuthor, at, state, thread, id, body }: PullComment): string {
  const isFirst = thread?.notes[0]?.id === id;
  const place =
    thread && `${isFirst ? "on" : "in the thread on"} ${thread.path}${thread.line ? `:${thread.line}` : ""}`;
  const verdict = state && state !== "COMMENTED" && state.toLowerCase().replace("_", " ");
  const heading = [`${author?.login ?? "a deleted account"}${isByAuthor ? " (the author)" : ""}`, at, place, verdict]
    .filter(Boolean)
    .join(", ");
  const code = isFirst && thread.hunk.split("\n").slice(-HUNK_LINES).join("\n");
  return [heading, code, body.slice(0, MAX_COMMENT_LENGTH)].filter(Boolean).join("\n");
}

export function discussionOf(pull: PullRequest): string {
  const commits = pull.commits.map(({ id, message, at }) => ({
    at,
    text: `Commit ${id.slice(0, 10)}, ${at}\n${message}`,
  }));
  const comments = commentsOn(pull).map((comment) => ({ at: comment.at, text: commentText(comment) }));
  return [...commits, ...comments]
    .sort(byTime)
    .map(({ text }) => text)
    .join("\n\n");
}
