import { chmod, copyFile, link, mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { groupBy, memo } from "../../common/memo.ts";
import type { Context } from "../../context/context.ts";
import { protocolOf } from "../../context/protocol.ts";
import { restoreCommits } from "../../context/restore-commits.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import { named } from "../../domain/named.ts";
import type { Task } from "../../domain/task.ts";
import type { Files } from "../../formats/image/context.ts";
import { CANNOT_EXPORT, type Exporting } from "../../formats/image/environment-of.ts";
import { Clones } from "../../repository/clones.ts";
import { chooseJudges } from "../../submissions/agents/choose-judge.ts";
import { writeOutput } from "../../system/write-output.ts";

/** A format that has a folder for each task. */
export interface Folders {
  /** Where those folders go. */
  under: string;
  ofTask(task: Task, exporting: Exporting): Promise<Files>;
  ofAll?(benchmark: Benchmark): Files;
}

/** Returns how many tasks it wrote. One that could not be graded there is left out, with a note. */
export async function writeFolders(
  context: Context,
  benchmark: Benchmark,
  folders: Folders,
  output: string,
  judge?: string,
): Promise<number> {
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const judges = await chooseJudges(context, [kind], { judge }, await protocolOf(context, {}));
  const clones = new Clones(context.cache);
  const restored = new Map<string, Promise<void>>();
  const byOrigin = groupBy(benchmark.tasks, ({ repository }) => repository);
  const exporting: Exporting = {
    benchmark,
    kind,
    judge: judges.get(kind.name),
    blobs: context.store.blobs,
    async repositoryOf({ repository: id }) {
      const origin = benchmark.origins.find((one) => one.id === id) as Benchmark["origins"][number];
      await memo(restored, id, () => restoreCommits(context, clones, origin, byOrigin.get(id) ?? []));
      return clones.get(id);
    },
  };
  const copies = new Map<string, string>();
  const write = async (folder: string, files: Files) => {
    for (const [name, content] of Object.entries(files)) {
      const path = join(folder, name);
      if (typeof content === "string" || Buffer.isBuffer(content)) await writeOutput(path, [content]);
      else await share(content.link, path, copies);
      if (name.endsWith(".sh")) await chmod(path, 0o755);
    }
  };
  const refusals: UserError[] = [];
  for (const task of benchmark.tasks) {
    context.signal?.throwIfAborted();
    try {
      await write(
        join(output, folders.under, task.id.replace(/^\.|[/\\]/g, "_")),
        await folders.ofTask(task, exporting),
      );
    } catch (error) {
      if (!(error instanceof UserError && error.code === CANNOT_EXPORT)) throw error;
      refusals.push(error);
    }
  }
  if (refusals[0] && refusals.length === benchmark.tasks.length) throw refusals[0];
  for (const { message } of refusals) context.progress({ type: "note", text: `Left out: ${message}` });
  await write(output, folders.ofAll?.(benchmark) ?? {});
  return benchmark.tasks.length - refusals.length;
}

/** The first copy is a real one, so that no edit there reaches our own file. The others are links to it, where they can be. */
async function share(source: string, path: string, copies: Map<string, string>): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await rm(path, { force: true });
  const first = copies.get(source);
  await (first ? link(first, path).catch(() => copyFile(source, path)) : copyFile(source, path));
  copies.set(source, first ?? path);
}
