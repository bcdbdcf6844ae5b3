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

/** The diagnostics channel that is told how long each test command took. */
export const TEST_COMMANDS = "repotrial:test-commands";

/** What running tests takes of a workspace. */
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
  /** Our own process stood still meanwhile, so the whole machine may have. */
  wasPaused: boolean;
}

const PAUSE_SECONDS = 2;

/** Starts a runner once. Its files and ids are seen from its package, and those given and returned here from the root. */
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
  let size = 0;
  let silence = 0;
  let longestSilence = 0;
  let checked = performance.now();
  let streamed = 0;
  const onOutput = (stream: string, chunk: Buffer) => {
    if (stream !== "stdout") return;
    stdout.push(chunk);
    if (streamed > 0 || runner.begins?.test(stdout.slice(-2).join(""))) streamed++;
  };
  const stalled = () => {
    const now = performance.now();
    // A long gap between two checks is our own delay, or a machine that slept.
    if (!runner.begins || streamed > 0) silence += Math.min(now - checked, 1000) / 1000;
    checked = now;
    const current = streamed || (lstatSync(join(box.host("out"), name), { throwIfNoEntry: false })?.size ?? 0);
    if (current !== size) {
      size = current;
      longestSilence = Math.max(longestSilence, silence);
      silence = 0;
    }
    // A cold runner is slow to say its first word.
    return size > LARGEST_REPORT || silence > (size === 0 ? 2 * hangSeconds : hangSeconds);
  };
  const place = workspace.placeOf(folder, runner.ecosystem);
  const delays = monitorEventLoopDelay({ resolution: 100 });
  delays.enable();
  const running = workspace.exec({
    ...place,
    argv: command.argv,
    variables: { ...place.variables, CI: "true", ...invocation.variables, ...command.variables },
    seconds: timeoutSeconds,
    ...(runner.begins && { onOutput }),
    ...((!runner.read || runner.begins) && { stalled }),
  });
  const exit = await running.finally(() => delays.disable());
  const wasPaused = delays.max / 1e9 > PAUSE_SECONDS;
  // A runner may speak and end between two checks.
  if (!exit.stopped) longestSilence = Math.max(longestSilence, silence);
  channel(TEST_COMMANDS).publish({ seconds: exit.seconds });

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
  return { exit, events: exit.stopped && runner.read && !runner.begins ? [] : events, longestSilence, wasPaused };
}
