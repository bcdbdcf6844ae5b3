import { groupBy } from "../../../core/memo.ts";
import { editsIn, type FileDiff, lineAfter } from "../../../repository/diffs/parse-diff.ts";
import { plainLogin } from "../../../repository/forges/bots.ts";
import type { Note, PullRequest } from "../../../repository/forges/records.ts";

/** One state of a pull request: its commit, and the times between which it was the latest. */
export interface State {
  commit: string;
  from: string;
  until: string;
}

/**
 * By login, what each bot wrote about one state, as a review in the brief's form. People's comments are left out,
 * since the key is made of them. `moved` takes that state's lines to the task's.
 */
export function postedOn(
  pull: PullRequest,
  { commit, from, until }: State,
  moved: FileDiff[] = [],
): Record<string, string> {
  const isOnState = (note: Note, on: string | null) =>
    note.author?.isBot && (on ? on === commit : note.at >= from && note.at < until);
  const inline = pull.threads.flatMap(({ path, line, startLine, side, commit: on, notes }) => {
    const note = notes[0] as Note;
    const edits = editsIn(moved.find(({ oldPath }) => oldPath === path)?.hunks ?? []);
    const at = (number: number | null) => (number === null || side === "old" ? number : lineAfter(edits, number).line);
    return isOnState(note, on)
      ? { note, finding: [{ path, startLine: at(startLine ?? line), endLine: at(line), text: note.body }] }
      : [];
  });
  const general = [
    ...pull.reviews.filter((one) => isOnState(one, one.commit)),
    ...pull.comments.filter((one) => isOnState(one, null)),
  ];
  const posts = [...inline, ...general.map((note) => ({ note, finding: [] }))];
  return Object.fromEntries(
    [...groupBy(posts, ({ note }) => plainLogin(note.author?.login ?? ""))].map(([login, own]) => {
      const comments = own.flatMap(({ note, finding }) => (finding.length === 0 && note.body ? note.body : []));
      return [login, JSON.stringify({ findings: own.flatMap(({ finding }) => finding), remarks: comments }, null, 2)];
    }),
  );
}
