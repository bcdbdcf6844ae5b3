import { parseJson } from "../../common/json.ts";
import { IMAGE } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import type { Tools } from "../../kinds/kind.ts";
import { baseTree } from "../../repository/trees/base-tree.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import { readRow } from "./families.ts";
import { hideFailingTests } from "./hidden-tests.ts";
import type { OfficialKey } from "./key.ts";
import { testFilesOf } from "./older-rows.ts";
import { InstanceRow } from "./row.ts";
import {
  commandFromIds,
  commandFromRepository,
  listedFilesOf,
  mayStartElsewhere,
  mayTellRunner,
} from "./test-command.ts";

type OfficialTask = Task<OfficialKey>;

/** Whether preparing a task reads its files, even where it runs in an image. */
export function needsRepository({ family, script }: OfficialKey): boolean {
  return family === "smith" || script === null;
}

async function requireCommit({ base }: OfficialTask, { repository }: Tools): Promise<void> {
  if ((await repository.missingCommits([base])).length > 0)
    throw new Fault("commit-gone", `The repository lacks the commit ${base}.`, { retry: false });
}

/** The task with the script and the parser that its row calls for, or else its repository. A row's own script stands. */
export async function withCommand(task: OfficialTask, tools: Tools): Promise<OfficialTask> {
  const { blobs, repository } = tools;
  const { data: row } = InstanceRow.safeParse(parseJson(`${await blobs.get(task.key.row)}`));
  if (!row || row.eval_script) return task;
  let grading = readRow(row);
  if (grading.script === null && mayTellRunner(row)) {
    await requireCommit(task, tools);
    const found = await commandFromRepository(row, await repository.tree(task.base));
    if (found && [found.parser, "unknown"].includes(grading.parser)) grading = readRow(row, found);
  }
  if (
    mayStartElsewhere(row, testFilesOf(grading.testPatch)) &&
    (await repository.missingCommits([task.base])).length === 0
  ) {
    const tree = await repository.tree(task.base);
    if (listedFilesOf(row).every((path) => tree.has(path))) grading = readRow(row, commandFromIds(row));
  }
  const { family, script, parser, image, workdir, guarded } = grading;
  if (script === null || family !== task.key.family) return task;
  const patches = { patch: await blobs.put(grading.fix), testPatch: await blobs.put(grading.testPatch) };
  // A script holds the test patch, so it fits only a task that divides the row in the same way.
  if (patches.patch !== task.key.patch || patches.testPatch !== task.key.testPatch) return task;
  const key = { ...task.key, script: await blobs.put(script), parser, image, workdir, ...(guarded && { guarded }) };
  return { ...task, key };
}

/**
 * A task of SWE-smith as agents get it: its `basePatch` also takes its failing tests out. Attempts are stored under
 * the task as it was imported, so this is no part of their key.
 */
export async function withoutFailingTests(task: OfficialTask, tools: Tools): Promise<OfficialTask> {
  const { key, environment, basePatch } = task;
  if (key.family !== "smith" || !key.ready || !environment) return task;
  const { repository, blobs } = tools;
  await requireCommit(task, tools);
  await using editor = await TreeEditor.open(repository);
  const { shown, removed, stripped } = await hideFailingTests(editor, task, blobs);
  const start = await baseTree(editor, { base: task.base }, blobs);
  const { recipe } = environment;
  const details = { ...recipe.details, withheld: [...key.files, ...removed, ...stripped] };
  return {
    ...task,
    basePatch: await blobs.put(await editor.diff(start, shown)),
    environment: recipe.ecosystem === IMAGE ? { ...environment, recipe: { ...recipe, details } } : environment,
    key: { ...key, ready: { ...key.ready, withTests: { ...(basePatch && { basePatch }) } } },
  };
}
