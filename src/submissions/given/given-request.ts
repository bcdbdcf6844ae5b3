import { listSome } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import type { Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { Protocol } from "../../settings/protocol.ts";

/** What `grade` is asked to grade. */
export interface GivenRequest {
  benchmark: Benchmark;
  kind: Kind;
  /** The tasks that were chosen. */
  tasks: Task[];
  /** The fields that all of its runs have in common. */
  shared: Omit<Run, "agent" | "spec">;
  protocol: Protocol;
}

/** Refuses a file that has none of the benchmark's ids, and notes the ids that the benchmark lacks. */
export function checkIds({ progress }: Context, { name, tasks }: Benchmark, file: string, ids: string[]): void {
  const known = new Set(tasks.map(({ id }) => id));
  const unknown = [...new Set(ids)].filter((id) => !known.has(id));
  if (!ids.some((id) => known.has(id))) {
    throw new UserError(
      "bad-predictions",
      `No prediction in ${file} is for a task of "${name}": ${listSome(unknown)}.`,
      `\`repotrial tasks ${name}\` lists the ids.`,
    );
  }
  if (unknown.length > 0)
    progress({ type: "note", text: `Left out, since "${name}" has no such task: ${listSome(unknown, 20)}.` });
}
