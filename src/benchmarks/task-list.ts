import type { Context } from "../context/context.ts";
import type { AuditStatus } from "../domain/audit-status.ts";
import type { Benchmark, Variant } from "../domain/benchmark.ts";
import type { Dropped } from "../domain/dropped.ts";
import { titleOf } from "../domain/edited-brief.ts";
import { firstBriefOf } from "../domain/repair.ts";
import type { Table } from "../domain/table.ts";
import type { Task } from "../domain/task.ts";
import { auditStatusesOf } from "./audit-statuses.ts";
import { withoutOverlap } from "./overlap.ts";

export type TaskSummary = Pick<Task, "id" | "change" | "base" | "date"> &
  AuditStatus & {
    title: string;
    prompt: string;
    /** The brief before any repair or edit. */
    originalPrompt: string | null;
    /** The repairs that were made. `model` is null for a rule. */
    repairs: NonNullable<Task["repaired"]>["by"];
    /** It is a joined task that nothing leaves out, but a score takes its parts in its place by default. */
    yieldsToParts: boolean;
  };

export interface TaskList {
  name: string;
  kind: string;
  hash: string;
  /** `NAME@VERSION` always refers to this version. */
  version: number;
  /** The public set that it was imported from. */
  variant: Variant | null;
  /** Candidates in the range asked for. A limit may have stopped the build before the last. */
  candidates: number;
  tasks: TaskSummary[];
  dropped: Omit<Dropped, "log">[];
  /** What its build found out on the way. */
  tables: Table[];
}

/** Lists `tasks`, which are by default all of the benchmark's. */
export function listTasks(context: Context, benchmark: Benchmark, tasks = benchmark.tasks): TaskList {
  const { name, kind, hash, version = 0, variant = null, candidates, dropped, tables = [] } = benchmark;
  const statuses = tasks.length > 0 ? auditStatusesOf(context, { ...benchmark, tasks }) : [];
  const admitted = [...statuses].flatMap(([task, { leftOut }]) => (leftOut.length === 0 ? task : []));
  const counted = new Set(withoutOverlap(admitted, {}));
  return {
    name,
    kind,
    hash,
    version,
    variant,
    candidates,
    tables,
    tasks: [...statuses].map(([task, status]) => ({
      id: task.id,
      change: task.change,
      base: task.base,
      date: task.date,
      title: titleOf(task),
      prompt: task.brief.prompt,
      ...status,
      originalPrompt: firstBriefOf(task)?.prompt ?? null,
      repairs: task.repaired?.by ?? [],
      yieldsToParts: status.leftOut.length === 0 && !counted.has(task),
    })),
    dropped: dropped.map(({ log: _log, ...rest }) => rest),
  };
}
