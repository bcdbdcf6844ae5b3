import { extentsOf } from "../benchmarks/extents.ts";
import { DAY_MS, isoDate } from "../common/dates.ts";
import type { Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import type { BuildingKind } from "../kinds/building.ts";
import type { HistorySource } from "../kinds/source.ts";
import { isCode } from "../repository/code/normalize.ts";
import { testFileMatcher } from "../repository/history/test-files.ts";

const YEAR_MS = 365 * DAY_MS;

/**
 * Measures how much of the repository's work on code the tasks cover. The period starts at the oldest change that was
 * tried. For tasks about the latest commit, it is the year before that commit.
 */
export async function historyShare(
  context: Context,
  kind: BuildingKind,
  benchmark: Benchmark,
  { history: { changes }, settings }: HistorySource,
): Promise<Benchmark["history"]> {
  const isAboutHead = kind.scope === "head";
  const tried = new Set([...benchmark.tasks, ...benchmark.dropped].map(({ change }) => change));
  const triedDates = changes.filter(({ commit }) => tried.has(commit)).map(({ date }) => Date.parse(date));
  if (triedDates.length === 0) return undefined;
  const oldestTried = triedDates.reduce((a, b) => Math.min(a, b));
  const start = isAboutHead ? oldestTried - YEAR_MS : oldestTried;

  const isTest = testFileMatcher(settings.tests);
  const isSource = (path: string) => isCode(path) && !isTest(path);
  const codeChanges = changes.filter(({ date, paths }) => Date.parse(date) >= start && paths.some(isSource));
  const extentOf = await extentsOf(context, benchmark);
  const taskFiles = new Set(benchmark.tasks.flatMap((task) => extentOf(task).paths.filter(isSource)));
  const taskCommits = new Set(isAboutHead ? [] : benchmark.tasks.map(({ change }) => change));
  return {
    changes: changes.length,
    since: isoDate(Math.max(start, Date.parse(changes[0]?.date ?? ""))),
    ofCode: codeChanges.length,
    tasks: codeChanges.filter(({ commit }) => taskCommits.has(commit)).length,
    inSameFiles: codeChanges.filter(({ paths }) => paths.some((path) => taskFiles.has(path))).length,
  };
}
