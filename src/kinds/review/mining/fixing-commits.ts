import { z } from "zod";
import { firstLine } from "../../../common/lines.ts";
import { memo } from "../../../common/memo.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { classifyEdits } from "../../../repository/diffs/code-edits.ts";
import { readDiff } from "../../../repository/diffs/read-diff.ts";
import { type GitOptions, git } from "../../../repository/git.ts";
import { blame } from "../../../repository/history/blame.ts";
import { classifyChange } from "../../../repository/history/bug-fix.ts";
import { testFileMatcher } from "../../../repository/history/test-files.ts";
import type { Step } from "../../kind.ts";

/** A commit on any branch whose title says that it fixes code or a test, or reverts something. */
export interface FixingCommit {
  change: string;
  base: string;
  subject: string;
  /** When it was committed, in milliseconds. */
  time: number;
}

export interface FixingCommits {
  fixes: FixingCommit[];
  /** The commit itself, and its copies on other branches, which have the same author's time and title. */
  copiesOf(commit: string): string[];
}

const FIX_WORD = /\b(fix(e[sd]|ing)?|repair\w*|deflake\w*|flaky)\b/i;
const TEST_WORD = /\b(tests?|specs?|flaky)\b/i;

/** Reads the commits that `tips` reach since a time, in milliseconds. */
export async function readFixingCommits(options: GitOptions, tips: string[], since: number): Promise<FixingCommits> {
  const range = since > 0 ? [`--max-age=${Math.floor(since / 1000)}`] : [];
  const args = [
    "rev-list",
    "--encoding=UTF-8",
    "--format=%x00%H %at %ct %P%x00%s%x00",
    "--min-parents=1",
    "--no-merges",
  ];
  const input = `${tips.join("\n")}\n`;
  const fields = `${await git([...args, ...range, "--stdin"], { ...options, input })}`.split("\0");
  const fixes: FixingCommit[] = [];
  const byOrigin = new Map<string, string[]>();
  const copies = new Map<string, string[]>();
  for (let index = 1; index + 1 < fields.length; index += 3) {
    const [change = "", authorTime, seconds, base = ""] = (fields[index] as string).split(" ");
    const subject = firstLine(fields[index + 1] as string);
    const same = memo(byOrigin, `${authorTime} ${subject}`, () => []);
    same.push(change);
    copies.set(change, same);
    if (isFixing(subject)) fixes.push({ change, base, subject, time: 1000 * Number(seconds) });
  }
  return { fixes, copiesOf: (commit) => copies.get(commit) ?? [commit] };
}

function isFixing(subject: string): boolean {
  const fixesTest = FIX_WORD.test(subject) && TEST_WORD.test(subject);
  return fixesTest || /^revert\b/i.test(subject) || classifyChange(subject) === "fix";
}

const Input = z.object({
  change: z.string(),
  base: z.string(),
  tests: z.object({ include: z.array(z.string()), exclude: z.array(z.string()) }),
});
/** One line for each commit, as it stands in that commit. */
const Result = z.array(z.object({ commit: z.string(), path: z.string(), line: z.number() }));

/** A fix that adds what a change forgot often stands a few lines from that change's own. */
const REACH = 5;
const MOST_FILES = 30;
const MOST_LINES = 400;

/**
 * Finds the commits that a fix puts in doubt: those that wrote a line which it rewrites, in code or in a test, or a line
 * of code near one of its edits. That is too loose to make a key, but enough to keep a change from counting as clean.
 */
export const doubtStep: Step<z.infer<typeof Input>, z.infer<typeof Result>> = {
  name: "doubt",
  version: 1,
  input: Input,
  result: Result,
  async do({ change, base, tests }, { repository: { options } }) {
    const isTest = testFileMatcher(tests);
    const files = (await readDiff(options, base, change, { context: 0 })).filter(
      ({ status, oldPath }) => status !== "added" && isCode(oldPath),
    );
    const doubted = new Map<string, z.infer<typeof Result>[number]>();
    for (const file of files.slice(0, MOST_FILES)) {
      const { before, edits } = await classifyEdits(options, base, change, file);
      // New tests are simply appended, so their neighbours mean nothing.
      const reach = isTest(file.oldPath) ? 0 : REACH;
      const lines = edits
        .filter(({ isCosmetic }) => !isCosmetic)
        .flatMap(({ oldLine, removed }) =>
          Array.from({ length: removed.length + 2 * reach }, (_, index) => oldLine - reach + index),
        )
        .filter((line) => before[line]);
      const blamed = await blame(options, base, file.oldPath, [...new Set(lines)].slice(0, MOST_LINES));
      for (const { commit, path, line } of blamed.values()) doubted.set(commit, { commit, path, line });
    }
    return [...doubted.values()];
  },
};
