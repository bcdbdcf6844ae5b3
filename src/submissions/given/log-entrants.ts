import { statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { hashData } from "../../common/hash.ts";
import { groupBy } from "../../common/memo.ts";
import { count } from "../../common/words.ts";
import { variantText } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import { OFFICIAL } from "../../formats/swe-bench/key.ts";
import {
  datasetOfRun,
  gradeSaved,
  instanceFolders,
  LOG_FILES,
  savedPatch,
} from "../../formats/swe-bench/saved-logs.ts";
import { isOfficialName, setNamed, splitName } from "../../formats/swe-bench/sets.ts";
import { type Entrant, givenWork } from "../../pipeline/run/entrants.ts";
import { type Given, knownIds } from "./given-entrants.ts";

/** A run for each folder of instances under `root`. A task without a log is passed over, since nothing says why. */
export async function logEntrants(given: Given, root: string): Promise<Entrant[]> {
  const { context, benchmark, tasks, shared } = given;
  if (tasks.some(({ grader }) => grader !== OFFICIAL))
    throw new UserError(
      "wrong-kind",
      `"${benchmark.name}" is no imported SWE-bench set, so it has no rules for console logs.`,
      "Give --predictions, or import the set that the logs are of.",
    );
  const folders = instanceFolders(root);
  if (folders.length === 0)
    throw new UserError(
      "no-logs",
      `${root} holds no INSTANCE_ID/${LOG_FILES.output}.`,
      "Name the folder of a run's logs.",
    );
  const ids = folders.map((folder) => basename(folder));
  knownIds(given, root, ids);
  const wanted = new Set(tasks.map(({ id }) => id));
  const runs = [
    ...groupBy(
      folders.filter((folder) => wanted.has(basename(folder))),
      dirname,
    ),
  ];
  if (runs.length === 0) throw new UserError("no-logs", `${root} has no log of these tasks.`, "Check --ids.");
  if (given.name && runs.length > 1)
    throw new UserError("wrong-usage", `${root} holds several runs.`, "Leave out --name.");

  const { blobs } = context.store;
  const entrants = runs.map(async ([parent, own]): Promise<Entrant> => {
    await refuseOtherSet(given, parent);
    const isTwin = runs.some(([other]) => other !== parent && basename(other) === basename(parent));
    const agent = given.name ?? (isTwin ? relative(root, parent) : basename(parent));
    const lacking = tasks.length - own.length;
    const text = `${agent} has no log for ${count(lacking, "task")}. The harness writes none for an empty patch, so also read the score over all tasks.`;
    if (lacking > 0) context.progress({ type: "note", text });
    const folderOf = ({ id }: Task) => join(parent, id);
    const stamps = folders
      .filter((folder) => dirname(folder) === parent)
      .map((folder) => [basename(folder), statSync(join(folder, LOG_FILES.output), { throwIfNoEntry: false })?.size]);
    return {
      run: {
        ...shared,
        gradingIsolation: "unknown",
        agent,
        spec: { scaffold: "logs", options: { content: hashData(stamps) } },
      },
      passesOver: (task) => !own.includes(folderOf(task)),
      async work({ task }) {
        const patch = await savedPatch(folderOf(task));
        return givenWork({ patch: patch.length > 0 ? await blobs.put(patch) : null });
      },
      gradeOf: (task) => gradeSaved(folderOf(task), task, blobs),
    };
  });
  return Promise.all(entrants);
}

async function refuseOtherSet({ benchmark: { name, variant } }: Given, folder: string): Promise<void> {
  const noted = await datasetOfRun(folder);
  const set = noted && setNamed(noted.dataset);
  if (!set || !variant || !isOfficialName(variant.name) || splitName(set.name, noted.split) === variant.name) return;
  throw new UserError(
    "other-variant",
    `The logs in ${folder} are of ${noted.dataset} (${noted.split}), and "${name}" is ${variantText(variant)}.`,
    `Grade them on that set: repotrial import ${set.name} --split ${noted.split}`,
  );
}
