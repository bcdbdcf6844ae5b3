import { join } from "node:path";
import { count } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import { type Benchmark, isImported, type Origin } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import { commitsOf, type Task } from "../../domain/task.ts";
import { judgeCheckKeys } from "../../pipeline/run/check-judge.ts";
import { Clones } from "../../repository/clones.ts";
import { headOf, locate, URL_LIKE } from "../../repository/locate.ts";
import { writePack } from "../../repository/transfer.ts";
import { Archive } from "../../store/archive.ts";
import { copyBenchmark } from "../../store/copy-benchmark.ts";
import { runRecordKey } from "../../store/run-records.ts";
import { isFolder } from "../../system/host-paths.ts";
import { scratch } from "../../system/scratch.ts";
import { requireWritable, writeOutput } from "../../system/write-output.ts";

export interface ArchiveOptions {
  /** For `archive`: leave out the runs, or the repository's commits. */
  withoutRuns?: boolean | undefined;
  withoutHistory?: boolean | undefined;
}

/** Writes a benchmark and its earlier versions to one file, and returns its path. */
export async function writeArchive(
  context: Context,
  benchmark: Benchmark,
  output: string,
  { withoutRuns, withoutHistory }: ArchiveOptions,
): Promise<string> {
  const { name, version = 1 } = benchmark;
  const isInFolder = isFolder(output) || output.endsWith("/");
  const file = isInFolder ? join(output, `${name.replaceAll("/", "-")}.repotrial`) : output;
  requireWritable(file);
  const earlier: Benchmark[] = [];
  for (let number = 1; number < version; number++) {
    const stored = context.store.benchmark(name, number);
    if (stored) earlier.push(stored);
  }
  refuseOtherRepositories(benchmark, earlier);
  const tasks = [benchmark, ...earlier].flatMap((one) => one.tasks);
  await using work = await scratch(join(context.cache, "workspaces"));
  using archive = Archive.create(join(work.path, "archive"));

  const remotes = new Map<string, string | undefined>();
  let hasHistory = false;
  for (const origin of benchmark.origins) {
    const source = await localSource(context, origin);
    remotes.set(origin.id, source?.remote);
    const isPublic = isImported(origin) && URL_LIKE.test(origin.location);
    if (withoutHistory || isPublic) continue;
    await packHistory(context, archive, tasks, origin, source?.head, work.path);
    hasHistory = true;
  }
  const { runs, attempts } = copyBenchmark(context.store, archive.store, {
    name,
    as: name,
    version,
    withRuns: !withoutRuns,
    namedKeys: (run) => [runRecordKey(run), ...judgeCheckKeys(run)],
    // A path of this machine means nothing on another.
    relocate: ({ id, name, location, remote }) => {
      const urls = [location, remote, remotes.get(id)];
      return { id, name, location: urls.find((url) => url && URL_LIKE.test(url)) ?? "" };
    },
  });
  await writeOutput(file, archive.bytes());
  const code = hasHistory ? ", the repository's code with its history" : "";
  const text = `The archive holds ${count(runs, "run")} with ${count(attempts, "attempt")}${code}, and every task's key. Keep it from the agents.`;
  context.progress({ type: "note", text });
  return file;
}

/** A name may have served another repository before, whose keys and transcripts must not go along. */
function refuseOtherRepositories({ name, origins, variant }: Benchmark, versions: Benchmark[]): void {
  for (const earlier of versions) {
    const other = earlier.origins.find(({ id }) => !origins.some((own) => own.id === id));
    if (!other || (variant && earlier.variant?.hash === variant.hash)) continue;
    throw new UserError(
      "other-repository",
      `${name}@${earlier.version} is of ${other.name}, and an archive would hold its tasks too.`,
      "Build or import it again under another --name, and run the same agents there. What is stored is not done again.",
    );
  }
}

async function localSource({ cache }: Context, { location }: Origin) {
  if (!isFolder(location)) return undefined;
  try {
    const located = await locate(location, cache);
    return { remote: located.remote, head: await headOf(located) };
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** The main line goes with the tasks' commits, since an audit looks at what came after a task. */
async function packHistory(
  { cache, progress }: Context,
  archive: Archive,
  tasks: Task[],
  origin: Origin,
  mainLine: string | undefined,
  folder: string,
): Promise<void> {
  const needed = new Set<string>();
  const wanted = new Set(mainLine ? [mainLine] : []);
  for (const task of tasks.filter(({ repository }) => repository === origin.id)) {
    for (const commit of [...commitsOf(task), task.setupCommit ?? task.base]) needed.add(commit);
    wanted.add(task.change);
  }
  const clones = new Clones(cache);
  const clone = await clones.open(origin);
  if (isFolder(origin.location)) await clones.obtain({ ...origin, remote: undefined }, [...wanted]);
  const { missing } = await clones.obtain(origin, [...needed]);
  if (missing.length > 0) {
    const text = `The archive lacks ${count(missing.length, "commit")} of ${origin.name} that could not be fetched. Whoever imports it needs --repo ${origin.name}=PATH.`;
    progress({ type: "note", text });
  }
  const all = [...new Set([...wanted, ...needed])];
  const absent = new Set(await clone.missingCommits(all));
  const tips: string[] = [];
  for (const commit of all.filter((one) => !absent.has(one)))
    tips.push(commit.length < 40 ? ((await clone.commit(commit)) as string) : commit);
  const [head] = tips;
  if (!head) return;
  const pack = await writePack(clone, { wants: tips, haves: [] }, folder);
  await archive.addHistory(origin.id, { tips, head }, pack);
}
