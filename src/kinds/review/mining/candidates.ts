import { z } from "zod";
import type { Dropped } from "../../../domain/dropped.ts";
import type { Source } from "../../kind.ts";
import { PatchCandidate, patchCandidates } from "./agent-patches.ts";
import { defectCandidates } from "./defects/defect-candidates.ts";
import { DefectCandidate } from "./defects/defect-task.ts";
import { PullCandidate, pullCandidates } from "./reviews/pull-candidates.ts";
import { traceFixes } from "./trace-fixes.ts";

export const ReviewCandidate = z.discriminatedUnion("from", [DefectCandidate, PullCandidate, PatchCandidate]);
export type ReviewCandidate = z.infer<typeof ReviewCandidate>;

/** The candidates, newest first. A clean change that is paired with an escaped defect comes right after it. */
export async function reviewCandidates(source: Source): Promise<(ReviewCandidate | Dropped)[]> {
  const { sources, forge, history } = source;
  if (sources.includes("agents")) return patchCandidates(source);
  const traces = await traceFixes(source);
  const defects = sources.includes("defects") ? await defectCandidates(source, traces) : { groups: [], dropped: [] };
  const pulls = forge && sources.includes("reviews") ? await pullCandidates(source, forge, traces) : [];
  const dates = new Map([
    ...(forge?.pulls ?? []).map(({ head, createdAt }) => [head, createdAt] as const),
    ...history.changes.map(({ commit, date }) => [commit, date] as const),
  ]);
  const dateOf = ([first]: (ReviewCandidate | Dropped)[]) =>
    Date.parse(first && "date" in first ? first.date : (dates.get(first?.change ?? "") ?? ""));
  const groups = [...defects.groups, ...[...defects.dropped, ...pulls].map((candidate) => [candidate])];
  groups.sort((a, b) => dateOf(b) - dateOf(a));
  if (source.model || !Number.isFinite(source.limit)) return groups.flat();
  // A traced key does not count until it is confirmed, so it only fills what is left of a limit.
  const traced = new Set<unknown>(defects.groups.filter(([first]) => first?.group === "traced"));
  const last = source.mayWiden ? [] : groups.filter((group) => traced.has(group));
  return [...groups.filter((group) => !traced.has(group)), ...last].flat();
}
