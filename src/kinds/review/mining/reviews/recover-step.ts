import { z } from "zod";
import { PullRequest } from "../../../../repository/forges/records.ts";
import { type GitOptions, gitLine, tryGit } from "../../../../repository/git.ts";
import type { Step } from "../../../kind.ts";
import { type PullComment, reviewerComments } from "../pull-text.ts";
import { diffTouches, OUT_OF_SCOPE } from "../scope.ts";
import { changesBehaviour, shownDiff, sizeProblem } from "../shown-diff.ts";

/** The state that people first reviewed. */
export const ReviewedState = z.object({ base: z.string(), head: z.string(), at: z.string(), characters: z.number() });
export type ReviewedState = z.infer<typeof ReviewedState>;

const Input = z.object({
  change: z.string(),
  pull: PullRequest,
  gone: z.array(z.string()),
  /** The tips of other pull requests that it may have been built on. */
  beneath: z.array(z.string()),
  maxLines: z.number(),
  folders: z.array(z.string()),
  isAsOpened: z.boolean(),
});
const Result = z.union([ReviewedState, z.object({ reason: z.string(), message: z.string() })]);

export function commitsNamedIn({ base, head, merge, pushes, reviews, threads }: PullRequest): string[] {
  const named = [
    base,
    head,
    merge,
    ...pushes.flatMap(({ before, after }) => [before, after]),
    ...[...reviews, ...threads].map(({ commit }) => commit),
    ...threads.map(({ linesAt }) => linesAt ?? null),
  ];
  return [...new Set(named.filter((commit) => commit !== null))];
}

export const recoverStep: Step<z.infer<typeof Input>, z.infer<typeof Result>> = {
  name: "recover",
  version: 1,
  input: Input,
  result: Result,
  async do({ pull, gone, beneath, maxLines, folders, isAsOpened }, { repository: { options } }) {
    const comments = reviewerComments(pull);
    const at = isAsOpened ? pull.createdAt : (comments[0] as PullComment).at;
    const tip = tipsAt(pull, at, isAsOpened ? [] : comments).find(({ commit }) => !gone.includes(commit));
    const lost = { reason: "state-lost", message: "The commit that people first reviewed cannot be recovered." };
    if (!tip) return lost;
    const until = tip.isExact ? [] : [`--until=${at}`];
    const head = await gitLine(["rev-list", "-1", "--first-parent", ...until, tip.commit, "--"], options);
    const stacked = head && beneath.length > 0 && (await forkPoint(options, pull, head, gone, beneath));
    const base = stacked && stacked !== head ? stacked : head && (await forkPoint(options, pull, head, gone));
    if (!base || base === head) return lost;
    const diff = await shownDiff(options, base, head);
    if (!diffTouches(diff, folders)) return OUT_OF_SCOPE;
    const problem = sizeProblem(diff, maxLines);
    if (problem) return { reason: "too-large", message: problem };
    if (!(await changesBehaviour(options, [base, head], diff)))
      return { reason: "only-form", message: "It changes only formatting or documentation." };
    return { base, head, at, characters: diff.length };
  },
};

/**
 * Commits that were the tip at `at`, or that descend from it, the most certain first. They are those named between the
 * forced pushes before and after that time. One that is not exact may have later commits on top.
 */
function tipsAt(
  { pushes, head }: PullRequest,
  at: string,
  comments: PullComment[],
): { commit: string; isExact: boolean }[] {
  const previous = pushes.findLast((push) => push.at <= at);
  const next = pushes.find((push) => push.at > at);
  const meanwhile = comments.filter((comment) => !next || comment.at < next.at);
  const reviews = meanwhile.filter(({ thread }) => !thread);
  // A review that was written while the author pushed names an earlier commit, and that is what its writer saw.
  const seen = reviews.find((review) => review.at === at)?.commit;
  // A thread comes last, since one that was begun on a single commit names that commit.
  const later = [
    next ? next.before : head,
    ...reviews.map(({ commit }) => commit),
    previous?.after,
    ...meanwhile.map(({ commit }) => commit),
  ];
  return [
    ...(seen ? [{ commit: seen, isExact: true }] : []),
    ...later.flatMap((commit) => (commit ? { commit, isExact: false } : [])),
  ];
}

/** Where a state of the pull request left its target. */
export async function forkPoint(
  options: GitOptions,
  { base, merge, commits }: PullRequest,
  tip: string,
  gone: string[],
  beneath: string[] = [],
): Promise<string> {
  const isOwn = commits.some(({ id }) => id === merge);
  const targets = [
    base && !gone.includes(base) && base,
    merge && !gone.includes(merge) && !isOwn && `${merge}^`,
  ].filter((target) => typeof target === "string");
  return targets.length > 0
    ? (await tryGit(["merge-base", tip, ...targets, ...beneath], options)).stdout.toString().trim()
    : "";
}
