import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { expandHome } from "../agents/hosting/command-programs.ts";
import { benchmarkHash, type Origin } from "../core/benchmark.ts";
import { UserError } from "../core/errors.ts";
import { hashBytes } from "../core/hash.ts";
import { valueAt } from "../core/json.ts";
import { sum } from "../core/metric.ts";
import { withoutUserInfo } from "../core/redact.ts";
import type { Task } from "../core/task.ts";
import { count, some } from "../core/words.ts";
import { download } from "../formats/download.ts";
import type { Importer, Importing } from "../formats/importer.ts";
import { readRows } from "../formats/json-rows.ts";
import { hasRowFiles, rowFiles } from "../formats/row-files.ts";
import { sweQa } from "../formats/swe-qa/import-questions.ts";
import { swrBench } from "../formats/swr-bench/import-instance.ts";
import { headOf, locate, URL_LIKE } from "../repository/locate.ts";
import type { Bench } from "./bench.ts";
import { checkName, saveBenchmark } from "./building/save-benchmark.ts";
import { methodOf } from "./method.ts";
import { listTasks, type TaskChoice, type TaskList } from "./tasks.ts";

const IMPORTERS: Importer[] = [swrBench, sweQa];
const COMPLAINT = {
  code: "bad-dataset",
  next: `Give a file in the format of ${IMPORTERS.map(({ name }) => name).join(" or ")}, or that name for the official copy.`,
};

export interface ImportOptions extends TaskChoice {
  /** The default is the format's name. */
  name?: string | undefined;
  /** For an `owner/name`, a clone or a git URL to take its commits from, in place of GitHub. */
  repositories?: Record<string, string> | undefined;
}

/** Makes a benchmark of a file or a folder, or of the official set of that name. No repository is cloned. */
export async function importBenchmark(
  bench: Bench,
  source: string,
  { name, ids, ignoreIds = [], repositories = {} }: ImportOptions,
): Promise<TaskList> {
  if (name !== undefined) checkName(name);
  const method = await methodOf(bench, {});
  const places = await placesOf(bench, repositories);
  const files = await filesOf(bench, source);
  const notes = new Set<string>();
  const importing: Importing = {
    ...{ method, complaint: COMPLAINT, note: (text) => void notes.add(text) },
    blobs: { put: (bytes) => bench.store.blobs.put(bytes), get: (hash) => bench.store.blobs.get(hash) },
    async given(wanted) {
      const [name, place] = [...places].find(([one]) => isCalled(one, wanted)) ?? [];
      return name && place ? { name, commit: await headOf(await locate(place, bench.cache)) } : undefined;
    },
  };

  const [tasks, origins, seen] = [[] as Task[], new Map<string, Origin>(), new Map<string, string>()];
  let importer: Importer | undefined;
  let repeated = 0;
  for (const file of files) {
    let instanceOf: ReturnType<Importer["open"]> | undefined;
    for await (const row of readRows(file, COMPLAINT)) {
      bench.signal?.throwIfAborted();
      importer ??= IMPORTERS.find(({ marks }) => marks.some((field) => valueAt(row.value, field) !== undefined));
      if (!importer)
        throw new UserError(
          COMPLAINT.code,
          `${file}, ${row.place}: this is no instance of a known set.`,
          COMPLAINT.next,
        );
      instanceOf ??= importer.open(file, importing);
      const [{ id, read }, hash] = [instanceOf(row), hashBytes(row.text)];
      if ((ids && !ids.includes(id)) || ignoreIds.includes(id)) continue;
      if (seen.has(id) && seen.get(id) !== hash)
        throw new UserError(
          COMPLAINT.code,
          `${file}, ${row.place}: ${id} is there twice, and the two differ.`,
          "Take one of them out.",
        );
      if (seen.has(id)) {
        repeated++;
        continue;
      }
      const { repository, location, task } = await read();
      const origin = originOf(repository, location, places);
      seen.set(id, hash);
      origins.set(origin.id, origin);
      tasks.push({ ...task, kind: importer.kind, repository: origin.id });
    }
  }
  for (const text of notes) bench.progress({ type: "note", text });

  const unknown = ids?.filter((id) => !seen.has(id) && !ignoreIds.includes(id)) ?? [];
  if (unknown.length > 0)
    throw new UserError("unknown-task", `${source} has no instance ${some(unknown)}.`, "Check the ids.");
  if (!importer || tasks.length === 0)
    throw new UserError(COMPLAINT.code, `${source} holds no instance to import.`, COMPLAINT.next);
  const names = [...origins.values()].map((origin) => origin.name);
  const unused = [...places.keys()].filter((repository) => !names.some((one) => isCalled(one, repository)));
  if (unused.length > 0)
    bench.progress({ type: "note", text: `No instance is of ${some(unused)}. They are of ${some(names, 20)}.` });
  if (repeated > 0)
    bench.progress({ type: "note", text: `Left out ${count(repeated, "row")} that repeat an earlier one.` });
  const benchmark = {
    ...{ name: name ?? importer.name, kind: importer.kind, hash: benchmarkHash(tasks), origins: [...origins.values()] },
    ...{ candidates: tasks.length, sample: false, tasks, dropped: [] },
  };
  saveBenchmark(bench, benchmark);
  return listTasks(benchmark);
}

/** The files of the official set of that name, unless there is such a file or folder. */
async function filesOf({ progress, cache, signal }: Bench, source: string): Promise<string[]> {
  const official = IMPORTERS.find(({ name }) => name === source)?.official;
  const isHere = official && existsSync(source) && (statSync(source).isFile() || hasRowFiles(source));
  if (!official?.[0] || isHere) return rowFiles(source, COMPLAINT);
  const from =
    official.length > 1 ? `${count(official.length, "file")} from ${dirname(official[0].url)}` : official[0].url;
  const megabytes = Math.ceil(sum(official.map(({ bytes }) => bytes)) / 1e6);
  progress({ type: "note", text: `Taking ${from} (${megabytes} MB), downloaded once.` });
  const files: string[] = [];
  for (const one of official) files.push(await download(one, cache, signal));
  return files;
}

/** Whether two names are the same, or one is the last part of the other. */
function isCalled(a: string, b: string): boolean {
  const [one, other] = [`/${a.toLowerCase()}`, `/${b.toLowerCase()}`];
  return one.endsWith(other) || other.endsWith(one);
}

/** By the name in lower case. A path is checked now, and a URL when it is first needed. */
async function placesOf({ cache }: Bench, repositories: Record<string, string>): Promise<Map<string, string>> {
  const places = new Map<string, string>();
  for (const [name, place] of Object.entries(repositories)) {
    const path = resolve(expandHome(place));
    places.set(
      name.toLowerCase(),
      URL_LIKE.test(place) ? withoutUserInfo(place) : (await locate(path, cache)).location,
    );
  }
  return places;
}

/** Its id comes from its name, since its first commit is not known without a clone. */
function originOf(name: string, location: string | undefined, places: Map<string, string>): Origin {
  const usual = /^[\w-]+\/[\w.-]+$/.test(name) ? `https://github.com/${name}` : "";
  const given = places.get(name.toLowerCase()) ?? [...places].find(([one]) => isCalled(one, name))?.[1];
  return { id: hashBytes(name.toLowerCase()).slice(0, 40), name, location: given ?? location ?? usual };
}
