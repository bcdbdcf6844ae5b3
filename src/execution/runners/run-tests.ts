import { randomUUID } from "node:crypto";
import { lstatSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { errorLine } from "../../core/words.ts";
import type { Exit } from "../sandboxes/sandbox.ts";
import { describeExit } from "../sandboxes/supervise.ts";
import type { Workspace } from "../workspace.ts";
import { compiledPath } from "./compiled-tests.ts";
import { LARGEST_REPORT, readReport } from "./read-report.ts";
import { Invocation, type Launch, type Runner } from "./runner.ts";
import { filesOfRunner } from "./select-files.ts";
import { parseEvents, type TestEvent } from "./test-event.ts";
import { TestRun } from "./test-run.ts";

/** Which tests to run, and how long to wait for them. */
export const TestPlan = z.object({
  invocation: Invocation,
  files: z.array(z.string()),
  /** Tests that hang or crash even with the fix. */
  skip: z.array(z.string()),
  /** A runner that reports nothing for this long has hung. */
  hangSeconds: z.number(),
  timeoutSeconds: z.number(),
});
export type TestPlan = z.infer<typeof TestPlan>;

/** What running tests takes of a workspace. */
type Place = Pick<Workspace, "box" | "exec" | "setupLog" | "buildFailure"> & { tree: { paths: string[] } };

/** Many hangs in one run mostly have one cause, and each costs the full wait. */
const MOST_HANGS = 3;
const MOST_LAUNCHES = 12;

/** Runs the plan. A test that hangs or kills the runner fails, and the runner is started again for the rest. */
export async function runTests(workspace: Place, runner: Runner, plan: TestPlan): Promise<TestRun> {
  const run = new TestRun(plan.files);
  run.log = workspace.setupLog;
  run.cutShort = workspace.buildFailure;
  let files = plan.files;
  // With no file named, a runner would pick its own.
  for (let launches = 1, hangs = 0; !run.cutShort && files.length > 0; launches++) {
    const skip = [...plan.skip, ...run.results.keys()];
    const rest = { ...plan, files, skip, timeoutSeconds: plan.timeoutSeconds - run.seconds };
    const { exit, events, longestSilence } = await launch(workspace, runner, rest);
    run.log += exit.output;
    run.seconds += exit.seconds;
    run.slow ||= exit.stopped === "stall" || exit.stopped === "time";
    run.longestSilence = Math.max(run.longestSilence, longestSilence);
    for (const event of events) run.record(event);

    const how = describeExit(exit);
    if (events.some(({ event }) => event === "end")) {
      const explained = events.some(
        (one) => one.event === "error" || (one.event === "result" && one.status === "failed"),
      );
      if (exit.code !== 0 && !explained) run.errors.push(`The runner ${how}, though its report shows no failure.`);
      break;
    }

    const { tests, openFiles, doneFiles } = unfinished(events);
    const culprits = tests.length > 0 ? [] : openFiles;
    const message = `The runner ${how} here.`;
    for (const { id, file } of tests) run.record({ event: "result", id, file, status: "failed", message });
    for (const file of culprits) run.record({ event: "error", file, message });
    run.fatal.tests.push(...tests.map(({ id }) => id));
    run.fatal.files.push(...culprits);
    files = files.filter((file) => !doneFiles.has(file) && !culprits.includes(file));

    if (exit.stopped === "stall") hangs++;
    if (tests.length + culprits.length === 0) {
      run.cutShort = `The runner ${how} without finishing its report: ${errorLine(stripVTControlCharacters(exit.output))}`;
    } else if (exit.stopped === "time" || hangs >= MOST_HANGS || launches >= MOST_LAUNCHES) {
      run.cutShort = `The runner ${how}, and the remaining tests were not run.`;
    }
  }
  return run;
}

async function launch(
  workspace: Place,
  runner: Runner,
  { invocation, files, skip, hangSeconds, timeoutSeconds }: TestPlan,
): Promise<{ exit: Exit; events: TestEvent[]; longestSilence: number }> {
  const { box } = workspace;
  const name = randomUUID();
  const compiled = (file: string) => compiledPath(file, invocation.compiled);
  const report = join(box.inside("out"), name);
  const suite = filesOfRunner(invocation, workspace.tree.paths).map(compiled);
  const request = { report, files: files.map(compiled), suite, skip };
  await writeFile(join(box.host("tools"), name), JSON.stringify(request));
  const details: Launch = { box, invocation, files: request.files, request: join(box.inside("tools"), name), report };
  const { argv, variables } = await runner.command(details);

  let [size, silence, longestSilence, checked] = [0, 0, 0, performance.now()];
  const stalled = () => {
    const now = performance.now();
    // A long gap between two checks is our own delay, or a machine that slept.
    silence += Math.min(now - checked, 1000) / 1000;
    checked = now;
    const current = lstatSync(join(box.host("out"), name), { throwIfNoEntry: false })?.size ?? 0;
    if (current !== size) [size, longestSilence, silence] = [current, Math.max(longestSilence, silence), 0];
    // A cold runner is slow to say its first word.
    return size > LARGEST_REPORT || silence > (size === 0 ? 2 * hangSeconds : hangSeconds);
  };
  const exit = await workspace.exec({
    argv,
    variables: { CI: "true", ...invocation.variables, ...variables },
    seconds: timeoutSeconds,
    ...(!runner.read && { stalled }),
  });

  const events = runner.read ? await runner.read(details) : parseEvents(await readReport(join(box.host("out"), name)));
  const sources = new Map(files.map((file) => [compiled(file), file]));
  for (const event of events) if ("file" in event && event.file) event.file = sources.get(event.file) ?? event.file;
  return { exit, events: exit.stopped && runner.read ? [] : events, longestSilence };
}

/** What was under way when the report broke off. */
function unfinished(events: TestEvent[]) {
  const tests = new Map<string, { id: string; file: string }>();
  const [openFiles, doneFiles] = [new Set<string>(), new Set<string>()];
  for (const one of events) {
    if (one.event === "start") tests.set(one.id, one);
    else if (one.event === "result") tests.delete(one.id);
    else if (one.event === "enter") openFiles.add(one.file);
    else if (one.event === "leave" || one.event === "done") openFiles.delete(one.file);
    if (one.event === "done") doneFiles.add(one.file);
  }
  return { tests: [...tests.values()], openFiles: [...openFiles], doneFiles };
}
