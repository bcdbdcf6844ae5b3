import { z } from "zod";
import { DAY_MS } from "../../../common/dates.ts";
import { count } from "../../../common/words.ts";
import type { Change } from "../../../domain/change.ts";
import { Fault } from "../../../domain/errors.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { classifyChange, mayBeFix } from "../../../repository/history/bug-fix.ts";
import { changelogEntry } from "../../../repository/history/changelog.ts";
import { describeChange } from "../../../repository/history/describe-change.ts";
import { culpritsNamed } from "../../../repository/history/named-culprits.ts";
import { subjectOf } from "../../../repository/history/names.ts";
import { suspectsOf } from "../../../repository/history/szz.ts";
import { testFileMatcher } from "../../../repository/history/test-files.ts";
import type { Source, Step } from "../../kind.ts";
import { lowerMedian } from "../../lower-median.ts";
import { doubtStep, readFixingCommits } from "./fixing-commits.ts";

export const Suspect = z.object({
  commit: z.string(),
  lines: z.array(z.object({ path: z.string(), line: z.number() })),
});

const Input = z.object({
  change: z.string(),
  base: z.string(),
  messages: z.array(z.string()),
  paths: z.array(z.string()),
  labels: z.array(z.string()),
  tests: z.object({ include: z.array(z.string()), exclude: z.array(z.string()) }),
});
const Result = z.object({
  sort: z.enum(["fix", "unclear", "other"]),
  description: z.string(),
  suspects: z.array(Suspect),
});

const MAX_DESCRIPTION_LENGTH = 3000;

export const blameStep: Step<z.infer<typeof Input>, z.infer<typeof Result>> = {
  name: "blame",
  version: 1,
  input: Input,
  result: Result,
  async do({ change, base, messages, paths, labels, tests }, { repository }) {
    const entry = await changelogEntry(await repository.tree(base), await repository.tree(change), paths);
    const sort = classifyChange(subjectOf({ messages }), entry, labels);
    if (sort === "other") return { sort, description: "", suspects: [] };
    const description = describeChange(messages, entry)?.text.slice(0, MAX_DESCRIPTION_LENGTH) ?? "";
    return { sort, description, suspects: await suspectsOf(repository.options, base, change, testFileMatcher(tests)) };
  },
};

export interface Trace {
  fix: Change;
  /** False if its message leaves open whether it fixes a defect. */
  isSure: boolean;
  description: string;
  /** The likeliest first, each with its commits that wrote the lines. */
  suspects: { change: Change; commits: z.infer<typeof Suspect>[] }[];
}

export interface Traces {
  traces: Trace[];
  changeOf(commit: string): Change | undefined;
  /** Keeps the change that holds a commit from counting as clean. */
  markNotClean(commit: string, fix: Change): void;
  /** Whether a defect in the change may well not have been found yet. */
  isTooRecent(change: Change): boolean;
  /** Why a change cannot count as clean, if it cannot. */
  whyNotClean(change: Change): { reason: string; message: string } | undefined;
}

