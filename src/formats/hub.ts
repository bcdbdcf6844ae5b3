import { basename } from "node:path";
import { z } from "zod";
import { listSome } from "../common/words.ts";
import { Fault, messageOf, UserError } from "../domain/errors.ts";
import { follow } from "../system/http.ts";
import type { Pinned } from "./download.ts";

const Listing = z.object({
  sha: z.string(),
  siblings: z.array(
    z.object({
      rfilename: z.string(),
      lfs: z.object({ sha256: z.string().regex(/^\w{64}$/), size: z.number() }).nullish(),
    }),
  ),
});

/** The split that a Parquet file holds: `test` for `data/test-00000-of-00001.parquet` and for `set.test.parquet`. */
export function splitOf(path: string): string | undefined {
  return /([^.]+?)(-\d{5}-of-\d{5}(-\w+)?)?\.parquet$/.exec(basename(path))?.[1];
}

/** What a split of a set is called here, such as `lite` for the test split and `lite-dev` for another. */
export function splitName(set: string, split: string): string {
  return split === "test" ? set : `${set}-${split}`;
}

/** The files that hold a split. The default is the only split, or else `test`. */
export function filesOfSplit(
  paths: string[],
  split: string | undefined,
  source: string,
): { split: string; paths: string[] } {
  const splits = [...new Set(paths.flatMap((path) => splitOf(path) ?? []))];
  const chosen = split ?? (splits.length === 1 ? (splits[0] as string) : "test");
  if (splits.includes(chosen)) return { split: chosen, paths: paths.filter((path) => splitOf(path) === chosen).sort() };
  const next =
    splits.length > 0 ? `Give --split with one of: ${listSome(splits, 20)}.` : "Download it, and import its file.";
  throw new UserError("unknown-split", `${source} has no Parquet file of the split "${chosen}".`, next);
}

/** The files of one split of a dataset on the Hugging Face Hub, or at `HF_ENDPOINT`. `name` may end in `@REVISION`. */
export async function hubFiles(
  name: string,
  split: string | undefined,
  signal: AbortSignal | undefined,
): Promise<{ split: string; files: Pinned[] }> {
  const { HF_ENDPOINT, HF_TOKEN } = process.env;
  const [repository = "", revision = "main"] = name.split("@");
  const root = (HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const headers: Record<string, string> = HF_TOKEN ? { authorization: `Bearer ${HF_TOKEN}` } : {};
  const failed = (why: string) =>
    new Fault("download-failed", `Cannot ask the Hub for ${name}: ${why}.`, {
      next: "Try again, or download its Parquet file another way and give that path to import.",
    });
  const url = `${root}/api/datasets/${repository}/revision/${encodeURIComponent(revision)}?blobs=true`;
  const response = await follow(url, { headers, signal }).catch((error: Error) => {
    throw signal?.aborted ? error : failed(messageOf(error.cause ?? error));
  });
  const listing = Listing.safeParse(await response.json().catch(() => undefined));
  if ([401, 403, 404].includes(response.status))
    throw new UserError(
      "unknown-dataset",
      `There is no file ${name}, and the Hub gives no such dataset (status ${response.status}).`,
      "Check the name. A private or gated dataset needs HF_TOKEN.",
    );
  if (!listing.success)
    throw failed(response.ok ? "its answer is no list of files" : `it answered with status ${response.status}`);

  const { sha, siblings } = listing.data;
  const lfsFiles = new Map(siblings.flatMap(({ rfilename, lfs }) => (lfs ? [[rfilename, lfs] as const] : [])));
  const chosen = filesOfSplit([...lfsFiles.keys()], split, name);
  const files = chosen.paths.map((path) => ({
    url: `${root}/datasets/${repository}/resolve/${sha}/${path.split("/").map(encodeURIComponent).join("/")}`,
    bytes: lfsFiles.get(path)?.size ?? 0,
    sha256: lfsFiles.get(path)?.sha256 ?? "",
    headers,
  }));
  return { split: chosen.split, files };
}
