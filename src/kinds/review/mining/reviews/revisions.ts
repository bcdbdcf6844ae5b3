import { editsIn, type Hunk } from "../../../../repository/diffs/hunks.ts";
import { type FileDiff, parseDiff } from "../../../../repository/diffs/parse-diff.ts";
import { readDiff } from "../../../../repository/diffs/read-diff.ts";
import type { PullRequest } from "../../../../repository/forges/records.ts";
import { type GitOptions, gitLine, tryGit } from "../../../../repository/git.ts";
import { type CommitRecord, commitRecord } from "../provenance.ts";
import { forkPoint, type ReviewedState } from "./recover-step.ts";

/** What a later commit or a forced push changed. */
export interface Revision {
  at: string;
  message: string;
  files: Pick<FileDiff, "path" | "text">[];
  commit: CommitRecord;
}

/** A branch's own commits after `from`, oldest first. Its merges bring in only other people's work. */
export async function commitsBetween(options: GitOptions, from: string, to: string): Promise<CommitRecord[]> {
  const ids = await gitLine(["rev-list", "--reverse", "--first-parent", "--no-merges", `${from}..${to}`], options);
  const commits: CommitRecord[] = [];
  for (const id of ids.split("\n").filter(Boolean)) commits.push(await commitRecord(options, id));
  return commits;
}

/** All that happened to the code after it was first reviewed. With `asOne`, that is a single revision. */
export async function revisionsOf(
  options: GitOptions,
  pull: PullRequest,
  reviewed: ReviewedState,
  gone: string[],
  asOne: boolean,
): Promise<Revision[]> {
  const pushes = pull.pushes.filter(({ at }) => at > reviewed.at);
  const last = { at: [pull.commits.at(-1)?.at ?? "", pushes.at(-1)?.at ?? ""].sort()[1] as string, commit: pull.head };
  const tips = asOne
    ? [last]
    : [
        ...pushes.flatMap(({ at, before, after }) => [
          { at, commit: before },
          { at, commit: after },
        ]),
        last,
      ];
  const revisions: Revision[] = [];
  let tip = reviewed.head;
  for (const { at, commit } of tips) {
    if (!commit || commit === tip || gone.includes(commit)) continue;
    if (!asOne && (await tryGit(["merge-base", "--is-ancestor", tip, commit], options)).ok) {
      const commits = await commitsBetween(options, tip, commit);
      revisions.push(
        ...commits.map((record) => ({
          at: record.committer.at,
          message: record.message,
          files: parseDiff(record.diff),
          commit: record,
        })),
      );
    } else {
      const files = await differenceWithoutRebase(options, pull, [tip, commit], gone);
      if (files.length > 0)
        revisions.push({
          at,
          message: "The branch was rewritten.",
          files,
          commit: await commitRecord(options, commit),
        });
    }
    tip = commit;
  }
  return revisions;
}

const changedIn = (hunks: Hunk[]) =>
  editsIn(hunks)
    .flatMap(({ added, removed }) => [...added, ...removed])
    .filter((line) => /\w/.test(line));

/** How two states differ, less what a rebase brought in: a hunk stays only if it changes a line that one of them changes. */
async function differenceWithoutRebase(
  options: GitOptions,
  pull: PullRequest,
  [from, to]: [string, string],
  gone: string[],
) {
  const forks = [await forkPoint(options, pull, from, gone), await forkPoint(options, pull, to, gone)] as const;
  if (forks[0] === forks[1] || forks.includes("")) return readDiff(options, from, to);
  const ownFiles = [...(await readDiff(options, forks[0], from)), ...(await readDiff(options, forks[1], to))];
  const lines = new Set(ownFiles.flatMap(({ hunks }) => changedIn(hunks)));
  const files =
    ownFiles.length > 0 ? await readDiff(options, from, to, { paths: ownFiles.map(({ path }) => path) }) : [];
  return files.flatMap(({ path, hunks, text }) => {
    const kept = text
      .split(/\n(?=@@ )/)
      .filter((_, index) => changedIn(hunks.slice(index, index + 1)).some((line) => lines.has(line)));
    return kept.length > 0 ? { path, text: kept.join("\n") } : [];
  });
}
