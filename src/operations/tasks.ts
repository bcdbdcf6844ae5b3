import { isNamed, unknownTasks } from "../benchmarks/choose-tasks.ts";
import type { Context } from "../context/context.ts";
import { describeTasks, type TaskDetail } from "../reporting/task-detail.ts";

export type { TaskDetail };

export async function showTask(context: Context, name: string, wanted: string): Promise<TaskDetail> {
  const benchmark = context.benchmark(name);
  const tasks = benchmark.tasks.filter((task) => isNamed(wanted, task));
  const dropped = benchmark.dropped.filter((candidate) => isNamed(wanted, candidate));
  if (tasks.length + dropped.length === 0) throw unknownTasks(benchmark, [wanted]);
  return describeTasks(context, benchmark, tasks, dropped);
}
