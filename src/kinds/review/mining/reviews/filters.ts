import { isPerson, type PullRequest } from "../../../../repository/forges/records.ts";
import { reviewerComments } from "../pull-text.ts";

type Filter = [reason: string, message: string, fails: (pull: PullRequest) => boolean];

const DEFAULT_FILTERS: Filter[] = [
  ["by-bot", "A bot opened it.", ({ author }) => !isPerson(author)],
  [
    "not-reviewed",
    "No person but its author commented on it or reviewed it while it was open.",
    (pull) => reviewerComments(pull).length === 0,
  ],
  [
    "not-discussed",
    "It was not merged, and no reviewer wrote anything.",
    (pull) => !pull.mergedAt && reviewerComments(pull).every(({ body }) => body.trim() === ""),
  ],
];

/** SWR-Bench's, which count what bots wrote too. */
const PAPER_FILTERS: Filter[] = [
  ["few-comments", "It has fewer than two comments.", ({ comments, threads }) => comments.length + threads.length < 2],
  ["force-pushed", "It was force-pushed.", ({ pushes }) => pushes.some(({ isForced }) => isForced)],
  ["no-description", "It has no description.", ({ body }) => body.trim() === ""],
  [
    "commit-count",
    "It has fewer than 2 commits, or more than 10.",
    ({ commits }) => commits.length < 2 || commits.length > 10,
  ],
];

/** Why a pull request is unfit, as far as the forge's record tells. */
export function rejectionOf(pull: PullRequest, isStrict: boolean): [reason: string, message: string] | undefined {
  const filters = isStrict ? [...PAPER_FILTERS, ...DEFAULT_FILTERS] : DEFAULT_FILTERS;
  for (const [reason, message, fails] of filters) if (fails(pull)) return [reason, message];
  return undefined;
}
