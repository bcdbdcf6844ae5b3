import type { StoredRun } from "../benchmarks/stored-runs.ts";
import { groupBy } from "../common/grouping.ts";
import { hashData } from "../common/hash.ts";
import { modelName } from "../domain/model.ts";
import { judgeId } from "../domain/run.ts";
import { setupId } from "../domain/run-record.ts";

/** Groups the runs that stand for one version of one agent, at most one from each benchmark. Each list is oldest first. */
export function matchRuns(byBenchmark: StoredRun[][]): StoredRun[][] {
  const agents = groupBy(byBenchmark.flat(), agentOf).values();
  return [...agents].flatMap((runs) => matchVersions([...groupBy(runs, ({ run }) => run.benchmark).values()]));
}

/** An agent's files and limits may differ by repository. Its model, its scaffold and its judge may not. */
function agentOf({ run: { agent, isolation, judge, spec } }: StoredRun): string {
  return hashData([agent, isolation, judgeId(judge), spec.scaffold, spec.model && modelName(spec.model)]);
}

type Likeness = (one: StoredRun, other: StoredRun) => boolean;

/** Surest first. What has neither a name nor a set-up in common goes by age, the latest with the latest. */
const LIKENESSES: Likeness[] = [
  (one, other) => one.record.name !== undefined && one.record.name === other.record.name,
  (one, other) => setupId(one.run) === setupId(other.run),
  () => true,
];

/** The benchmark with the most versions gives the groups, and the versions on the others join them. */
function matchVersions(byBenchmark: StoredRun[][]): StoredRun[][] {
  const [most = [], ...others] = byBenchmark.map(latestFirst).sort((a, b) => b.length - a.length);
  const groups = most.map((run) => [run]);
  for (const versions of others) {
    const unplaced = new Set(versions);
    const free = new Set(groups);
    for (const isLike of LIKENESSES) {
      for (const run of unplaced) {
        const group = [...free].find((members) => members.some((member) => isLike(run, member)));
        if (!group) continue;
        group.push(run);
        free.delete(group);
        unplaced.delete(run);
      }
    }
  }
  return groups.reverse();
}

function latestFirst(versions: StoredRun[]): StoredRun[] {
  const isEarlier = ({ isBaselineOnly, isReplaced }: StoredRun) => Number(Boolean(isBaselineOnly || isReplaced));
  return versions.toReversed().sort((a, b) => isEarlier(a) - isEarlier(b));
}
