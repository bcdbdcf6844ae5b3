import { z } from "zod";
import { text, time } from "../read-answer.ts";
import { byTime, type ForgeComment, type Issue, type PullRequest } from "../records.ts";

/** A list after all its pages are read. The items that a token may not see are null. */
const all = <Item>(item: z.ZodType<Item>) =>
  z
    .object({ nodes: z.array(item.nullable()).nullable() })
    .nullable()
    .transform((page) => (page?.nodes ?? []).filter((entry): entry is Item & {} => entry !== null));

const actor = z
  .object({ __typename: z.string(), login: z.string() })
  .nullable()
  .transform((entry) => entry && { login: entry.login, isBot: entry.__typename === "Bot" });
const commit = z
  .object({ oid: z.string() })
  .nullish()
  .transform((entry) => entry?.oid ?? null);
const repository = z.object({ nameWithOwner: z.string() });
const note = z.object({
  fullDatabaseId: z.union([z.string(), z.number()]).nullable(),
  author: actor,
  body: text,
  createdAt: time,
});

const post = z.object({
  number: z.number(),
  title: text,
  body: text,
  createdAt: time,
  author: actor,
  comments: all(note),
  userContentEdits: all(z.object({ editedAt: time, diff: z.string().nullable(), editor: actor })),
  timelineItems: all(
    z.object({ createdAt: time, previousTitle: z.string().optional(), beforeCommit: commit, afterCommit: commit }),
  ),
});

const pull = post.extend({
  updatedAt: time,
  mergedAt: time.nullable(),
  baseRefOid: z.string(),
  headRefOid: z.string(),
  mergeCommit: commit,
  repository,
  labels: all(z.object({ name: z.string() })),
  commits: all(
    z.object({ commit: z.object({ oid: z.string(), message: text, committedDate: time, authoredDate: time }) }),
  ),
  reviews: all(note.extend({ submittedAt: time.nullable(), state: z.string(), commit })),
  reviewThreads: all(
    z.object({
      path: z.string(),
      originalLine: z.number().nullable(),
      originalStartLine: z.number().nullable(),
      diffSide: z.string(),
      comments: all(note.extend({ publishedAt: time.nullable(), diffHunk: text, originalCommit: commit })),
    }),
  ),
  closingIssuesReferences: all(z.object({ number: z.number(), repository })),
});

function noteOf(
  { fullDatabaseId, author, body, createdAt }: z.infer<typeof note>,
  at: string | null = createdAt,
): ForgeComment {
  return { id: String(fullDatabaseId ?? ""), author, body, at: at ?? createdAt };
}

function issueOf({ number, title, body, author, createdAt, ...lists }: z.infer<typeof post>): Issue {
  return {
    number,
    title,
    body,
    author,
    createdAt,
    renames: lists.timelineItems.flatMap(({ createdAt: at, previousTitle: from }) =>
      from === undefined ? [] : { at, from },
    ),
    // A revision that was deleted has no text.
    edits: lists.userContentEdits
      .flatMap(({ editedAt: at, editor, diff }) => (diff === null ? [] : { at, editor, body: text.parse(diff) }))
      .reverse()
      .sort(byTime),
    comments: lists.comments.map((entry) => noteOf(entry)),
  };
}

export const IssueAnswer = post.transform(issueOf);

export const PullAnswer = pull.transform(
  (answer): PullRequest => ({
    ...issueOf(answer),
    updatedAt: answer.updatedAt,
    mergedAt: answer.mergedAt,
    base: answer.baseRefOid,
    head: answer.headRefOid,
    merge: answer.mergeCommit,
    labels: answer.labels.map(({ name }) => name),
    commits: answer.commits.map(({ commit: { oid, message, committedDate, authoredDate } }) => ({
      id: oid,
      message,
      at: committedDate,
      authoredAt: authoredDate,
    })),
    reviews: answer.reviews.flatMap((entry) =>
      entry.submittedAt ? { ...noteOf(entry, entry.submittedAt), state: entry.state, commit: entry.commit } : [],
    ),
    threads: answer.reviewThreads.flatMap(({ path, originalLine, originalStartLine, diffSide, comments }) => {
      const [first] = comments;
      if (!first) return [];
      return {
        path,
        line: originalLine,
        startLine: originalStartLine,
        side: diffSide === "LEFT" ? "old" : "new",
        commit: first.originalCommit,
        hunk: first.diffHunk,
        notes: comments.map((entry) => noteOf(entry, entry.publishedAt)),
      };
    }),
    pushes: answer.timelineItems.flatMap(
      ({ createdAt: at, previousTitle, beforeCommit: before, afterCommit: after }) =>
        previousTitle === undefined ? { at, before, after, isForced: true } : [],
    ),
    issues: answer.closingIssuesReferences.flatMap(({ number, repository: { nameWithOwner } }) =>
      nameWithOwner === answer.repository.nameWithOwner ? number : [],
    ),
  }),
);

export interface GraphqlPage<Item> {
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  nodes: (Item | null)[];
}

const pageOf = <Item>(item: z.ZodType<Item>): z.ZodType<GraphqlPage<Item>> =>
  z.object({
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
    nodes: z.array(item.nullable()),
  });

export const ListAnswer = pageOf(z.object({ number: z.number(), updatedAt: time }));
export const TicketsAnswer = pageOf(z.object({ title: text, body: text }));
