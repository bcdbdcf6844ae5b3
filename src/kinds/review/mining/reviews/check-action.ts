import type { FileDiff } from "../../../../repository/diffs/parse-diff.ts";
import { fileText } from "../../../../repository/diffs/read-diff.ts";
import type { GitOptions } from "../../../../repository/git.ts";
import { blame } from "../../../../repository/history/blame.ts";
import { resolvePath } from "../../judging/match-places.ts";
import type { CodeLocation, Finding } from "../../key.ts";
import { diffSnippet, distance, snippetOf } from "../../places.ts";
import type { CommitRecord } from "../provenance.ts";
import type { PullComment } from "../pull-text.ts";
import type { Action } from "./extractions.ts";
import type { Revision } from "./revisions.ts";

/** A pull request as the model was shown it. */
export interface Dossier {
  head: string;
  files: FileDiff[];
  commits: CommitRecord[];
  remarks: PullComment[];
  revisions: Revision[];
}

/** Checks a model's claim against the record: the code came first, then a reviewer's comment, then the mending. */
export async function checkAction(
  options: GitOptions,
  action: Action,
  dossier: Dossier,
): Promise<Finding | { objection: string }> {
  const { head, files, commits } = dossier;
  const remark = dossier.remarks[action.comment - 1] as PullComment;
  const revision = action.revision === null ? undefined : dossier.revisions[action.revision - 1];
  const isLarger = action.type === "F.6";
  if (remark.isByAuthor) return { objection: "The author raised a problem, and no reviewer." };
  if (!revision && !isLarger) return { objection: "No later revision mends a problem." };
  if (revision && revision.at < remark.at) return { objection: "A problem is mended before it is raised." };

  const startLine = Math.min(action.startLine, action.endLine);
  const endLine = Math.max(action.startLine, action.endLine);
  const claimed = {
    path: resolvePath(
      action.path,
      files.map(({ path }) => path),
    ),
    startLine,
    endLine,
  };
  const hunks = files.flatMap(({ path, hunks: own }) =>
    own.map(({ newStart, newCount }) => ({ path, startLine: newStart, endLine: newStart + Math.max(0, newCount - 1) })),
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
  const { thread } = remark;
  const pointed =
    thread?.commit === head && thread.line && thread.side === "new"
      ? [{ path: thread.path, startLine: thread.startLine ?? thread.line, endLine: thread.line }]
      : [];
  const inDiff = within(claimed);
  const places = [...pointed.filter((one) => inDiff.every((other) => distance(one, other) > 0)), ...inDiff];
  if (places.length === 0 && !isLarger) return { objection: "The code of a problem is not in the reviewed diff." };

  const [first] = places;
  const text = first ? await fileText(options, head, first.path) : "";
  const isThere = first && first.startLine >= 1 && first.startLine < text.split("\n").length;
  const blamed = isThere ? (await blame(options, head, first.path, [first.startLine])).get(first.startLine) : undefined;
  const commit = commits.find(({ id }) => id === blamed?.commit) ?? commits.at(-1);
  if (commit && commit.committer.at > remark.at)
    return { objection: "A problem is raised before its code is committed." };
  const mending = revision?.files.filter(({ path }) => path === first?.path) ?? [];
  return {
    summary: action.summary,
    type: action.type,
    places: places.length > 0 ? places : hunks,
    snippet: await snippetOf(places, (path) => fileText(options, head, path)),
    commit: commit?.id ?? head,
    raised: { at: remark.at, comment: remark.body },
    mended: revision
      ? {
          commit: revision.commit.id,
          snippet: diffSnippet(mending.length > 0 ? mending : revision.files),
          explanation: action.resolution,
        }
      : null,
  };
}
