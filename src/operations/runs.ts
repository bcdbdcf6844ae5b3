import { isCalled, isThisRun, PREVIOUS, requireRuns } from "../benchmarks/choose-runs.ts";
import { allStoredRuns, type StoredRun } from "../benchmarks/stored-runs.ts";
import { groupBy } from "../common/grouping.ts";
import { count, dollars, listSome } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { UserError } from "../domain/errors.ts";
import { isControl, workId } from "../domain/run.ts";
import { sumCosts } from "../domain/usage.ts";
import { shortId } from "../report/names.ts";
import { listRuns, type RunList } from "../reporting/run-list.ts";
import { removeRun as removeFromStore } from "../store/remove-run.ts";
import { updateRunRecord } from "../store/run-records.ts";

const LONGEST_NAME = 60;

export interface RunChange {
  /** A name that `--agent` and `--baseline` take for this one run. The empty text takes its name away. */
  name?: string | undefined;
  /** A hidden run is in no report unless it is asked for by its id or name. Running it again shows it. */
  isHidden?: boolean | undefined;
}

export function runs(context: Context, names: string[]): Promise<RunList> {
  return listRuns(context, benchmarksOf(context, names));
}

/** `wanted` is a run's id or name, or an agent that has only one run. Returns the run as it is listed now. */
export async function changeRun(context: Context, wanted: string, { name, isHidden }: RunChange): Promise<RunList> {
  const [found] = findRun(context, wanted);
  if (name) checkName(context, name, found);
  updateRunRecord(context.store, found.run, (record) => ({
    ...record,
    ...(name !== undefined && { name: name || undefined }),
    ...(isHidden !== undefined && { isHidden }),
  }));
  return listed(context, found);
}

/** Removes a run under every judge. Unless `isConfirmed`, it refuses to remove what cannot be had again for free. */
export async function removeRun(context: Context, wanted: string, { isConfirmed = false }): Promise<RunList> {
  const underEachJudge = findRun(context, wanted);
  const [found] = underEachJudge;
  const attempts = Math.max(...underEachJudge.map((own) => own.attempts.length));
  const isFree = isControl(found.run.spec.scaffold)
    ? underEachJudge.every(({ run }) => !run.judge?.model)
    : attempts === 0;
  if (!isConfirmed && !(isFree && found.spending.length === 0)) {
    const cost = sumCosts(found.spending);
    const price = cost ? `, which cost ${dollars(cost)}` : "";
    const message = `Run ${shortId(found.run)} of "${found.run.agent}" has ${count(attempts, "attempt")}${price}. Removing it cannot be undone.`;
    throw new UserError("not-confirmed", message, "Add --yes to remove it, or hide it with `repotrial runs hide`.");
  }
  const list = await listed(context, found);
  removeFromStore(context.store, found.run);
  return list;
}

function benchmarksOf(context: Context, names: string[]) {
  return (names.length > 0 ? [...new Set(names)] : context.benchmarkNames()).map((name) => context.benchmark(name));
}

async function listed(context: Context, { run }: StoredRun): Promise<RunList> {
  const benchmark = context.benchmark(run.benchmark);
  const ids = allStoredRuns(context, benchmark).flatMap((own) =>
    workId(own.run) === workId(run) ? shortId(own.run) : [],
  );
  const list = await listRuns(context, [benchmark]);
  return { runs: list.runs.filter(({ id }) => ids.includes(id)) };
}

/** The one run that is meant, under each of its judges. */
function findRun(context: Context, wanted: string): [StoredRun, ...StoredRun[]] {
  const benchmarks = benchmarksOf(context, []);
  const all = benchmarks.flatMap((benchmark) => allStoredRuns(context, benchmark));
  const matches = all.filter((own) => isThisRun(wanted, own) || own.run.agent === wanted);
  if (matches.length === 0) requireRuns(context, benchmarks, [wanted]);
  const works = groupBy(matches, ({ run }) => workId(run));
  if (works.size > 1) {
    const ids = [...works.values()].map(([own]) => `${own?.id.slice(0, 8)} on ${own?.run.benchmark}`);
    throw new UserError(
      "several-runs",
      `"${wanted}" stands for ${works.size} runs.`,
      `Give one id: ${listSome(ids, 20)}.`,
    );
  }
  return all.filter(({ run }) => works.has(workId(run))) as [StoredRun, ...StoredRun[]];
}

/** Runs on different benchmarks may share a name, so that one `--baseline` finds each of them. */
function checkName(context: Context, name: string, { run }: StoredRun): void {
  if (name.trim() !== name || /\p{Cc}/u.test(name) || name.length > LONGEST_NAME) {
    const next = `Give up to ${LONGEST_NAME} characters on one line, with no space at either end.`;
    throw new UserError("bad-name", `${JSON.stringify(name)} cannot be a run's name.`, next);
  }
  const others = allStoredRuns(context, context.benchmark(run.benchmark)).filter(
    (own) => workId(own.run) !== workId(run),
  );
  if (name === PREVIOUS || name === run.agent || others.some((own) => isCalled(name, own) || own.run.agent === name))
    throw new UserError("bad-name", `"${name}" already stands for another run or an agent.`, "Choose another name.");
}
