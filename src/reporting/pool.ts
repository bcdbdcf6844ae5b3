import type { StoredRun } from "../benchmarks/stored-runs.ts";
import { UserError } from "../domain/errors.ts";
import { judgeWarning } from "../domain/judge-check.ts";
import { named } from "../domain/named.ts";
import { overlapsWith } from "../domain/overlap.ts";
import { unitsOf } from "../domain/pairs.ts";
import { runId } from "../domain/run.ts";
import { setupId } from "../domain/run-record.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import type { PriceOverrides } from "../report/costs.ts";
import type { PooledReport } from "../report/document.ts";
import { type PoolMember, poolReport } from "../report/pool.ts";
import { reportBenchmark } from "../report/report.ts";
import { scoreRuns } from "../report/score-runs.ts";
import type { Shorten } from "../report/short-names.ts";
import type { Evidence } from "./evidence.ts";
import { matchRuns } from "./match-runs.ts";
import type { ReportOptions } from "./options.ts";
import { comparisonTerms } from "./question.ts";

export interface Pool extends Evidence {
  members: PoolMember[];
}

/** Takes the benchmarks' tasks as one set, and each agent's runs on them as one run. */
export function poolOf(parts: Evidence[]): Pool {
  const [first] = parts;
  if (!first || parts.length < 2)
    throw new UserError("wrong-usage", "--pool needs two benchmarks.", "Name two or more.");
  if (parts.some(({ kind }) => kind !== first.kind)) {
    const kinds = parts.map(({ name, kind }) => `${name} is ${kind.name}`).join(", ");
    throw new UserError("wrong-usage", `--pool takes benchmarks of one kind, but ${kinds}.`, "Name those to pool.");
  }
  const members = withoutRepeats(parts);
  const name = parts.map((part) => part.name).join(" + ");
  return {
    name,
    kind: first.kind,
    tasks: members.flatMap(({ tasks }) => tasks),
    members,
    runs: pooledRuns(name, parts, members),
    judgeCheckOf(judge) {
      const checks = parts.map((part) => part.judgeCheckOf(judge));
      return checks.find((check) => judgeWarning(judge.name, check)) ?? checks.find(Boolean);
    },
  };
}

/** A task that two benchmarks hold, whole or as a part of a joined task, is evidence only once, and counts for the first. */
function withoutRepeats(parts: Evidence[]): PoolMember[] {
  const taken: Task[] = [];
  return parts.map(({ name, tasks }) => {
    const ids = new Set(taken.map(({ id }) => id));
    const overlaps = overlapsWith(taken);
    const fresh = unitsOf(tasks).filter((unit) => unit.every((task) => !ids.has(task.id) && !overlaps(task)));
    taken.push(...fresh.flat());
    return { name, tasks: fresh.flat() };
  });
}

function pooledRuns(benchmark: string, parts: Evidence[], members: PoolMember[]): StoredRun[] {
  const groups = matchRuns(
    parts.map(({ runs }, index) => {
      const hashes = new Set(members[index]?.tasks.map(hashOfTask));
      return runs.map((own) => ({ ...own, attempts: own.attempts.filter(({ taskHash }) => hashes.has(taskHash)) }));
    }),
  );
  const runOf = (group: StoredRun[]) => ({ ...(group[0] as StoredRun).run, benchmark });
  const pooledIds = new Map(groups.flatMap((group) => group.map(({ id }) => [id, runId(runOf(group))] as const)));
  // A pooled run has the set-up of its first part, and must be known by that wherever another part chose the tasks.
  const pooledSetups = (id: string) =>
    groups.filter((group) => group.some(({ run }) => setupId(run) === id)).map((group) => setupId(runOf(group)));
  return groups.map((group) => {
    const orderedBy = group.flatMap(({ record, openTasks }) => (openTasks.size > 0 && record.design?.orderedBy) || []);
    const designs = group.flatMap(({ record }) => record.design ?? []);
    const design = {
      taskHashes: designs.flatMap(({ taskHashes }) => taskHashes),
      attemptsPerTask: 1,
      isUntilDecided: designs.some(({ isUntilDecided }) => isUntilDecided),
      orderedBy: orderedBy.flatMap((id) => [id, ...pooledSetups(id)]),
    };
    return {
      id: runId(runOf(group)),
      run: runOf(group),
      attempts: group.flatMap(({ attempts }) => attempts),
      spending: group.flatMap(({ spending }) => spending),
      record: { name: group[0]?.record.name, design },
      openTasks: new Set(group.flatMap(({ openTasks }) => [...openTasks])),
      baselineId: pooledIds.get(group.find(({ baselineId }) => baselineId)?.baselineId ?? ""),
      isReplaced: group.every(({ isReplaced }) => isReplaced),
      isBaselineOnly: group.every(({ isBaselineOnly }) => isBaselineOnly),
    };
  });
}

export function reportOnPool(
  pool: Pool,
  options: ReportOptions,
  prices: PriceOverrides,
  shorten: Shorten,
): PooledReport {
  const { name, kind, tasks, runs, members, judgeCheckOf } = pool;
  const terms = { ...comparisonTerms(options), metric: options.metric, prices, shorten, judgeCheckOf };
  const whole = reportBenchmark({ name, kind: kind.name, hash: "", tasks }, { metrics: kind.metrics }, runs, terms);
  const { scoredRuns } = scoreRuns(tasks, kind.metrics, runs, prices, shorten);
  return poolReport(whole, members, scoredRuns, named(kind.metrics, whole.metric, "metric"));
}
