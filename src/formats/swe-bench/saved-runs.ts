import { statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { z } from "zod";
import { groupBy } from "../../common/grouping.ts";
import { hashData } from "../../common/hash.ts";
import { count } from "../../common/words.ts";
import { type Benchmark, variantText } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import type { GradedFormat, GradedRequest, GradedRun } from "../graded.ts";
import { splitName } from "../hub.ts";
import { OFFICIAL } from "./key.ts";
import { datasetOfRun, gradeSaved, instanceFolders, LOG_FILES, savedPatch } from "./saved-logs.ts";
import { isOfficialName, setNamed } from "./sets.ts";

const InstanceFolder = z.string();

/** The logs that the official harness leaves. A record is the path of one instance's folder. */
export const savedLogs: GradedFormat = {
  name: "logs",
  findRuns,
  async readSubmission(record, _task, blobs) {
    const patch = await savedPatch(InstanceFolder.parse(record));
    return { patch: patch.length > 0 ? await blobs.put(patch) : null };
  },
  readGrade: (record, task, blobs) => gradeSaved(InstanceFolder.parse(record), task, blobs),
};

/** Each folder of instances under `root` is a run. A task without a log is left out, since nothing says why it has none. */
async function findRuns(root: string, request: GradedRequest): Promise<GradedRun[]> {
  const { benchmark, tasks, name } = request;
  if (tasks.some(({ grader }) => grader !== OFFICIAL))
    throw new UserError(
      "wrong-kind",
      `"${benchmark.name}" is not an imported SWE-bench set, so it has no rules for console logs.`,
      "Give --predictions, or import the set that the logs are of.",
    );
  const folders = instanceFolders(root);
  if (folders.length === 0)
    throw new UserError(
      "no-logs",
      `${root} holds no INSTANCE_ID/${LOG_FILES.output}.`,
      "Name the folder of a run's logs.",
    );
  request.checkIds(folders.map((folder) => basename(folder)));

  const chosenIds = new Set(tasks.map(({ id }) => id));
  const chosenFolders = folders.filter((folder) => chosenIds.has(basename(folder)));
  const byRun = groupBy(chosenFolders, dirname);
  if (byRun.size === 0) throw new UserError("no-logs", `${root} has no log of these tasks.`, "Check --ids.");
  if (name && byRun.size > 1) throw new UserError("wrong-usage", `${root} holds several runs.`, "Leave out --name.");

  const runs: GradedRun[] = [];
  for (const [runFolder, instances] of byRun) {
    await refuseOtherSet(benchmark, runFolder);
    const namesakes = [...byRun.keys()].filter((other) => basename(other) === basename(runFolder));
    const agent = name ?? (namesakes.length > 1 ? relative(root, runFolder) : basename(runFolder));
    const missing = tasks.length - instances.length;
    if (missing > 0)
      request.note(
        `${agent} has no log for ${count(missing, "task")}. The harness writes none for an empty patch, so also read the score over all tasks.`,
      );
    runs.push({
      run: { agent, gradingIsolation: "unknown" },
      content: hashOfLogs(folders.filter((folder) => dirname(folder) === runFolder)),
      records: new Map(instances.map((folder) => [basename(folder), folder])),
    });
  }
  return runs;
}

/** Logs can be large, so only their sizes are read. */
function hashOfLogs(folders: string[]): string {
  const sizeOf = (folder: string) => statSync(join(folder, LOG_FILES.output), { throwIfNoEntry: false })?.size;
  return hashData(folders.map((folder) => [basename(folder), sizeOf(folder)]));
}

async function refuseOtherSet({ name, variant }: Benchmark, folder: string): Promise<void> {
  const noted = await datasetOfRun(folder);
  const set = noted && setNamed(noted.dataset);
  if (!set || !variant || !isOfficialName(variant.name) || splitName(set.name, noted.split) === variant.name) return;
  throw new UserError(
    "other-variant",
    `The logs in ${folder} are of ${noted.dataset} (${noted.split}), and "${name}" is ${variantText(variant)}.`,
    `Grade them on that set: repotrial import ${set.name} --split ${noted.split}`,
  );
}
