import { constants } from "node:fs";
import { open } from "node:fs/promises";

export const LARGEST_REPORT = 128 * 2 ** 20;

/** Reads a file that the code under test could have replaced. A link, a pipe or an oversized file reads as empty. */
export async function readReport(path: string): Promise<string> {
  await using file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(
    () => null,
  );
  const stats = await file?.stat();
  return file && stats?.isFile() && stats.size <= LARGEST_REPORT ? await file.readFile("utf8") : "";
}
