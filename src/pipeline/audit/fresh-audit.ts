import { hashData } from "../../common/hash.ts";
import { count } from "../../common/words.ts";
import { Audit, withoutBrief } from "../../domain/audit.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import type { Progress } from "../../domain/progress.ts";
import type { Task } from "../../domain/task.ts";
import type { AuditCheck } from "../../kinds/audit.ts";
import { type FreshJobs, FreshRound, type ItemId, publishResults } from "../../store/fresh-round.ts";
import type { Store } from "../../store/store.ts";
import { isTemporary } from "../outages.ts";

/** What a check's result is stored under. */
export function auditHash(task: Task, check: AuditCheck): string {
  return hashData(check.needs === "tests" ? withoutBrief(task) : task);
}

/** The checks that `audit --fresh` makes anew. Each stands by itself, so it replaces the old one as soon as it is made. */
export class FreshAudit {
  private readonly round: FreshRound;
  private readonly subject: string;

  constructor(
    private readonly store: Store,
    benchmark: Benchmark,
    private readonly turns: { task: Task; check: AuditCheck }[],
  ) {
    this.subject = `audit ${benchmark.name}`;
    const hashes = new Set(benchmark.tasks.flatMap((task) => [hashData(task), hashData(withoutBrief(task))]));
    this.round = new FreshRound(store.sql, {
      items: turns.map(({ task, check }) => ({ ...this.idOf(task, check), parts: [check.name], replaces: false })),
      isGone: ({ item }) => !hashes.has(hashIn(item)),
      publish({ item }, check, { value }) {
        const audit = Audit.parse(value);
        const hash = hashIn(item);
        const earlier = store.screening.audits([hash]).get(hash) ?? [];
        const wouldLoseResult = audit.error && earlier.some((one) => one.check === check && !one.error);
        if (!wouldLoseResult) store.screening.saveAudit(hash, check, audit);
      },
    });
  }

  begin(progress: Progress): void {
    this.round.begin();
    const settled = this.round.settledBefore;
    if (settled === 0) return;
    progress({ type: "note", text: `Going on with an unfinished --fresh, which has made ${count(settled, "check")}.` });
  }

  /** For one check of a task. Without a check, for the rewriting of its brief. */
  jobsOf(task: Task, check = this.turns.find((turn) => turn.task === task)?.check): FreshJobs | undefined {
    const state = check && this.round.stateOf(this.idOf(task, check));
    return state && { salt: state.salt, keys: new Set() };
  }

  /** `code` is that of the fault that kept the check from being made. */
  save(task: Task, check: AuditCheck, audit: Audit, jobs: FreshJobs, code: string | undefined): void {
    const id = this.idOf(task, check);
    const isRepeated = this.round.stateOf(id)?.outcomes[check.name] !== undefined;
    const isFinal = code === undefined || (isRepeated && !isTemporary(code));
    this.round.save(id, check.name, { value: audit, isFinal }, audit.error ? { ...jobs, keys: new Set() } : jobs);
  }

  publish({ salt, keys }: FreshJobs): void {
    publishResults(this.store.sql, salt, keys);
  }

  finish(progress: Progress): void {
    const { own } = this.round.finish();
    if (own === 0) return;
    const text = `--fresh has ${count(own, "check")} left, and the same command makes only those. Their earlier results stay until then.`;
    progress({ type: "note", text });
  }

  private idOf(task: Task, check: AuditCheck): ItemId {
    return { subject: this.subject, item: `${auditHash(task, check)} ${check.name}` };
  }
}

function hashIn(item: string): string {
  return item.slice(0, item.indexOf(" "));
}