/** Runs SZZ on every fix that is new enough to bear on a task. */
export async function traceFixes(source: Source): Promise<Traces> {
  const { history, settings, forge, since } = source;
  const { include, exclude } = settings.tests;
  const isTest = testFileMatcher(settings.tests);
  const labelsOf = ({ commit }: Change) => forge?.pullOf(commit)?.labels ?? [];
  const recent = history.changes.filter(({ base, date }) => base && Date.parse(date) >= since).reverse();
  const fixes = recent.filter(
    (change) =>
      change.paths.some((path) => isCode(path) && !isTest(path)) && mayBeFix(subjectOf(change), labelsOf(change)),
  );
  const inputs = fixes.map((fix) => {
    const { commit, base, messages, paths } = fix;
    return {
      change: commit,
      base: base as string,
      messages,
      paths,
      labels: labelsOf(fix),
      tests: { include, exclude },
    };
  });
  const results = await source.work(blameStep, inputs, "Tracing bug fixes back to their causes");
  noteFailures(source, results);

  const byCommit = new Map(
    history.changes.flatMap((change) => change.commits.map((commit) => [commit, change] as const)),
  );
  const namedBy = culpritsNamed(history.changes, (commit) => forge?.pullOf(commit)?.number);
  const traces = fixes.flatMap((fix, index): Trace[] => {
    const result = results[index];
    if (!result || result instanceof Fault || result.sort === "other") return [];
    const changes = [...new Set(result.suspects.flatMap(({ commit }) => byCommit.get(commit) ?? []))];
    // Where the fix itself names one of the blamed changes, that is the one.
    const named = namedBy(fix);
    changes.sort((a, b) => Number(named.includes(b)) - Number(named.includes(a)));
    const suspects = changes.map((change) => ({
      change,
      commits: result.suspects.filter(({ commit }) => byCommit.get(commit) === change),
    }));
    return [{ fix, isSure: result.sort === "fix", description: result.description, suspects }];
  });

  const blamed = await changesInDoubt(source, traces, byCommit);
  for (const { fix, isSure, suspects } of traces)
    for (const { change } of suspects.slice(0, isSure ? undefined : 1)) blamed.set(change, fix.commit);
  for (const change of recent) for (const culprit of namedBy(change)) blamed.set(culprit, change.commit);
  const first = Date.parse(history.changes[0]?.date ?? "");
  const now = Date.parse(history.changes.at(-1)?.date ?? "");
  const days = settings.review.cleanAfterDays;
  const waitMs = days === undefined ? defaultCleanWait(traces, now - first) : days * DAY_MS;
  if (!source.mayWiden)
    source.note(`A change counts as clean after ${count(Math.round(waitMs / DAY_MS), "day")} without a fix.`);
  const isTooRecent = (change: Change) => now - Date.parse(change.date) < waitMs;
  return {
    traces,
    isTooRecent,
    changeOf: (commit) => byCommit.get(commit),
    markNotClean(commit, fix) {
      const change = byCommit.get(commit);
      if (change) blamed.set(change, fix.commit);
    },
    whyNotClean(change) {
      const fix = blamed.get(change);
      if (fix) return { reason: "later-fixed", message: `${fix.slice(0, 10)} later fixed or reverted its lines.` };
      if (!isTooRecent(change)) return undefined;
      return {
        reason: "too-recent",
        message: `A change counts as clean only after ${Math.ceil(waitMs / DAY_MS)} days without a fix.`,
      };
    },
  };
}

/** The changes that a fix on any branch puts in doubt, each with that fix's commit. */
async function changesInDoubt(
  source: Source,
  traces: Trace[],
  byCommit: Map<string, Change>,
): Promise<Map<Change, string>> {
  const { include, exclude } = source.settings.tests;
  const tips = [source.head.commit, ...(await source.branches())];
  const { fixes, copiesOf } = await readFixingCommits(source.repository.options, tips, source.since);
  // A whole change can be known for a fix by its title or its changelog entry, where none of its commits says so.
  const merged = traces.flatMap(({ fix, isSure }) => (isSure ? { change: fix.commit, base: fix.base as string } : []));
  const bases = new Map([...fixes, ...merged].map(({ change, base }) => [change, base]));
  const inputs = [...bases].map(([change, base]) => ({ change, base, tests: { include, exclude } }));
  const results = await source.work(doubtStep, inputs, "Reading the bug fixes of every branch");
  noteFailures(source, results);
  const changesOf = (commit: string) => copiesOf(commit).flatMap((copy) => byCommit.get(copy) ?? []);
  const doubts = inputs.flatMap(({ change: fix }, index) => {
    const result = results[index];
    const doubted = !result || result instanceof Fault ? [] : result.flatMap(({ commit }) => changesOf(commit));
    // What a change fixed in itself before it landed is no defect of it.
    return doubted.filter((change) => !changesOf(fix).includes(change)).map((change) => [change, fix] as const);
  });
  return new Map(doubts);
}

function noteFailures(source: Source, results: unknown[]): void {
  const failures = results.filter((result) => result instanceof Fault);
  if (failures.length > 0)
    source.note(
      `${failures.length} of the fixes could not be traced, so a change may pass for clean: ${failures[0]?.message}`,
    );
}

/** The median time that a defect lasted here: at most a year, and at least a month, or a tenth of a short history. */
function defaultCleanWait(traces: Trace[], historyMs: number): number {
  const lifetimes = traces.flatMap(({ fix, isSure, suspects: [first] }) =>
    isSure && first ? Date.parse(fix.date) - Date.parse(first.change.date) : [],
  );
  return Math.min(Math.max(lowerMedian(lifetimes), Math.min(30 * DAY_MS, historyMs / 10)), 365 * DAY_MS);
}
