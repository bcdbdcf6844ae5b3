import type { IdChoice } from "../benchmarks/choose-tasks.ts";
import { checkName, saveBenchmark } from "../benchmarks/save-benchmark.ts";
import { hashBytes, hashData } from "../common/hash.ts";
import { valueAt } from "../common/json.ts";
import { count, some } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { protocolOf } from "../context/protocol.ts";
import { type Benchmark, benchmarkHash, type Origin, variantText } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import type { Task } from "../domain/task.ts";
import { type Dataset, openDataset } from "../exchange/importing/open-dataset.ts";
import { isCalled, originOf, placesOf } from "../exchange/importing/origins.ts";
import { readArchive } from "../exchange/importing/read-archive.ts";
import type { Importer, Importing } from "../formats/importer.ts";
import { sweBench } from "../formats/swe-bench/import-instance.ts";
import { SET_NAMES } from "../formats/swe-bench/sets.ts";
import { sweQa } from "../formats/swe-qa/import-questions.ts";
import { swrBench } from "../formats/swr-bench/import-instance.ts";
import { headOf, locate } from "../repository/locate.ts";
import { Archive } from "../store/archive.ts";
import { KeyCache } from "../store/key-cache.ts";
import { listTasks, type TaskList } from "./tasks.ts";

const IMPORTERS: Importer[] = [swrBench, sweQa, sweBench];
const COMPLAINT = {
  code: "bad-dataset",
  next: `Give an archive, a file in the format of SWE-bench, SWR-Bench or SWE-QA, or name a set: ${SET_NAMES.join(", ")}, swr-bench or swe-qa.`,
};

export interface ImportOptions extends IdChoice {
  /** The default is the set's name, or else the format's. */
  name?: string | undefined;
  /** For an `owner/name`, a clone or a git URL to take its commits from, in place of GitHub. */
  repositories?: Record<string, string> | undefined;
  /** Of a set on the Hub, a folder of Parquet files or a task repository. The default is `test`. */
  split?: string | undefined;
  /** Of a task repository that holds several. */
  dataset?: string | undefined;
  /** @internal Leave a benchmark of that name as it is if it has other tasks, and take another name. */
  beside?: boolean | undefined;
}

/** Makes a benchmark of a file or a folder, or of the public set of that name. No repository is cloned. */
export async function importBenchmark(context: Context, source: string, options: ImportOptions): Promise<TaskList> {
  const { name, ids, ignoreIds = [], repositories = {} } = options;
  if (name !== undefined) checkName(name);
  const method = await protocolOf(context, {});
  const places = await placesOf(context, repositories);
  if (await Archive.isIn(source)) {
    if (ids || ignoreIds.length > 0)
      throw new UserError("wrong-usage", "An archive is imported whole.", "Give --ids to `run` or `report` instead.");
    return listTasks(context, await readArchive(context, source, name, places));
  }
  const dataset = await openDataset(context, source, options, { importers: IMPORTERS, complaint: COMPLAINT });
  const notes = new Set<string>();
  const importing: Importing = {
    method,
    complaint: COMPLAINT,
    note: (text) => void notes.add(text),
    blobs: { put: (bytes) => context.store.blobs.put(bytes), get: (hash) => context.store.blobs.get(hash) },
    async given(wanted) {
      const [name, place] = [...places].find(([one]) => isCalled(one, wanted)) ?? [];
      return name && place ? { name, commit: await headOf(await locate(place, context.cache)) } : undefined;
    },
  };
  const isWanted = (id: string) => (ids?.includes(id) ?? true) && !ignoreIds.includes(id);
  const { importer, tasks, origins, digests } = await readInstances(context, dataset, importing, isWanted, places);

  const unknown = ids?.filter((id) => !digests.has(id) && !ignoreIds.includes(id)) ?? [];
  if (unknown.length > 0)
    throw new UserError("unknown-task", `${source} has no instance ${some(unknown)}.`, "Check the ids.");
  if (!importer || tasks.length === 0)
    throw new UserError(COMPLAINT.code, `${source} holds no instance to import.`, COMPLAINT.next);
  const names = origins.map((origin) => origin.name);
  const unused = [...places.keys()].filter((repository) => !names.some((one) => isCalled(one, repository)));
  if (unused.length > 0) notes.add(`No instance is of ${some(unused)}. They are of ${some(names, 20)}.`);

  const set = importer.setWith?.([...digests.keys()]) ?? (dataset.isOfficial ? dataset.label : undefined);
  const variant = { name: set ?? dataset.label, hash: hashData([...digests].sort()), instances: digests.size };
  const stored = (one: string) => (context.benchmarkNames().includes(one) ? context.benchmark(one) : undefined);
  const usual = name ?? set ?? importer.name;
  // A set that has no variants is known by its tasks alone.
  const isSame = (one: Benchmark) =>
    one.tasks.length === tasks.length &&
    (importer.setWith ? one.variant?.hash === variant.hash : essenceOfAll(one.tasks) === essenceOfAll(tasks));
  const taken = stored(usual);
  const called = options.beside && taken && !isSame(taken) ? `${usual}-${variant.hash.slice(0, 8)}` : usual;
  const earlier = stored(called);
  const kept = earlier?.variant?.hash === variant.hash ? keepingAttempts(tasks, earlier.tasks) : tasks;
  const benchmark = {
    name: called,
    kind: importer.kind,
    hash: benchmarkHash(kept),
    origins,
    candidates: kept.length,
    sample: false,
    tasks: kept,
    dropped: [],
    ...(importer.setWith && { variant }),
  };
  refuseMixing(context, benchmark, earlier?.variant);
  const located = earlier && (earlier.variant || (options.beside && isSame(earlier))) ? earlier.origins : [];
  for (const origin of origins.filter(({ name }) => ![...places.keys()].some((one) => isCalled(name, one))))
    origin.location = located.find(({ id }) => id === origin.id)?.location ?? origin.location;
  for (const text of [...notes, ...(importer.warningsOf?.(tasks) ?? [])]) context.progress({ type: "note", text });
  return listTasks(context, saveBenchmark(context, benchmark));
}

