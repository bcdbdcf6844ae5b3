import { existsSync, readFileSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { parseJson, textAt } from "../../common/json.ts";
import { UserError } from "../../domain/errors.ts";
import { isWithin } from "../../execution/sandboxes/host-view.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { requireWritable, writeOutput } from "../../system/write-output.ts";
import type { LogDestination, RunLogSource } from "../exporter.ts";
import { asJson, type InstanceFiles, instanceFiles, runReport } from "./run-files.ts";
import { LOG_FILES } from "./saved-logs.ts";
import { hubName } from "./sets.ts";

const WRITER = "repotrial";
const VERDICT_FILES = ["report.json", "status_map.json", LOG_FILES.output];

const runFolderOf = ({ folder, runId }: LogDestination) => join(folder, "logs/run_evaluation", runId);

export function checkLogDestination(destination: LogDestination, inputLogs?: string): void {
  const { runId, folder, reportFolder } = destination;
  if (!/^\w[\w.@+:-]{0,99}$/.test(runId))
    throw new UserError("bad-name", `"${runId}" cannot be a run's id.`, "Use letters, digits, dots and dashes.");
  requireWritable(join(folder, runId));
  requireWritable(join(reportFolder, runId));

  const runFolder = runFolderOf(destination);
  if (entriesOf(runFolder).length === 0) return;
  const refusal = (logs: string) =>
    new UserError("logs-exist", `${runFolder} holds ${logs}, and they would be overwritten.`, "Give another --run-id.");
  if (inputLogs && overlaps(runFolder, inputLogs)) throw refusal("the logs that are being graded");
  if (!isOurs(runFolder)) throw refusal("logs that another program wrote");
}

function overlaps(folder: string, other: string): boolean {
  if (!existsSync(other)) return false;
  const first = realpathSync(folder);
  const second = realpathSync(other);
  return isWithin(first, second) || isWithin(second, first);
}

function isOurs(runFolder: string): boolean {
  const file = join(runFolder, "run.json");
  return existsSync(file) && textAt(parseJson(readFileSync(file, "utf8")), "written_by") === WRITER;
}

/** Writes a run's first attempts in the official harness's layout, and returns the path of its summary. */
export async function writeLogs(
  { benchmark, tasks, agent, attempts, blobs }: RunLogSource,
  destination: LogDestination,
): Promise<string> {
  const runFolder = runFolderOf(destination);
  const about = {
    ...hubName(benchmark.variant?.name ?? benchmark.name),
    task_repo: null,
    written_by: WRITER,
    created_at: new Date().toISOString(),
  };
  await writeOutput(join(runFolder, "run.json"), [asJson(about)]);

  const model = agent
    .replaceAll("/", "__")
    .replace(/^\.|[\p{C}\\]/gu, "_")
    .slice(0, 100);
  const attemptsById = new Map(attempts.map(({ task, attempt }) => [task.id, attempt]));
  const instances: Omit<InstanceFiles, "files">[] = [];
  for (const task of tasks) {
    const { files, ...instance } = await instanceFiles(task, attemptsById.get(task.id), blobs);
    const folder = join(runFolder, model, task.id);
    // An earlier verdict under the same id must not outlive the patch that it was for.
    const stale = instance.outcome === "incomplete" ? [] : VERDICT_FILES.filter((name) => !files[name]);
    for (const name of stale) await rm(join(folder, name), { force: true });
    for (const [name, content] of Object.entries(files)) await writeOutput(join(folder, name), [content]);
    instances.push(instance);
  }
  const summary = join(destination.reportFolder, `${model}.${destination.runId}.json`);
  await writeOutput(summary, [asJson(runReport(instances))]);
  return summary;
}
