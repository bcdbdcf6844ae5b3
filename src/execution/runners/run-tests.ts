import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { groupBy } from "../../common/grouping.ts";
import { errorLine } from "../../common/lines.ts";
import { named } from "../../domain/named.ts";
import { describeExit } from "../sandboxes/supervise.ts";
import { launch, type RunnerResult, type TestBatch, type TestWorkspace } from "./launch.ts";
import { Invocation, type Runner } from "./runner.ts";
import { filesByRunner } from "./select-files.ts";
import type { TestEvent } from "./test-event.ts";
import { TestFunctions } from "./test-ids.ts";
import { TestRun } from "./test-run.ts";

/** Which tests to run, and how long to wait for them. */
export const TestPlan = z.object({
  /** One for each command of each package. */
  invocations: z.array(Invocation),
  files: z.array(z.string()),
  /** Tests that hang or crash even with the fix. */
  skip: z.array(z.string()),
  /** A runner that reports nothing for this long has hung. */
  hangSeconds: z.number(),
  timeoutSeconds: z.number(),
});
export type TestPlan = z.infer<typeof TestPlan>;

/** Many hangs in one run mostly have one cause, and each costs the full wait. */
const MOST_HANGS = 3;
const MOST_LAUNCHES = 12;

/** Runs the plan. A test that hangs or kills the runner fails, and the runner is started again for the rest. */
export async function runTests(workspace: TestWorkspace, runners: Runner[], plan: TestPlan): Promise<TestRun> {
  const present = plan.files.filter((file) => workspace.tree.has(file));
  const texts = await workspace.tree.texts(present);
  const functions = new TestFunctions(new Map(present.map((file, index) => [file, texts[index] ?? ""])));
  const run = new TestRun(plan.files, functions);
  run.log = workspace.setupLog;
  run.cutShort = workspace.buildFailure;
  if (run.cutShort) return run;
  for (const [invocation, all] of filesByRunner(plan.invocations, plan.files)) {
    const runner = named(runners, invocation.runner, "runner");
    const earlierResults = run.results.size;
    for (const files of groupBy(all, (file) => runner.batchOf?.(file)).values()) {
      const cutShort =
        run.seconds < plan.timeoutSeconds
          ? await runBatch(workspace, { ...plan, runner, invocation, files }, run)
          : "The time ran out, and the remaining tests were not run.";
      run.cutShort ??= cutShort;
      if (cutShort && invocation.command !== undefined && run.results.size === earlierResults)
        run.silentCommands.push(invocation);
    }
  }
  return run;
}

/** Returns why the batch stopped before all its files had run, if it did. */
async function runBatch(workspace: TestWorkspace, batch: TestBatch, run: TestRun): Promise<string | undefined> {
  let { files } = batch;
  const mostHangs = run.hangs + MOST_HANGS;
  // With no file named, a runner would pick its own.
  for (let launches = 1; files.length > 0; launches++) {
    const skip = [...batch.skip, ...run.results.keys()];
    const result = await launch(workspace, {
      ...batch,
      files,
      skip,
      timeoutSeconds: batch.timeoutSeconds - run.seconds,
    });
    if (!result) break;
    const { exit, events } = result;
    recordLaunch(run, result, batch.hangSeconds);

    const ending = describeExit(exit);
    if (events.some(({ event }) => event === "end")) {
      const explained = events.some(
        (event) => event.event === "error" || (event.event === "result" && event.status === "failed"),
      );
      if (exit.code !== 0 && !explained) run.errors.push(`The runner ${ending}, though its report shows no failure.`);
      break;
    }

    const { tests, openFiles, doneFiles } = unfinished(events);
    const culprits = tests.length > 0 ? [] : openFiles;
    const message = `The runner ${ending} here.`;
    for (const { id, file } of tests) run.record({ event: "result", id, file, status: "failed", message });
    for (const file of culprits) run.record({ event: "error", file, message });
    run.fatal.tests.push(...tests.map(({ id }) => id));
    run.fatal.files.push(...culprits);
    files = files.filter((file) => !doneFiles.has(file) && !culprits.includes(file));

    if (tests.length + culprits.length === 0)
      return `The runner ${ending} without finishing its report: ${errorLine(stripVTControlCharacters(exit.output))}`;
    if (exit.stopped === "time" || run.hangs >= mostHangs || launches >= MOST_LAUNCHES)
      return `The runner ${ending}, and the remaining tests were not run.`;
  }
  return undefined;
}

function recordLaunch(run: TestRun, result: RunnerResult, hangSeconds: number): void {
  const { exit, events, longestSilence, wasPaused } = result;
  run.log += exit.output;
  run.seconds += exit.seconds;
  run.slow ||= exit.stopped === "stall" || exit.stopped === "time" || exit.stopped === "memory";
  if (exit.stopped === "stall") run.hangs++;
  run.longestSilence = Math.max(run.longestSilence, longestSilence);
  // The limit is many times the longest silence with the real fix.
  const nearlyHung = !exit.stopped && longestSilence > hangSeconds / 2;
  run.wasDisturbed ||= wasPaused || nearlyHung || exit.killedBy !== undefined;
  for (const event of events) run.record(event);
}

/** What was under way when the report broke off. */
function unfinished(events: TestEvent[]) {
  const tests = new Map<string, { id: string; file: string }>();
  const openFiles = new Set<string>();
  const doneFiles = new Set<string>();
  for (const event of events) {
    if (event.event === "start") tests.set(event.id, event);
    else if (event.event === "result") tests.delete(event.id);
    else if (event.event === "enter") openFiles.add(event.file);
    else if (event.event === "leave" || event.event === "done") openFiles.delete(event.file);
    if (event.event === "done") doneFiles.add(event.file);
  }
  return { tests: [...tests.values()], openFiles: [...openFiles], doneFiles };
}
