import { chooseRuns, withBaselines } from "../../benchmarks/choose-runs.ts";
import { unknownTasks } from "../../benchmarks/choose-tasks.ts";
import { pageTasks } from "../../benchmarks/present-task.ts";
import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import { writeTranscript } from "../../domain/transcript.ts";
import { outlineOf } from "../../report/outline/outline.ts";
import type { Page, PageTask, TaskPage } from "../../report/page.ts";
import { publicIds } from "../../report/shareable.ts";
import type { ReportOptions, SharingOptions } from "../options.ts";
import { reportToShare } from "../share-report.ts";
import { taskPages } from "./task-page.ts";

/** The benchmarks in `kept` stay on the page even if none of their tasks is chosen. */
export async function pageOf(context: Context, names: string[], options: SharingOptions, kept: string[] = []) {
  const { report, parts: chosen, leftOut } = await reportToShare(context, names, options, kept);
  const parts = chosen.map((part) => ({ ...part, runs: withBaselines(context, part, part.runs, options.baseline) }));
  if (new Set(parts.map(({ benchmark }) => benchmark.name)).size < parts.length)
    throw new UserError("wrong-usage", "A page shows one version of a benchmark.", "Make a page for each.");
  const started = parts.flatMap(({ tasks, runs }) => {
    const ids = new Map(tasks.map((task) => [hashOfTask(task), task.id]));
    return runs.flatMap(({ id }) =>
      context.store.journal.started(id).flatMap(({ taskHash, number }) => {
        const task = ids.get(taskHash);
        return task ? { run: id.slice(0, 8), task, attempt: number } : [];
      }),
    );
  });
  const page: Page = {
    madeAt: new Date().toISOString(),
    report,
    outline: outlineOf(report),
    started,
    leftOut,
    tasks: Object.fromEntries(
      parts.map(({ benchmark, tasks }) => [
        benchmark.name,
        leftOut.includes("keys") ? bareTasks(tasks) : pageTasks(context, benchmark, tasks),
      ]),
    ),
  };
  return { page, parts };
}

/** Titles, tags and flags can give a key away. */
function bareTasks(tasks: Task[]): PageTask[] {
  return [...publicIds(tasks).values()].map((id) => ({ id, title: "", date: "", tags: [], flags: [] }));
}

/** One task as it stands now, with the attempts that are under way. */
export async function liveTaskPage(
  context: Context,
  name: string,
  id: string,
  options: ReportOptions = {},
): Promise<TaskPage> {
  const benchmark = context.benchmark(name);
  const task = benchmark.tasks.find((candidate) => candidate.id === id);
  if (!task) throw unknownTasks(benchmark, [id]);
  // The page may show all of the benchmark's tasks, or only a few, and so the runs of either report.
  const reported = [benchmark.tasks, [task]].flatMap((tasks) => {
    const chosen = { benchmark, tasks };
    return withBaselines(context, chosen, chooseRuns(context, chosen, options.agents), options.baseline);
  });
  const runs = [...new Map(reported.map((stored) => [stored.id, stored])).values()];
  const page = await taskPages(context, { ...benchmark, tasks: [task] }, runs, true)(task);
  for (const { id: runId } of runs) {
    const run = runId.slice(0, 8);
    for (const { number, events } of context.store.journal.unfinished(runId, hashOfTask(task))) {
      const known = page.attempts.find((candidate) => candidate.run === run && candidate.attempt === number);
      const soFar = writeTranscript(events);
      if (!known)
        page.attempts.push({
          run,
          attempt: number,
          checks: [],
          submission: [],
          rulings: [],
          transcript: null,
          log: null,
          soFar,
        });
      else if (!known.transcript) known.soFar = soFar;
    }
  }
  return page;
}
