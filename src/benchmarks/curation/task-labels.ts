import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import type { Label } from "../../domain/label.ts";
import { named } from "../../domain/named.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import { isNamed, unknownTasks } from "../choose-tasks.ts";
import { contentFields } from "./fingerprint.ts";
import { CheckedLabel } from "./label-schema.ts";
import { latestVersionOf } from "./latest-version.ts";
import { labelHistory } from "./match-labels.ts";
import { type Identified, withoutUndone } from "./undone-labels.ts";

export type LabelFields = Pick<Label, "sort" | "value" | "person"> & Partial<Pick<Label, "subject" | "reason">>;

/** A task that is about to get a label. */
export interface TaskLabels {
  benchmark: Benchmark;
  kind: Kind;
  task: Task;
  /** Its labels that count, oldest first. */
  standing: Identified[];
  /** Checks the fields, and makes them a label on the task. It stores nothing. */
  labelOf(fields: LabelFields): Label;
}

export function badLabel(message: string, next = "docs/curation.md describes labels."): UserError {
  return new UserError("bad-label", message, next);
}

export function taskLabels(context: Context, name: string, id: string): TaskLabels {
  const benchmark = latestVersionOf(context, name);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const [task, secondMatch] = benchmark.tasks.filter((candidate) => isNamed(id, candidate));
  if (!task || (secondMatch && task.id !== id)) throw unknownTasks(benchmark, [id]);
  const history = labelHistory(context, benchmark);
  const isOnTask = ({ label }: Identified) => label.taskHash === hashOfTask(task);
  // The order of labels decides which holds, and an imported one may come from a clock that is ahead.
  const latest = history.findLast(isOnTask)?.label.at;
  const at = new Date(Math.max(Date.now(), latest ? Date.parse(latest) + 1 : 0)).toISOString();

  const labelOf = ({ sort, value, person, subject = "", reason = "" }: LabelFields) => {
    const parsed = CheckedLabel.safeParse({
      task: task.id,
      taskHash: hashOfTask(task),
      ...contentFields(kind, task),
      sort,
      subject: subject.trim(),
      value,
      person,
      reason,
      at,
    });
    if (parsed.success) return parsed.data;
    const [issue] = parsed.error.issues;
    throw badLabel(`The label's ${issue?.path.join(".")}: ${issue?.message}.`);
  };
  return { benchmark, kind, task, standing: withoutUndone(history).filter(isOnTask), labelOf };
}
