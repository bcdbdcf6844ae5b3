import { z } from "zod";
import { likelyCalls } from "../../agents/ask-once.ts";
import { hashData } from "../../common/hash.ts";
import { count, firstLine } from "../../common/words.ts";
import type { Dropped } from "../../domain/dropped.ts";
import { Task } from "../../domain/task.ts";
import type { Calls } from "../../domain/usage.ts";
import { taskId } from "../../repository/history/names.ts";
import type { Source } from "../kind.ts";
import { computedQuestions } from "./computed/computed-questions.ts";
import { checkCitations, citationsIn } from "./judging/citations.ts";
import { QaKey } from "./key.ts";
import { makeTask } from "./make-task.ts";
import { apportion } from "./written/mix.ts";
import { ownQuestions } from "./written/own.ts";
import { CALLS_TO_WRITE } from "./written/write-step.ts";
import { completeOwn, type Made, writtenQuestions } from "./written/written-questions.ts";

const USUAL_LIMIT = 48;
/** A guess, for a dry run. */
const LIKELY_TRIES = 2;

/** Which questions are wanted depends on those that were kept, so each is whole before it is a candidate. A dry run has only the `work` that it would take. */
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
  return work && (work === "write" ? likelyCalls(CALLS_TO_WRITE, 25_000, 500) : likelyCalls(1, 5000, 400));
}

export async function qaCandidates(source: Source): Promise<(QaCandidate | Dropped)[]> {
  const { head, model, isDryRun } = source;
  noteUnused(source);
  const all = source.sources.includes("own") ? await ownQuestions(source) : [];
  const own = all.slice(0, source.limit);
  if (own.length < all.length)
    source.note(`--limit leaves out ${all.length - own.length} of your ${all.length} questions.`);
  const others = source.sources.filter((name) => name !== "own");
  const room = Number.isFinite(source.limit) ? source.limit - own.length : USUAL_LIMIT;
  const shares = apportion(
    others.map(() => 1),
    room,
  );
  const [computed = 0, written = 0] = ["computed", "model"].map((name) => shares[others.indexOf(name)]);

  const made: Made[] = await completeOwn(
    isDryRun ? { ...source, model: undefined } : source,
    isDryRun && model ? own.filter(({ facts }) => facts.length > 0) : own,
  );
  if (made.length > 0) await flagBrokenCitations(source, made);
  if (computed + written > 0) {
    const index = await source.code();
    const keys = computed > 0 ? await computedQuestions(source, index, computed) : [];
    if (keys.length < computed)
      source.note(
        `The code and its history give ${count(keys.length, "question")} with an answer that is certain, of ${computed} wanted. With --model, a model writes questions.`,
      );
    made.push(...keys.map((key) => ({ key, flags: [] })));
    if (written > 0 && model && !isDryRun) made.push(...(await writtenQuestions(source, index, model, written)));
  }

  const place = { change: head.commit, date: head.date };
  const planned = (work: QaCandidate["work"]): QaCandidate => ({ ...place, id: "", subject: "", work });
  const toDo = !isDryRun
    ? []
    : [
        ...own.flatMap(({ answer, facts }) => (model && facts.length === 0 ? planned(answer ? "split" : "write") : [])),
        ...(written > 0 ? await source.tickets() : []).map(() => planned("read")),
        ...Array.from({ length: LIKELY_TRIES * written }, () => planned("write")),
      ];
  const candidates = made.map((one) => {
    if (!("key" in one)) return one;
    const id = taskId(source.name, `qa-${hashData(one.key.question).slice(0, 8)}`);
    return {
      ...place,
      id,
      subject: firstLine(one.key.question).slice(0, 100),
      task: makeTask({ id, ...head }, one.key, source.method, one.flags),
    };
  });
  return [...candidates, ...toDo];
}

function noteUnused({ sources, settings: { qa }, note }: Source): void {
  const forModel = Object.entries({ templates: qa.templates, tickets: qa.tickets, mix: qa.mix === "issues" });
  const unused = [
    ...(sources.includes("model") ? [] : forModel),
    ["questions", !sources.includes("own") && qa.questions],
  ];
  for (const [name] of unused.filter(([, value]) => value))
    note(`--${name} is not used: it takes ${name === "questions" ? "--source own" : "questions that --model writes"}.`);
}

async function flagBrokenCitations({ repository, head }: Source, made: Made[]): Promise<void> {
  const tree = await repository.tree(head.commit);
  for (const one of made)
    if ("key" in one && (await checkCitations(citationsIn(one.key.answer), tree)).some(({ flaw }) => flaw))
      one.flags.push("broken-citation");
}
