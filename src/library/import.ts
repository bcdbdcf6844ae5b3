import { statSync } from "node:fs";
import { resolve } from "node:path";
import { expandHome } from "../agents/hosting/command-programs.ts";
import { benchmarkHash, type Origin } from "../core/benchmark.ts";
import { UserError } from "../core/errors.ts";
import { hashBytes } from "../core/hash.ts";
import { textAt, valueAt } from "../core/json.ts";
import { withoutUserInfo } from "../core/redact.ts";
import type { Task } from "../core/task.ts";
import { count, some } from "../core/words.ts";
import { download } from "../formats/download.ts";
import type { Importer } from "../formats/importer.ts";
import { checkRow, readRows } from "../formats/json-rows.ts";
import { swrBench } from "../formats/swr-bench/import-instance.ts";
import { locate, URL_LIKE } from "../repository/locate.ts";
import type { Bench } from "./bench.ts";
import { checkName, saveBenchmark } from "./building/save-benchmark.ts";
import { methodOf } from "./method.ts";
import { listTasks, type TaskChoice, type TaskList } from "./tasks.ts";

const IMPORTERS: Importer[] = [swrBench];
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

/** Makes a benchmark of a file, or of the official set of that name. No repository is cloned. */
export async function importBenchmark(
  bench: Bench,
  source: string,
  { name, ids, ignoreIds = [], repositories = {} }: ImportOptions,
): Promise<TaskList> {
  if (name !== undefined) checkName(name);
  const method = await methodOf(bench, {});
  const places = await placesOf(bench, repositories);
  const official = statSync(source, { throwIfNoEntry: false })?.isFile()
    ? undefined
    : IMPORTERS.find((one) => one.name === source)?.official;
  if (official)
    bench.progress({
      type: "note",
      text: `Taking ${official.url} (${Math.round(official.bytes / 1e6)} MB), which is downloaded once.`,
    });
  const file = official ? await download(official, bench.cache, bench.signal) : source;

  const [tasks, origins, seen] = [[] as Task[], new Map<string, Origin>(), new Map<string, string>()];
  let importer: Importer | undefined;
  let repeated = 0;
  for await (const row of readRows(file, COMPLAINT)) {
    bench.signal?.throwIfAborted();
    importer ??= IMPORTERS.find(({ marks }) => marks.some((field) => valueAt(row.value, field) !== undefined));
    if (!importer)
      throw new UserError(COMPLAINT.code, `${file}, ${row.place}: this is no instance of a known set.`, COMPLAINT.next);
    const [id, hash] = [textAt(row.value, "instance_id").trim(), hashBytes(row.text)];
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
    const instance = checkRow(importer.row, row, file, COMPLAINT);
    const origin = originOf(instance.repo, places);
    seen.set(id, hash);
    origins.set(origin.id, origin);
    tasks.push({
      ...(await importer.task(instance, row.text, bench.store.blobs, method)),
      kind: importer.kind,
      repository: origin.id,
    });
  }

  const unknown = ids?.filter((id) => !seen.has(id) && !ignoreIds.includes(id)) ?? [];
  if (unknown.length > 0)
    throw new UserError("unknown-task", `${file} has no instance ${some(unknown)}.`, "Check the ids.");
  if (!importer || tasks.length === 0)
    throw new UserError(COMPLAINT.code, `${file} holds no instance to import.`, COMPLAINT.next);
  const names = [...origins.values()].map((origin) => origin.name);
  const unused = [...places.keys()].filter((repository) => !names.some((one) => one.toLowerCase() === repository));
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
function originOf(name: string, places: Map<string, string>): Origin {
  const usual = /^[\w-]+\/[\w.-]+$/.test(name) ? `https://github.com/${name}` : "";
  return { id: hashBytes(name.toLowerCase()).slice(0, 40), name, location: places.get(name.toLowerCase()) ?? usual };
}
