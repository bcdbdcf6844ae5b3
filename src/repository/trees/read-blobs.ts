import { Fault } from "../../domain/errors.ts";
import { type GitOptions, git } from "../git.ts";

/** The contents of many blobs, in order, from one process. */
export async function readBlobs(options: GitOptions, ids: string[]): Promise<Buffer[]> {
  if (ids.length === 0) return [];
  const output = await git(["cat-file", "--batch", "--buffer"], { ...options, input: `${ids.join("\n")}\n` });
  let end = -1;
  return ids.map((id) => {
    const start = output.indexOf("\n", end + 1) + 1;
    const size = /^\S+ blob (\d+)\n$/.exec(output.toString("latin1", end + 1, start))?.[1];
    if (size === undefined) throw new Fault("git-failed", `The repository lacks the blob ${id}.`);
    end = start + Number(size);
    return output.subarray(start, end);
  });
}
