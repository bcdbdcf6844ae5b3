import { likelyCalls } from "../../../../agents/ask-once.ts";
import { type Dropped, unfit } from "../../../../domain/dropped.ts";
import type { ModelSpec } from "../../../../domain/model.ts";
import type { Calls } from "../../../../domain/usage.ts";
import { parseDiff } from "../../../../repository/diffs/parse-diff.ts";
import { byTime } from "../../../../repository/forges/records.ts";
import { cleanText } from "../../../../repository/history/clean-text.ts";
import { fill, quoted } from "../../../../settings/prompts.ts";
import type { Proved, Tools } from "../../../kind.ts";
import type { Finding, ReviewKey } from "../../key.ts";
import { showChange } from "../../show.ts";
import { isFormOnly, TYPE_LIST } from "../../types.ts";
import { makeTask } from "../make-task.ts";
import { postedOn, withLinesAt } from "../posted.ts";
import { recordOf } from "../provenance.ts";
import { commentsOn, commentText, discussionOf, headingOf } from "../pull-text.ts";
import { MAX_CHARACTERS, shownDiff } from "../shown-diff.ts";
import { agreedProblems, type ExtractedProblem, extractionSchema, READINGS } from "./extractions.ts";
import type { PullCandidate } from "./pull-candidates.ts";
import { commitsBetween, revisionsOf } from "./revisions.ts";
import { type PullEvidence, verifyProblem } from "./verify-problem.ts";

const MIN_SEVERITY = 3;
const MAX_REVISION_LENGTH = 20_000;

export function callsToRead({ reviewed, pull, prompt }: PullCandidate): Calls {
  // Later revisions are guessed to be as long as the change itself.
  return likelyCalls(
    READINGS,
    Math.min(MAX_CHARACTERS, prompt.length + 2 * reviewed.characters + discussionOf(pull).length),
    1000,
  );
}

