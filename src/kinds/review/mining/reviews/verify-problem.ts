import type { FileDiff } from "../../../../repository/diffs/parse-diff.ts";
import { fileText } from "../../../../repository/diffs/read-diff.ts";
import type { GitOptions } from "../../../../repository/git.ts";
import { blame } from "../../../../repository/history/blame.ts";
import { resolvePath } from "../../judging/match-places.ts";
import type { CodeLocation, Finding } from "../../key.ts";
import { diffSnippet, distance, snippetOf } from "../../places.ts";
import type { CommitRecord } from "../provenance.ts";
import type { PullComment } from "../pull-text.ts";
import type { ExtractedProblem } from "./extractions.ts";
import type { Revision } from "./revisions.ts";

/** A pull request as the model was shown it. */
export interface PullEvidence {
  head: string;
  files: FileDiff[];
  commits: CommitRecord[];
  comments: PullComment[];
  revisions: Revision[];
}

/** Checks a problem that a model extracted against the record. The code must come first, then the comment, then the fix. */
export async function verifyProblem(
  options: GitOptions,
  problem: ExtractedProblem,
  evidence: PullEvidence,
): Promise<Finding | { objection: string }> {
  const { head, files, commits } = evidence;
  const comment = evidence.comments[problem.comment - 1] as PullComment;
  const revision = problem.revision === null ? undefined : evidence.revisions[problem.revision - 1];
  const isLargerDefect = problem.type === "F.6";
  if (comment.isByAuthor) return { objection: "The author raised a problem, and no reviewer." };
  if (!revision && !isLargerDefect) return { objection: "No later revision fixes a problem." };
  if (revision && revision.at < comment.at) return { objection: "A problem is fixed before it is raised." };

  const startLine = Math.min(problem.startLine, problem.endLine);
  const endLine = Math.max(problem.startLine, problem.endLine);
  const claimed = {
    path: resolvePath(
      problem.path,
      files.map(({ path }) => path),
    ),
    startLine,
    endLine,
  };
  const hunks = files.flatMap(({ path, hunks: fileHunks }) =>
    fileHunks.map(({ newStart, newCount }) => ({
      path,
      startLine: newStart,
      endLine: newStart + Math.max(0, newCount - 1),
    })),
  );
  const within = (place: CodeLocation): CodeLocation[] =>
    hunks.flatMap((hunk) =>
      distance(hunk, place) === 0
        ? {
            ...hunk,
            startLine: Math.max(hunk.startLine, place.startLine),
            endLine: Math.min(hunk.endLine, place.endLine),
          }
        : [],
    );
  // Where the reviewer put the comment is surer than the model's count.
  const { thread } = comment;
  const pointed =
    thread?.commit === head && thread.line && thread.side === "new"
      ? [{ path: thread.path, startLine: thread.startLine ?? thread.line, endLine: thread.line }]
      : [];
  const inDiff = within(claimed);
  const places = [...pointed.filter((place) => inDiff.every((other) => distance(place, other) > 0)), ...inDiff];
  if (places.length === 0 && !isLargerDefect)
    return { objection: "The code of a problem is not in the reviewed diff." };

  const [first] = places;
  const text = first ? await fileText(options, head, first.path) : "";
  const isThere = first && first.startLine >= 1 && first.startLine < text.split("\n").length;
  const blamed = isThere ? (await blame(options, head, first.path, [first.startLine])).get(first.startLine) : undefined;
  const commit = commits.find(({ id }) => id === blamed?.commit) ?? commits.at(-1);
  if (commit && commit.committer.at > comment.at)
    return { objection: "A problem is raised before its code is committed." };
  const fixedFiles = revision?.files.filter(({ path }) => path === first?.path) ?? [];
  return {
    summary: problem.summary,
    type: problem.type,
    places: places.length > 0 ? places : hunks,
    snippet: await snippetOf(places, (path) => fileText(options, head, path)),
    commit: commit?.id ?? head,
    raised: { at: comment.at, comment: comment.body },
    mended: revision
      ? {
          commit: revision.commit.id,
          snippet: diffSnippet(fixedFiles.length > 0 ? fixedFiles : revision.files),
          explanation: problem.resolution,
        }
      : null,
  };
}
