import { z } from "zod";
import type { Blobs } from "../../../domain/blobs.ts";
import type { Proposal, Proposed } from "../../../domain/proposal.ts";
import type { Task } from "../../../domain/task.ts";
import { parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { fill, promptOf } from "../../../settings/prompts.ts";
import type { Protocol } from "../../../settings/protocol.ts";
import type { Proved } from "../../kind.ts";
import { blanketOf } from "../judging/blanket.ts";
import type { ReviewKey } from "../key.ts";
import { showChange } from "../show.ts";
import { linesIn } from "./shown-diff.ts";

/** What every source's candidates have. `template` is that of the brief. */
export const CandidateBase = z.object({
  id: z.string(),
  change: z.string(),
  subject: z.string(),
  date: z.string(),
  template: z.string(),
});

export function briefTemplate(method: Pick<Protocol, "prompts">): string {
  return fill(promptOf(method, "review/brief"), { form: promptOf(method, "review/form").trim() });
}

export interface ReviewDraft extends z.infer<typeof CandidateBase>, Pick<ReviewKey, "source" | "findings"> {
  /** What only escaped defects have. */
  ofDefects?: Pick<ReviewKey, "doubted" | "twinned" | "repaired">;
  links?: Pick<Task, "pair" | "partnerOf">;
  base: string;
  proposal: Proposal;
  proposed: Omit<Proposed, "content">;
  record: { format: string; text: string };
  group?: string;
  tags?: string[];
  flags?: string[];
  discussion?: string;
  posted?: Record<string, string>;
  authors?: ReviewKey["authors"];
}

/** A review task has no environment. If only some had one, that would give away which changes are faulty. */
export async function makeTask(draft: ReviewDraft, blobs: Blobs): Promise<Proved<ReviewKey>> {
  const { id, change, base, date, subject, source, findings, proposal, group = source } = draft;
  const diffs = proposal.diff === null ? proposal.commits.map(({ diff }) => diff) : [proposal.diff];
  const files = diffs.flatMap(parseDiff);
  const posted = await Promise.all(
    Object.entries(draft.posted ?? {}).map(async ([login, text]) => [login, await blobs.put(text)]),
  );
  const state = findings.length > 0 ? "faulty" : "clean";
  return {
    id,
    change,
    base,
    date,
    title: subject,
    brief: { prompt: fill(draft.template, { change: showChange(proposal) }) },
    proposal: { content: await blobs.put(JSON.stringify(proposal)), ...draft.proposed },
    ...draft.links,
    tags: [draft.ofDefects?.repaired ? "twin" : state, `source:${source}`, ...(draft.tags ?? [])],
    flags: draft.flags ?? [],
    environment: null,
    grader: "location",
    key: {
      source,
      group,
      findings,
      ...draft.ofDefects,
      paths: [...new Set(files.map(({ path }) => path))],
      lines: linesIn(files),
      blanket: blanketOf(findings, files),
      discussion: draft.discussion ? await blobs.put(draft.discussion) : null,
      posted: Object.fromEntries(posted),
      authors: draft.authors ?? [],
      record: { format: draft.record.format, content: await blobs.put(draft.record.text) },
    },
  };
}
