import type { Context } from "../../context/context.ts";
import { decisionOf, type Label, personOf, topicOf, votesOn } from "../../domain/label.ts";
import { named } from "../../domain/named.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { LabelProgress, Worklist } from "../../report/page.ts";
import { pageTasks } from "../present-task.ts";
import { reportedRuns, type StoredRun } from "../stored-runs.ts";
import { blindSamples, type SampleOptions } from "./blind-sample.ts";
import { labelHistory } from "./match-labels.ts";
import { rulingPrefix } from "./rulings.ts";
import { withoutUndone } from "./undone-labels.ts";

export interface WorklistOptions extends SampleOptions {
  person: string;
}

export async function worklist(context: Context, name: string, options: WorklistOptions): Promise<Worklist> {
  const benchmark = context.benchmark(name);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const standing = withoutUndone(labelHistory(context, benchmark));
  const ids = new Map(standing.map(({ id, label }) => [label, id]));
  const votes = votesOn([...ids.keys()]);
  const votesFor = (task: Task, sort: Label["sort"], subject = "") =>
    votes.get(topicOf({ taskHash: hashOfTask(task), sort, subject })) ?? [];
  const progress = (task: Task, sort: Label["sort"], subject?: string) =>
    progressOf(votesFor(task, sort, subject), options.person, ids);
  const edits = new Map(
    standing.flatMap(({ id, label }) =>
      label.sort === "edit" ? [[label.taskHash, { id, person: label.person }]] : [],
    ),
  );

  const kept = benchmark.tasks.filter((task) => {
    const decision = decisionOf(votesFor(task, "task"));
    return typeof decision !== "object" || decision.value !== "reject";
  });
  const keptByHash = new Map(kept.map((task) => [hashOfTask(task), task]));
  const runs = kind.judge ? reportedRuns(context, benchmark) : [];
  const rulings = [...votes.values()].flatMap(([first]) => {
    const task = first && keptByHash.get(first.taskHash);
    if (!task || (first.sort !== "ruling" && first.sort !== "finding")) return [];
    const seen = progress(task, first.sort, first.subject);
    return seen.own || seen.isDisputed ? { task, label: first, seen } : [];
  });
  const disputes = rulings.flatMap(({ task, label, seen }) =>
    seen.isDisputed ? placeOf(kind, runs, task, label) : [],
  );

  return {
    tasks: pageTasks(context, benchmark, benchmark.tasks).map((pageTask, index) => {
      const task = benchmark.tasks[index] as Task;
      return { ...pageTask, ...progress(task, "task"), edit: edits.get(hashOfTask(task)) ?? null };
    }),
    ...(await blindSamples(context, kind, { tasks: keptByHash, runs, progress }, options)),
    rulings: rulings.map(({ task, label, seen }) => ({ task: task.id, subject: label.subject, ...seen })),
    disputes: [...new Map(disputes.map((place) => [JSON.stringify(place), place])).values()],
  };
}

/**
 * Nobody sees another's label before giving their own, but for the third person who settles a dispute. Scores and
 * preferences decide nothing, so they are never in dispute.
 */
function progressOf(votes: Label[], person: string, ids: Map<Label, string>): LabelProgress {
  const own = votes.find((vote) => personOf(vote) === personOf({ person }));
  const isBlind = votes.some(({ sort }) => sort === "score" || sort === "preference");
  const isDisputed = !isBlind && decisionOf(votes) === "disputed";
  const others = own || isDisputed ? votes.filter((vote) => vote !== own) : [];
  return {
    own: own ? { id: ids.get(own) as string, value: own.value, reason: own.reason } : null,
    others: others.map((vote) => ({ person: vote.person, value: vote.value, reason: vote.reason })),
    isDisputed,
  };
}

/** The attempt at which a ruling or a finding is asked. A ruling has none once its verdict is replaced, and then has lapsed. */
function placeOf(kind: Kind, runs: StoredRun[], task: Task, { sort, subject }: Label): Worklist["disputes"] {
  for (const { id, run, attempts } of runs) {
    const asked = attempts.find((attempt) => {
      const [grade] = attempt.grades;
      if (!grade || attempt.taskHash !== hashOfTask(task)) return false;
      if (sort === "ruling") return subject.startsWith(rulingPrefix(run, attempt));
      return kind.rulings?.findings?.offered(task, grade).includes(subject);
    });
    if (asked) return [{ task: task.id, run: id.slice(0, 8), attempt: asked.number }];
  }
  return sort === "finding" ? [{ task: task.id }] : [];
}
