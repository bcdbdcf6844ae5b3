import { UserError } from "../../core/errors.ts";
import { hashOfTask } from "../../core/task.ts";
import { writeTranscript } from "../../core/transcript.ts";
import type { AttemptReport, Report } from "../../report/document.ts";
import { outlineOf } from "../../report/outline/outline.ts";
import type { Page, TaskPage } from "../../report/page.ts";
import type { Bench } from "../bench.ts";
import { type ReportOptions, reportInFull } from "../report.ts";
import { currentRuns } from "../stored-runs.ts";
import { unknownTasks } from "../subset.ts";
import { pageTasks, taskPages } from "./task-page.ts";

export interface PageOptions extends ReportOptions {
  /** False leaves out the references, the checks and the logs of tests. */
  keys?: boolean | undefined;
  transcripts?: boolean | undefined;
}

export async function pageOf(bench: Bench, names: string[], options: PageOptions) {
  const { report: whole, parts } = await reportInFull(bench, names, options);
  if (new Set(parts.map(({ benchmark }) => benchmark.name)).size < parts.length)
    throw new UserError("wrong-usage", "A page shows one version of a benchmark.", "Make a page for each.");
  const leftOut = (["keys", "transcripts"] as const).filter((what) => options[what] === false);
  const report = leftOut.reduce((rest, what) => (what === "keys" ? withoutKeys : withoutOutput)(rest), whole);
  const started = parts.flatMap(({ tasks, runs }) => {
    const ids = new Map(tasks.map((task) => [hashOfTask(task), task.id]));
    return runs.flatMap(({ id }) =>
      bench.store.journal.started(id).flatMap(({ taskHash, number }) => {
        const task = ids.get(taskHash);
        return task ? { run: id.slice(0, 8), task, attempt: number } : [];
      }),
    );
  });
  const page: Page = {
    ...{ madeAt: new Date().toISOString(), report, outline: outlineOf(report), started, leftOut },
    tasks: Object.fromEntries(
      parts.map(({ benchmark, tasks }) => [benchmark.name, pageTasks(bench, benchmark, tasks)]),
    ),
  };
  return { page, parts };
}

/** Notes and errors name hidden tests. */
function withoutKeys(report: Report): Report {
  const benchmarks = report.benchmarks.map((benchmark) => ({
    ...benchmark,
    setAside: benchmark.setAside.map(({ task }) => ({ task, message: "" })),
    tables: benchmark.tables.filter(({ columns }) => !("task" in columns)),
    runs: benchmark.runs.map((run) => ({
      ...run,
      attempts: run.attempts.map((one) => ({ ...one, notes: [], message: null })),
    })),
  }));
  return { ...report, benchmarks };
}

/** Endings, marks and errors quote what the agent printed. */
function withoutOutput(report: Report): Report {
  const quiet = (one: AttemptReport): AttemptReport => ({
    ...{ ...one, message: null, ending: one.ending && { how: one.ending.how } },
    marks: one.marks.map(({ name }) => ({ name, evidence: "" })),
  });
  const benchmarks = report.benchmarks.map((benchmark) => ({
    ...benchmark,
    runs: benchmark.runs.map((run) => ({ ...run, attempts: run.attempts.map(quiet) })),
  }));
  return { ...report, benchmarks };
}

/** One task as it stands now, with the attempts that are under way. */
export async function liveTaskPage(bench: Bench, name: string, id: string): Promise<TaskPage> {
  const benchmark = bench.benchmark(name);
  const task = benchmark.tasks.find((one) => one.id === id);
  if (!task) throw unknownTasks(benchmark, [id]);
  const runs = currentRuns(bench, benchmark);
  const page = await taskPages(bench, { ...benchmark, tasks: [task] }, runs, [])(task);
  for (const { id: whole } of runs) {
    const run = whole.slice(0, 8);
    for (const { number, events } of bench.store.journal.unfinished(whole, hashOfTask(task))) {
      const known = page.attempts.find((one) => one.run === run && one.attempt === number);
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
