import { hashData } from "../../common/hash.ts";
import { count } from "../../common/words.ts";
import { Audit, withoutBrief } from "../../domain/audit.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import type { Progress } from "../../domain/progress.ts";
import type { Task } from "../../domain/task.ts";
import { FreshRound, type FreshScope, type ItemId, publishResults } from "../../store/fresh-round.ts";
import type { Store } from "../../store/store.ts";
import { isTemporary } from "../outages.ts";
import type { PlannedCheck } from "./plan.ts";

/**
 * Tracks the checks that `audit --fresh` makes again, so that a stopped command can be continued.
 * Checks do not depend on each other, so each result replaces the old one as soon as it is made.
 */
export class FreshAudit {
  private readonly round: FreshRound;
  private readonly subject: string;

  constructor(
    private readonly store: Store,
    benchmark: Benchmark,
    private readonly checks: PlannedCheck[],
  ) {
    this.subject = `audit ${benchmark.name}`;
    const taskHashes = new Set(benchmark.tasks.flatMap((task) => [hashData(task), hashData(withoutBrief(task))]));
    this.round = new FreshRound(store.sql, {
      items: checks.map((check) => ({ ...this.idOf(check), parts: [check.name], replaces: false })),
      isGone: (id) => !taskHashes.has(taskHashIn(id)),
      publish(id, checkName, { value }) {
        const audit = Audit.parse(value);
        const taskHash = taskHashIn(id);
        const earlier = store.screening.audits([taskHash]).get(taskHash) ?? [];
        const wouldLoseResult = audit.error && earlier.some(({ check, error }) => check === checkName && !error);
        if (!wouldLoseResult) store.screening.saveAudit(taskHash, checkName, audit);
      },
    });
  }

  begin(progress: Progress): void {
    this.round.begin();
    const settled = this.round.settledBefore;
    if (settled === 0) return;
    progress({ type: "note", text: `Going on with an unfinished --fresh, which has made ${count(settled, "check")}.` });
  }

  /** Undefined for a check that is no part of the round, such as that of a task which was repaired since. */
  jobsOfCheck(check: PlannedCheck): FreshScope | undefined {
    const state = this.round.stateOf(this.idOf(check));
    return state && { salt: state.salt, keys: new Set() };
  }

  /** The repairs of a task belong to the same round as the task's first check. */
  jobsOfRepair(task: Task): FreshScope | undefined {
    const first = this.checks.find((check) => check.task.id === task.id);
    return first && this.jobsOfCheck(first);
  }

  /** A check that a fault kept from being made is left to the next `--fresh`, unless it fails for a second time. */
  save(check: PlannedCheck, audit: Audit, jobs: FreshScope, faultCode: string | undefined): void {
    const id = this.idOf(check);
    const isRepeated = this.round.stateOf(id)?.outcomes[check.name] !== undefined;
    const isFinal = faultCode === undefined || (isRepeated && !isTemporary(faultCode));
    // A check that was not made must not replace the stored results of its jobs.
    const keys = audit.error ? new Set<string>() : jobs.keys;
    this.round.save(id, check.name, { value: audit, isFinal }, { salt: jobs.salt, keys });
  }

  /** Makes the results of these jobs the ones that every command finds. */
  publish({ salt, keys }: FreshScope): void {
    publishResults(this.store.sql, salt, keys);
  }

  finish(progress: Progress): void {
    const left = this.round.finish().own;
    if (left === 0) return;
    const text = `--fresh has ${count(left, "check")} left, and the same command makes only those. Their earlier results stay until then.`;
    progress({ type: "note", text });
  }

  private idOf({ taskHash, name }: PlannedCheck): ItemId {
    return { subject: this.subject, item: `${taskHash} ${name}` };
  }
}

function taskHashIn({ item }: ItemId): string {
  return item.slice(0, item.indexOf(" "));
}
