import { isoDate } from "../../common/dates.ts";
import { parseHunks } from "../../repository/diffs/hunks.ts";
import { withBotsMarked } from "../../repository/forges/bots.ts";
import { byTime, type ForgeComment, type PullRequest } from "../../repository/forges/records.ts";
import type { Instance, InstanceComment } from "./instance.ts";

/** `2012-05-21T19:57:17+00:00`. */
export const officialTime = (at: string) => isoDate(at).replace("Z", "+00:00");

/** An instance's timeline as the record of a pull request, as far as it goes. `bots` are further logins of bots. */
export function pullIn(instance: Instance, bots: string[]): PullRequest {
  const events = instance.pr_timeline ?? [];
  const ofType = (type: string) => events.filter((event) => event.type === type);
  const authorOf = (login = "") => (login ? { login, isBot: false } : null);
  const noteOf = ({ id, user, body, created_at }: InstanceComment): ForgeComment => ({
    id: String(id ?? ""),
    author: authorOf(user),
    body,
    at: isoDate(created_at),
  });
  const createdAt = isoDate(instance.created_at);
  const threads = ofType("review_comment").map((event) => {
    // A comment stands on the last line of its hunk.
    const [hunk] = parseHunks(event.diff_hunk.trimEnd());
    const last = hunk ? hunk.newStart + hunk.lines.filter((line) => !line.startsWith("-")).length - 1 : null;
    const replies = (event.reply ?? []).filter(({ id }) => id !== event.id);
    return {
      path: event.path,
      line: event.original_line ?? last,
      startLine: event.original_start_line,
      hunk: event.diff_hunk,
      commit: null,
      side: event.side === "LEFT" ? ("old" as const) : ("new" as const),
      notes: [event, ...replies].map(noteOf),
    };
  });
  const pull = {
    number: 0,
    title: instance.pr_title,
    body: instance.pr_statement,
    author: authorOf(ofType("description")[0]?.user),
    createdAt,
    updatedAt: createdAt,
    mergedAt: null,
    base: instance.base_commit,
    head: instance.pr_commits.at(-1)?.sha ?? "",
    merge: null,
    renames: [],
    edits: [],
    labels: [],
    pushes: [],
    issues: [],
    threads,
    commits: ofType("commit").map(({ sha, message, date }) => ({
      id: sha,
      message,
      at: isoDate(date),
      authoredAt: isoDate(date),
    })),
    comments: ofType("comment").map(noteOf),
    reviews: ofType("review").flatMap((event) =>
      event.created_at ? { ...noteOf(event), state: event.state, commit: null } : [],
    ),
  };
  return withBotsMarked(pull, bots);
}

interface DatedEvent {
  at: string;
  event: object;
}

/** The official events for the commits and for what was said on a pull request, in order of time. */
export function timelineOf(pull: PullRequest | null, commits: DatedEvent[]): object[] {
  const events = [...commits, ...(pull ? discussionEvents(pull) : [])];
  return events.sort(byTime).map(({ event }) => event);
}

function discussionEvents({ author, body, createdAt, comments, reviews, threads }: PullRequest): DatedEvent[] {
  const description = { type: "description", user: loginOf(author), body, created_at: officialTime(createdAt) };
  return [
    { at: createdAt, event: description },
    ...comments.map((note) => ({ at: note.at, event: { type: "comment", ...commentFields(note) } })),
    ...reviews.map((note) => ({ at: note.at, event: { type: "review", ...commentFields(note), state: note.state } })),
    ...threads.map(threadEvent),
  ];
}

function threadEvent({ path, hunk, line, startLine, side, notes }: PullRequest["threads"][number]): DatedEvent {
  const first = notes[0] as ForgeComment;
  const event = {
    type: "review_comment",
    ...commentFields(first),
    in_reply_to_id: null,
    path,
    diff_hunk: hunk,
    start_line: null,
    original_start_line: startLine,
    start_side: null,
    line: null,
    original_line: line,
    side: side === "old" ? "LEFT" : "RIGHT",
    original_position: null,
    position: null,
    subject_type: line ? "line" : "file",
    reply: notes.map(commentFields),
  };
  return { at: first.at, event };
}

function commentFields({ id, author, body, at }: ForgeComment) {
  return { id: Number(id), user: loginOf(author), body, created_at: officialTime(at) };
}

/** GitHub shows a deleted account as `ghost`. */
function loginOf(author: ForgeComment["author"]): string {
  return author?.login ?? "ghost";
}
