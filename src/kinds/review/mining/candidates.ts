import { z } from "zod";
import { type Dropped, unfit } from "../../../core/dropped.ts";
import type { Task } from "../../../core/task.ts";
import type { Source } from "../../kind.ts";
import type { ReviewKey } from "../key.ts";
import { PatchCandidate, patchCandidates } from "./agent-patches.ts";
import { defectCandidates } from "./defects/defect-candidates.ts";
import { DefectCandidate } from "./defects/defect-task.ts";
import { FEW_PAIRS, NO_PARTNER, pairUp } from "./pair-up.ts";
import { PullCandidate, pullCandidates } from "./reviews/pull-candidates.ts";
import { traceFixes } from "./trace-fixes.ts";

export const ReviewCandidate = z.discriminatedUnion("from", [DefectCandidate, PullCandidate, PatchCandidate]);
export type ReviewCandidate = z.infer<typeof ReviewCandidate>;

/** Newest first, each clean change of the escaped defects right after its partner. */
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
  return [...defects.groups, ...[...defects.dropped, ...pulls].map((one) => [one])]
    .sort((a, b) => dateOf(b) - dateOf(a))
    .flat();
}

/** Balances the tasks from human reviews, whose sort is known only once a model has read them. */
export function selectReviews(
  proved: Task<ReviewKey>[],
  isFinal: boolean,
): { tasks: Task<ReviewKey>[]; dropped: Dropped[] } {
  const read = proved
    .filter(({ key }) => key.source === "human-review")
    .map((task) => ({ task, date: task.date, lines: task.key.lines, files: task.key.paths.length }));
  const faulty = read.filter(({ task }) => task.key.findings.length > 0).sort((a, b) => b.lines - a.lines);
  const pairs = pairUp(
    faulty,
    read.filter((one) => !faulty.includes(one)),
  );
  const partners = new Map([...pairs].map(([one, other]) => [one.task, other.task]));
  const paired = new Set(partners.values());
  const dropped: Dropped[] = [];
  const tasks = proved.flatMap((task) => {
    const { key, change } = task;
    const partner = partners.get(task);
    if (key.source !== "human-review" || partner) return partner ? [task, partner] : [task];
    if (paired.has(task)) return [];
    const isFaulty = key.findings.length > 0;
    if (isFaulty && isFinal && pairs.size < FEW_PAIRS) return [{ ...task, flags: [...task.flags, "unpaired"] }];
    const about = { change, subject: task.title ?? "" };
    dropped.push(
      isFaulty
        ? unfit(about, "no-partner", NO_PARTNER)
        : unfit(about, "spare-clean", "It is clean, and no faulty change needs it as a partner."),
    );
    return [];
  });
  return { tasks, dropped };
}
