import { existsSync, readFileSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { firstAttempts, type StoredRun } from "../../benchmarks/stored-runs.ts";
import { parseJson, textAt } from "../../common/json.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import { isWithin } from "../../execution/sandboxes/host-view.ts";
import { asJson, type InstanceFiles, instanceFiles, runReport } from "../../formats/swe-bench/run-files.ts";
import { LOG_FILES } from "../../formats/swe-bench/saved-logs.ts";
import { hubName } from "../../formats/swe-bench/sets.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { requireWritable, writeOutput } from "../../system/write-output.ts";

export interface LogPlace {
  runId: string;
  /** Where `logs/run_evaluation/` goes. */
  folder: string;
  /** Where the run's summary goes. */
  reportFolder: string;
}

const WRITER = "repotrial";
const rootOf = ({ folder, runId }: LogPlace) => join(folder, "logs/run_evaluation", runId);

/** `graded` is a folder of logs that is being read. */
export function checkLogPlace(place: LogPlace, graded?: string): void {
  const { runId, folder, reportFolder } = place;
  if (!/^\w[\w.@+:-]{0,99}$/.test(runId))
    throw new UserError("bad-name", `"${runId}" cannot be a run's id.`, "Use letters, digits, dots and dashes.");
  for (const one of [folder, reportFolder]) requireWritable(join(one, runId));
  const root = rootOf(place);
  if (entriesOf(root).length === 0) return;
  const [ours, theirs] = [root, graded && existsSync(graded) ? graded : undefined].map(
    (one) => one && realpathSync(one),
  );
  const isRead = ours && theirs && (isWithin(ours, theirs) || isWithin(theirs, ours));
  const noted = join(root, "run.json");
  if (isRead || textAt(existsSync(noted) && parseJson(readFileSync(noted, "utf8")), "written_by") !== WRITER) {
    const whose = isRead ? "the logs that are being graded" : "logs that another program wrote";
    throw new UserError(
      "logs-exist",
      `${root} holds ${whose}, and they would be overwritten.`,
      "Give another --run-id.",
    );
  }
}

/** Writes a run's first attempts in the official harness's layout, and returns the path of its summary. */
export async function writeLogs(
  { store }: Context,
  benchmark: Benchmark,
  tasks: Task[],
  run: StoredRun,
  place: LogPlace,
): Promise<string> {
  const { runId, reportFolder } = place;
  const model = run.run.agent
    .replaceAll("/", "__")
    .replace(/^\.|[\p{C}\\]/gu, "_")
    .slice(0, 100);
  const root = rootOf(place);
  const noted = {
    ...hubName(benchmark.variant?.name ?? benchmark.name),
    task_repo: null,
    written_by: WRITER,
    created_at: new Date().toISOString(),
  };
  await writeOutput(join(root, "run.json"), [asJson(noted)]);
  const attempts = new Map(firstAttempts(benchmark, run).map(({ task, attempt }) => [task.id, attempt]));
  const instances: Omit<InstanceFiles, "files">[] = [];
  for (const task of tasks) {
    const { files, ...instance } = await instanceFiles(task, attempts.get(task.id), store.blobs);
    // An earlier verdict under the same id must not outlive the patch that it was for.
    for (const name of instance.outcome === "incomplete" ? [] : ["report.json", "status_map.json", LOG_FILES.output])
      if (!files[name]) await rm(join(root, model, task.id, name), { force: true });
    for (const [name, content] of Object.entries(files)) await writeOutput(join(root, model, task.id, name), [content]);
    instances.push(instance);
  }
  const summary = join(reportFolder, `${model}.${runId}.json`);
  await writeOutput(summary, [asJson(runReport(instances))]);
  return summary;
}
