import { isPerson, type PullRequest } from "../../../../repository/forges/records.ts";
import { reviewOf } from "../pull-text.ts";

type Filter = [reason: string, message: string, fails: (pull: PullRequest) => boolean];

const OURS: Filter[] = [
  ["by-bot", "A bot opened it.", ({ author }) => !isPerson(author)],
  [
    "not-reviewed",
    "No person but its author commented on it or reviewed it while it was open.",
    (pull) => reviewOf(pull).length === 0,
  ],
  [
    "not-discussed",
    "It was not merged, and no reviewer wrote anything.",
    (pull) => !pull.mergedAt && reviewOf(pull).every(({ body }) => body.trim() === ""),
  ],
];

/** SWR-Bench's, which count what bots wrote too. */
const PAPERS: Filter[] = [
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
export function objectionTo(pull: PullRequest, isStrict: boolean): [reason: string, message: string] | undefined {
  const [reason, message = ""] = [...(isStrict ? PAPERS : []), ...OURS].find(([, , fails]) => fails(pull)) ?? [];
  return reason ? [reason, message] : undefined;
}
