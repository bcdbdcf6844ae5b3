import { z } from "zod";
import { likelyCalls } from "../../agents/ask-once.ts";
import { hashData } from "../../common/hash.ts";
import { firstLine } from "../../common/lines.ts";
import { count } from "../../common/words.ts";
import type { Dropped } from "../../domain/dropped.ts";
import { Task } from "../../domain/task.ts";
import type { Calls } from "../../domain/usage.ts";
import { taskId } from "../../repository/history/names.ts";
import type { Source } from "../kind.ts";
import { computedQuestions } from "./computed/computed-questions.ts";
import { checkCitations, citationsIn } from "./judging/citations.ts";
import { QaKey } from "./key.ts";
import { makeTask } from "./make-task.ts";
import { projectName } from "./project-name.ts";
import { ticketsOf } from "./written/issue-questions.ts";
import { apportion } from "./written/mix.ts";
import { ownQuestions } from "./written/own.ts";
import { CALLS_TO_WRITE } from "./written/write-step.ts";
import { completeOwn, type QuestionOutcome, writtenQuestions } from "./written/written-questions.ts";

export const DEFAULT_LIMIT = 48;
/** A guess, for a dry run. */
const LIKELY_TRIES = 2;

/**
 * Which questions are needed depends on those already kept, so a candidate holds its finished task. In a dry run it
 * holds only the `work` that the task would take.
 */
export const QaCandidate = z.object({
  id: z.string(),
  change: z.string(),
  subject: z.string(),
  date: z.string(),
  task: Task.omit({ kind: true, repository: true }).extend({ key: QaKey }).optional(),
  work: z.enum(["write", "split", "read"]).optional(),
});
export type QaCandidate = z.infer<typeof QaCandidate>;

export function callsToMake({ work }: QaCandidate): Calls | undefined {
  if (!work) return undefined;
  return work === "write" ? likelyCalls(CALLS_TO_WRITE, 25_000, 500) : likelyCalls(1, 5000, 400);
}

export async function qaCandidates(located: Source): Promise<(QaCandidate | Dropped)[]> {
  const { head, model, isDryRun } = located;
  const source = { ...located, name: await projectName(located.name, await located.repository.tree(head.commit)) };
  noteUnused(source);
  const all = source.sources.includes("own") ? await ownQuestions(source) : [];
  const own = all.slice(0, source.limit);
  if (own.length < all.length)
    source.note(`--limit leaves out ${all.length - own.length} of your ${all.length} questions.`);
  const others = source.sources.filter((name) => name !== "own");
  const remaining = Number.isFinite(source.limit) ? source.limit - own.length : DEFAULT_LIMIT;
  const shares = apportion(
    others.map(() => 1),
    remaining,
  );
  const computed = shares[others.indexOf("computed")] ?? 0;
  const written = shares[others.indexOf("model")] ?? 0;

  const outcomes: QuestionOutcome[] = await completeOwn(
    isDryRun ? { ...source, model: undefined } : source,
    isDryRun && model ? own.filter(({ facts }) => facts.length > 0) : own,
  );
  if (outcomes.length > 0) await flagBrokenCitations(source, outcomes);
  if (computed + written > 0) {
    const index = await source.code();
    const keys = computed > 0 ? await computedQuestions(source, index, computed) : [];
    if (keys.length < computed)
      source.note(
        `The code and its history give ${count(keys.length, "question")} with an answer that is certain, of ${computed} wanted. With --model, a model writes questions.`,
      );
    outcomes.push(...keys.map((key) => ({ key, flags: [] })));
    if (written > 0 && model && !isDryRun) outcomes.push(...(await writtenQuestions(source, index, model, written)));
  }

  const atHead = { change: head.commit, date: head.date };
  const planned = (work: QaCandidate["work"]): QaCandidate => ({ ...atHead, id: "", subject: "", work });
  const toDo: QaCandidate[] = [];
  if (isDryRun) {
    const incomplete = own.filter(({ facts }) => model && facts.length === 0);
    const tickets = written > 0 ? await ticketsOf(source) : [];
    toDo.push(
      ...incomplete.map(({ answer }) => planned(answer ? "split" : "write")),
      ...tickets.map(() => planned("read")),
      ...Array.from({ length: LIKELY_TRIES * written }, () => planned("write")),
    );
  }
  const candidates = outcomes.map((outcome) => {
    if (!("key" in outcome)) return outcome;
    const id = taskId(located.name, `qa-${hashData(outcome.key.question).slice(0, 8)}`);
    return {
      ...atHead,
      id,
      subject: firstLine(outcome.key.question).slice(0, 100),
      task: makeTask({ id, ...head }, outcome.key, source.method, outcome.flags),
    };
  });
  return [...candidates, ...toDo];
}

function noteUnused({ sources, settings: { qa }, note }: Source): void {
  const warn = (flag: string, needs: string) => note(`--${flag} is not used: it takes ${needs}.`);
  if (!sources.includes("model")) {
    const needs = "questions that --model writes";
    if (qa.templates) warn("templates", needs);
    if (qa.tickets) warn("tickets", needs);
    if (qa.mix === "issues") warn("mix", needs);
  }
  if (!sources.includes("own") && qa.questions) warn("questions", "--source own");
}

async function flagBrokenCitations({ repository, head }: Source, outcomes: QuestionOutcome[]): Promise<void> {
  const tree = await repository.tree(head.commit);
  for (const outcome of outcomes)
    if ("key" in outcome && (await checkCitations(citationsIn(outcome.key.answer), tree)).some(({ flaw }) => flaw))
      outcome.flags.push("broken-citation");
}
