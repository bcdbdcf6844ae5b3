import { join } from "node:path";
import { checkName } from "../../benchmarks/save-benchmark.ts";
import { currentRuns, placeInReport } from "../../benchmarks/stored-runs.ts";
import { CommitId, hashData } from "../../common/hash.ts";
import { count, listSome } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark, Origin } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import { named } from "../../domain/named.ts";
import { type Run, workId } from "../../domain/run.ts";
import { judgeCheckKeys } from "../../pipeline/run/check-judge.ts";
import { git } from "../../repository/git.ts";
import { URL_LIKE } from "../../repository/locate.ts";
import { Repository } from "../../repository/repository.ts";
import { addPack } from "../../repository/transfer.ts";
import { Archive } from "../../store/archive.ts";
import { copyBenchmark, versionsKnown } from "../../store/copy-benchmark.ts";
import { runRecordKey } from "../../store/run-records.ts";
import { fillOnce, scratch } from "../../system/scratch.ts";
import { locationOf } from "./origins.ts";

/** Adds an archive's benchmark to the store. If it is there already, adds what it lacks. `locations` are by repository name. */
export async function readArchive(
  context: Context,
  file: string,
  wanted: string | undefined,
  locations: Map<string, string>,
): Promise<Benchmark> {
  await using work = await scratch(join(context.cache, "workspaces"));
  using archive = await Archive.open(file, work.path, context.signal);
  const [name = ""] = archive.store.benchmarkNames();
  const { kind, origins, hash, version = 1 } = archive.store.benchmark(name) ?? {};
  if (!kind || !origins?.every(({ id }) => CommitId.safeParse(id).success))
    throw new UserError("bad-archive", `${file} holds no benchmark that can be read.`, "Export it anew.");
  named(context.parts.kinds, kind, "kind");
  const request = { name, as: checkName(wanted ?? name), version };
  const isNew = versionsKnown(archive.store, context.store, request) < version;

  const localCopies = new Map<string, string | undefined>();
  for (const origin of origins)
    localCopies.set(origin.id, locationOf(origin.name, locations) ?? (await unpackHistory(context, archive, origin)));
  const relocate = ({ id, name, location }: Origin): Origin => {
    const url = URL_LIKE.test(location) ? location : "";
    const local = localCopies.get(id);
    return context.store.portable({
      id,
      name,
      location: local ?? url,
      fromArchive: true,
      ...(local && url && { remote: url }),
    });
  };
  const copied = copyBenchmark(archive.store, context.store, {
    ...request,
    withRuns: true,
    relocate,
    namedKeys: (run) => [runRecordKey(run), ...judgeCheckKeys(run)],
  });

  // An archive that was read before may now come with its commits, or with a place for them.
  let benchmark = context.benchmark(request.as);
  const placed = benchmark.origins.map((origin) => {
    const location = locationOf(origin.name, locations) ?? (origin.location || localCopies.get(origin.id));
    return { ...origin, location: location ?? "" };
  });
  if (!isNew && hashData(placed) !== hashData(benchmark.origins)) {
    context.store.saveBenchmark({ ...benchmark, origins: placed });
    benchmark = context.benchmark(request.as);
  }
  const notes = importNotes(context, benchmark, { hash, runs: archive.store.runs(name) }, copied);
  for (const text of notes) context.progress({ type: "note", text });
  return benchmark;
}

function importNotes(
  context: Context,
  benchmark: Benchmark,
  archived: { hash: string | undefined; runs: { run: Run }[] },
  copied: ReturnType<typeof copyBenchmark>,
): string[] {
  const { name } = benchmark;
  const notes: string[] = [];
  if (benchmark.hash !== archived.hash) {
    let version = benchmark.version ?? 1;
    while (version > 1 && context.store.benchmark(name, version)?.hash !== archived.hash) version--;
    notes.push(`The archive's tasks are ${name}@${version} here. "${name}" stays your later version.`);
  }
  const hidden = agentsWithOtherRuns(context, benchmark, archived.runs);
  if (hidden.length > 0)
    notes.push(
      `The archive ran ${listSome(hidden)} with another version, model or setting than you did. The report keeps your run. Another --name shows the archive's.`,
    );
  if (copied.runs > 0) notes.push(`Took in ${count(copied.attempts, "new attempt")} of ${count(copied.runs, "run")}.`);
  if (copied.conflicts > 0)
    notes.push(
      `Kept your own version of ${count(copied.conflicts, "attempt")} of the archive. Another --name keeps both.`,
    );
  const missing = benchmark.origins.filter(({ location }) => location === "").map((origin) => origin.name);
  if (missing.length > 0)
    notes.push(
      `The archive has no commits of ${listSome(missing)}. To run agents, import it again with --repo ${missing[0]}=PATH.`,
    );
  return notes;
}

/** The agents for which the report shows another run than the archive's latest. */
function agentsWithOtherRuns(context: Context, benchmark: Benchmark, archived: { run: Run }[]): string[] {
  const latest = new Map(
    archived.map(({ run }) => [placeInReport(run), workId({ ...run, benchmark: benchmark.name })]),
  );
  const others = currentRuns(context, benchmark).filter(
    ({ run }) => (latest.get(placeInReport(run)) ?? workId(run)) !== workId(run),
  );
  return [...new Set(others.map(({ run }) => run.agent))];
}

/** The commits go into the store's folder and not the cache, since they may be the only copy. */
async function unpackHistory({ storeFolder }: Context, archive: Archive, { id, location }: Origin) {
  const packed = archive.history(id);
  if (!packed) return undefined;
  const head = CommitId.parse(packed.head);
  const tips = CommitId.array().parse(packed.tips);
  return fillOnce(join(storeFolder, "repositories", `${hashData(packed).slice(0, 16)}.git`), async (cwd) => {
    const format = `--object-format=${head.length === 64 ? "sha256" : "sha1"}`;
    await git(["init", "--quiet", "--bare", "--template=", "--initial-branch=main", format], { cwd });
    const repository = new Repository(cwd);
    await addPack(repository, tips, async (start) => archive.piece(id, start));
    await git(["update-ref", "refs/heads/main", head], repository.options);
    // Submodules and large files are looked for from there.
    if (URL_LIKE.test(location)) await git(["config", "remote.origin.url", location], repository.options);
  });
}
