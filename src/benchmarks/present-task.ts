import { shortened } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import type { Block } from "../domain/block.ts";
import { titleOf } from "../domain/edited-brief.ts";
import type { Grade } from "../domain/grade.ts";
import type { Task } from "../domain/task.ts";
import type { Kind } from "../kinds/kind.ts";
import type { PageTask } from "../report/page.ts";
import { auditStatusesOf } from "./audit-statuses.ts";

/** Lists tasks for the page. It leaves out what people decided, which those who label next must not see. */
export function pageTasks(context: Context, benchmark: Benchmark, tasks: Task[]): PageTask[] {
  return [...auditStatusesOf(context, { ...benchmark, tasks })].map(([task, { tags, flags }]) => ({
    id: task.id,
    title: shortened(titleOf(task), 200),
    date: task.date,
    tags,
    flags,
  }));
}

export async function submissionBlocks(
  { store }: Context,
  kind: Kind,
  task: Task,
  submission: unknown,
  grade?: Grade,
): Promise<Block[]> {
  const own = kind.present?.submission(task, submission, grade);
  return own ?? [{ type: "text", title: "", text: await kind.presentSubmission(submission, store.blobs) }];
}

export async function referenceBlocks({ store }: Context, kind: Kind, task: Task): Promise<Block[]> {
  if (kind.present) return kind.present.reference(task);
  const texts = Object.entries(await kind.presentKey(task.key, store.blobs));
  return texts.flatMap(([title, text]) => (text ? { type: "text" as const, title, text } : []));
}
