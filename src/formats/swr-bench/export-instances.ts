import type { z } from "zod";
import { count } from "../../common/words.ts";
import type { Blobs } from "../../domain/blobs.ts";
import { readProposal } from "../../domain/proposal.ts";
import type { Task } from "../../domain/task.ts";
import { isTwin, ReviewKey } from "../../kinds/review/key.ts";
import { type CommitRecord, Provenance } from "../../kinds/review/mining/provenance.ts";
import { typeLabel } from "../../kinds/review/types.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import type { ExportedRow, RowSource } from "../exporter.ts";
import { type Extension, SWR_BENCH } from "./instance.ts";
import { officialTime, timelineOf } from "./timeline.ts";

/** The official scorer knows this code as functional, and as no type in particular. */
const UNTYPED = "F. Unclassified";

/** The official scorer would take a twin for a clean change, and count every point on it as false. */
export function fitsFormat({ key }: Task): boolean {
  return !isTwin(ReviewKey.parse(key));
}

/** Each task as a line of JSON. One that was imported is the very line that it came as. */
export async function* exportReviews({ benchmark, blobs, progress }: RowSource): AsyncIterable<ExportedRow> {
  const { origins } = benchmark;
  const tasks = benchmark.tasks.filter(fitsFormat);
  const twins = benchmark.tasks.length - tasks.length;
  if (twins > 0)
    progress({ type: "note", text: `Left out: ${count(twins, "repaired twin")}, which this format cannot score.` });
  for (const task of tasks) {
    const key = ReviewKey.parse(task.key);
    const record = `${await blobs.get(key.record.content)}`;
    if (key.record.format === SWR_BENCH) {
      yield { json: record };
      continue;
    }
    const repo = origins.find(({ id }) => id === task.repository)?.name ?? task.repository;
    const provenance = Provenance.parse(JSON.parse(record));
    yield { json: JSON.stringify(await instanceOf({ ...task, key }, repo, provenance, blobs)) };
  }
}

async function instanceOf(task: Task<ReviewKey>, repo: string, { commits, later, pull }: Provenance, blobs: Blobs) {
  const { source, group, findings, doubted, authors } = task.key;
  const proposal = await readProposal(task.proposal, blobs);
  const text = async (hash: string) => `${await blobs.get(hash)}`;
  const repotrial: z.infer<typeof Extension> = {
    source,
    group,
    findings,
    doubted,
    partnerOf: task.partnerOf,
    authors,
    proposal,
    change: task.change,
    flags: task.flags,
    tags: task.tags.filter((tag) => !/^(faulty|clean|source:.*)$/.test(tag)),
    posted: Object.fromEntries(
      await Promise.all(Object.entries(task.key.posted).map(async ([login, hash]) => [login, await text(hash)])),
    ),
    patch: task.proposal?.patch && (await text(task.proposal.patch)),
  };
  return {
    repo,
    instance_id: task.id,
    pr_title: proposal.title,
    pr_statement: proposal.description || proposal.title,
    change_introduced: findings.length > 0,
    base_commit: task.base,
    created_at: officialTime(task.date),
    changes: findings.map(({ type, snippet, commit, summary, raised, mended }) => ({
      change_type: type === null ? UNTYPED : typeLabel(type),
      change_introducing: { code_snippet: snippet, commit_sha: commit },
      change_discussion: {
        discussion_summary: summary,
        first_mention_timestamp: officialTime(raised.at),
        original_reviewer_comment: raised.comment,
      },
      change_resolve_info: mended && {
        code_snippet: mended.snippet,
        commit_sha: mended.commit,
        resolution_explanation: mended.explanation,
      },
    })),
    pr_commits: commits.map(commitOf),
    pr_timeline: timelineOf(
      pull,
      [...commits, ...later].map((commit) => ({ at: commit.committer.at, event: commitOf(commit) })),
    ),
    all_commits: [...commits, ...later].map(commitOf),
    repotrial,
  };
}

function commitOf({ id, message, author, committer, diff }: CommitRecord) {
  const files = parseDiff(diff).flatMap(({ path, text }) => (text ? { file: path, patch: text } : []));
  const written = officialTime(author.at);
  const committed = officialTime(committer.at);
  return {
    type: "commit",
    sha: id,
    message,
    author: author.name,
    author_email: author.email,
    author_raw_date: written,
    author_date: written,
    committer: committer.name,
    committer_email: committer.email,
    raw_date: committed,
    date: committed,
    diff_text: files.map(({ file, patch }) => `${file}\n${patch}`).join("\n"),
    diff: files,
  };
}
