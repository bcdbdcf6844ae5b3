import { groupBy } from "../../common/grouping.ts";
import { hashData } from "../../common/hash.ts";
import type { Context } from "../../context/context.ts";
import { decisionOf, type Label, personOf, topicOf, votesOn } from "../../domain/label.ts";
import { named } from "../../domain/named.ts";
import { isControl } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import { pairsOf } from "../../report/compare.ts";
import type { LabelProgress, SampledWork, Worklist } from "../../report/page.ts";
import { pageTasks } from "../present-task.ts";
import { currentRuns, withoutJudges } from "../stored-runs.ts";
import { blindPresenter } from "./blind-work.ts";
import { labelsOn } from "./match-labels.ts";

export interface WorklistOptions {
  person: string;
  /** How many pieces of work, and pairs of them, to draw. Everybody gets the same for the same seed. */
  sample?: number | undefined;
  seed?: number | undefined;
}

/** Nobody sees another's label before giving their own, but for the third person who settles a dispute. */
function progressOf(votes: Label[] = [], person: string): LabelProgress {
  const own = votes.find((vote) => personOf(vote) === personOf({ person }));
  const isDisputed = decisionOf(votes) === "disputed";
  const others = own || isDisputed ? votes.filter((vote) => vote !== own) : [];
  return {
    own: own ? { value: own.value, reason: own.reason } : null,
    others: others.map((vote) => ({ person: vote.person, value: vote.value, reason: vote.reason })),
    isDisputed,
  };
}

export async function worklist(
  context: Context,
  name: string,
  { person, sample = 30, seed = 1 }: WorklistOptions,
): Promise<Worklist> {
  const benchmark = context.benchmark(name);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const votes = votesOn(labelsOn(context, benchmark));
  const progress = (task: Task, sort: Label["sort"], subject = "") =>
    progressOf(votes.get(topicOf({ taskHash: hashOfTask(task), sort, subject })), person);
  const taskOf = new Map(benchmark.tasks.map((task) => [hashOfTask(task), task]));

  const runs = kind.judge
    ? withoutJudges(currentRuns(context, benchmark)).filter(({ run }) => !isControl(run.spec.scaffold))
    : [];
  const all = runs.flatMap(({ id, attempts }) =>
    attempts.flatMap(({ taskHash, work }) => {
      const task = taskOf.get(taskHash);
      return task && work ? { task, run: id, submission: work.submission, hash: hashData(work.submission) } : [];
    }),
  );
  const works = [...new Map(all.map((work) => [`${work.task.id} ${work.hash}`, work])).values()];
  // Ordered by a hash, so that a later run adds to the sample without drawing it anew, and no side is always one agent's.
  const placeOf = (...parts: string[]) => hashData([seed, ...parts]);
  const pairs = [...groupBy(works, ({ task }) => task).values()].flatMap((taskWorks) => {
    const byHash = taskWorks.toSorted((a, b) => (a.hash < b.hash ? -1 : 1));
    return pairsOf(byHash).filter(([a, b]) => a.run !== b.run);
  });
  const present = blindPresenter(context, kind, runs);
  const draw = async (sort: Label["sort"], groups: (typeof works)[]): Promise<SampledWork[]> => {
    const candidates = groups.map((group) => {
      const task = group[0]?.task as Task;
      const subject = group.map(({ hash }) => hash).join(" ");
      return { group, task, subject, place: placeOf(task.id, subject) };
    });
    const drawn = candidates.sort((a, b) => (a.place < b.place ? -1 : 1)).slice(0, sample);
    return Promise.all(
      drawn.map(async ({ group, task, subject }) => ({
        task: task.id,
        subject,
        ...progress(task, sort, subject),
        works: await Promise.all(group.map(({ submission }) => present(task, submission))),
      })),
    );
  };
  const singles = works.map((work) => [work]);
  return {
    tasks: pageTasks(context, benchmark, benchmark.tasks).map((pageTask, index) => ({
      ...pageTask,
      ...progress(benchmark.tasks[index] as Task, "task"),
    })),
    scores: await draw("score", singles),
    preferences: await draw("preference", pairs),
    rulings: [...votes.values()].flatMap((topicVotes) => {
      const { sort, task, taskHash, subject } = topicVotes[0] as Label;
      if ((sort !== "ruling" && sort !== "finding") || !taskOf.has(taskHash)) return [];
      const seen = progressOf(topicVotes, person);
      return seen.own || seen.isDisputed ? { task, subject, ...seen } : [];
    }),
  };
}
