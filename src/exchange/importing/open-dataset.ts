import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { eitherOf } from "../../common/either-of.ts";
import { didYouMean } from "../../common/suggest.ts";
import { count, listSome } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import { sum } from "../../domain/metric.ts";
import type { Complaint } from "../../formats/complaint.ts";
import { download, type Pinned } from "../../formats/download.ts";
import { type Format, setNamesOf } from "../../formats/format.ts";
import { filesOfSplit, hubFiles, splitName, splitOf } from "../../formats/hub.ts";
import type { DatasetChoice } from "../../formats/importer.ts";
import { type Row, readRows } from "../../formats/json-rows.ts";
import { isParquet, parquetRows } from "../../formats/parquet-rows.ts";
import { hasRowFiles, rowFiles } from "../../formats/row-files.ts";
import { isFolder } from "../../system/host-paths.ts";

export interface Dataset {
  /** What to call it if its rows do not tell. */
  label: string;
  /** It is an official set, and was asked for by this label. */
  isOfficial?: boolean;
  files: { file: string; rows: AsyncIterable<Row> }[];
}

type DatasetRequest = Omit<DatasetChoice, "split"> & { split?: string | undefined };

const LARGEST_GB = 4;
const HUB_NAME = /^[\w-]+\/[\w.-]+(@[\w./-]+)?$/;

/** What an error says of a source that no format can import. */
export function datasetComplaint(formats: Format[]): Complaint {
  const titles = formats.filter(({ importer }) => importer).map(({ title }) => title);
  const sets = formats.flatMap(setNamesOf);
  return {
    code: "bad-dataset",
    next: `Give an archive, a file in the format of ${eitherOf(titles)}, or name a set: ${eitherOf(sets)}.`,
  };
}

/** Opens a task repository, a folder of Parquet files, a public set by its name, or else a file or a folder of rows. */
export async function openDataset(context: Context, source: string, request: DatasetRequest): Promise<Dataset> {
  const { formats } = context.parts;
  const importers = formats.flatMap(({ importer }) => importer ?? []);
  const complaint = datasetComplaint(formats);
  const label = basename(resolve(source));

  const repository = isFolder(source) && importers.find((one) => one.taskRepository?.isIn(source))?.taskRepository;
  if (repository) {
    const { split = "test", dataset = label } = request;
    const rows = repository.rows(source, { ...request, split }, complaint);
    return { label: splitName(dataset, split), files: [{ file: source, rows }] };
  }
  if (request.dataset)
    throw new UserError(
      "wrong-usage",
      "--dataset chooses within a task repository, and this is not one.",
      "Leave it out.",
    );

  const parquets = [source, join(source, "data")].filter(isFolder).flatMap(parquetsIn);
  if (parquets.length > 0) {
    const { split, paths } = filesOfSplit(parquets, request.split, source);
    const sets = new Set(paths.map((path) => basename(path).replace(/-\d{5}-of-.*/, "")));
    if (sets.size > 1)
      throw new UserError(
        complaint.code,
        `${source} holds several sets: ${listSome([...sets])}.`,
        "Name the file of one.",
      );
    return { label: splitName(label, split), files: await openFiles(source, paths, complaint) };
  }

  const subfolders = importers.flatMap((importer) => importer.subfolders ?? []);
  const isLocal = isFolder(source) ? hasRowFiles(source, subfolders) : existsSync(source);
  const published = isLocal ? undefined : await openPublished(context, source, request.split, complaint);
  if (published) return published;

  if (/^[\w-]+$/.test(source) && !existsSync(source)) {
    const next = didYouMean(source, formats.flatMap(setNamesOf)) + complaint.next;
    throw new UserError("unreadable-file", `There is no file or set "${source}".`, next);
  }
  if (request.split && request.split !== (splitOf(source) ?? "test"))
    context.progress({ type: "note", text: `${source} has no splits to choose from, so all of it is taken.` });
  return { label, files: await openFiles(source, rowFiles(source, complaint, subfolders), complaint) };
}

/** Downloads a format's own set or a dataset on the Hub. Returns undefined if `source` names neither. */
async function openPublished(
  context: Context,
  source: string,
  wantedSplit: string | undefined,
  complaint: Complaint,
): Promise<Dataset | undefined> {
  const { formats } = context.parts;
  const pinned = formats.find(({ name }) => name === source)?.importer?.official;
  if (pinned) return { label: source, files: await openFiles(source, await downloadAll(context, pinned), complaint) };

  const [name = "", revision] = source.split("@");
  const [set] = formats.flatMap(({ importer }) => importer?.hubSets?.find(name) ?? []);
  const isHubName = HUB_NAME.test(source) && !existsSync(dirname(source)) && !/\.(jsonl?|parquet)$/i.test(source);
  if (!set && !isHubName) return undefined;
  const onHub = [set?.onHub ?? name, revision].filter(Boolean).join("@");
  const { split, files } = await hubFiles(onHub, wantedSplit ?? (set && "test"), context.signal);
  checkSize(source, sum(files.map(({ bytes }) => bytes)));
  return {
    label: splitName(set?.name ?? name, split),
    isOfficial: set !== undefined,
    files: await openFiles(source, await downloadAll(context, files), complaint),
  };
}

function openFiles(source: string, files: string[], complaint: Complaint): Promise<Dataset["files"]> {
  checkSize(source, sum(files.map((file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0)));
  return Promise.all(
    files.map(async (file) => {
      const read = (await isParquet(file)) ? parquetRows : readRows;
      return { file, rows: read(file, complaint) };
    }),
  );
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
  return readdirSync(folder)
    .filter((name) => /^[^.].*\.parquet$/.test(name))
    .map((name) => join(folder, name));
}

async function downloadAll({ progress, cache, signal }: Context, pinned: Pinned[]): Promise<string[]> {
  const url = pinned[0]?.url ?? "";
  const what = pinned.length > 1 ? `${count(pinned.length, "file")} from ${dirname(url)}` : url;
  const megabytes = Math.ceil(sum(pinned.map(({ bytes }) => bytes)) / 1e6);
  progress({ type: "note", text: `Taking ${what} (${megabytes} MB), downloaded once.` });
  const files: string[] = [];
  for (const file of pinned) files.push(await download(file, cache, signal));
  return files;
}
