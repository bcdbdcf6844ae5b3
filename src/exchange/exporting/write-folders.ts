import { chmod, copyFile, link, mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { groupBy } from "../../common/grouping.ts";
import { memo } from "../../common/memo.ts";
import type { Context } from "../../context/context.ts";
import { restoreCommits } from "../../context/restore-commits.ts";
import type { Benchmark, Origin } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import { CANNOT_EXPORT, type Files, type FolderExporter, type FolderSource } from "../../formats/exporter.ts";
import { Clones } from "../../repository/clones.ts";
import { writeOutput } from "../../system/write-output.ts";

/** Returns how many tasks it wrote. A task that the other harness could not grade is left out, with a note. */
export async function writeFolders(
  context: Context,
  { benchmark, kind, judge }: Pick<FolderSource, "benchmark" | "kind" | "judge">,
  exporter: FolderExporter,
  output: string,
): Promise<number> {
  const repositoryOf = repositoryOpener(context, benchmark);
  const source: FolderSource = { benchmark, kind, judge, blobs: context.store.blobs, repositoryOf };
  const firstCopies = new Map<string, string>();
  const refusals: UserError[] = [];
  for (const task of benchmark.tasks) {
    context.signal?.throwIfAborted();
    const folder = join(output, exporter.parent, task.id.replace(/^\.|[/\\]/g, "_"));
    try {
      await writeFiles(folder, await exporter.taskFiles(task, source), firstCopies);
    } catch (error) {
      if (!(error instanceof UserError && error.code === CANNOT_EXPORT)) throw error;
      refusals.push(error);
    }
  }
  if (refusals[0] && refusals.length === benchmark.tasks.length) throw refusals[0];
  for (const { message } of refusals) context.progress({ type: "note", text: `Left out: ${message}` });
  await writeFiles(output, exporter.rootFiles?.(benchmark) ?? {}, firstCopies);
  return benchmark.tasks.length - refusals.length;
}

/** Fetches a repository's commits once, when the first of its tasks needs them. */
function repositoryOpener(context: Context, { origins, tasks }: Benchmark): FolderSource["repositoryOf"] {
  const clones = new Clones(context.cache);
  const restored = new Map<string, Promise<void>>();
  const tasksByOrigin = groupBy(tasks, ({ repository }) => repository);
  return async ({ repository: id }) => {
    const origin = origins.find((one) => one.id === id) as Origin;
    await memo(restored, id, () => restoreCommits(context, clones, origin, tasksByOrigin.get(id) ?? []));
    return clones.get(id);
  };
}

async function writeFiles(folder: string, files: Files, firstCopies: Map<string, string>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    if (typeof content === "string" || Buffer.isBuffer(content)) await writeOutput(path, [content]);
    else await copyOrLink(content.link, path, firstCopies);
    if (name.endsWith(".sh")) await chmod(path, 0o755);
  }
}

/** The first copy is a real one, so that no edit there reaches our own file. Later ones are hard links to it where possible. */
async function copyOrLink(source: string, path: string, firstCopies: Map<string, string>): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await rm(path, { force: true });
  const firstCopy = firstCopies.get(source);
  if (firstCopy) return link(firstCopy, path).catch(() => copyFile(source, path));
  await copyFile(source, path);
  firstCopies.set(source, path);
}
