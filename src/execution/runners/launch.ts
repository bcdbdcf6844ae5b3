import { randomUUID } from "node:crypto";
import { channel } from "node:diagnostics_channel";
import { lstatSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { inFolder, pathsIn } from "../../common/folders.ts";
import { type Exit, viewOf } from "../sandboxes/sandbox.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { compiledPath } from "./compiled-tests.ts";
import { LARGEST_REPORT, readReport } from "./read-report.ts";
import type { Invocation, Runner, RunnerCommand } from "./runner.ts";
import { filesOfRunner } from "./select-files.ts";
import { parseEvents, type TestEvent } from "./test-event.ts";
import { commandPrefix } from "./test-ids.ts";

/** The diagnostics channel on which each test command is published, with the number of its files. */
export const TEST_COMMANDS = "repotrial:test-commands";

/** What running tests needs from a workspace. */
export type TestWorkspace = Pick<Workspace, "box" | "tree" | "exec" | "placeOf" | "setupLog" | "buildFailure">;

export interface TestBatch {
  runner: Runner;
  invocation: Invocation;
  files: string[];
  skip: string[];
  hangSeconds: number;
  timeoutSeconds: number;
}

export interface RunnerResult {
  exit: Exit;
  events: TestEvent[];
  longestSilence: number;
  /** Our own process stalled during the run, so the whole machine may have. */
  wasPaused: boolean;
}

const PAUSE_SECONDS = 2;

/**
 * Starts a runner once. The runner's paths and ids are relative to its package, and those given and returned here to
 * the root.
 */
export async function launch(
  workspace: TestWorkspace,
  { runner, invocation, hangSeconds, timeoutSeconds, ...batch }: TestBatch,
): Promise<RunnerResult | undefined> {
  const { folder } = invocation;
  const box = viewOf(workspace.box, folder);
  const label = commandPrefix(invocation.command);
  const prefix = label + (folder && `${folder}/`);
  const name = randomUUID();
  const compiled = (file: string) => compiledPath(file, invocation.compiled);
  const report = join(box.inside("out"), name);
  const suite = pathsIn(folder, filesOfRunner(invocation, workspace.tree.paths)).map(compiled);
  const sources = new Map(pathsIn(folder, batch.files).map((file) => [compiled(file), file]));
  const files = [...sources.keys()];
  const skip = batch.skip.flatMap((id) => (id.startsWith(prefix) ? id.slice(prefix.length) : []));
  await writeFile(join(box.host("tools"), name), JSON.stringify({ report, files, suite, skip }));
  const request = join(box.inside("tools"), name);
  const details: RunnerCommand = { box, tree: workspace.tree.within(folder), invocation, files, skip, request, report };
  const command = await runner.command(details);
  if (!command) return undefined;

  const stdout: Buffer[] = [];
  const silence = new SilenceWatch();
  let streamed = 0;
  const onOutput = (stream: string, chunk: Buffer) => {
    if (stream !== "stdout") return;
    stdout.push(chunk);
    if (streamed > 0 || runner.testsBegin?.test(stdout.slice(-2).join(""))) streamed++;
  };
  const stalled = () => {
    const isCompiling = runner.testsBegin !== undefined && streamed === 0;
    const progress = streamed || (lstatSync(join(box.host("out"), name), { throwIfNoEntry: false })?.size ?? 0);
    silence.check(progress, isCompiling);
    // A cold runner is slow to report its first event.
    const limit = progress === 0 ? 2 * hangSeconds : hangSeconds;
    return progress > LARGEST_REPORT || silence.current > limit;
  };
  const place = workspace.placeOf(folder, runner.ecosystem);
  const delays = monitorEventLoopDelay({ resolution: 100 });
  delays.enable();
  const running = workspace.exec({
    ...place,
    argv: command.argv,
    variables: { ...place.variables, CI: "true", ...invocation.variables, ...command.variables },
    seconds: timeoutSeconds,
    ...(runner.testsBegin && { onOutput }),
    ...((!runner.read || runner.testsBegin) && { stalled }),
  });
  const exit = await running.finally(() => delays.disable());
  const wasPaused = delays.max / 1e9 > PAUSE_SECONDS;
  // A runner may report and end between two checks.
  const longestSilence = exit.stopped ? silence.longest : Math.max(silence.longest, silence.current);
  channel(TEST_COMMANDS).publish({ files: files.length });

  const events = runner.read
    ? await runner.read(details, exit, `${Buffer.concat(stdout)}`)
    : parseEvents(await readReport(join(box.host("out"), name)));
  for (const event of events) {
    if ("file" in event && event.file !== undefined)
      event.file = inFolder(folder, sources.get(event.file) ?? event.file);
    if ("id" in event) event.id = prefix + event.id;
    if (event.event === "error") event.scope = event.scope ? prefix + event.scope : label;
  }
  // A report that is written at the end says nothing of a run that was stopped.
  const isReportVoid = exit.stopped && runner.read && !runner.testsBegin;
  return { exit, events: isReportVoid ? [] : events, longestSilence, wasPaused };
}

/** Measures, in seconds, how long a runner goes without reporting anything. */
class SilenceWatch {
  current = 0;
  /** The longest silence that has ended. */
  longest = 0;
  private progress = 0;
  private checkedAt = performance.now();

  /** `progress` is any number that changes when the runner reports. */
  check(progress: number, isCompiling: boolean): void {
    const now = performance.now();
    // A long gap between two checks is our own delay, or a machine that slept.
    if (!isCompiling) this.current += Math.min(now - this.checkedAt, 1000) / 1000;
    this.checkedAt = now;
    if (progress === this.progress) return;
    this.progress = progress;
    this.longest = Math.max(this.longest, this.current);
    this.current = 0;
  }
}
