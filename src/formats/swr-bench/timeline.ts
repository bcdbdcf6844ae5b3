import { isoDate } from "../../common/dates.ts";
import { parseHunks } from "../../repository/diffs/parse-diff.ts";
import { withBotsMarked } from "../../repository/forges/bots.ts";
import { byTime, type ForgeComment, type PullRequest } from "../../repository/forges/records.ts";
import type { Instance } from "./instance.ts";

/** `2012-05-21T19:57:17+00:00`. */
export const officialTime = (at: string) => isoDate(at).replace("Z", "+00:00");

/** An instance's timeline as the record of a pull request, as far as it goes. `bots` are further logins of bots. */
export function pullIn(instance: Instance, bots: string[]): PullRequest {
  const events = instance.pr_timeline ?? [];
  const ofType = (type: string) => events.filter((event) => event.type === type);
  const authorOf = (login = "") => (login ? { login, isBot: false } : null);
  const noteOf = ({
    id,
    user,
    body,
    created_at,
  }: {
    id?: unknown;
    user: string;
    body: string;
    created_at: string;
  }): ForgeComment => ({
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

/** The official events for what was said on a pull request, among those given for its commits. */
export function timelineOf(pull: PullRequest | null, commits: { at: string; event: object }[]): object[] {
  const said = ({ id, author, body, at }: ForgeComment) => ({
    id: Number(id),
    user: author?.login ?? "ghost",
    body,
    created_at: officialTime(at),
  });
  const events = !pull
    ? []
    : [
        {
          at: pull.createdAt,
          event: {
            type: "description",
            user: pull.author?.login ?? "ghost",
            body: pull.body,
            created_at: officialTime(pull.createdAt),
          },
        },
        ...pull.comments.map((note) => ({ at: note.at, event: { type: "comment", ...said(note) } })),
        ...pull.reviews.map((note) => ({ at: note.at, event: { type: "review", ...said(note), state: note.state } })),
        ...pull.threads.map(({ path, hunk, line, startLine, side, notes }) => {
          const root = notes[0] as ForgeComment;
          const lines = {
            start_line: null,
            original_start_line: startLine,
            start_side: null,
            line: null,
            original_line: line,
          };
          const rest = {
            side: side === "old" ? "LEFT" : "RIGHT",
            original_position: null,
            position: null,
            subject_type: line ? "line" : "file",
          };
          return {
            at: root.at,
            event: {
              type: "review_comment",
              ...said(root),
              in_reply_to_id: null,
              path,
              diff_hunk: hunk,
              ...lines,
              ...rest,
              reply: notes.map(said),
            },
          };
        }),
      ];
  return [...commits, ...events].sort(byTime).map(({ event }) => event);
}