/** Has a model read a pull request's review three times, and checks what the readings agree on. */
export async function pullTask(
  candidate: PullCandidate,
  tools: Tools,
): Promise<{ task: Proved<ReviewKey> } | { dropped: Dropped }> {
  const { reviewed, gone, paper } = candidate;
  const { base, head } = reviewed;
  const pull = await withLinesAt(tools.repository, candidate.pull, head);
  let { doubt } = candidate;
  const { options } = tools.repository;
  const drop = (reason: string, message: string) => ({ dropped: unfit(candidate, reason, message) });
  const diff = await shownDiff(options, base, head);
  const commits = await commitsBetween(options, base, head);
  if (paper && commits.some((commit) => commit.diff === ""))
    return drop("empty-commit", "One of its commits is empty.");
  if (paper && doubt?.[0] === "later-fixed") return drop(...doubt);
  const shown = commits.map((commit) => ({ message: cleanText(commit.message), diff: commit.diff }));
  const proposal = { ...headingOf(pull, reviewed.at), commits: shown, diff };

  const comments = commentsOn(pull).filter(({ body }) => body.trim() !== "");
  const preparePrompt = async (asOne: boolean) => {
    const evidence = {
      head,
      files: parseDiff(diff),
      commits,
      comments,
      revisions: await revisionsOf(options, pull, reviewed, gone, asOne),
    };
    const values = {
      types: TYPE_LIST,
      change: showChange(proposal, { numbered: true }),
      timeline: timelineOf(evidence),
    };
    return { evidence, prompt: fill(candidate.prompt, values) };
  };
  const full = await preparePrompt(false);
  const { evidence, prompt } = full.prompt.length > MAX_CHARACTERS ? await preparePrompt(true) : full;
  if (prompt.length > MAX_CHARACTERS)
    return drop("too-long", "Its discussion and its revisions are too long for a model to read.");

  const readings: ExtractedProblem[][] = [];
  // Where no reviewer wrote anything, there is nothing to read.
  const hasReviewerComment = comments.some(({ isByAuthor }) => !isByAuthor);
  for (let sample = 1; sample <= READINGS && hasReviewerComment; sample++) {
    const model = await tools.model(candidate.model as ModelSpec, sample);
    const reading = await model.structured({ prompt }, extractionSchema(comments.length, evidence.revisions.length));
    readings.push(reading.problems);
    if (reading.hasUnmendedProblem && !paper)
      doubt ??= ["unmended", "Its discussion has a problem that it was merged with."];
    const found = readings.filter(({ length }) => length > 0).length;
    // No further reading could make a task of it.
    if (found < readings.length && (found > 0 || doubt)) break;
  }
  const agreed = agreedProblems(readings, paper);
  if (!agreed) return drop("readings-differ", "The model's readings of its review do not agree.");
  if (agreed.length === 0 && doubt) return drop(...doubt);

  const problems = agreed.filter(({ isInLaterCode }) => !isInLaterCode);
  const objection = agreed.length > 0 && rejectionOfProblems(problems, agreed, candidate);
  if (objection) return drop(...objection);
  const findings: Finding[] = [];
  for (const problem of problems) {
    const checked = await verifyProblem(options, problem, evidence);
    if ("objection" in checked) return drop("out-of-order", checked.objection);
    findings.push(checked);
  }

  const { revisions } = evidence;
  const draft = {
    ...candidate,
    base,
    findings,
    proposal,
    proposed: { head },
    discussion: discussionOf(pull),
    record: recordOf({ commits, later: revisions.map(({ commit }) => commit), pull: candidate.pull }),
    tags: [
      ...(readings.length > 0 ? ["model-labelled"] : []),
      ...(pull.pushes.some(({ isForced }) => isForced) ? ["force-pushed"] : []),
    ],
    flags: doubt?.[0] === "later-fixed" ? ["later-fixed"] : [],
    posted: postedOn(pull, {
      commit: head,
      from: commits.at(-1)?.committer.at ?? "",
      until: revisions[0]?.at ?? pull.mergedAt ?? pull.updatedAt,
    }),
  };
  return { task: await makeTask({ ...draft, source: "human-review" }, tools.blobs) };
}

function rejectionOfProblems(
  problems: ExtractedProblem[],
  agreed: ExtractedProblem[],
  { pull, paper }: PullCandidate,
): [string, string] | undefined {
  const hasLargerDefect = problems.some(({ type }) => type === "F.6");
  if (problems.length === 0 || (paper && problems.length < agreed.length))
    return ["later-code", "Its review is of code that came after the first review."];
  if (problems.every(({ type }) => isFormOnly(type)))
    return ["only-form", "Its review asks only for changes of text or layout."];
  if (problems.every(({ severity }) => severity < MIN_SEVERITY))
    return ["trivial", "Its review finds only trivial problems."];
  if (!pull.mergedAt && !hasLargerDefect)
    return ["not-merged", "It was closed without being merged, and for no larger defect."];
  const isUnfixed = problems.some(({ type, revision }) => type === "F.6" && (paper || revision === null));
  return pull.mergedAt && isUnfixed
    ? ["out-of-order", "It was merged, though it is said to have a larger defect."]
    : undefined;
}

function timelineOf({ comments, revisions }: PullEvidence): string {
  const events = [
    ...comments.map((comment, index) => ({
      at: comment.at,
      text: `Comment ${index + 1}:\n${quoted("comment", commentText(comment))}`,
    })),
    ...revisions.map(({ at, message, files }, index) => {
      const diff = files.map(({ path, text }) => `${path}\n${text}`).join("\n");
      const cut = diff.length > MAX_REVISION_LENGTH ? "\n(The rest is left out.)" : "";
      return {
        at,
        text: `Revision ${index + 1}:\n${quoted("revision", `${at}\n${message}\n\n${diff.slice(0, MAX_REVISION_LENGTH)}${cut}`)}`,
      };
    }),
  ];
  return events
    .sort(byTime)
    .map(({ text }) => text)
    .join("\n\n");
}
