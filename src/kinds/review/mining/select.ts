import { type Dropped, unfit } from "../../../domain/dropped.ts";
import { withoutHalfPairs } from "../../../domain/pairs.ts";
import type { Task } from "../../../domain/task.ts";
import type { ReviewKey } from "../key.ts";
import { FEW_PAIRS, NO_PARTNER, pairUp } from "./pair-up.ts";

/** Pairs the tasks from human reviews. Whether one is faulty or clean is known only after a model has read its review. */
export function selectReviews(
  proved: Task<ReviewKey>[],
  isFinal: boolean,
): { tasks: Task<ReviewKey>[]; dropped: Dropped[] } {
  const humanReviewed = proved
    .filter(({ key }) => key.source === "human-review")
    .map((task) => ({ task, date: task.date, lines: task.key.lines, files: task.key.paths.length }));
  const faulty = humanReviewed.filter(({ task }) => task.key.findings.length > 0).sort((a, b) => b.lines - a.lines);
  const pairs = pairUp(
    faulty,
    humanReviewed.filter((entry) => !faulty.includes(entry)),
  );
  const partners = new Map([...pairs].map(([entry, other]) => [entry.task, other.task]));
  const paired = new Set(partners.values());
  const dropped: Dropped[] = [];
  const tasks = withoutHalfPairs(proved).flatMap((task) => {
    const { key, change } = task;
    const partner = partners.get(task);
    if (partner) return [task, partner];
    if (key.source !== "human-review") return [task];
    if (paired.has(task)) return [];
    const isFaulty = key.findings.length > 0;
    if (isFaulty && isFinal && pairs.size < FEW_PAIRS) return [{ ...task, flags: [...task.flags, "unpaired"] }];
    const about = { change, subject: task.title ?? "" };
    dropped.push(
      isFaulty
        ? unfit(about, "no-partner", NO_PARTNER)
        : unfit(about, "spare-clean", "It is clean, and there is already a clean change for each faulty one."),
    );
    return [];
  });
  return { tasks, dropped };
}
