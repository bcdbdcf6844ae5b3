import { mkdir, readFile, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Provider } from "@pydantic/genai-prices";
import { z } from "zod";
import { hashData } from "../common/hash.ts";
import { parseJson } from "../common/json.ts";
import { follow } from "../system/http.ts";
import { writeAtomically } from "../system/scratch.ts";

const FRESH_MS = 24 * 3_600_000;
const TIMEOUT_MS = 5000;

/** As much of the price package's format as is needed to tell its list from some other file. */
const PriceList = z.array(z.looseObject({ id: z.string(), models: z.array(z.unknown()) })).min(1);

/** The price package's latest list, downloaded at most once a day. Where that fails, it is the last copy, or empty. */
export async function latestPriceList(url: string, cache: string): Promise<Provider[]> {
  const file = join(cache, "downloads", `prices-${hashData(url).slice(0, 16)}.json`);
  const savedAt = (await stat(file).catch(() => undefined))?.mtimeMs ?? 0;
  const saved = listIn(await readFile(file, "utf8").catch(() => ""));
  if (saved && Date.now() - savedAt < FRESH_MS) return saved;
  return (await download(url, file).catch(() => undefined)) ?? saved ?? [];
}

async function download(url: string, file: string): Promise<Provider[] | undefined> {
  const response = await follow(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const text = await response.text();
  const list = listIn(text);
  if (!list) return undefined;
  await mkdir(dirname(file), { recursive: true });
  await writeAtomically(file, text);
  return list;
}

function listIn(text: string): Provider[] | undefined {
  return PriceList.safeParse(parseJson(text)).data as Provider[] | undefined;
}
