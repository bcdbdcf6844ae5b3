import { z } from "zod";
import { isoDate } from "../../../common/dates.ts";
import { diffText } from "../../../repository/diffs/read-diff.ts";
import { PullRequest } from "../../../repository/forges/records.ts";
import { type GitOptions, gitLine } from "../../../repository/git.ts";

const Signature = z.object({ name: z.string(), email: z.string(), at: z.string() });

export const CommitRecord = z.object({
  id: z.string(),
  message: z.string(),
  author: Signature,
  committer: Signature,
  diff: z.string(),
});
export type CommitRecord = z.infer<typeof CommitRecord>;

/** Where a mined task comes from, kept so that it can be exported without the repository. */
export const Provenance = z.object({
  /** Those under review, and those that came afterwards. */
  commits: z.array(CommitRecord),
  later: z.array(CommitRecord),
  pull: PullRequest.nullable(),
});
export type Provenance = z.infer<typeof Provenance>;

export function recordOf(provenance: Provenance): { format: string; text: string } {
  return { format: "provenance", text: JSON.stringify(provenance) };
}

export async function commitRecord(options: GitOptions, id: string, diff?: string): Promise<CommitRecord> {
  const args = ["log", "-1", "--encoding=UTF-8", "--format=%an%x00%ae%x00%at%x00%cn%x00%ce%x00%ct%x00%B", id, "--"];
  const fields = (await gitLine(args, options)).split("\0");
  const signature = ([name = "", email = "", time]: string[]) => ({ name, email, at: isoDate(1000 * Number(time)) });
  return {
    id,
    message: (fields[6] ?? "").trim(),
    author: signature(fields),
    committer: signature(fields.slice(3)),
    diff: diff ?? (await diffText(options, `${id}^`, id)),
  };
}