/** `digests` has every instance of the set, wanted or not. */
async function readInstances(
  { signal }: Context,
  { files }: Dataset,
  importing: Importing,
  isWanted: (id: string) => boolean,
  places: Map<string, string>,
) {
  const tasks = [] as Task[];
  const origins = new Map<string, Origin>();
  const digests = new Map<string, string>();
  let importer: Importer | undefined;
  const shelf = new KeyCache();
  let repeated = 0;
  for (const { file, rows } of files) {
    let instanceOf: ReturnType<Importer["open"]> | undefined;
    for await (const row of rows) {
      signal?.throwIfAborted();
      const wrong = (text: string, next: string) =>
        new UserError(COMPLAINT.code, `${file}, ${row.place}: ${text}`, next);
      importer ??= IMPORTERS.find(({ marks }) => marks.some((field) => valueAt(row.value, field) !== undefined));
      if (!importer) throw wrong("this is no instance of a known set.", COMPLAINT.next);
      instanceOf ??= importer.open(file, importing);
      const { id, read, digest = hashBytes(row.text) } = instanceOf(row);
      const earlier = digests.get(id);
      digests.set(id, digest);
      if (!isWanted(id)) continue;
      if (earlier && earlier !== digest)
        throw wrong(`${id} is there twice, and the two differ.`, "Take one of them out.");
      if (earlier) {
        repeated++;
        continue;
      }
      const { repository, location, task } = await read();
      const origin = originOf(repository, location, places);
      origins.set(origin.id, origin);
      tasks.push(shelf.keep({ ...task, kind: importer.kind, repository: origin.id }, row.text.length));
    }
  }
  if (repeated > 0) importing.note(`Left out ${count(repeated, "row")} that repeat an earlier one.`);
  return { importer, tasks, origins: [...origins.values()], digests };
}

/** What a task is graded by, whatever edits were made to its brief. */
function essence({ id, key, brief, original = brief, base }: Task): string {
  return hashData([id, original, base, { ...(key as object), row: undefined, hints: undefined }]);
}

const essenceOfAll = (tasks: Task[]) => hashData(tasks.map(essence).sort());

/** Another copy of a set may spell a row otherwise. A task that is graded alike stays as it was, and so keeps its attempts. */
function keepingAttempts(tasks: Task[], earlier: Task[]): Task[] {
  const known = new Map(earlier.map((task) => [essence(task), task]));
  return tasks.map((task) => known.get(essence(task)) ?? task);
}

/** The sets get revised, and a revision flips verdicts. Runs on two would otherwise stand in one table. */
function refuseMixing(context: Context, { name, variant }: Benchmark, earlier: Benchmark["variant"]): void {
  if (!earlier || earlier.hash === variant?.hash || context.store.runs(name).length === 0) return;
  throw new UserError(
    "other-variant",
    `"${name}" has runs on ${variantText(earlier)}, and this is ${variant ? variantText(variant) : "another set"}. Their scores cannot be compared.`,
    "Give it another --name.",
  );
}
