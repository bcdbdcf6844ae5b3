import { extentsOf } from "../benchmarks/extents.ts";
import { DAY_MS, isoDate } from "../common/dates.ts";
import type { Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import type { Kind, Past } from "../kinds/kind.ts";
import { isCode } from "../repository/code/essence.ts";
import { testFileMatcher } from "../repository/history/test-files.ts";

/** How the tasks stand to the work of their time: since the oldest change that was tried, or for tasks of one commit, the last year. */
export async function historyShare(
  context: Context,
  kind: Kind,
  benchmark: Benchmark,
  { history, settings }: Past,
): Promise<Benchmark["history"]> {
  const { changes } = history;
  const tried = new Set([...benchmark.tasks, ...benchmark.dropped].map(({ change }) => change));
  const dates = changes.flatMap(({ commit, date }) => (tried.has(commit) ? Date.parse(date) : []));
  if (dates.length === 0) return undefined;
  const start = dates.reduce((a, b) => Math.min(a, b)) - (kind.isOfOneCommit ? 365 * DAY_MS : 0);
  const isTest = testFileMatcher(settings.tests);
  const isSource = (path: string) => isCode(path) && !isTest(path);
  const work = changes.filter(({ date, paths }) => Date.parse(date) >= start && paths.some(isSource));
  const extentOf = await extentsOf(context, benchmark);
  const covered = new Set(benchmark.tasks.flatMap((task) => extentOf(task).paths.filter(isSource)));
  const own = new Set(kind.isOfOneCommit ? [] : benchmark.tasks.map(({ change }) => change));
  return {
    changes: changes.length,
    since: isoDate(Math.max(start, Date.parse(changes[0]?.date ?? ""))),
    ofCode: work.length,
    tasks: work.filter(({ commit }) => own.has(commit)).length,
    inSameFiles: work.filter(({ paths }) => paths.some((path) => covered.has(path))).length,
  };
}
