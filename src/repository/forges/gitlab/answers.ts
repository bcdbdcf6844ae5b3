import { z } from "zod";
import { text, time } from "../read-answer.ts";
import { byTime, type ForgeComment, type Issue, type PullRequest, type Thread } from "../records.ts";

const maybe = <Value>(schema: z.ZodType<Value>) => schema.nullish().transform((value) => value ?? null);

/** What a deleted account wrote passes to the user `ghost`. */
const user = maybe(z.object({ username: z.string(), bot: z.boolean().optional() })).transform((entry) =>
  entry && !/^ghost\d*$/.test(entry.username) ? { login: entry.username, isBot: entry.bot ?? false } : null,
);
const side = z.object({ new_line: maybe(z.number()), old_line: maybe(z.number()) });
const position = side.extend({
  head_sha: maybe(z.string()),
  new_path: maybe(z.string()),
  old_path: maybe(z.string()),
  line_range: maybe(z.object({ start: side })),
});
const note = z.object({
  id: z.number(),
  author: user,
  body: text,
  created_at: time,
  system: z.boolean(),
  position: maybe(position),
});
const post = z.object({ iid: z.number(), title: text, description: text, author: user, created_at: time });

const noteOf = ({ id, author, body, created_at: at }: z.infer<typeof note>): ForgeComment => ({
  id: String(id),
  author,
  body,
  at,
});

/** GitLab notes that a description changed, and keeps its earlier text to itself. */
function issueOf(
  { iid, title, description, author, created_at }: z.infer<typeof post>,
  notes: z.infer<typeof note>[],
): Issue {
  const comments = notes
    .filter(({ system }) => !system)
    .map(noteOf)
    .sort(byTime);
  const events = notes
    .filter(({ system }) => system)
    .map(noteOf)
    .sort(byTime);
  const renames = events.flatMap(({ at, body }) => {
    const [, starred, tagged] = /changed title from (?:\*\*(.*)\*\* to \*\*|<code[^>]*>(.*?)<\/code>)/.exec(body) ?? [];
    const from = starred?.replace(/\{-|-\}/g, "") ?? tagged?.replace(/<[^>]*>/g, "");
    return from === undefined ? [] : { at, from };
  });
  const rewrittenAt = events.findLast(({ body }) => body.startsWith("changed the description"))?.at;
  return {
    number: iid,
    title,
    body: description,
    author,
    createdAt: created_at,
    renames,
    edits: [],
    comments,
    ...(rewrittenAt && { rewrittenAt }),
  };
}

export const ListAnswer = z.array(z.object({ iid: z.number(), state: z.string(), updated_at: time }));

export const IssueAnswer = z
  .object({ issue: post, notes: z.array(note) })
  .transform(({ issue, notes }) => issueOf(issue, notes));

export const PullAnswer = z
  .object({
    request: post.extend({
      project_id: z.number(),
      state: z.string(),
      updated_at: time,
      merged_at: maybe(time),
      sha: maybe(z.string()),
      merge_commit_sha: maybe(z.string()),
      squash_commit_sha: maybe(z.string()),
      labels: z.array(z.string()),
      diff_refs: maybe(z.object({ start_sha: maybe(z.string()) })),
    }),
    commits: z.array(z.object({ id: z.string(), message: text, committed_date: time, authored_date: time })),
    discussions: z.array(z.object({ notes: z.array(note) })),
    versions: z.array(z.object({ head_commit_sha: maybe(z.string()), created_at: time })),
    // An issue of an outside tracker has no number.
    closes_issues: z.array(z.object({ iid: z.number().optional(), project_id: z.number().optional() })),
  })
  .transform(({ request, commits, discussions, versions, closes_issues }): PullRequest | undefined => {
    if (!request.sha) return undefined;
    const isMerged = request.state === "merged";
    const general = discussions.flatMap(({ notes }) => (notes[0]?.position ? [] : notes));
    const tips = versions
      .map((entry) => ({ at: entry.created_at, commit: entry.head_commit_sha }))
      .reverse()
      .sort(byTime);
    const kept = new Set(commits.map(({ id }) => id));
    return {
      ...issueOf(request, general),
      updatedAt: request.updated_at,
      mergedAt: isMerged ? (request.merged_at ?? request.updated_at) : null,
      base: request.diff_refs?.start_sha ?? null,
      head: request.sha,
      // A fast-forward makes no commit of its own.
      merge: isMerged ? (request.merge_commit_sha ?? request.squash_commit_sha ?? request.sha) : null,
      labels: request.labels,
      commits: commits
        .map(({ id, message, committed_date: at, authored_date: authoredAt }) => ({ id, message, at, authoredAt }))
        .reverse(),
      reviews: general
        .filter(({ system, body }) => system && body.startsWith("approved this merge request"))
        .map((entry) => ({ ...noteOf(entry), body: "", state: "APPROVED", commit: null })),
      threads: discussions.flatMap(({ notes }) => threadOf(notes, tips)),
      pushes: tips.slice(1).map(({ at, commit: after }, index) => {
        const before = tips[index]?.commit ?? null;
        return { at, before, after, isForced: !kept.has(before ?? "") };
      }),
      issues: closes_issues.flatMap(({ iid, project_id }) => (iid && project_id === request.project_id ? iid : [])),
    };
  });

/** A thread that is not outdated follows each push, so the commit that it began on is told by its time. */
function threadOf(all: z.infer<typeof note>[], tips: { at: string; commit: string | null }[]): Thread[] {
  const place = all[0]?.position;
  const notes = all.filter(({ system }) => !system).map(noteOf);
  if (!place || notes.length === 0) return [];
  const isOld = place.new_line === null && place.old_line !== null;
  const lineOf = (entry: z.infer<typeof side> | undefined) => (isOld ? entry?.old_line : entry?.new_line) ?? null;
  const began = (notes[0] as ForgeComment).at;
  const isMoved = (tips.find(({ commit }) => commit === place.head_sha)?.at ?? "") > began;
  const first = isMoved ? tips.findLast(({ at }) => at <= began)?.commit : undefined;
  const path = place.new_path ?? place.old_path ?? "";
  return [
    {
      path,
      line: lineOf(place),
      startLine: lineOf(place.line_range?.start),
      side: isOld ? "old" : "new",
      commit: first ?? place.head_sha,
      ...(first && place.head_sha && { linesAt: place.head_sha }),
      hunk: "",
      notes,
    },
  ];
}
