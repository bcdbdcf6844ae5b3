import { hashBytes } from "../../common/hash.ts";
import { valueAt } from "../../common/json.ts";
import { count } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import type { Origin } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import type { Format } from "../../formats/format.ts";
import type { ImportContext, Importer } from "../../formats/importer.ts";
import { KeyCache } from "../../store/key-cache.ts";
import type { Dataset } from "./open-dataset.ts";
import { originOf } from "./origins.ts";

type ImportableFormat = Format & { kind: string; importer: Importer };

export interface Instances {
  /** Undefined if the dataset has no row. */
  format: ImportableFormat | undefined;
  tasks: Task[];
  origins: Origin[];
  /** The digest of every instance in the set by its id, whether it is wanted or not. */
  digests: Map<string, string>;
}

/** Makes a task of each wanted row. The first row decides the format. */
export async function readInstances(
  { signal, parts }: Context,
  { files }: Dataset,
  importContext: ImportContext,
  isWanted: (id: string) => boolean,
  locations: Map<string, string>,
): Promise<Instances> {
  const { complaint } = importContext;
  const tasks: Task[] = [];
  const origins = new Map<string, Origin>();
  const digests = new Map<string, string>();
  const keyCache = new KeyCache();
  let format: ImportableFormat | undefined;
  let repeated = 0;
  for (const { file, rows } of files) {
    let openRow: ReturnType<Importer["open"]> | undefined;
    for await (const row of rows) {
      signal?.throwIfAborted();
      const badRow = (text: string, next: string) =>
        new UserError(complaint.code, `${file}, ${row.place}: ${text}`, next);
      format ??= formatOfRow(parts.formats, row.value);
      if (!format) throw badRow("this is no instance of a known set.", complaint.next);
      openRow ??= format.importer.open(file, importContext);
      const { id, read, digest = hashBytes(row.text) } = openRow(row);
      const earlier = digests.get(id);
      digests.set(id, digest);
      if (!isWanted(id)) continue;
      if (earlier && earlier !== digest)
        throw badRow(`${id} is there twice, and the two differ.`, "Take one of them out.");
      if (earlier) {
        repeated++;
        continue;
      }
      const { repository, location, task } = await read();
      const origin = originOf(repository, location, locations);
      origins.set(origin.id, origin);
      tasks.push(keyCache.keep({ ...task, kind: format.kind, repository: origin.id }, row.text.length));
    }
  }
  if (repeated > 0) importContext.note(`Left out ${count(repeated, "row")} that repeat an earlier one.`);
  return { format, tasks, origins: [...origins.values()], digests };
}

function formatOfRow(formats: Format[], row: unknown): ImportableFormat | undefined {
  const matching = formats
    .filter((format): format is ImportableFormat => Boolean(format.kind && format.importer))
    .filter(({ importer }) => importer.identifyingFields.some((field) => valueAt(row, field) !== undefined));
  return matching.find(({ importer }) => !importer.isFallback) ?? matching[0];
}
