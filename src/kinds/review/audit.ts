import { memo } from "../../common/memo.ts";
import { sharedPhrase } from "../../common/phrases.ts";
import { flagged } from "../../domain/audit.ts";
import type { Change } from "../../domain/change.ts";
import { readProposal } from "../../domain/proposal.ts";
import type { Task } from "../../domain/task.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import { mayBeFix } from "../../repository/history/bug-fix.ts";
import { readChangedPaths } from "../../repository/history/commits.ts";
import { pullRequestNumber } from "../../repository/history/merges.ts";
import { culpritsNamed } from "../../repository/history/named-culprits.ts";
import { subjectOf } from "../../repository/history/names.ts";
import { readHistory } from "../../repository/history/read-history.ts";
import type { Repository } from "../../repository/repository.ts";
import type { AuditCheck } from "../auditing.ts";
import type { Tools } from "../tools.ts";
import { confirmCheck } from "./confirm.ts";
import { isTwin, type Review, type ReviewKey } from "./key.ts";
import { doubtStep, readFixingCommits } from "./mining/fixing-commits.ts";
import { blameStep } from "./mining/trace-fixes.ts";
import { placeText } from "./places.ts";

/** So many words in a row are not the same by chance. */
const LEAK_PHRASE_WORDS = 6;

/** Flags a known problem that lies outside the diff, or that the change's description gives away. */
const keyCheck: AuditCheck<ReviewKey, Review> = {
  name: "key",
  version: 1,
  isFor: (task) => task.key.findings.length > 0,
  async run(task, { blobs }) {
    const { title, description, commits, diff } = await readProposal(task.proposal, blobs);
    const files = (diff === null ? commits.map((commit) => commit.diff) : [diff]).flatMap(parseDiff);
    const outside = task.key.findings.flatMap(({ places }, index) => {
      // The lines of single commits are not those of the whole change.
      const isShown = places.some(({ path, startLine, endLine }) =>
        files.some(
          (file) =>
            file.path === path &&
            (diff === null ||
              file.hunks.some((hunk) => hunk.newStart <= endLine && startLine <= hunk.newStart + hunk.newCount)),
        ),
      );
      return (
        places.length > 0 &&
        !isShown &&
        `Problem ${index + 1} is at ${places.map(placeText).join(", ")}, which the diff does not show.`
      );
    });

    const visibleText = [title, description, ...commits.map(({ message }) => message)].join("\n");
    const leaks = task.key.findings.flatMap(({ summary, raised, mended }, index) => {
      const phrase = sharedPhrase(visibleText, `${summary}\n${raised.comment}`, LEAK_PHRASE_WORDS);
      const fix = mended && mended.commit.length >= 7 && mended.commit.slice(0, 7);
      return [
        phrase && `The description has the words of problem ${index + 1}: "${phrase}"`,
        fix && visibleText.includes(fix) && `The description names the later fix, ${fix}.`,
      ];
    });
    return { flags: [...flagged("outside-diff", outside), ...flagged("leaky", leaks)] };
  },
};

/** Many tasks share a history and the fixes in it, so each is read only once. */
const cache = new WeakMap<Repository, Map<string, Promise<unknown>>>();

function cached<Value>({ repository }: Tools, name: string, make: () => Promise<Value>): Promise<Value> {
  const results = memo(cache, repository, () => new Map());
  return memo(results, name, make) as Promise<Value>;
}

function mergedChangeOf({ id, change, proposal }: Task, changes: Change[]): Change | undefined {
  const number = Number(/-(\d{1,7})$/.exec(id)?.[1]);
  return (
    changes.find(({ commits }) => commits.includes(proposal?.head ?? change)) ??
    changes.find(({ messages }) => pullRequestNumber(messages[0] ?? "") === number)
  );
}

interface History {
  tip: string;
  branches: string[];
  tests: { include: string[]; exclude: string[] };
}

/** Flags a clean change that a later change reverts, blames or fixes. */
const laterFixesCheck: AuditCheck<ReviewKey, Review, History> = {
  name: "later-fixes",
  version: 2,
  needs: "history",
  isFor: ({ key }) => key.findings.length === 0 && key.source !== "agent-patch" && !isTwin(key),
  given: ({ tip = "", branches = [], method: { settings } }) => ({
    tip,
    branches,
    tests: { include: settings.tests.include, exclude: settings.tests.exclude },
  }),
  async run(task, tools, history) {
    const { tip, tests } = history;
    const { changes } = await cached(tools, tip, () => readHistory(tools.repository, tip, ""));
    const merged = mergedChangeOf(task, changes);
    // A change that was never merged cannot have been fixed.
    if (!merged) return { flags: [] };
    const namedBy = culpritsNamed(changes, () => undefined);
    const evidence = await doubtsOn(merged, history, tools);
    for (const later of changes.slice(changes.indexOf(merged) + 1)) {
      const { commit, base, messages, paths } = later;
      const label = `${commit.slice(0, 10)} (${subjectOf(later)})`;
      if (namedBy(later).includes(merged)) evidence.set(commit, `${label} reverts it, or names it as the cause.`);
      else if (base && mayBeFix(subjectOf(later)) && paths.some((path) => merged.paths.includes(path))) {
        const input = { change: commit, base, messages, paths, labels: [], tests };
        const { sort, suspects } = await cached(tools, JSON.stringify([commit, tests]), () =>
          blameStep.do(input, tools),
        );
        const [line] = suspects.find((suspect) => merged.commits.includes(suspect.commit))?.lines ?? [];
        if (sort === "fix" && line) evidence.set(commit, `${label} fixes what it wrote at ${line.path}:${line.line}.`);
      }
    }
    return { flags: flagged("later-fixed", [...evidence.values()]) };
  },
};

/** What the fixing commits of every branch have against a change, by commit. */
async function doubtsOn(merged: Change, { tip, branches, tests }: History, tools: Tools): Promise<Map<string, string>> {
  const { repository } = tools;
  const tips = [tip, ...branches];
  const { fixes, copiesOf } = await cached(tools, `fixes ${tips}`, () =>
    readFixingCommits(repository.options, tips, 0),
  );
  const paths = await cached(tools, `paths ${tips}`, () =>
    readChangedPaths(
      repository,
      fixes.map(({ change, base }) => ({ id: change, parents: [base] })),
    ),
  );
  const isOwn = (commit: string) => copiesOf(commit).some((copy) => merged.commits.includes(copy));
  const evidence = new Map<string, string>();
  for (const { change, base, subject, time } of fixes) {
    const sharesFile = paths.get(change)?.some((path) => merged.paths.includes(path));
    if (!sharesFile || time < Date.parse(merged.began) || isOwn(change)) continue;
    const doubted = await cached(tools, JSON.stringify(["doubt", change, tests]), () =>
      doubtStep.do({ change, base, tests }, tools),
    );
    const own = doubted.find(({ commit }) => isOwn(commit));
    if (own)
      evidence.set(change, `${change.slice(0, 10)} (${subject}) fixes what it wrote at ${own.path}:${own.line}.`);
  }
  return evidence;
}

export const checks = [keyCheck, laterFixesCheck, confirmCheck];
