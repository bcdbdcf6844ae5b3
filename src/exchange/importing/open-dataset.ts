import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { didYouMean } from "../../common/suggest.ts";
import { count, some } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import { sum } from "../../domain/metric.ts";
import { download, type Pinned } from "../../formats/download.ts";
import { hubFiles, ofSplit, splitOf } from "../../formats/hub.ts";
import type { Importer } from "../../formats/importer.ts";
import { type Complaint, type Row, readRows } from "../../formats/json-rows.ts";
import { isParquet, parquetRows } from "../../formats/parquet-rows.ts";
import { hasRowFiles, rowFiles } from "../../formats/row-files.ts";
import { SET_NAMES, setNamed, splitName } from "../../formats/swe-bench/sets.ts";
import { type DatasetChoice, isTaskRepository, taskRows } from "../../formats/swe-bench/task-repository.ts";
import { isFolder } from "../../system/write-output.ts";

export interface Dataset {
  /** What to call it if its rows do not tell. */
  label: string;
  /** It is an official set, asked for by this name. */
  isOfficial?: boolean;
  files: { file: string; rows: AsyncIterable<Row> }[];
}

const LARGEST_GB = 4;
const ON_HUB = /^[\w-]+\/[\w.-]+(@[\w./-]+)?$/;

/** The rows of a file or a folder, or else of the public set of that name. */
export async function openDataset(
  context: Context,
  source: string,
  wanted: Omit<DatasetChoice, "split"> & { split?: string | undefined },
  { importers, complaint }: { importers: Importer[]; complaint: Complaint },
): Promise<Dataset> {
  const read = (files: string[]) => {
    checkSize(source, sum(files.map((file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0)));
    return Promise.all(
      files.map(async (file) => ({ file, rows: ((await isParquet(file)) ? parquetRows : readRows)(file, complaint) })),
    );
  };
  const label = basename(resolve(source));
  if (isFolder(source) && isTaskRepository(source)) {
    const { split = "test", dataset = label } = wanted;
    const files = [{ file: source, rows: taskRows(source, { ...wanted, split }, complaint) }];
    return { label: splitName(dataset, split), files };
  }
  if (wanted.dataset)
    throw new UserError(
      "wrong-usage",
      "--dataset chooses within a task repository, and this is none.",
      "Leave it out.",
    );
  const parquets = [source, join(source, "data")].filter(isFolder).flatMap(parquetsIn);
  if (parquets.length > 0) {
    const { split, paths } = ofSplit(parquets, wanted.split, source);
    const sets = new Set(paths.map((path) => basename(path).replace(/-\d{5}-of-.*/, "")));
    if (sets.size > 1)
      throw new UserError(complaint.code, `${source} holds several sets: ${some([...sets])}.`, "Name the file of one.");
    return { label: splitName(label, split), files: await read(paths) };
  }

  const isHere = existsSync(source) && (!statSync(source).isDirectory() || hasRowFiles(source));
  const pinned = isHere ? [] : (importers.find(({ name }) => name === source)?.official ?? []);
  if (pinned.length > 0) return { label, files: await read(await fetched(context, pinned)) };
  const [name = "", revision] = source.split("@");
  const set = isHere ? undefined : setNamed(name);
  const isOnHub = !existsSync(dirname(source)) && ON_HUB.test(source) && !/\.(jsonl?|parquet)$/i.test(source);
  if (!set && !isOnHub) {
    if (/^[\w-]+$/.test(source) && !existsSync(source)) {
      const names = [...SET_NAMES, ...importers.flatMap(({ name, official }) => (official ? name : []))];
      const next = didYouMean(source, names) + complaint.next;
      throw new UserError("unreadable-file", `There is no file or set "${source}".`, next);
    }
    if (wanted.split && wanted.split !== (splitOf(source) ?? "test"))
      context.progress({ type: "note", text: `${source} has no splits to choose from, so all of it is taken.` });
    return { label, files: await read(rowFiles(source, complaint)) };
  }
  const onHub = [set?.onHub ?? name, revision].filter(Boolean).join("@");
  const { split, files } = await hubFiles(onHub, wanted.split ?? (set && "test"), context.signal);
  checkSize(source, sum(files.map(({ bytes }) => bytes)));
  return {
    label: splitName(set?.name ?? name, split),
    isOfficial: set !== undefined,
    files: await read(await fetched(context, files)),
  };
}

function checkSize(source: string, bytes: number): void {
  if (bytes > LARGEST_GB * 2 ** 30)
    throw new UserError(
      "file-too-large",
      `${source} is larger than ${LARGEST_GB} GB.`,
      "Import it in parts, each under its own --name.",
    );
}

function parquetsIn(folder: string): string[] {
  return readdirSync(folder).flatMap((name) => (/^[^.].*\.parquet$/.test(name) ? join(folder, name) : []));
}

async function fetched({ progress, cache, signal }: Context, pinned: Pinned[]): Promise<string[]> {
  const url = pinned[0]?.url ?? "";
  const from = pinned.length > 1 ? `${count(pinned.length, "file")} from ${dirname(url)}` : url;
  const megabytes = Math.ceil(sum(pinned.map(({ bytes }) => bytes)) / 1e6);
  progress({ type: "note", text: `Taking ${from} (${megabytes} MB), downloaded once.` });
  const files: string[] = [];
  for (const one of pinned) files.push(await download(one, cache, signal));
  return files;
}
