import { z } from "zod";
import { isoDate } from "../../common/dates.ts";
import { CommitId } from "../../common/hash.ts";
import { Proposal } from "../../domain/proposal.ts";
import { ReviewKey } from "../../kinds/review/key.ts";
import { Moment, OptionalDate } from "../row-dates.ts";

/** The name of the format. A task's key notes it where the task keeps its row. */
export const SWR_BENCH = "swr-bench";

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");
const line = z.number().nullish().default(null);
const sha = z.string().trim().toLowerCase().pipe(CommitId);

export const InstanceCommit = z.object({
  sha,
  message: text,
  date: text,
  diff: z.array(z.object({ file: z.string(), patch: text })),
});
export type InstanceCommit = z.infer<typeof InstanceCommit>;

const Comment = z.object({
  id: z.union([z.number(), z.string()]).nullish(),
  user: text,
  body: text,
  created_at: OptionalDate,
});

export type InstanceComment = z.infer<typeof Comment>;

const Event = Comment.extend({
  type: z.string(),
  sha: text,
  message: text,
  date: OptionalDate,
  state: text,
  path: text,
  diff_hunk: text,
  side: text,
  original_line: line,
  original_start_line: line,
  reply: z.array(Comment).nullish(),
});

const Change = z.object({
  change_type: z.string(),
  change_introducing: z.object({ code_snippet: text, commit_sha: text }).nullish(),
  change_discussion: z.object({
    discussion_summary: z.string(),
    first_mention_timestamp: text,
    original_reviewer_comment: text,
  }),
  change_resolve_info: z.object({ code_snippet: text, commit_sha: text, resolution_explanation: text }).nullish(),
});
export type InstanceChange = z.infer<typeof Change>;

/** What a mined task has that the official fields cannot hold. */
export const Extension = ReviewKey.pick({ source: true, group: true, findings: true, authors: true }).extend({
  doubted: ReviewKey.shape.doubted,
  partnerOf: z.string().optional(),
  change: CommitId,
  tags: z.array(z.string()),
  flags: z.array(z.string()),
  proposal: Proposal,
  posted: z.record(z.string(), z.string()),
  /** For a change that is no commit. */
  patch: z.string().optional(),
});

/** The fields that are read. The row is also kept whole. */
export const Instance = z
  .object({
    instance_id: z.string().trim().min(1),
    repo: z.string().trim().min(1),
    pr_title: z.string(),
    pr_statement: text,
    change_introduced: z.boolean(),
    base_commit: sha,
    created_at: Moment.transform(isoDate),
    changes: z.array(Change),
    pr_commits: z.array(InstanceCommit).min(1, "expected at least one commit"),
    pr_timeline: z.array(Event).nullish(),
    repotrial: Extension.optional(),
  })
  .refine(
    (one) => one.change_introduced === one.changes.length > 0,
    "change_introduced must be true exactly when there are changes",
  );
export type Instance = z.infer<typeof Instance>;
