import { isoDate } from "../../common/dates.ts";
import type { Change } from "../../domain/change.ts";
import type { Repository } from "../repository.ts";
import { type Commit, readChangedPaths, readCommits, readMainLine, readTags } from "./commits.ts";
import { markMixedFiles } from "./inline-tests.ts";
import { isSyncMerge, pullRequestNumber } from "./merges.ts";

export interface History {
  /** First-parent commits, the root included. */
  mainLine: number;
  /** Merges on the main line that only sync branches. They are not among `changes`; what they brought in is. */
  syncMerges: number;
  /** In the order in which they reached the main line, oldest first. Later commits only ever append to it. */
  changes: Change[];
  /** The tags that look like a version, by their commits. */
  tags?: Map<string, string>;
}

/** Reads changes from git alone. `name` is the repository's `owner/name`, if that is known. */
export async function readHistory(repository: Repository, head: string, name: string): Promise<History> {
  const [commits, paths, tags] = await Promise.all([
    readCommits(repository, head),
    readMainLine(repository, head).then((line) => readChangedPaths(repository, line)),
    readTags(repository),
  ]);
  const seen = new Set<string>();

  /** The first-parent chain from `tip` down to what is already seen, newest first. */
  const chainOf = (tip: string): Commit[] => {
    const chain: Commit[] = [];
    let commit = commits.get(tip);
    for (; commit && !seen.has(commit.id); commit = commits.get(commit.parents[0] ?? "")) chain.push(commit);
    return chain;
  };

  /** Marks as seen all that `tips` reach, and returns it with parents before children. */
  const absorb = (tips: string[]): Commit[] => {
    const absorbed: Commit[] = [];
    const stack = tips.flatMap(chainOf);
    for (let commit = stack.pop(); commit; commit = stack.pop()) {
      if (seen.has(commit.id)) continue;
      seen.add(commit.id);
      absorbed.push(commit);
      for (const other of commit.parents.slice(1).flatMap(chainOf)) stack.push(other);
    }
    return absorbed;
  };

  const pending = chainOf(head);
  const mainLine = new Set(pending);
  const steps: { commit: Commit; merged: Commit[] }[] = [];
  let syncMerges = 0;
  for (let commit = pending.pop(); commit; commit = pending.pop()) {
    if (seen.has(commit.id)) continue;
    seen.add(commit.id);
    const tips = commit.parents.slice(1);
    const side = tips.flatMap(chainOf);
    if (tips.length > 0 && isSyncMerge(commit, side, name)) {
      if (mainLine.has(commit)) syncMerges++;
      for (const brought of side) pending.push(brought);
    } else steps.push({ commit, merged: absorb(tips) });
  }

  const brought = steps.flatMap(({ commit }) => (mainLine.has(commit) ? [] : commit));
  for (const [id, own] of await readChangedPaths(repository, brought)) paths.set(id, own);
  let latest: string | undefined;
  const changes = steps.map(({ commit, merged }): Change => {
    const tag = latest;
    for (const { id } of [...merged, commit]) latest = tags.get(id) ?? latest;
    const single = pullRequestNumber(commit.message) === undefined ? "direct" : "squash";
    return {
      commit: commit.id,
      base: commit.parents[0] ?? null,
      date: isoDate(commit.time * 1000),
      began: isoDate(1000 * merged.reduce((first, { authorTime }) => Math.min(first, authorTime), commit.authorTime)),
      shape: commit.parents.length > 1 ? "merge" : single,
      messages: [commit, ...merged].map(({ message }) => message),
      commits: [commit, ...merged].map(({ id }) => id),
      paths: paths.get(commit.id) ?? [],
      ...(tag && { tag }),
    };
  });
  await markMixedFiles(repository, changes);
  return { mainLine: mainLine.size, syncMerges, changes, tags };
}
