import { currentRuns } from "../benchmarks/stored-runs.ts";
import type { Context } from "../context/context.ts";
import { restoreCommits } from "../context/restore-commits.ts";
import type { Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import { isControl } from "../domain/run.ts";
import { hashOfTask } from "../domain/task.ts";
import { submittedChange } from "../kinds/patches.ts";
import type { GradedChange } from "../kinds/source.ts";
import type { Clones } from "../repository/clones.ts";

/** The graded attempts that `--from-run` names: those of a benchmark, of `BENCHMARK:AGENT`, or of an agent on `fix`. */
export async function earlierAttempts(
  context: Context,
  clones: Clones,
  wanted: string,
): Promise<{ origin: Origin; attempts: GradedChange[] }> {
  const name = context.benchmarkNames().findLast((one) => wanted === one || wanted.startsWith(`${one}:`));
  const agent = name === undefined ? wanted : wanted.slice(name.length + 1);
  const benchmark = context.benchmark(name ?? (context.benchmarkNames().includes("fix") ? "fix" : wanted));
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const [origin, ...others] = benchmark.origins;
  if (!kind.patchesOf || !origin || others.length > 0) {
    throw new UserError(
      "wrong-kind",
      `"${benchmark.name}" is not a benchmark of patches to one repository.`,
      "Name a fix benchmark after --from-run.",
    );
  }
  const tasks = new Map(benchmark.tasks.map((task) => [hashOfTask(task), task]));
  const runs = currentRuns(context, benchmark).filter(({ run }) =>
    agent ? run.agent === agent : !isControl(run.spec.scaffold),
  );
  const graded = runs.flatMap(({ run, attempts }) =>
    attempts.flatMap(({ taskHash, work, grades: [grade] }) => {
      const task = tasks.get(taskHash);
      return task && work && grade ? { task, run, grade, submission: work.submission } : [];
    }),
  );
  if (graded.length === 0) {
    const whose = agent ? `of "${agent}"` : "but the controls'";
    throw new UserError(
      "no-attempts",
      `"${benchmark.name}" has no graded attempt ${whose}.`,
      `Run an agent on it first. \`repotrial report ${benchmark.name}\` lists its runs.`,
    );
  }
  await restoreCommits(
    context,
    clones,
    origin,
    graded.map(({ task }) => task),
  );
  const tools = { repository: clones.get(origin.id), blobs: context.store.blobs };
  const attempts: GradedChange[] = [];
  for (const { submission, ...one } of graded.sort((a, b) => Date.parse(b.task.date) - Date.parse(a.task.date))) {
    const task = { ...one.task, key: kind.schemas.key.parse(one.task.key) };
    attempts.push({
      ...one,
      change: await submittedChange(kind, task, kind.schemas.submission.parse(submission), tools),
    });
  }
  return { origin, attempts };
}
