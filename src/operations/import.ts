import type { IdChoice } from "../benchmarks/choose-tasks.ts";
import { checkName, saveBenchmark } from "../benchmarks/save-benchmark.ts";
import { listTasks, type TaskList } from "../benchmarks/task-list.ts";
import { hashData } from "../common/hash.ts";
import { listSome } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { protocolOf } from "../context/protocol.ts";
import { type Benchmark, benchmarkHash, type Origin, type Variant, variantText } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import type { Task } from "../domain/task.ts";
import { datasetComplaint, openDataset } from "../exchange/importing/open-dataset.ts";
import { checkLocations, isSameRepository, locationOf } from "../exchange/importing/origins.ts";
import { readArchive } from "../exchange/importing/read-archive.ts";
import { readInstances } from "../exchange/importing/read-instances.ts";
import type { ImportContext } from "../formats/importer.ts";
import { headOf, locate } from "../repository/locate.ts";
import { Archive } from "../store/archive.ts";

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

/** A dataset's tasks, before they are compared with what the store holds. */
interface ImportedSet {
  defaultName: string;
  kind: string;
  tasks: Task[];
  origins: Origin[];
  variant: Variant;
  /** Only the benchmarks of a format whose sets come in several versions record their variant. */
  recordsVariant: boolean;
  notes: string[];
}

/** Makes a benchmark of a file or a folder, or of the public set of that name. No repository is cloned. */
export async function importBenchmark(context: Context, source: string, options: ImportOptions): Promise<TaskList> {
  const { name, ids, ignoreIds = [], repositories = {} } = options;
  if (name !== undefined) checkName(name);
  const method = await protocolOf(context, {});
  const locations = await checkLocations(context, repositories);
  if (await Archive.isIn(source)) {
    if (ids || ignoreIds.length > 0)
      throw new UserError("wrong-usage", "An archive is imported whole.", "Give --ids to `run` or `report` instead.");
    return listTasks(context, await readArchive(context, source, name, locations));
  }
  const set = await readSet(context, source, options, method, locations);
  const benchmark = benchmarkOf(context, set, options, locations);
  for (const text of set.notes) context.progress({ type: "note", text });
  return listTasks(context, saveBenchmark(context, benchmark));
}

async function readSet(
  context: Context,
  source: string,
  options: ImportOptions,
  method: ImportContext["method"],
  locations: Map<string, string>,
): Promise<ImportedSet> {
  const { ids, ignoreIds = [] } = options;
  const complaint = datasetComplaint(context.parts.formats);
  const dataset = await openDataset(context, source, options);
  const notes = new Set<string>();
  const importContext: ImportContext = {
    method,
    complaint,
    note: (text) => void notes.add(text),
    // The store is opened only when a row needs it, so that a refused file leaves none behind.
    blobs: { put: (bytes) => context.store.blobs.put(bytes), get: (hash) => context.store.blobs.get(hash) },
    async userClone(wanted) {
      const [name, location] = [...locations].find(([name]) => isSameRepository(name, wanted)) ?? [];
      if (!name || !location) return undefined;
      return { name, commit: await headOf(await locate(location, context.cache)) };
    },
  };
  const isWanted = (id: string) => (ids?.includes(id) ?? true) && !ignoreIds.includes(id);
  const { format, tasks, origins, digests } = await readInstances(context, dataset, importContext, isWanted, locations);

  const unknown = ids?.filter((id) => !digests.has(id) && !ignoreIds.includes(id)) ?? [];
  if (unknown.length > 0)
    throw new UserError("unknown-task", `${source} has no instance ${listSome(unknown)}.`, "Check the ids.");
  if (!format || tasks.length === 0)
    throw new UserError(complaint.code, `${source} holds no instance to import.`, complaint.next);
  const names = origins.map(({ name }) => name);
  const unused = [...locations.keys()].filter((given) => !names.some((name) => isSameRepository(name, given)));
  if (unused.length > 0) notes.add(`No instance is of ${listSome(unused)}. They are of ${listSome(names, 20)}.`);

  const { variants, warningsOf } = format.importer;
  const officialName = variants?.nameOf([...digests.keys()]) ?? (dataset.isOfficial ? dataset.label : undefined);
  return {
    defaultName: officialName ?? format.name,
    kind: format.kind,
    tasks,
    origins,
    variant: { name: officialName ?? dataset.label, hash: hashData([...digests].sort()), instances: digests.size },
    recordsVariant: variants !== undefined,
    notes: [...notes, ...(warningsOf?.(tasks) ?? [])],
  };
}

/** The benchmark to save. It keeps what still holds of an earlier import under the same name. */
function benchmarkOf(
  context: Context,
  set: ImportedSet,
  { name: wantedName = set.defaultName, beside }: ImportOptions,
  locations: Map<string, string>,
): Benchmark {
  const { variant } = set;
  const stored = (name: string) => (context.benchmarkNames().includes(name) ? context.benchmark(name) : undefined);
  const namesake = stored(wantedName);
  const needsOtherName = beside && namesake && !holdsSet(namesake, set);
  const name = needsOtherName ? `${wantedName}-${variant.hash.slice(0, 8)}` : wantedName;
  const earlier = stored(name);

  const tasks = earlier?.variant?.hash === variant.hash ? keepingAttempts(set.tasks, earlier.tasks) : set.tasks;
  const keepsLocations = earlier && (earlier.variant || (beside && holdsSet(earlier, set)));
  const origins = set.origins.map((origin) => {
    if (!keepsLocations || locationOf(origin.name, locations)) return origin;
    const known = earlier.origins.find(({ id }) => id === origin.id);
    return { ...origin, location: known?.location ?? origin.location };
  });
  const benchmark = {
    name,
    kind: set.kind,
    hash: benchmarkHash(tasks),
    origins,
    candidates: tasks.length,
    sample: false,
    tasks,
    dropped: [],
    ...(set.recordsVariant && { variant }),
  };
  refuseMixing(context, benchmark, earlier?.variant);
  return benchmark;
}

function holdsSet(benchmark: Benchmark, { tasks, variant, recordsVariant }: ImportedSet): boolean {
  if (benchmark.tasks.length !== tasks.length) return false;
  if (recordsVariant) return benchmark.variant?.hash === variant.hash;
  const hashOfAll = (all: Task[]) => hashData(all.map(gradingHash).sort());
  return hashOfAll(benchmark.tasks) === hashOfAll(tasks);
}

/** A hash of what a task is graded by, whatever edits were made to its brief. */
function gradingHash({ id, key, brief, original = brief, base }: Task): string {
  return hashData([id, original, base, { ...(key as object), row: undefined, hints: undefined }]);
}

/** Another copy of a set may spell a row otherwise. A task that is graded alike stays as it was, and so keeps its attempts. */
function keepingAttempts(tasks: Task[], earlier: Task[]): Task[] {
  const known = new Map(earlier.map((task) => [gradingHash(task), task]));
  return tasks.map((task) => known.get(gradingHash(task)) ?? task);
}

/** The sets get revised, and a revision changes verdicts. Runs on two revisions must not share one table. */
function refuseMixing(context: Context, { name, variant }: Benchmark, earlier: Variant | undefined): void {
  if (!earlier || earlier.hash === variant?.hash || context.store.runs(name).length === 0) return;
  throw new UserError(
    "other-variant",
    `"${name}" has runs on ${variantText(earlier)}, and this is ${variant ? variantText(variant) : "another set"}. Their scores cannot be compared.`,
    "Give it another --name.",
  );
}
