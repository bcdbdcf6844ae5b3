import { groupBy } from "../../common/grouping.ts";
import { hashData } from "../../common/hash.ts";
import type { Context } from "../../context/context.ts";
import type { Label } from "../../domain/label.ts";
import { isControl } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import { pairsOf } from "../../report/compare.ts";
import type { LabelProgress, SampledWork, Worklist } from "../../report/page.ts";
import { type StoredRun, withoutJudges } from "../stored-runs.ts";
import { blindPresenter } from "./blind-work.ts";

export interface SampleOptions {
  /** How many pieces of work, and pairs of them, to draw. Everybody gets the same for the same seed. */
  sample?: number | undefined;
  seed?: number | undefined;
}

interface SampleSource {
  /** The tasks to draw from, by their hashes. */
  tasks: Map<string, Task>;
  runs: StoredRun[];
  progress(task: Task, sort: Label["sort"], subject: string): LabelProgress;
}

/** The anonymous work to score, and the pairs to choose between. What the person has labelled stays, whatever is drawn. */
export async function blindSamples(
  context: Context,
  kind: Kind,
  { tasks, runs: reported, progress }: SampleSource,
  { sample = 30, seed = 1 }: SampleOptions,
): Promise<Pick<Worklist, "scores" | "preferences">> {
  const runs = withoutJudges(reported.filter(({ run, isReplaced }) => !isReplaced && !isControl(run.spec.scaffold)));
  const all = runs.flatMap(({ id, attempts }) =>
    attempts.flatMap(({ taskHash, work }) => {
      const task = tasks.get(taskHash);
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
      return { group, task, subject, place: placeOf(task.id, subject), seen: progress(task, sort, subject) };
    });
    const drawn = candidates
      .sort((a, b) => (a.place < b.place ? -1 : 1))
      .filter(({ seen }, index) => index < sample || seen.own);
    return Promise.all(
      drawn.map(async ({ group, task, subject, seen }) => ({
        task: task.id,
        subject,
        ...seen,
        works: await Promise.all(group.map(({ submission }) => present(task, submission))),
      })),
    );
  };
  const singles = works.map((work) => [work]);
  return { scores: await draw("score", singles), preferences: await draw("preference", pairs) };
}
