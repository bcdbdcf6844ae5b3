import { z } from "zod";
import { isoDate } from "../../../../common/dates.ts";
import { groupBy } from "../../../../common/grouping.ts";
import { type Dropped, droppedByFault, unfit } from "../../../../domain/dropped.ts";
import { Fault } from "../../../../domain/errors.ts";
import { ModelSpec } from "../../../../domain/model.ts";
import type { ForgeRecords } from "../../../../repository/forges/forge-records.ts";
import { PullRequest } from "../../../../repository/forges/records.ts";
import { taskId } from "../../../../repository/history/names.ts";
import { promptOf } from "../../../../settings/prompts.ts";
import { withPaperTuning } from "../../../../settings/protocol.ts";
import type { Source } from "../../../kind.ts";
import { briefTemplate, CandidateBase } from "../make-task.ts";
import type { Traces } from "../trace-fixes.ts";
import { rejectionOf } from "./filters.ts";
import { commitsNamedIn, ReviewedState, recoverStep } from "./recover-step.ts";

export const PullCandidate = CandidateBase.extend({
  from: z.literal("reviews"),
  pull: PullRequest,
  reviewed: ReviewedState,
  /** Those of its commits that cannot be fetched. */
  gone: z.array(z.string()),
  /** Why it cannot count as clean, if it cannot. */
  doubt: z.tuple([z.string(), z.string()]).nullable(),
  paper: z.boolean(),
  /** Only a dry run has none. */
  model: ModelSpec.optional(),
  prompt: z.string(),
});
export type PullCandidate = z.infer<typeof PullCandidate>;

/** Each pull request that people reviewed, and whose reviewed state is known. No model is called yet. */
export async function pullCandidates(
  source: Source,
  forge: ForgeRecords,
  traces: Traces,
): Promise<(PullCandidate | Dropped)[]> {
  const { name, method, settings, history } = source;
  const { paper } = method;
  const since = isoDate(Math.max(0, source.since));
  const about = ({ head, number, title }: PullRequest) => ({ change: head, subject: `#${number} ${title}` });
  const rejections = new Map(
    forge.pulls
      .filter(({ createdAt }) => createdAt >= since)
      .map((pull) => [pull, rejectionOf(pull, source.strict || paper)]),
  );
  const pulls = [...rejections].flatMap(([pull, rejection]) => (rejection ? [] : pull));
  const { failure, ...obtained } = await forge.obtain(pulls.flatMap(commitsNamedIn));
  const missing = new Set(obtained.missing);
  const byAuthor = groupBy(forge.pulls, ({ author }) => author?.login);
  // The tips of the author's earlier pull requests that were open at the time and merged later. This one may build on them.
  const stackOf = ({ author, number, createdAt }: PullRequest) =>
    (byAuthor.get(author?.login) ?? [])
      .filter((other) => other.number < number && (other.mergedAt ?? "") > createdAt)
      .flatMap(({ head, pushes }) => [head, ...pushes.flatMap(({ before }) => before ?? [])]);
  const absent = new Set(await source.repository.missingCommits(pulls.flatMap(stackOf)));
  const inputs = pulls.map((pull) => {
    const gone = commitsNamedIn(pull).filter((commit) => missing.has(commit));
    return {
      change: pull.head,
      pull,
      gone,
      beneath: stackOf(pull).filter((commit) => !absent.has(commit)),
      maxLines: settings.review.maxLines,
      folders: settings.paths,
      isAsOpened: paper,
    };
  });
  const results = await source.work(recoverStep, inputs, "Recovering what was reviewed");

  const landed = new Map(history.changes.map((change) => [forge.pullOf(change.commit), change]));
  const doubtOf = (pull: PullRequest): PullCandidate["doubt"] => {
    const change = landed.get(pull);
    if (!pull.mergedAt) return ["not-merged", "It was closed without being merged."];
    if (!change) return ["off-main-line", "It is not in this history, so later fixes cannot be traced to it."];
    const doubt = traces.whyNotClean(change);
    return doubt ? [doubt.reason, doubt.message] : null;
  };
  const shared = {
    template: briefTemplate(method),
    prompt: promptOf(method, "review/extract"),
    model: source.model && withPaperTuning(source.model, method, { temperature: 0.7 }),
  };
  return [...rejections].map(([pull, rejection]) => {
    if (rejection) return unfit(about(pull), ...rejection);
    const index = pulls.indexOf(pull);
    const reviewed = results[index] as (typeof results)[number];
    if (reviewed instanceof Fault) return droppedByFault(reviewed, about(pull));
    if (failure && "reason" in reviewed && reviewed.reason === "state-lost")
      return droppedByFault({ code: reviewed.reason, message: `${reviewed.message} ${failure}` }, about(pull));
    if ("reason" in reviewed) return unfit(about(pull), reviewed.reason, reviewed.message);
    const identity = {
      id: taskId(name, pull.number),
      change: reviewed.head,
      date: pull.createdAt,
      gone: inputs[index]?.gone ?? [],
    };
    return { from: "reviews", ...about(pull), ...identity, ...shared, pull, reviewed, doubt: doubtOf(pull), paper };
  });
}
