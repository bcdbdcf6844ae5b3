import { groupBy } from "../../../common/grouping.ts";
import { editsIn, lineAfter } from "../../../repository/diffs/hunks.ts";
import { readDiff } from "../../../repository/diffs/read-diff.ts";
import { plainLogin } from "../../../repository/forges/bots.ts";
import type { ForgeComment, PullRequest, Thread } from "../../../repository/forges/records.ts";
import type { Repository } from "../../../repository/repository.ts";

/** One state of a pull request: its commit, and the times between which it was the latest. */
export interface PullState {
  commit: string;
  from: string;
  until: string;
}

/**
 * By login, what each bot wrote about one state, as a review in the brief's form. People's comments are left out,
 * since the key is made of them.
 */
export function postedOn(pull: PullRequest, { commit, from, until }: PullState): Record<string, string> {
  const isOnState = (note: ForgeComment, on: string | null) =>
    note.author?.isBot && (on ? on === commit : note.at >= from && note.at < until);
  const inline = pull.threads.flatMap(({ path, line, startLine, commit: on, notes }) => {
    const note = notes[0] as ForgeComment;
    return isOnState(note, on)
      ? { note, finding: [{ path, startLine: startLine ?? line, endLine: line, text: note.body }] }
      : [];
  });
  const general = [
    ...pull.reviews.filter((review) => isOnState(review, review.commit)),
    ...pull.comments.filter((comment) => isOnState(comment, null)),
  ];
  const posts = [...inline, ...general.map((note) => ({ note, finding: [] }))];
  return Object.fromEntries(
    [...groupBy(posts, ({ note }) => plainLogin(note.author?.login ?? ""))].map(([login, ofBot]) => {
      const comments = ofBot.flatMap(({ note, finding }) => (finding.length === 0 && note.body ? note.body : []));
      return [login, JSON.stringify({ findings: ofBot.flatMap(({ finding }) => finding), remarks: comments }, null, 2)];
    }),
  );
}

/** The pull request with its threads' lines as they stand at another commit, as far as their own commits are there. */
export async function withLinesAt(repository: Repository, pull: PullRequest, target: string): Promise<PullRequest> {
  const moved = new Map<Thread, Thread>();
  for (const [from, threads] of groupBy(pull.threads, ({ linesAt, commit }) => linesAt ?? commit)) {
    if (!from || from === target || (await repository.missingCommits([from])).length > 0) continue;
    const files = await readDiff(repository.options, from, target, {
      context: 0,
      paths: threads.map(({ path }) => path),
    });
    for (const thread of threads.filter(({ side }) => side === "new")) {
      const edits = editsIn(files.find(({ oldPath }) => oldPath === thread.path)?.hunks ?? []);
      const at = (line: number | null) => line && lineAfter(edits, line).line;
      moved.set(thread, { ...thread, line: at(thread.line), startLine: at(thread.startLine) });
    }
  }
  return { ...pull, threads: pull.threads.map((thread) => moved.get(thread) ?? thread) };
}
