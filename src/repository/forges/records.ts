import { z } from "zod";
import { CommitId } from "../../common/hash.ts";

/** In UTC and to the second, so that two compare as text. */
const Time = z.iso.datetime({ precision: 0 });

/** Null for an account that was deleted. */
export const Author = z.object({ login: z.string(), isBot: z.boolean() }).nullable();
export type Author = z.infer<typeof Author>;

export const ForgeComment = z.object({ id: z.string(), author: Author, body: z.string(), at: Time });
export type ForgeComment = z.infer<typeof ForgeComment>;

/** A title and a body as they are now, and as they were. Both lists are oldest first. */
const Post = z.object({
  number: z.number().int(),
  title: z.string(),
  body: z.string(),
  author: Author,
  createdAt: Time,
  renames: z.array(z.object({ at: Time, from: z.string() })),
  edits: z.array(z.object({ at: Time, editor: Author, body: z.string() })),
  /** When the body last changed, where the forge keeps no earlier text. */
  rewrittenAt: Time.optional(),
  comments: z.array(ForgeComment),
});
type Post = z.infer<typeof Post>;

export const Issue = Post;
export type Issue = Post;

/** A discussion of some lines, which are those of the commit that it began on. */
export const Thread = z.object({
  path: z.string(),
  startLine: z.number().nullable(),
  line: z.number().nullable(),
  side: z.enum(["old", "new"]),
  commit: CommitId.nullable(),
  /** The commit whose lines they are, where the forge has moved the thread along with later pushes. */
  linesAt: CommitId.optional(),
  hunk: z.string(),
  notes: z.array(ForgeComment).min(1),
});
export type Thread = z.infer<typeof Thread>;

/** A pull or merge request that was merged or closed, in the same words for every forge. */
export const PullRequest = Post.extend({
  updatedAt: Time,
  mergedAt: Time.nullable(),
  /** Its target when it last changed, which is often later than where it forked. */
  base: CommitId.nullable(),
  head: CommitId,
  /** The commit that landed it. For a rebase, the last of several. */
  merge: CommitId.nullable(),
  labels: z.array(z.string()),
  /** Its final commits, oldest first. */
  commits: z.array(z.object({ id: CommitId, message: z.string(), at: Time, authoredAt: Time })),
  reviews: z.array(ForgeComment.extend({ state: z.string(), commit: CommitId.nullable() })),
  threads: z.array(Thread),
  /** GitHub reports only forced pushes. */
  pushes: z.array(
    z.object({ at: Time, before: CommitId.nullable(), after: CommitId.nullable(), isForced: z.boolean() }),
  ),
  /** The issues of the same project that it closes. */
  issues: z.array(z.number().int()),
});
export type PullRequest = z.infer<typeof PullRequest>;

export function isPerson(author: Author): boolean {
  return !author?.isBot;
}

/** The title and the body as people had written them by `time`, or else as they first were. A later body could tell the outcome, and is left out. */
export function textAsOf(
  { title, body, renames, edits, rewrittenAt = "" }: Post,
  time: string,
): { title: string; body: string } {
  const own = edits.filter(({ editor }) => isPerson(editor));
  return {
    title: renames.find(({ at }) => at > time)?.from ?? title,
    body: (own.findLast(({ at }) => at <= time) ?? own[0])?.body ?? (rewrittenAt > time ? "" : body),
  };
}

export function byTime(a: { at: string }, b: { at: string }): number {
  if (a.at === b.at) return 0;
  return a.at < b.at ? -1 : 1;
}
